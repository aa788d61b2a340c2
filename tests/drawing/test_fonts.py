import pytest
from matplotlib import font_manager

import huelex
from huelex.drawing._legend import font_for
from huelex.io import _fonts, find_font
from huelex.plots._figures import lettering_for

USUAL, SERIF = (str(font_manager.findfont(name)) for name in ("DejaVu Sans", "STIXGeneral"))
ONLY_IN_SERIF, IN_NO_FONT = "\u1d81", "\U0010fffd"


@pytest.fixture(autouse=True)
def _two_fonts_installed(monkeypatch):
    monkeypatch.setattr(_fonts, "_installed", lambda: [__file__, USUAL, SERIF])
    yield
    find_font.cache_clear()
    font_for.cache_clear()


def test_pictures_and_figures_find_the_same_font():
    assert font_for("синий", 20).path == USUAL
    assert font_for(ONLY_IN_SERIF, 20).path == SERIF
    lexicon = huelex.load().rename("black", ONLY_IN_SERIF).rename("blue", IN_NO_FONT)
    (black, font), (blue, _), (brown, plain) = lettering_for(lexicon)[:3]
    assert (black, font["fontproperties"].get_file()) == (ONLY_IN_SERIF, SERIF)
    assert blue.startswith("#")
    assert (brown, plain) == ("brown", {"parse_math": False})
