"""Two differentiable steps that are several times faster in numba than in PyTorch's operators."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Array = NDArray[np.float32]
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compiled(function: _Function) -> _Function:
    return cast(_Function, numba.njit(function, fastmath=True, error_model="numpy", cache=True))


@_compiled
def _score(points: Array, shapes: Array, slopes: Array | None, out: Array) -> None:
    """Write the scores, or given the `slopes` by them, add up the slopes by the points."""
    tiny, one = np.float32(1e-6), np.float32(1)
    for b in range(len(points)):
        p0, p1, p2 = points[b, 0], points[b, 1], points[b, 2]
        for t in range(len(shapes)):
            c0, c1, c2, m00, m01, m02, m10, m11, m12, m20, m21, m22, steepness = shapes[t]
            for i in range(len(p0)):
                v0, v1, v2 = p0[i] - c0, p1[i] - c1, p2[i] - c2
                u0 = m00 * v0 + m01 * v1 + m02 * v2
                u1 = m10 * v0 + m11 * v1 + m12 * v2
                u2 = m20 * v0 + m21 * v1 + m22 * v2
                d = np.sqrt(v0 * v0 + v1 * v1 + v2 * v2 + tiny)
                inverse = one / np.sqrt(u0 * u0 + u1 * u1 + u2 * u2 + tiny)
                if slopes is None:
                    out[b, t, i] = steepness * d * (inverse - one)
                else:
                    by_v = slopes[b, t, i] * steepness * (inverse - one) / d
                    by_u = slopes[b, t, i] * steepness * d * inverse * inverse * inverse
                    out[b, 0, i] += by_v * v0 - by_u * (m00 * u0 + m10 * u1 + m20 * u2)
                    out[b, 1, i] += by_v * v1 - by_u * (m01 * u0 + m11 * u1 + m21 * u2)
                    out[b, 2, i] += by_v * v2 - by_u * (m02 * u0 + m12 * u1 + m22 * u2)


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()


class _Scores(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, points: Tensor, shapes: Array) -> Tensor:
        context.arguments = _array(points), shapes
        out = torch.empty(len(points), len(shapes), points.shape[2])
        _score(_array(points), shapes, None, out.numpy())
        return out

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor, None]:
        points, shapes = context.arguments
        out = np.zeros_like(points)
        _score(points, shapes, _array(slopes[0]), out)
        return torch.from_numpy(out), None


def ellipsoid_scores(points: Tensor, shapes: Array) -> Tensor:
    """Return z, (B, T, N), of `points` (B, 3, N) for fixed ellipsoids, as `shapes` (T, 13)."""
    return torch.as_tensor(_Scores.apply(points, shapes))  # type: ignore[no-untyped-call]


@_compiled
def _sweep(values: Array, links: Array, ahead: Array, behind: Array) -> None:
    """Run down and up the columns of `values` (H, W). Row y of `links` joins rows y and y + 1."""
    height, width = values.shape
    for x in range(width):
        ahead[0, x], behind[height - 1, x] = values[0, x], values[height - 1, x]
    for y in range(1, height):
        for x in range(width):
            ahead[y, x] = values[y, x] + links[y - 1, x] * ahead[y - 1, x]
    for y in range(height - 2, -1, -1):
        for x in range(width):
            behind[y, x] = values[y, x] + links[y, x] * behind[y + 1, x]


@_compiled
def _filter(values: Array, links: Array) -> Array:
    out = np.empty_like(values)
    side = values.shape[2]
    turned, ahead, behind = np.empty((3, side, side), np.float32)
    for b in range(values.shape[0]):
        for t in range(values.shape[1]):
            for y in range(side):
                for x in range(side):
                    turned[y, x] = values[b, t, x, y]
            _sweep(turned, links[b], ahead, behind)
            for y in range(side):
                for x in range(side):
                    out[b, t, y, x] = ahead[y, x] + behind[y, x] - turned[y, x]
    return out


@_compiled
def _filter_slopes(values: Array, links: Array, slopes: Array) -> tuple[Array, Array]:
    by_value, by_link = np.empty_like(values), np.zeros_like(links)
    side = values.shape[2]
    turned, ahead, behind, down, up = np.empty((5, side, side), np.float32)
    for b in range(values.shape[0]):
        for t in range(values.shape[1]):
            for y in range(side):
                for x in range(side):
                    turned[y, x] = values[b, t, x, y]
            _sweep(turned, links[b], ahead, behind)
            _sweep(slopes[b, t], links[b], down, up)
            for y in range(side - 1):
                for x in range(side):
                    by_link[b, y, x] += ahead[y, x] * up[y + 1, x] + down[y, x] * behind[y + 1, x]
            for y in range(side):
                for x in range(side):
                    by_value[b, t, x, y] = down[y, x] + up[y, x] - slopes[b, t, y, x]
    return by_value, by_link


class _Filter(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, links: Tensor) -> Tensor:
        context.arguments = _array(values), _array(links)
        return torch.from_numpy(_filter(*context.arguments))

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor, ...]:
        values, links = context.arguments
        return tuple(map(torch.from_numpy, _filter_slopes(values, links, _array(slopes[0]))))


def transposed_filter(values: Tensor, links: Tensor) -> Tensor:
    """Transpose square maps (B, T, N, N), then run a recursive filter down and up their columns.

    Each node gets the sum of its column's values, each times the `links` (B, N - 1, N) on the way.
    """
    return torch.as_tensor(_Filter.apply(values, links))  # type: ignore[no-untyped-call]
