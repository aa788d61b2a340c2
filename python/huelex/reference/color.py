"""Colour spaces and YUV."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex.reference.jit import njit

Floats = NDArray[np.float64]
Triple = tuple[float, float, float]

XYZ = np.array(
    [
        [0.4124564, 0.3575761, 0.1804375],
        [0.2126729, 0.7151522, 0.0721750],
        [0.0193339, 0.1191920, 0.9503041],
    ]
)
WHITE = XYZ.sum(axis=1)
CONES = np.array([[0.15516, 0.54307, -0.03287], [-0.15516, 0.45692, 0.03287], [0, 0, 0.0593]])
OKLAB_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
OKLAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)
SPACES = ("lab", "luv", "lsy", "dkl", "oklab")
LUMA = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
D65, ILLUMINANT_C = (0.3127, 0.3290), (0.310, 0.316)
# Red, green, blue and white.
CHROMATICITIES = {
    "bt709": ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06), D65),
    "bt2020": ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046), D65),
    "p3": ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060), D65),
    "bt470m": ((0.67, 0.33), (0.21, 0.71), (0.14, 0.08), ILLUMINANT_C),
    "bt470bg": ((0.64, 0.33), (0.29, 0.60), (0.15, 0.06), D65),
    "smpte170m": ((0.630, 0.340), (0.310, 0.595), (0.155, 0.070), D65),
    "film": ((0.681, 0.319), (0.243, 0.692), (0.145, 0.049), ILLUMINANT_C),
    "xyz": ((1.0, 0.0), (0.0, 1.0), (0.0, 0.0), (1 / 3, 1 / 3)),
    "dci_p3": ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060), (0.314, 0.351)),
    "ebu3213": ((0.630, 0.340), (0.295, 0.605), (0.155, 0.077), D65),
}
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


@njit
def _times(m: Floats, v: Triple) -> Triple:
    return (
        m[0, 0] * v[0] + m[0, 1] * v[1] + m[0, 2] * v[2],
        m[1, 0] * v[0] + m[1, 1] * v[1] + m[1, 2] * v[2],
        m[2, 0] * v[0] + m[2, 1] * v[1] + m[2, 2] * v[2],
    )


@njit
def to_linear(v: float) -> float:
    return v / 12.92 if v <= 0.04045 else math.pow((v + 0.055) / 1.055, 2.4)


@njit
def from_linear(v: float) -> float:
    return v * 12.92 if v <= 0.0031308 else 1.055 * math.pow(v, 1 / 2.4) - 0.055


@njit
def _curve(t: float) -> float:
    return math.pow(t, 1 / 3) if t > (6 / 29) ** 3 else t / (3 * (6 / 29) ** 2) + 4 / 29


@njit
def _coordinates(rgb: Triple, space: int) -> Triple:
    x, y, z = _times(XYZ, rgb)
    white = WHITE[0], WHITE[1], WHITE[2]
    if space == 0:
        fx, fy, fz = _curve(x / white[0]), _curve(y / white[1]), _curve(z / white[2])
        return 116 * fy - 16, 500 * (fx - fy), 200 * (fy - fz)
    if space == 1:
        lightness = 116 * _curve(y / white[1]) - 16
        total, white_total = x + 15 * y + 3 * z, white[0] + 15 * white[1] + 3 * white[2]
        if total == 0:
            return 0.0, 0.0, 0.0
        u = 4 * x / total - 4 * white[0] / white_total
        v = 9 * y / total - 9 * white[1] / white_total
        return lightness, 13 * lightness * u, 13 * lightness * v
    if space == 4:
        long, medium, short = _times(OKLAB_CONES, rgb)
        a, b, c = _times(OKLAB, (long ** (1 / 3), medium ** (1 / 3), short ** (1 / 3)))
        return 100 * a, 100 * b, 100 * c
    long, medium, short = _times(CONES, (x, y, z))
    long_w, medium_w, short_w = _times(CONES, white)
    if space == 2:
        if long + medium == 0:
            return 100 * long_w / (long_w + medium_w), 100 * short_w / (long_w + medium_w), 0.0
        return 100 * long / (long + medium), 100 * short / (long + medium), 100 * (long + medium)
    luminance = (long + medium) / (long_w + medium_w)
    return luminance, long / long_w - luminance, short / short_w - luminance


@njit
def _convert(rgb: Floats, space: int) -> Floats:
    out = np.empty_like(rgb)
    for i in range(len(rgb)):
        linear = to_linear(rgb[i, 0]), to_linear(rgb[i, 1]), to_linear(rgb[i, 2])
        out[i, 0], out[i, 1], out[i, 2] = _coordinates(linear, space)
    return out


def unit_rgb(image: NDArray[Any]) -> Floats:
    """RGB(A) of any accepted type as (..., 3) from 0 to 1, NaN where there is no colour."""
    top = 1 if image.dtype.kind == "f" else 65535 if image.dtype.char == "H" else 255
    values = image.astype(np.float64) / top
    rgb = np.clip(values[..., :3], 0, 1)
    if image.shape[-1] == 4:
        rgb[~(values[..., 3] >= 0.5)] = np.nan
    return rgb


def convert(image: NDArray[Any], space: str = "lab") -> Floats:
    """The coordinates of sRGB pixels, (..., 3)."""
    rgb = unit_rgb(image)
    out: Floats = _convert(np.ascontiguousarray(rgb.reshape(-1, 3)), SPACES.index(space))
    if space == "dkl":
        corners = np.ascontiguousarray(np.indices((2, 2, 2), float).reshape(3, -1).T)
        out *= 100 / _convert(corners, SPACES.index(space)).max(axis=0)
    return out.reshape(rgb.shape)


def _to_xyz(primaries: str) -> Floats:
    """From linear RGB to XYZ, adapted to D65."""
    *columns, white = (np.array([x, y, 1 - x - y]) for x, y in CHROMATICITIES[primaries])
    xyz = np.array(columns).T
    xyz = xyz * np.linalg.solve(xyz, white / white[1])
    gains = (BRADFORD @ np.array([*D65, 1 - sum(D65)]) / D65[1]) / (BRADFORD @ white / white[1])
    return np.asarray(np.linalg.solve(BRADFORD, gains[:, None] * BRADFORD @ xyz), np.float64)


def to_bt709(primaries: str) -> Floats:
    """From linear light with these primaries to linear sRGB."""
    return np.linalg.solve(_to_xyz("bt709"), _to_xyz(primaries)).astype(np.float64)


@njit
def _light(signal: float, transfer: str) -> float:
    if transfer == "pq":
        e = math.pow(signal, 4096 / (2523 * 128))
        ratio = max(e - 3424 / 4096, 0) / (2413 / 128 - 2392 / 128 * e)
        return 10000 / 203 * math.pow(ratio, 16384 / 2610)
    if transfer == "hlg":
        if signal <= 0.5:
            return signal**2 / 3
        return (math.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    if transfer == "linear":
        return float(to_linear(math.pow(signal, 1 / 2.4)))
    if transfer in ("gamma22", "gamma28"):
        return math.pow(signal, 2.2 if transfer == "gamma22" else 2.8)
    if transfer in ("log100", "log316"):
        decades = 2.0 if transfer == "log100" else 2.5
        return math.pow(10, decades * (signal - 1)) if signal > 0 else 0.0
    if transfer == "smpte428":
        return 52.37 / 48 * math.pow(signal, 2.6)
    return float(to_linear(signal))


@njit
def _to_srgb(signal: Floats, transfer: str, gamut: Floats) -> Floats:
    out = np.empty_like(signal)
    for i in range(len(signal)):
        r, g, b = [_light(signal[i, c], transfer) for c in range(3)]
        gain = 1.0
        if transfer == "hlg":
            gain = 1000 / 203 * (0.2627 * r + 0.6780 * g + 0.0593 * b) ** 0.2
        linear = _times(gamut, (gain * r, gain * g, gain * b))
        peak, gain = max(linear), 1.0
        if transfer in ("hlg", "pq") and peak > 0.8:
            gain = (0.8 + 0.2 * (peak - 0.8) / (peak - 0.8 + 0.2)) / peak
        for c in range(3):
            out[i, c] = from_linear(min(max(gain * linear[c], 0.0), 1.0))
    return out


def yuv_to_rgb(
    y: NDArray[Any],
    u: NDArray[Any],
    v: NDArray[Any],
    matrix: str,
    full_range: bool = False,
    bit_depth: int = 8,
    transfer: str = "sdr",
    primaries: str = "bt709",
) -> Floats:
    """sRGB from 0 to 255, not rounded, of shape (H, W, 3)."""
    rows, columns = (
        np.arange(n) // (1 if m == n else 2) for n, m in zip(y.shape, u.shape, strict=True)
    )
    unit, top = 2.0 ** (bit_depth - 8), 2.0**bit_depth - 1
    luma = y / top if full_range else (y / unit - 16) / 219
    cb, cr = (
        (plane[np.ix_(rows, columns)] - 128 * unit) / (top if full_range else 224 * unit)
        for plane in (u, v)
    )
    kr, kb = LUMA[matrix]
    red, blue = luma + 2 * (1 - kr) * cr, luma + 2 * (1 - kb) * cb
    green = (luma - kr * red - kb * blue) / (1 - kr - kb)
    rgb: Floats = np.clip(np.stack([red, green, blue], axis=-1), 0, 1)
    if (transfer, primaries) != ("sdr", "bt709"):
        rgb = _to_srgb(rgb.reshape(-1, 3), transfer, to_bt709(primaries)).reshape(rgb.shape)
    return 255 * rgb


def rgb_to_i420(rgb: NDArray[np.uint8]) -> tuple[Floats, Floats, Floats]:
    """Limited-range BT.709 planes, not rounded, of a picture of even size."""
    kr, kb = LUMA["bt709"]
    unit = rgb / 255
    luma = unit @ np.array([kr, 1 - kr - kb, kb])
    blocks = len(rgb) // 2, 2, -1, 2
    cb = ((unit[..., 2] - luma) / (2 * (1 - kb))).reshape(blocks).mean(axis=(1, 3))
    cr = ((unit[..., 0] - luma) / (2 * (1 - kr))).reshape(blocks).mean(axis=(1, 3))
    return 16 + 219 * luma, 128 + 224 * cb, 128 + 224 * cr
