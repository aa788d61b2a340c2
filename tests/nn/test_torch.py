"""Imported networks against PyTorch."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from huelex import nn
from tests.nn.graphs import noise

torch = pytest.importorskip("torch")
layers, F = torch.nn, torch.nn.functional


class Module(layers.Module):
    """Named parts, and a function that joins them."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, *inputs):
        return self.function(self, *inputs)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def block(inputs, outputs, size=3, stride=1, activation=layers.ReLU, **options):
    norm = layers.BatchNorm2d(outputs)
    for values in (norm.weight.data, norm.running_var):
        values.uniform_(0.5, 1.5)
    for values in (norm.bias.data, norm.running_mean):
        values.normal_(0, 0.2)
    convolution = layers.Conv2d(inputs, outputs, size, stride, size // 2, bias=False, **options)
    layers.init.kaiming_normal_(convolution.weight)
    return layers.Sequential(convolution, norm, activation())


def pyramid():
    def forward(m, x):
        fine = m.stem(x)
        coarse = m.down(fine)
        coarse = F.relu(coarse + m.residual(coarse))
        fine = fine + F.interpolate(m.lateral(coarse), size=fine.shape[2:])
        return {"fine": m.head(fine), "coarse": m.wide_head(coarse)}

    return Module(
        forward,
        stem=block(3, 16, stride=2),
        down=block(16, 32, stride=2),
        residual=block(32, 32, activation=layers.Identity),
        lateral=layers.Conv2d(32, 16, 1),
        head=layers.Conv2d(16, 5, 1),
        wide_head=layers.Conv2d(32, 5, 1),
    )


def from_module(module, *inputs):
    """The module's outputs for maps (N, H, W, C), in that layout."""
    with torch.no_grad():
        results = module.eval()(*(torch.from_numpy(x).float().permute(0, 3, 1, 2) for x in inputs))
    results = results.values() if isinstance(results, dict) else results
    results = [results] if isinstance(results, torch.Tensor) else results
    return [(y[:, None, None] if y.ndim == 2 else y.permute(0, 2, 3, 1)).numpy() for y in results]


def assert_agree(network, module, pictures):
    wanted = from_module(module, pictures / 255)
    for ours, theirs in zip(network.run(pictures).values(), wanted, strict=True):
        assert_allclose(ours, theirs, atol=1e-4)


def test_a_feature_pyramid_is_folded_and_runs_at_any_size(rng):
    module = pyramid().train()
    network = nn.from_torch(module, (32, 48))
    assert module.training
    assert [port.name for port in network.output_ports] == ["fine", "coarse"]
    assert sorted(node.op for node in network.graph.nodes) == [
        *["add"] * 2,
        *["convolution"] * 6,
        "upsample",
    ]
    for size in (32, 48), (45, 27):
        assert_agree(network, module, noise(rng, 2, *size))


def test_calibration_makes_the_residual_branches_int8_too(rng):
    module, pictures = pyramid(), noise(rng, 12, 32, 48)
    network = nn.from_torch(module, (32, 48), calibration=pictures[:8])
    graph = network.graph
    assert {node.name for node in graph.in_order() if not node["scale"]} == {"fine", "coarse"}
    assert any(node["zero_point"] > 20 for node in graph.nodes)
    wanted = from_module(module, pictures[8:] / 255)
    for ours, theirs in zip(network.run(pictures[8:]).values(), wanted, strict=True):
        assert np.std(ours - theirs) < 0.04 * np.std(theirs)


def test_a_mobile_classifier(rng):
    def forward(m, x):
        x = m.features((x - m.mean.view(1, 3, 1, 1)) / 0.25)
        x = x * F.hardsigmoid(m.excite(x.mean((2, 3))))[:, :, None, None]
        return m.classes(x.reshape(x.size(0), -1))

    module = Module(
        forward,
        mean=torch.tensor([0.5, 0.4, 0.3]),
        features=layers.Sequential(
            block(3, 8, padding_mode="replicate", activation=layers.Hardswish),
            block(8, 8, groups=8, activation=lambda: layers.ReLU6(inplace=True)),
            block(8, 12, groups=4, activation=layers.SiLU),
            block(12, 12),
            layers.MaxPool2d(2),
            layers.ZeroPad2d((0, 1, 1, 0)),
            layers.Conv2d(12, 6, 3, padding="same", dilation=2),
            layers.LeakyReLU(0.1),
            layers.AvgPool2d(3, 2, 1),
            layers.Softsign(),
            layers.BatchNorm2d(6),
        ),
        excite=layers.Linear(6, 6),
        classes=layers.Sequential(
            layers.Dropout(), layers.Linear(120, 7), layers.BatchNorm1d(7), layers.LogSoftmax(1)
        ),
    )
    network = nn.from_torch(module, (16, 14))
    assert_agree(network, module, noise(rng, 3, 16, 14))
    assert not {"activation", "max_pool"} & {node.op for node in network.graph.nodes[:4]}


def test_several_inputs_with_pools_slices_and_broadcasts(rng):
    def forward(m, x, y):
        x = m.first(x)
        context = F.adaptive_max_pool2d(y, 1).expand(-1, -1, *x.shape[2:])
        small = F.max_pool2d(F.adaptive_avg_pool2d(y, 6), 3, 1, 1)
        joined = torch.cat([x, context, F.interpolate(small, scale_factor=2, mode="bilinear")], 1)
        gains, offsets = m.second(joined).chunk(2, 1)
        return torch.tanh(gains) * x[:, :1].sigmoid() - offsets, 1 - x.amax((2, 3))

    module, inputs = Module(forward, first=block(2, 5), second=block(13, 6)), nn.Graph()
    inputs.image(12, ["lightness", "chroma"])
    inputs.tensor(4, 12)
    network = nn.from_torch(module, inputs, outputs=["map", "vector"])
    feeds = noise(rng, 2, 12, 12), rng.normal(size=(2, 12, 12, 4))
    planes = nn.Network(nn.Graph(inputs.inputs, [], ["image", "input"])).run(*feeds).values()
    ours, wanted = network.run(*feeds), from_module(module, *planes)
    assert_allclose(ours["map"], wanted[0], atol=1e-4)
    assert_allclose(ours["vector"], wanted[1], atol=1e-4)


def overwrite_a_channel(_, x):
    y = x + 1
    y[:, 0] = 0
    return y


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (layers.GELU(), r"gelu in 1 \(GELU\): huelex has no such operator"),
        (layers.ConvTranspose2d(4, 4, 2), "conv_transpose2d.*no such operator"),
        (layers.Conv2d(4, 4, 3, (1, 2)), "stride must be the same down and across"),
        (layers.MaxPool2d(3, ceil_mode=True), "ceil_mode"),
        (layers.UpsamplingBilinear2d(scale_factor=2), "align_corners=False"),
        (layers.Flatten(), "must be maps"),
        (Module(overwrite_a_channel), "differs from the module's"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_the_engine_lacks_is_named(part, message):
    with pytest.raises(ValueError, match=message):
        nn.from_torch(layers.Sequential(layers.Conv2d(2, 4, 1), part), 8, channels=2)


def test_running_a_network_imports_neither_torch_nor_onnx(tmp_path):
    nn.from_torch(pyramid(), 32).save(tmp_path / "net.huelex")
    code = (
        "import sys, numpy, huelex.recognition.export; from huelex import nn;"
        "nn.Network.load(sys.argv[1]).run(numpy.zeros((32, 32, 3), 'uint8'));"
        "assert not {'torch', 'onnx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "net.huelex"], check=True)
