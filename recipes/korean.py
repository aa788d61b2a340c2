"""Refit the `korean` lexicon, after `screen`: python -m recipes.korean"""

from recipes.languages import Term, ship_language

TERMS = {
    "검정색": Term("#000000", ("검정색",), "black"),
    "파란색": Term("#1e5ae6", ("파란색", "파랑색"), "blue"),
    "하늘색": Term("#78d2fa", ("하늘색",), "lightblue+skyblue"),
    "남색": Term("#141e6e", ("남색",), "navyblue+darkblue"),
    "갈색": Term("#7d4a1e", ("갈색",), "brown"),
    "회색": Term("#808080", ("회색",), "grey"),
    "초록색": Term("#148c32", ("초록색", "녹색"), "green"),
    "연두색": Term("#9beb50", ("연두색",), "lightgreen+limegreen+yellowgreen"),
    "청록색": Term("#0f8c8c", ("청록색",), "teal"),
    "주황색": Term("#ff8c00", ("주황색",), "orange"),
    "분홍색": Term("#ff96c8", ("분홍색", "핑크색"), "pink"),
    "보라색": Term("#8228b4", ("보라색", "연보라색"), "purple"),
    "자주색": Term("#a0145f", ("자주색",), "maroon+magenta"),
    "빨간색": Term("#e1141e", ("빨간색", "빨강색"), "red"),
    "흰색": Term("#ffffff", (), "white"),
    "노란색": Term("#ffe61e", ("노란색", "노랑색"), "yellow"),
}

# Model-labelled.
EVERYDAY = {
    "파란색": "0000ff",
    "하늘색": "87ceeb",
    "남색": "000080",
    "초록색": "008000 006400",
    "빨간색": "ff0000",
    "노란색": "ffff00",
    "분홍색": "ffc0cb",
}

if __name__ == "__main__":
    ship_language("Korean", TERMS, EVERYDAY)
