"""Damages model files, mends their checksums, and loads and runs them.

python -m tests.nn.fuzz SECONDS [SEED] runs it for longer than the tests do.
"""

import contextlib
import itertools
import re
import struct
import sys
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np

from huelex.io import as_pixels
from huelex.recognition import load

SAVED = Path(__file__).with_name("saved")
NUMBERS = [0, 1, 2, 3, 4, 5, 15, 16, 17, 64, 127, 128, 255, 512, 65536, 2**31 - 1, -1, -(2**31)]
FLOATS = [0, 1e-40, 1e-12, 0.1, 1, 1e12, 3e38, -1, np.inf, np.nan]
WORDS = [struct.pack("<i", n) for n in NUMBERS] + [struct.pack("<f", x) for x in FLOATS]
TOKENS = [b"null", b"[]", b"{}", b'""', b"1e999", b"-1", b"true", b"[[1]]"]


def sealed(body):
    return bytes(body) + struct.pack("<I", zlib.crc32(body))


def mutations(original, rng):
    """Changes fall mostly on the headers and the description, not on the weights."""
    headers = [i for m in re.finditer(rb"\0\0|[ -~]{6,}", original[:-4]) for i in range(*m.span())]
    while True:
        body = bytearray(original[:-4])
        for _ in range(rng.integers(1, 4)):
            at = max(0, headers[rng.integers(len(headers))] - int(rng.integers(3)))
            match rng.integers(12):
                case 0:
                    del body[at : at + rng.integers(1, 9)]
                case 1 | 2:
                    token = TOKENS[rng.integers(len(TOKENS))]
                    if value := re.compile(rb'(?<=": )(\[[^]]*]|"[^"]*"|[\w.]+)').search(body, at):
                        body[slice(*value.span())] = token.ljust(len(value[0]))[: len(value[0])]
                case 3 | 4 | 5:
                    body[at : at + 4] = WORDS[rng.integers(len(WORDS))]
                case _:
                    body[at : at + 1] = bytes(
                        [rng.choice([0, 1, 2, 3, 4, 5, 6, rng.integers(256)])]
                    )
        yield sealed(body)


def survives(data, path, rng):
    """Whether the file loads. Any failure but a ValueError is a fault, and is raised."""
    path.write_bytes(data)
    try:
        model = load(path)
    except ValueError:
        return False
    picture = rng.integers(0, 256, (*rng.integers(1, 80, 2), 3), np.uint8)
    assert model.predict([picture])[0] in model.classes_
    model.network_.scan(as_pixels(picture))
    with contextlib.suppress(ValueError):
        model.network_.dense(int(rng.integers(1, 9))).scan(as_pixels(picture))
    return True


def attempts(folder, seed):
    """Whether each of an endless run of damaged files loads."""
    rng = np.random.default_rng(seed)
    streams = [mutations(path.read_bytes(), rng) for path in sorted(SAVED.glob("*.huelex"))]
    for stream in itertools.cycle(streams):
        yield survives(next(stream), Path(folder, "damaged.huelex"), rng)


if __name__ == "__main__":
    end, scratch = time.monotonic() + float(sys.argv[1]), tempfile.mkdtemp()
    print(f"the file in hand is kept in {scratch}")
    results = attempts(scratch, int(sys.argv[2]) if sys.argv[2:] else None)
    loaded = list(itertools.takewhile(lambda _: time.monotonic() < end, results))
    print(f"{len(loaded)} files, of which {sum(loaded)} loaded and ran")
