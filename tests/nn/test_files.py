import itertools
import json
import pickle
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from huelex.io import as_pixels
from huelex.nn import read_archive, write_archive
from huelex.recognition import SCNN, load
from tests.nn.fuzz import SAVED, attempts, sealed

EXPECTED = json.loads((SAVED / "scores.json").read_text())
PICTURE = (np.indices((3, 40, 40)).prod(axis=0).T * [3, 5, 7] % 256).astype(np.uint8)


@pytest.mark.parametrize("name", EXPECTED)
def test_files_of_version_1_give_the_scores_they_gave(name, isa):
    model = load(SAVED / name)
    assert model.classes_.tolist() == ["bar", "disc", "none"]
    assert_allclose(model.decision_function(PICTURE)[0], EXPECTED[name], atol=0.01)


def test_an_archive_holds_networks_lexicons_texts_and_numbers(lexicon, tmp_path):
    network = load(SAVED / "scnn-1.huelex").network_
    entries = {
        "first": network,
        "second": network.dense(4),
        "lexicon": lexicon.native,
        "texts": ["größe", ""],
        "numbers": np.array([1.5, -2]),
    }
    write_archive(tmp_path / "a", entries)
    read = read_archive(tmp_path / "a")
    assert read["texts"] == entries["texts"]
    assert_array_equal(read["numbers"], entries["numbers"])
    assert read["lexicon"].label_color(200, 20, 20) == lexicon.index("red")
    picture = as_pixels(PICTURE)
    assert_array_equal(read["second"].scan(picture), entries["second"].scan(picture))
    write_archive(tmp_path / "b", read)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    with pytest.raises(ValueError, match="holds no classifier"):
        load(tmp_path / "a")


def test_save_keeps_an_existing_file_and_takes_numpy_settings(draw_crops, tmp_path):
    model = SCNN(epochs=np.int64(2), preset=((8, 5, 0),)).fit(*draw_crops(6))
    (path := tmp_path / "model.huelex").write_text("keep")
    with pytest.raises(FileExistsError):
        model.save(path)
    assert path.read_text() == "keep"
    model.save(path, overwrite=True)
    assert load(path).get_params() == model.get_params()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "not a huelex model"),
        (lambda data: pickle.dumps({}), "not a huelex model"),
        (lambda data: data[:10], "cut short"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: sealed(data[:-40]), "cut short"),
        (lambda data: sealed(data), "damaged"),
        (lambda data: data[:-50] + bytes([data[-50] ^ 1]) + data[-49:], "damaged"),
        (lambda data: data[:8] + struct.pack("<I", 3) + data[12:], "version 3"),
        (lambda data: sealed(data[:16] + b"\xff" * 4 + data[20:-4]), "damaged"),
        (lambda data: sealed(data[:-4].replace(b'"scnn"', b'"what"')), "description is damaged"),
        (lambda data: sealed(data[:-4].replace(b'"bar"', b'"zoo"')), "not distinct and in order"),
    ],
)
def test_a_bad_file_is_refused_by_name(damage, message, tmp_path):
    (path := tmp_path / "bad.huelex").write_bytes(damage((SAVED / "scnn-1.huelex").read_bytes()))
    with pytest.raises(ValueError, match=f"bad.huelex.*{message}"):
        load(path)


def test_damaged_files_are_refused_or_run_safely(tmp_path):
    loaded = list(itertools.islice(attempts(tmp_path, seed=0), 900))
    assert 0 < sum(loaded) < len(loaded)
