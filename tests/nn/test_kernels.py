"""The core's kernels against the reference, on every instruction set."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import huelex
from huelex import _core
from huelex.io import as_pixels
from huelex.nn import Input, Layer, Network, convolution, layers_of, quantized
from huelex.recognition.classifiers._compact import compact_layers
from huelex.recognition.classifiers._hierarchy import gabor_filters
from huelex.recognition.classifiers._scnn import PRESETS, scnn_layers
from huelex.reference import nn as reference

RGB = ["red", "green", "blue"]
PLANES = [
    *RGB,
    *("intensity", "value", "lightness", "hue", "saturation", "hue_x", "hue_y", "a", "b"),
    *("chroma", "lab_hue", "lab_hue_x", "lab_hue_y", "terms"),
]


def noise(rng, *shape):
    return rng.integers(0, 256, (*shape, 3), np.uint8)


def random_convolution(rng, size, inputs, outputs, activation="none", **fields):
    weights = rng.normal(0, (size * size * inputs) ** -0.5, (size, size, inputs, outputs))
    return replace(convolution(weights, activation, bias=rng.normal(0, 0.2, outputs)), **fields)


def both(source, layers, image):
    ours = Network(source, layers).scan(as_pixels(image))
    return ours, reference.run(reference.encode(image, source), layers)


def test_resize(isa, rng):
    for _ in range(60):
        rows, columns, height, width = rng.integers(1, 70, 4).tolist()
        image = noise(rng, rows, columns)
        corner = rng.uniform(-10, 40, 2)
        box = np.float32([*corner, *corner + rng.uniform(0.5, 90, 2)])
        for boxes in (None, box[None]):
            ours = _core.nn.resize([as_pixels(image)], width, height, boxes)[0]
            exact = reference.resize(image, width, height, None if boxes is None else box)
            assert_allclose(ours, exact, atol=0.501, rtol=0)


def test_reference_resize_takes_block_means_and_interpolates():
    ramp = np.array([0.0, 4, 8, 12]).reshape(1, 4, 1)
    assert_allclose(reference.resize(ramp, 2, 1).ravel(), [2, 10])
    assert_allclose(reference.resize(ramp, 8, 1).ravel(), [0, 1, 3, 5, 7, 9, 11, 12])


def test_resize_reads_any_image_as_its_rgb(rng):
    y, u, v = (rng.integers(0, 256, shape, np.uint8) for shape in [(40, 50), (20, 25), (20, 25)])
    frame = huelex.Frame.from_yuv(y, u, v)
    boxes = np.float32([[3.5, 7, 31, 33], [-4, -4, 60, 60]])
    ours, packed = (_core.nn.resize([as_pixels(i)], 9, 8, boxes) for i in (frame, frame.rgb()))
    assert_array_equal(ours, packed)


@pytest.mark.parametrize("box", [(5, 0, 5, 4), (0, 4, 5, 1), (0, 0, np.nan, 4), (0, 0, np.inf, 4)])
def test_resize_refuses_an_empty_box(box, rng):
    with pytest.raises(ValueError, match="finite corners"):
        _core.nn.resize([as_pixels(noise(rng, 8, 8))], 4, 4, np.float32([box]))


@pytest.mark.parametrize("options", ["", "exposure", "contrast", "contrast root"])
@pytest.mark.parametrize("size", [5, 37])
def test_input_planes(isa, options, size, lexicon, rng):
    source = Input(size, PLANES, lexicon=lexicon.native, **dict.fromkeys(options.split(), True))
    image = noise(rng, size, size + 3)[:, :size] // 2
    image[0] = image[0, :, :1]
    network = Network(source, [random_convolution(rng, 1, source.channels, 1)])
    for pixels in (image, image.copy()):
        ours = _core.nn.encode(network, [as_pixels(pixels)], 1)[0].transpose(1, 2, 0)
        assert_allclose(ours, reference.encode(image, source, lexicon), atol=5e-4)


def test_convolutions(isa, rng):
    activations = ["none", "relu", "softsign", "tanh", "sigmoid"]
    for _ in range(40):
        layers, channels = [], 3
        for depth in range(2):
            size, outputs = int(rng.integers(1, 5)), int(rng.choice([1, 7, 16, 17, 34, 40, 49, 89]))
            fields = {
                "stride": int(rng.integers(1, 3)),
                "dilation": int(rng.integers(1, 3)),
                "pad_before": int(rng.integers(0, 2)),
                "pad_after": int(rng.integers(0, 2)),
                "pool": bool(rng.integers(2)),
                "replicate": depth == 0 and bool(rng.integers(2)),
            }
            activation = str(rng.choice(activations))
            layers.append(random_convolution(rng, size, channels, outputs, activation, **fields))
            channels = outputs
        source = Input(48, RGB if rng.integers(2) else RGB[::-1])
        ours, exact = both(source, layers, noise(rng, *rng.integers(44, 52, 2)))
        assert_allclose(ours, exact, atol=2e-5, err_msg=str(layers))


@pytest.mark.parametrize("outputs", [1, 2, 3, 13, 40])
def test_output_layers(isa, outputs, rng):
    layers = [
        random_convolution(rng, 3, 3, 21, "relu"),
        random_convolution(rng, 4, 21, outputs, "sigmoid"),
        Layer("strongest", size=2 - outputs % 2),
        Layer("log_softmax"),
    ]
    assert_allclose(*both(Input(6, RGB), layers, noise(rng, 6, 6)), atol=1e-5)


@pytest.mark.parametrize(
    ("size", "stride", "maps"), [(12, 4, 4), (6, 2, 50), (5, 2, 70), (40, 3, 1)]
)
def test_gaussian_pooling_and_color_maps(isa, size, stride, maps, rng):
    layers = [
        random_convolution(rng, 1, 1, maps),
        Layer("gaussian_pool", "tanh", size=size, stride=stride, sigma=size / 5),
        Layer("append_color", "softsign"),
    ]
    source, image = Input(32, ["intensity", *RGB]), noise(rng, 32, 37)
    assert_allclose(*both(source, layers, image), atol=1e-5)
    assert_allclose(*both(source, [*layers, Layer("average")], image), atol=1e-5)


@pytest.mark.parametrize("filters", [3, 50])
def test_competition_differs_only_at_near_ties(isa, filters, rng):
    layer = random_convolution(rng, 4, 3, filters, "compete", gamma=0.7, theta=0.3)
    source, image = Input(16, RGB), noise(rng, 16, 16)
    ours, exact = both(source, [layer], image)
    sums = reference.weighted_sums(reference.encode(image, source), layer)
    clear = np.abs(reference.competition_margins(sums, 0.7, 0.3)) > 1e-5
    assert 0 < exact.mean() < 1
    assert_array_equal(ours[clear], exact[clear])


@pytest.mark.parametrize("width", [9, 16, 64, 77])
def test_gabor_stage_differs_only_at_near_ties(isa, width, rng):
    s1 = replace(convolution(gabor_filters(), "compete", pad=2), gamma=0.8, theta=0.1)
    layers = [replace(s1, replicate=True), Layer("gaussian_pool", sigma=1)]
    source, image = Input(64, ["intensity"]), noise(rng, 20, width)
    ours, exact = both(source, layers, image)
    sums = reference.weighted_sums(reference.encode(image, source), layers[0])
    clear = np.abs(reference.competition_margins(sums, 0.8, 0.1)) > 1e-5
    assert_array_equal(ours[clear], exact[clear])


def test_gabor_filters_have_the_published_check_value():
    assert_allclose(gabor_filters()[2, :, 0, 0], [-0.0615, -0.2819, 0, 0.2819, 0.0615], atol=1e-4)


@pytest.mark.parametrize("widths", [(16, 32, 48, 64), (5, 19, 33, 7)])
def test_eight_bit_layers(isa, widths, rng):
    source, crops = Input(64, RGB, contrast=True), noise(rng, 4, 64, 64)
    floats = Network(source, compact_layers(3, 3, rng, widths))
    layers = layers_of(quantized(floats, crops))
    assert [layer.step > 0 for layer in layers] == [True] * 4 + [False] * 2
    for depth in range(1, 5):
        ours, exact = both(source, layers[:depth], crops[0])
        # A value on the edge between two levels may round either way, and that spreads.
        assert np.median(np.abs(ours - exact)) < 1e-3
        assert_allclose(ours, exact, atol=0.03)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("step", [1, 2, 4, 6, 8])
def test_dense_map_holds_the_score_of_each_window(isa, preset, step, rng):
    layers = [replace(layer, weights=layer.weights * 2) for layer in scnn_layers(preset, 3, 2, rng)]
    network, image = Network(Input(25, RGB), layers), noise(rng, 42, 51)
    dense = network.dense(step).scan(as_pixels(image))
    windows = np.lib.stride_tricks.sliding_window_view(image, (25, 25, 3))[::step, ::step, 0]
    scores = network.score([as_pixels(row) for row in windows], 1)
    assert_array_equal(dense, scores.reshape(*windows.shape[:2], 2))
    assert network.dense(step).scan(as_pixels(image[:24])).size == 0


def test_a_padded_network_has_no_dense_form(rng):
    with pytest.raises(ValueError, match="unpadded"):
        Network(Input(64, RGB), compact_layers(3, 2, rng)).dense(4)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"stride": 0}, "stride"),
        ({"stride": 2**40}, "stride"),
        ({"dilation": 9}, "smaller than its filter"),
        ({"pad_before": -1}, "padding"),
        ({"activation": "compete", "gamma": 1.0}, "gamma"),
        ({"activation": "swish"}, "activation must be one of"),
        ({"bias": np.full(4, np.nan, np.float32)}, "finite"),
        ({"step": 0.1, "zero_point": 128}, "zero_point"),
    ],
)
def test_a_faulty_layer_is_refused(fields, message, rng):
    with pytest.raises(ValueError, match=message):
        Network(Input(8, RGB), [replace(random_convolution(rng, 3, 3, 4), **fields)])
