import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

import huelex
from tests.cli.commands import fails, succeeds
from tests.naming.scenes import under


@pytest.fixture
def warm(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photo = data.astronaut()[::4, ::4].copy()
    photo[:10, :10] = 128
    Image.fromarray(under(photo, "4000 K")).save("warm.png")
    return huelex.read_image("warm.png")


def test_a_measured_light_serves_the_naming_commands(warm):
    succeeds("light", "warm.png", "--grey", "0,0,10,10", "-o", "light.json")
    light, lexicon = huelex.Light.load("light.json"), huelex.load()
    assert light == huelex.Light.from_grey(warm, (0, 0, 10, 10))
    succeeds("label", "warm.png", "--light", "light.json", "-o", "labels.npy")
    expected = lexicon.label(warm, context=True, light=light)
    np.testing.assert_array_equal(np.load("labels.npy"), expected)
    succeeds("shares", "warm.png", "--light", "light.json", "--no-context", "-o", "shares.jsonl")
    row = json.loads(Path("shares.jsonl").read_text("utf-8"))
    assert row["grey"] == round(lexicon.shares(warm, light=light)["grey"], 6)
    assert "grey" in str(succeeds("name", "806c52", "--light", "light.json"))


def test_without_a_grey_the_light_is_estimated(warm):
    succeeds("light", "warm.png", "-o", "light.json")
    assert huelex.Light.load("light.json") == huelex.Light.estimate(warm)


def test_mistakes_are_named(warm):
    assert "not a light" in fails("label", "warm.png", "--light", "warm.png", "-o", "out.png")
    assert "no opaque pixel" in fails("light", "warm.png", "--grey", "500,0,510,9", "-o", "l.json")
    assert not Path("l.json").exists()
