"""numba's `njit`, typed so that a compiled function keeps its signature."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def njit(function: _Function) -> _Function:
    return cast(_Function, numba.njit(function, error_model="numpy"))
