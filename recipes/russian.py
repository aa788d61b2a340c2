"""Refit the `russian` lexicon, after `screen`: python -m recipes.russian"""

from recipes.languages import Term, ship_language

# Spelt as in the survey, where people mostly left out the diaeresis.
TERMS = {
    "черный": Term("#000000", ("черный",), "black"),
    "синий": Term("#1432d2", ("синий", "темно синий"), "darkblue+navyblue+royalblue"),
    "голубой": Term("#5ac3fa", ("голубой", "светло голубой"), "blue+lightblue+skyblue"),
    "коричневый": Term("#7d4a1e", ("коричневый",), "brown"),
    "серый": Term("#808080", ("серый",), "grey"),
    "зеленый": Term("#1ea032", ("зеленый", "темно зеленый", "светло зеленый"), "green"),
    "оранжевый": Term("#ff8c00", ("оранжевый",), "orange"),
    "розовый": Term("#ff96c8", ("розовый",), "pink"),
    "фиолетовый": Term("#8228b4", ("фиолетовый", "темно фиолетовый"), "purple"),
    "красный": Term("#e1141e", ("красный",), "red"),
    "белый": Term("#ffffff", (), "white"),
    "желтый": Term("#ffe61e", ("желтый",), "yellow"),
}

# Model-labelled.
EVERYDAY = {
    "синий": "0000ff 000080",
    "голубой": "87ceeb 00ffff add8e6",
    "зеленый": "00ff00 006400",
    "красный": "ff0000",
    "желтый": "ffff00",
    "розовый": "ffc0cb",
}

if __name__ == "__main__":
    ship_language("Russian", TERMS, EVERYDAY)
