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

import huelex
from huelex import nn
from huelex.recognition import load
from tests.nn.graphs import noise, random_graph

SAVED = Path(__file__).with_name("saved")
NUMBERS = [0, 1, 2, 3, 4, 5, 15, 16, 17, 64, 127, 128, 255, 512, 65536, 2**31 - 1, -1, -(2**31)]
FLOATS = [0, 1e-40, 1e-12, 0.1, 1, 1e12, 3e38, -1, np.inf, np.nan]
WORDS = [struct.pack("<i", n) for n in NUMBERS] + [struct.pack("<f", x) for x in FLOATS]
WORDS += [struct.pack("<q", n) for n in (*NUMBERS, 2**62)] + [struct.pack("<d", x) for x in FLOATS]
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
                    word = WORDS[rng.integers(len(WORDS))]
                    body[at : at + len(word)] = word
                case _:
                    body[at : at + 1] = bytes(
                        [rng.choice([0, 1, 2, 3, 4, 5, 6, rng.integers(256)])]
                    )
        yield sealed(body)


def altered_graphs(rng):
    """Well-formed files whose graphs make no sense, so that the damage gets past the parser."""
    while True:
        original = nn.pack_archive({"network": nn.Network(random_graph(rng.integers(999), 0.5)[0])})
        values = [
            m.end()
            for m in re.finditer(rb"[a-z]{4}[\x00\x01]|padding\x03\x04\0\0\0", original[:-12])
        ]
        digits = [m.end() - 1 for m in re.finditer(rb"[a-z_]{3}\d", original[:-4])]
        for _ in range(30):
            body, at = bytearray(original[:-4]), rng.choice(values)
            if rng.random() < 0.2:
                body[rng.choice(digits)] = ord("0") + rng.integers(10)
            else:
                real = body[at - 1] == 1
                value = rng.choice(FLOATS if real else NUMBERS)
                body[at : at + 8] = struct.pack("<d" if real else "<q", value)
            yield sealed(body)


def run(network, rng):
    """At the declared size if that is small, and at another, which the network may refuse."""
    for size in (None, rng.integers(1, 60, 2)):
        feeds = []
        for node, port in zip(network.graph.inputs, network.input_ports, strict=True):
            shape = np.clip(port[1:3], 1, 80) if size is None else size
            image = node.op == "image"
            feeds.append(noise(rng, *shape) if image else np.ones((*shape, port.channels), "f4"))
        with contextlib.suppress(ValueError):
            network.run(*feeds, threads=1)
        with contextlib.suppress(ValueError):
            network.dense(int(rng.integers(1, 9))).run(*feeds, threads=1)


def survives(data, path, rng):
    """Whether the file loads. Any failure but a ValueError is a fault, and is raised."""
    path.write_bytes(data)
    try:
        entries = nn.read_archive(path)
        model = load(path) if "classifier" in entries else None
        lexicon = huelex.load(path) if "lexicon" in entries else None
    except ValueError:
        return False
    if model is not None:
        assert model.predict([noise(rng, *rng.integers(1, 80, 2))])[0] in model.classes_
    if lexicon is not None:
        assert lexicon.name("#123456") in lexicon.terms
    for entry in entries.values():
        if isinstance(entry, nn.Network):
            run(entry, rng)
    return True


def attempts(folder, seed):
    """Whether each of an endless run of damaged files, of both versions, loads."""
    rng = np.random.default_rng(seed)
    files = [path.read_bytes() for path in sorted(SAVED.glob("*.huelex"))]
    files += [nn.pack_archive(nn.unpack_archive(data)) for data in files]
    streams = [mutations(data, rng) for data in dict.fromkeys(files)]
    for stream in itertools.cycle(streams + [altered_graphs(rng)] * 6):
        yield survives(next(stream), Path(folder, "damaged.huelex"), rng)


if __name__ == "__main__":
    end, scratch = time.monotonic() + float(sys.argv[1]), tempfile.mkdtemp()
    print(f"the file in hand is kept in {scratch}")
    results = attempts(scratch, int(sys.argv[2]) if sys.argv[2:] else None)
    loaded = list(itertools.takewhile(lambda _: time.monotonic() < end, results))
    print(f"{len(loaded)} files, of which {sum(loaded)} loaded and ran")
