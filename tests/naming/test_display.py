"""What a notebook shows."""

import pickle
from xml.etree import ElementTree

import numpy as np

import huelex
from huelex.color import format_color

NAME = '<b x="1">R&D'
RED = np.full((40, 40, 3), (200, 30, 40), np.uint8)


def shown(thing):
    page = ElementTree.fromstring(thing._repr_html_().replace("&nbsp;", " "))
    assert page.find(".//b") is None
    return " ".join(page.itertext())


def test_names_stay_text_beside_their_swatches():
    lexicon = huelex.load().rename("red", NAME)
    swatch = f"background:{format_color(lexicon.colors[lexicon.index(NAME)])}"
    found = huelex.Detections([(2, 2, 38, 38)], labels=["<b>car"]).with_colors(RED, lexicon)
    regions = lexicon.describe(RED, [(2, 2, 38, 38), (50, 50, 60, 60)])
    for thing in (lexicon, lexicon.blobs(RED), regions, found, found[:1]):
        assert NAME in shown(thing)
        assert swatch in thing._repr_html_()
    assert NAME in shown(regions[0])
    assert "<b>car" in shown(found)


def test_long_and_empty_results():
    assert "and 150 more" in shown(huelex.Detections([(0, 0, 9, 9)] * 250))
    assert shown(huelex.load().blobs(RED, "blue")) == "None found"


def test_results_are_lists():
    blobs = huelex.load().blobs(RED)
    assert pickle.loads(pickle.dumps(blobs)) == list(blobs)
    assert repr(blobs).startswith("[Blob(")
