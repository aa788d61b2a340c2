import pytest

from huelex.color import format_color, parse_color


@pytest.mark.parametrize(
    "text",
    [
        "#C81E28",
        "c81e28",
        " #c81e28\n",
        "0xC81E28",
        "200,30,40",
        "200 30 40",
        "200; 30; 40",
        "(200, 30, 40)",
        "rgb(200, 30, 40)",
        "RGB(200 30 40)",
    ],
)
def test_spellings_of_one_colour(text):
    assert parse_color(text) == (200, 30, 40)


def test_short_hex():
    assert parse_color("#f00") == parse_color("F00") == (255, 0, 0)
    assert format_color(parse_color("#123")) == "#112233"


@pytest.mark.parametrize(
    "text", ["", "red", "#12345", "#gggggg", "# 1 2 3", "200", "1,2", "300,0,0", "0.5,0.1,0.2"]
)
def test_other_text_is_refused(text):
    with pytest.raises(ValueError, match="is not a colour"):
        parse_color(text)
