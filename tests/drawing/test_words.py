import numpy as np
import pytest

import huelex
from huelex.drawing._words import WordWriter
from tests.cli.commands import succeeds

LEXICON = huelex.load()
RED, GREEN, BLUE = map(LEXICON.index, ("red", "green", "blue"))


def scene(x=40):
    labels = np.full((240, 320), GREEN, np.uint8)
    labels[30:90, x : x + 70] = RED
    labels[200:204, 300:304] = BLUE
    return labels


@pytest.fixture
def writer():
    return WordWriter(LEXICON, range(len(LEXICON)), (240, 320), 1)


def test_words_hold_still_through_noise_and_flashes(writer, rng):
    first = writer.place(scene())
    assert [term for term, _, _ in first] == [GREEN, RED]
    for k in range(30):
        labels = np.where(rng.random((240, 320)) < 0.1, np.uint8(BLUE), scene(40 + k % 3))
        if k % 10 < 2:
            labels[190:, :60] = BLUE
        assert writer.place(labels) == first


def test_a_word_follows_its_region(writer):
    for left in range(0, 250, 4):
        [(x, y)] = [(x, y) for term, x, y in writer.place(scene(left)) if term == RED]
        assert scene(left)[y + 7, x + 12] == RED


def test_a_cut_is_named_at_once(writer):
    writer.place(scene())
    assert [term for term, _, _ in writer.place(np.full((240, 320), BLUE, np.uint8))] == [BLUE]


@pytest.mark.parametrize("shape", [(1, 1), (2, 500), (500, 2), (16, 20)])
def test_a_word_that_does_not_fit_is_left_out(shape):
    writer = WordWriter(LEXICON, [GREEN], shape, 1)
    assert writer.place(np.full(shape, GREEN, np.uint8)) == []


def test_the_command_writes_on_the_source(tmp_path):
    source, output = tmp_path / "in.png", tmp_path / "out.png"
    picture = LEXICON.render(scene())
    huelex.write_image(source, picture)
    succeeds("label", source, "-o", output, "--style", "words", "--only", "red")
    written = huelex.read_image(output)
    changed = (written != picture).any(axis=2)
    assert set(scene()[changed].tolist()) == {RED}
    assert 200 < changed.sum() < 1000
    assert (written[changed].min(), written[changed].max()) == (0, 255)
