"""A lexicon's values, edits and file."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import huelex
from tests.lexicons import random_lexicon

STORED = Path(__file__).parent / "stored" / "lexicon-v1.json"


def test_a_file_of_version_1_opens_whole():
    lexicon = huelex.load(STORED)
    assert (lexicon.terms, lexicon.space) == (("dark", "светлый"), "oklab")
    assert lexicon.parameters[1].tolist() == [90, 1, 2, 30, 20, 10, 0.1, 0.2, 0.3, 0.25]
    assert lexicon.colors.tolist() == [[16, 16, 16], [240, 240, 224]]
    assert lexicon.metadata == {"note": "two terms", "sizes": [1, 2]}
    assert [lexicon.name(color) for color in ("#000", "#fff")] == ["dark", "светлый"]


def test_saving_and_pickling_lose_nothing(tmp_path):
    lexicon = random_lexicon(255, "luv")
    lexicon.save(tmp_path / "mine.json")
    for copy in huelex.load(tmp_path / "mine.json"), pickle.loads(pickle.dumps(lexicon)):
        assert copy == lexicon
        assert hash(copy) == hash(lexicon)
        np.testing.assert_array_equal(copy.parameters, lexicon.parameters)


def test_a_file_is_replaced_only_when_asked(tmp_path):
    path = tmp_path / "mine.json"
    path.write_text("precious")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        huelex.load().save(path)
    assert path.read_text() == "precious"
    huelex.load().save(path, overwrite=True)
    assert huelex.load(path) == huelex.load()
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_editors_save_them(tmp_path, encoding):
    path = tmp_path / "edited.json"
    path.write_text(STORED.read_text("utf-8"), encoding, newline="\r\n")
    assert huelex.load(path) == huelex.load(STORED)


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("center", [1, float("nan"), 3], "'dark': center"),
        ("center", [1, 10**400, 3], "'dark': center"),
        ("axes", [1, 0, 3], "'dark': axes"),
        ("axes", [1, 2], '"axes" must be three numbers'),
        ("angles", [1, "2", 3], '"angles" must be three numbers'),
        ("steepness", -1, "'dark': steepness"),
        ("steepness", None, '"steepness" must be a number'),
        ("color", "dusk", '"color".*not a colour'),
        ("name", "СВЕТЛЫЙ", "duplicate"),
        ("name", "a\nb", "printable"),
        ("name", 7, 'term 1: "name" must be text'),
        ("version", 2, '"version" is 2.*upgrade'),
        ("format", "other", '"format"'),
        ("space", "hsv", "space must be one of"),
        ("terms", [], "1 to 255 terms"),
        ("metadata", [], "metadata"),
    ],
)
def test_a_bad_file_names_the_field(tmp_path, field, value, message):
    document = json.loads(STORED.read_bytes())
    (document if field in document else document["terms"][0])[field] = value
    (tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=f"bad.json: .*{message}"):
        huelex.load(tmp_path / "bad.json")


@pytest.mark.parametrize(
    "text", [b"", b"\xff\xd8\xff", b"[" * 100_000, b" " * (5 << 20), b"[1]"], ids=len
)
def test_other_files_are_refused(text):
    with pytest.raises(ValueError, match="lexicon"):
        huelex.Lexicon.from_json(text)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(codec=None)),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


SCRAPS = st.binary(max_size=3) | st.sampled_from(
    [b"e6", b"e-7", b"e400", b"-", b"99999", rb"\ud800"]
)


def assert_loads_whole_or_is_refused(text):
    try:
        lexicon = huelex.Lexicon.from_json(text)
    except ValueError:
        return
    assert huelex.Lexicon.from_json(lexicon.to_json().encode()) == lexicon
    assert lexicon.name("#123456") in lexicon.terms


@given(st.data(), JSON)
def test_any_value_in_any_field_loads_or_is_a_value_error(data, value):
    document = json.loads(STORED.read_bytes())
    entry = data.draw(st.sampled_from([document, document["terms"][0]]))
    entry[data.draw(st.sampled_from(sorted(entry)))] = value
    assert_loads_whole_or_is_refused(json.dumps(document))


@given(st.lists(st.tuples(st.integers(0, 600), st.integers(0, 3), SCRAPS), min_size=1, max_size=3))
def test_any_damage_loads_or_is_a_value_error(edits):
    text = bytearray(STORED.read_bytes())
    for place, length, scrap in edits:
        text[place : place + length] = scrap
    assert_loads_whole_or_is_refused(bytes(text))


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(FileNotFoundError, match="photo"):
        huelex.load("foto")
    assert huelex.load("PHOTO") is huelex.load()


def test_a_lexicon_cannot_be_changed():
    parameters = huelex.load().parameters.copy()
    lexicon = huelex.Lexicon(huelex.load().terms, parameters, metadata={"a": [1]})
    parameters[:] = 1
    lexicon.metadata["a"].append(2)
    assert lexicon.metadata == {"a": [1]}
    np.testing.assert_array_equal(lexicon.parameters, huelex.load().parameters)
    with pytest.raises(ValueError, match="WRITEABLE"):
        lexicon.parameters.flags.writeable = True
    with pytest.raises(AttributeError):
        lexicon.terms = ()


def test_default_display_colours_bear_their_own_names():
    photo = huelex.load()
    lexicon = huelex.Lexicon(photo.terms, photo.parameters)
    assert lexicon.label(lexicon.colors).tolist() == list(range(len(photo)))


def test_edits_make_new_lexicons():
    photo = huelex.load()
    assert "Red" not in photo.drop("RED")
    assert photo.drop("red").name("#00f") == "blue"
    assert photo.rename("gray", "gris").name("#808080") == "gris"
    edited = photo.edit("red", axes=(1, 2, 3), steepness=0.5, color=(1, 2, 3))
    red = photo.index("red")
    assert edited.parameters[red, [3, 4, 5, 9]].tolist() == [1, 2, 3, 0.5]
    assert edited.colors[red].tolist() == [1, 2, 3]
    assert edited.drop("red") == photo.drop("red")
    with pytest.raises(ValueError, match="duplicate"):
        photo.rename("red", "Gray")
    with pytest.raises(ValueError, match="axes"):
        photo.edit("red", axes=5)
