"""Model files: both versions, and damage."""

import itertools
import json
import pickle
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import huelex
from huelex import nn
from huelex.recognition import load
from tests.nn.fuzz import SAVED, attempts, sealed
from tests.nn.graphs import random_graph
from tests.recognition.detection import toys

ANSWERS = json.loads((SAVED / "answers.json").read_text())
"""What each network gave for `PICTURES` in the release that saved it."""
FILES = {path.name: path for path in [*SAVED.glob("*.huelex"), toys.SAVED]}
RAMP = np.indices((3, 40, 40)).prod(axis=0).T
PICTURES = np.array([RAMP * k % 256 for k in ([3, 5, 7], [1, 0, 0], [0, 2, 1], [11, 1, 4])], "u1")


@pytest.mark.parametrize("name", ANSWERS)
def test_saved_networks_give_the_answers_they_gave(name, isa):
    entries = nn.read_archive(FILES[name])
    saved_again = nn.unpack_archive(nn.pack_archive(entries))
    for entry, wanted in ANSWERS[name].items():
        scores = entries[entry].score(PICTURES)
        # On another instruction set, a unit in int8 or at its threshold may round the other way.
        assert_allclose(scores, wanted, atol=0.01 * np.abs(wanted).max())
        assert np.median(np.abs(scores - wanted)) < 1e-3
        assert_array_equal(saved_again[entry].score(PICTURES), scores)


@pytest.mark.parametrize("name", [name for name in ANSWERS if name.endswith("-1.huelex")])
def test_classifiers_of_version_1_open_whole(name):
    model = load(FILES[name])
    assert model.classes_.tolist() in (["bar", "disc", "none"], ["blue", "green", "red"])
    assert_allclose(model.class_scores(PICTURES), ANSWERS[name]["network"], atol=0.01)


def test_a_classifier_holds_its_lexicon_once(tmp_path):
    model = load(SAVED / "compact-names-1.huelex")
    assert model.lexicon_.terms[:2] == huelex.load("russian").terms[:2]
    assert model.lexicon_.metadata["name"] == "russian"
    model.save(tmp_path / "again.huelex")
    assert (tmp_path / "again.huelex").read_bytes().count(b"huelex-lexicon") == 1
    assert load(tmp_path / "again.huelex").lexicon_ == model.lexicon_


def test_a_lexicon_exported_in_version_1_opens():
    lexicon = huelex.load(SAVED / "lexicon-1.huelex")
    assert (lexicon.terms, lexicon.space) == (huelex.load("korean").terms, "lab")
    labels = [[3, 8, 1, 1], [0, 0, 0, 0], [2, 0, 8, 8], [1, 6, 6, 8]]
    assert lexicon.label(PICTURES[:, 21, 30:34]).tolist() == labels
    with pytest.raises(ValueError, match=r"scnn-1.huelex: not a lexicon: it is a model file"):
        huelex.load(SAVED / "scnn-1.huelex")


def test_version_2_is_written_as_it_was():
    data = (SAVED / "graph-2.huelex").read_bytes()
    assert data[8:12] == struct.pack("<I", 2)
    assert nn.pack_archive(nn.unpack_archive(data)) == data


def test_an_archive_holds_networks_lexicons_texts_and_numbers(lexicon, tmp_path):
    graphs = {f"graph {seed}": random_graph(seed, int8=0.5) for seed in range(10)}
    entries = {name: nn.Network(graph) for name, (graph, _) in graphs.items()}
    entries |= {"lexicon": lexicon.native, "texts": ["größe", ""], "numbers": np.array([1.5, -2])}
    nn.write_archive(tmp_path / "a", entries)
    read = nn.read_archive(tmp_path / "a")
    assert read["texts"] == entries["texts"]
    assert_array_equal(read["numbers"], entries["numbers"])
    assert huelex.Lexicon.from_native(read["lexicon"]) == lexicon
    for name, (_, feeds) in graphs.items():
        np.testing.assert_equal(read[name].run(*feeds), entries[name].run(*feeds))
    with pytest.raises(ValueError, match="holds no network 'network'; its networks are graph 0, "):
        nn.Network.load(tmp_path / "a")
    with pytest.raises(TypeError, match="the entry 'other'"):
        nn.pack_archive({"other": [1]})


