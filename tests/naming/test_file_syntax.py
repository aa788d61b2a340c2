"""The core's JSON reader and writer, against Python's."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import huelex

STORED = (Path(__file__).parent / "stored" / "lexicon-v1.json").read_text("utf-8")
NAMES = st.text(st.characters(exclude_categories=["Cc", "Cs", "Z"]), min_size=1, max_size=100)


def test_the_writer_keeps_the_layout_of_version_1():
    assert huelex.Lexicon.from_json(STORED).to_json() == STORED


@given(
    NAMES,
    st.lists(st.floats(-1e6, 1e6), min_size=3, max_size=3),
    st.sampled_from(["utf-8", "utf-16", "utf-8-sig"]),
    st.booleans(),
)
def test_names_and_numbers_come_back_exactly(name, center, encoding, escaped):
    document = json.loads(STORED)
    document["terms"] = [document["terms"][0] | {"name": name, "center": center}]
    lexicon = huelex.Lexicon.from_json(json.dumps(document, ensure_ascii=escaped).encode(encoding))
    assert lexicon.terms == (name,)
    assert lexicon.parameters[0, :3].tobytes() == np.array(center).tobytes()
    assert json.loads(lexicon.to_json()) == document


@given(st.text('{}[]",: \n\\u01.eE+-adnl', max_size=9))
def test_the_syntax_is_that_of_json(value):
    text = STORED.replace('"version"', f'"other": {value}, "version"')
    try:
        json.loads(text)
    except ValueError:
        with pytest.raises(ValueError, match="not valid JSON"):
            huelex.Lexicon.from_json(text)
    else:
        assert huelex.Lexicon.from_json(text).terms == ("dark", "светлый")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STORED.replace("0.2\n", "0.2,\n"), "name in double quotes: line 20 column 5"),
        (STORED.replace('"dark"', '"dark'), "closing quote: line 14"),
        (STORED.replace('"oklab",', '"oklab"'), "comma.*line 5 column 3"),
        (STORED.encode("cp1251"), "not UTF-8: line 22"),
        (STORED + "}", "more text"),
    ],
    ids=range(5),
)
def test_a_slip_is_found_by_line_and_column(text, message):
    with pytest.raises(ValueError, match=message):
        huelex.Lexicon.from_json(text)
