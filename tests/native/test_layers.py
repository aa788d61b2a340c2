"""The folders of the C++ core include only those below them."""

import re
from pathlib import Path

import pytest

CPP = Path(__file__).parents[2] / "cpp"
LAYERS = "simd runtime color image naming nn archive context fitting detection bindings".split()  # noqa: SIM905
INCLUDE = re.compile(r'^#include "(\w+)/([\w/.]+)"', re.MULTILINE)


def test_each_folder_is_a_layer():
    assert {folder.name for folder in CPP.iterdir()} == {*LAYERS, "include"}


def included_layers(path):
    """The layers that a file includes. A public header belongs to the layer that implements it."""
    for folder, name in INCLUDE.findall(path.read_text()):
        if folder != "huelex":
            yield folder
        else:
            sources = CPP.glob(f"*/{Path(name).stem}.cpp")
            owners = [source.parent.name for source in sources if source.parent.name != "bindings"]
            yield min(owners, key=LAYERS.index, default=LAYERS[0])
            yield from included_layers(CPP / "include" / folder / name)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_none_above_it(layer):
    above = set(LAYERS[LAYERS.index(layer) + 1 :])
    upward = {
        path.name: found
        for path in (CPP / layer).rglob("*.?pp")
        if (found := above.intersection(included_layers(path)))
    }
    assert not upward