def small_file(**attributes):
    graph = nn.Graph()
    graph.convolution(graph.image(77), np.ones((3, 3, 3, 2)), name="one", **attributes)
    graph.node("max_pool", graph.node("upsample", "one", name="two"), name="end")
    return nn.pack_archive({"network": nn.Network(graph)})


def test_defaults_are_not_written():
    assert small_file(stride=1, activation="none", gamma=0) == small_file() != small_file(stride=2)


def swap(old, new):
    def damage(data):
        assert old in data
        return sealed(data[:-4].replace(old, new))

    return damage


def integer(n):
    return struct.pack("<q", n)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "not a huelex model"),
        (lambda data: pickle.dumps({}), "not a huelex model"),
        (lambda data: data[:10], "cut short"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: sealed(data[:-40]), "entry 'network'.*cut short"),
        (lambda data: sealed(data), "damaged"),
        (lambda data: data[:-50] + bytes([data[-50] ^ 1]) + data[-49:], "damaged"),
        (lambda data: sealed(data[:16] + b"\xff" * 4 + data[20:-4]), "damaged"),
        (lambda data: data[:8] + struct.pack("<I", 3) + data[12:], "version 3 .*upgrade"),
        (swap(b"network\2", b"network\7"), "type of entry 7 .*upgrade"),
        (swap(b"max_pool", b"mix_pool"), "node 'end': the operator 'mix_pool' .*upgrade"),
        (swap(b"stride", b"groups"), "node 'one': the attribute 'groups' .*upgrade"),
        (swap(b"stride\0", b"stride\x20"), "node 'one': the type of attribute 32 .*upgrade"),
        (swap(b"\1\0\0\0\3\0\0\0one", b"\1\0\0\0\3\0\0\0end"), "cycle"),
        (swap(b"\1\0\0\0\3\0\0\0one", b"\1\0\0\0\3\0\0\0six"), "two.*six"),
        (swap(integer(77), integer(2**40)), "image.*height"),
        (swap(integer(77), integer(8192)), "too large"),
        (swap(integer(77), integer(2)), "one.*smaller"),
        (swap(b"network\2\1\0\0\0", b"network\2\0\0\0\1"), "too large"),
        (swap(struct.pack("<4I", 3, 3, 3, 2), struct.pack("<4I", 3, 3, 3, 3)), "one.*shape"),
        (swap(struct.pack("<4I", 3, 3, 3, 2), struct.pack("<4I", 3, 1, 9, 2)), "one.*channels"),
    ],
)
def test_a_bad_file_is_refused_by_name(damage, message, tmp_path):
    (path := tmp_path / "bad.huelex").write_bytes(damage(small_file(stride=2)))
    with pytest.raises(ValueError, match=f"bad.huelex: .*{message}"):
        nn.Network.load(path)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "large.huelex").open("wb") as file:
        file.write(small_file())
        file.truncate(1 << 36)
    with pytest.raises(ValueError, match="at most 256 MB"):
        nn.Network.load(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(b'"scnn"', b'"what"', "description is damaged"), (b'"bar"', b'"zoo"', "not distinct")],
)
def test_a_classifier_with_a_bad_description_is_refused(old, new, message, tmp_path):
    (path := tmp_path / "bad.huelex").write_bytes(
        swap(old, new)(FILES["scnn-1.huelex"].read_bytes())
    )
    with pytest.raises(ValueError, match=f"bad.huelex.*{message}"):
        load(path)


def test_damaged_files_are_refused_or_run_safely(tmp_path):
    loaded = list(itertools.islice(attempts(tmp_path, seed=0), 800))
    assert 0.02 < np.mean(loaded) < 0.9
