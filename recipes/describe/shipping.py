"""Writes a trained model as the file that the core embeds."""

from pathlib import Path

import torch

from huelex import nn
from recipes.describe.crops import Crops
from recipes.describe.network import FEATURES, MEASURES, SUMMARY, Describer
from recipes.describe.sampling import SIDE

MODEL_FILE = Path(__file__).parents[2] / "cpp" / "context" / "describe.huelex"


def ship(model: Describer, samples: Crops) -> None:
    """The surface network becomes int8, for crops like `samples`. The other stays float32."""
    crops = model.encode(torch.from_numpy(samples.rgb), torch.from_numpy(samples.inside))[2]
    surface = nn.from_torch(
        model.surface_net,
        SIDE // 2,
        channels=16,
        outputs=("coefficients", "features", "summary"),
        calibration=crops.permute(0, 2, 3, 1).contiguous().numpy(),
    )
    correction = nn.from_torch(model.correction_net, 1, channels=FEATURES + SUMMARY + MEASURES)
    entries = {"surface": nn.round_weights(surface), "correction": correction}
    nn.write_archive(MODEL_FILE, entries, overwrite=True)
