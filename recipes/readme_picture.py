"""Draws docs/images/named.jpg from a public-domain NASA portrait that scikit-image ships."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

import huelex


def main() -> None:
    lexicon, photo = huelex.load(), data.astronaut()
    named = [lexicon.render(lexicon.label(photo, context=context)) for context in (False, True)]
    picture = Image.fromarray(np.hstack([photo, *named])).resize(
        (1080, 360), Image.Resampling.LANCZOS
    )
    picture.save(Path(__file__).parents[1] / "docs/images/named.jpg", quality=88, subsampling=0)


if __name__ == "__main__":
    main()
