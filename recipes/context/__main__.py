"""Train the context and light networks on all the data, and write them into the source tree.

Checkpoints are kept, and used by later runs: delete them to train again. Rebuild the library
afterwards. `python -m recipes.context.scores` cross-validates this recipe.
"""

import argparse
from pathlib import Path

import torch

import huelex
from huelex.nn import write_archive
from recipes.context import light
from recipes.context.training import CHECKPOINTS, checkpointed, imported

SHIPPED = Path(__file__).parents[2] / "cpp" / "context" / "context.huelex"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoints", type=Path, default=CHECKPOINTS, help="a folder")
    torch.set_num_threads(1)
    folder = parser.parse_args().checkpoints
    network = imported(checkpointed(folder, huelex.load("photo")))
    (estimator,) = light.checkpointed(folder, [None])
    write_archive(SHIPPED, {"network": network, "light": estimator}, True)
    print(f"Wrote {SHIPPED}")


if __name__ == "__main__":
    main()
