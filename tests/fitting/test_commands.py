from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import huelex
from huelex.cli._main import cli
from huelex.color import SPACES
from huelex.plots import naming as plots
from huelex.plots._munsell import munsell_chart


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, status=0):
    result = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_fit_writes_a_lexicon_and_keeps_an_existing_one():
    Path("names.csv").write_text("name,hex\nwarm,#e03010\nwarm,#f0a020\ncold,#2050e0\n")
    assert "100.0%" in run("fit names.csv -o mine.json --space oklab")
    mine = huelex.load("mine.json")
    assert (mine.space, mine.name("#f00"), mine.name("#00f")) == ("oklab", "warm", "cold")
    assert "--overwrite" in run("fit names.csv -o mine.json", 1)
    assert huelex.load("mine.json") == mine


def test_teach_from_swatches_boxes_and_masks():
    image = np.full((20, 20, 3), (200, 30, 40), np.uint8)
    image[:10, :10] = 0, 128, 128
    Image.fromarray(image).save("a.png")
    Image.fromarray(image[..., 0] == 0).save("m.png")
    run("teach teal a.png a.png --box 0,0,10,10 --box 0,0,10,10 -o boxed.json")
    run("teach teal a.png a.png --mask m.png --mask m.png -o masked.json")
    run("teach cream fffdd0 250,245,200 -l boxed.json -o both.json")
    assert huelex.load("boxed.json") == huelex.load("masked.json")
    assert run("name 008080 fffdd0 c81e28 -l both.json").split() == ["teal", "cream", "red"]
    assert "each of the 2" in run("teach teal a.png a.png --mask m.png -o x.json", 1)
    assert not Path("x.json").exists()


def test_plot_writes_each_figure_once():
    paths = run("plot").split()
    assert [Path(path).stem for path in paths] == list(plots.FIGURES)
    for path in paths:
        with Image.open(path) as picture:
            assert np.asarray(picture).std() > 10
    assert "exists" in run("plot chart", 1)
    assert "holds one figure" in run("plot -o all.png", 1)
    run("plot chart -l korean -o chart.svg")
    assert "<svg" in Path("chart.svg").read_text(encoding="utf-8")


def test_membership_maps_show_each_term_of_a_picture(rng):
    lexicon = huelex.load().rename("red", "$red_$")
    image = rng.integers(0, 256, (9, 12, 3), dtype=np.uint8)
    figure = plots.plot_memberships(lexicon, image)
    figure.draw_without_rendering()
    maps = {axes.get_title(): axes.images[0].get_array() for axes in figure.axes if axes.images}
    drawn = np.dstack([maps[term] for term in lexicon.terms])
    np.testing.assert_array_equal(drawn, lexicon.memberships(image))


@pytest.mark.parametrize("space", SPACES)
def test_the_view_from_above_outlines_the_chromatic_axes(space):
    lexicon = huelex.Lexicon(["x"], [[10, 20, 30, 4, 5, 6, 0, 0, 0, 1]], space)
    outline = plots.plot_above(lexicon).axes[0].patches[0].get_xy()
    expected = [[6, 15], [14, 25]] if space == "lsy" else [[15, 24], [25, 36]]
    np.testing.assert_allclose([outline.min(axis=0), outline.max(axis=0)], expected, atol=1e-3)


def test_the_computed_chart_is_named_like_the_real_one(data_dir):
    real = huelex.load().label(data_dir / "naming" / "munsell" / "chart.png")
    ours = huelex.load().label(munsell_chart())
    chips = real != huelex.UNLABELED
    np.testing.assert_array_equal(ours != huelex.UNLABELED, chips)
    assert (ours == real)[chips].mean() > 0.85
