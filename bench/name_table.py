"""The usual way to name colours: a table of 32 x 32 x 32 cells, looked up in numba."""

from functools import cached_property

import numba
import numpy as np
from numba import uint32

CELLS = np.moveaxis(np.indices((32, 32, 32), np.uint8) * 8 + 4, 0, -1).reshape(-1, 3)


def _packed(pixels, table, out):
    for i in numba.prange(len(out)):
        r, g, b = pixels[i, 0], pixels[i, 1], pixels[i, 2]
        out[i] = table[uint32(r >> 3 << 10 | g >> 3 << 5 | b >> 3)]


def _strided(image, table, out, scale):
    for y in numba.prange(out.shape[0]):
        for x in range(out.shape[1]):
            r, g, b = image[y, x, 0], image[y, x, 1], image[y, x, 2]
            cell = (
                uint32(r * scale) >> 3 << 10 | uint32(g * scale) >> 3 << 5 | uint32(b * scale) >> 3
            )
            out[y, x] = table[uint32(cell)]


def _strided_bytes(image, table, out):
    for y in numba.prange(out.shape[0]):
        for x in range(out.shape[1]):
            r, g, b = image[y, x, 0], image[y, x, 1], image[y, x, 2]
            out[y, x] = table[uint32(r >> 3 << 10 | g >> 3 << 5 | b >> 3)]


def _rows(pixels, table, out):
    for i in numba.prange(len(out)):
        cell = uint32(pixels[i, 0] >> 3 << 10 | pixels[i, 1] >> 3 << 5 | pixels[i, 2] >> 3)
        for t in range(out.shape[1]):
            out[i, t] = table[cell, t]


def _both(function):
    """Compiled for one thread, and for several."""
    return {False: numba.njit(function, nogil=True), True: numba.njit(function, parallel=True)}


PACKED, STRIDED, STRIDED_BYTES, ROWS = map(_both, (_packed, _strided, _strided_bytes, _rows))


class NameTable:
    def __init__(self, lexicon, threads):
        self.lexicon, self.labels, self.threads = lexicon, lexicon.label(CELLS), threads

    @cached_property
    def shares(self):
        return self.lexicon.memberships(CELLS)

    def label(self, image, out):
        parallel = self.threads > 1 and out.size > 20_000
        if image.dtype != np.uint8:
            scale = np.float32(255 / (65535 if image.dtype == np.uint16 else 1))
            STRIDED[parallel](image, self.labels, out, scale)
        elif image.flags.c_contiguous:
            PACKED[parallel](image.reshape(out.size, -1), self.labels, out.reshape(-1))
        else:
            STRIDED_BYTES[parallel](image, self.labels, out)
        return out

    def memberships(self, image, out):
        ROWS[self.threads > 1](image.reshape(-1, 3), self.shares, out.reshape(-1, out.shape[-1]))
        return out
