"""Checks of the columns that users and other libraries give to `Detections`."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from huelex.color import as_array
from huelex.nn import Floats

ClassNames: TypeAlias = Sequence[str] | Mapping[int, str]
"""The name of each class number."""


def on_cpu(values: Any) -> Any:
    """A tensor of any device and precision as one that NumPy can read; anything else as it is."""
    if not hasattr(values, "is_floating_point"):
        return values
    return values.cpu().float() if values.is_floating_point() else values.cpu()


def as_numbers(values: Any, what: str, count: int, default: float) -> Floats:
    """A finite number for each of `count` boxes."""
    if values is None:
        return np.full(count, default, np.float32)
    return _column(values, what, count).astype(np.float32)


def as_whole_numbers(values: Any, what: str, count: int) -> NDArray[np.integer[Any]] | None:
    """An integer for each of `count` boxes. Detectors often hold these as floats."""
    if values is None:
        return None
    array = _column(values, what, count)
    if array.dtype.kind == "f" and ((array != array.round()) | (abs(array) > 2.0**62)).any():
        raise ValueError(f"{what} must be whole numbers")
    return array.astype(np.uint64 if array.dtype == np.uint64 else np.int64)


def as_texts(values: Any, what: str, count: int, optional: bool = False) -> list[Any]:
    """A string for each of `count` boxes, or None if that is `optional`. One string serves all."""
    texts = [values] * count if values is None or isinstance(values, str) else list(values)
    _check_length(texts, what, count)
    for text in texts:
        if not isinstance(text, str) and not (optional and text is None):
            raise TypeError(f"{what} must be strings, not {text!r}; class numbers go in class_ids")
    return [None if text is None else str(text) for text in texts]


def class_names(class_ids: Any, names: ClassNames | None) -> list[str]:
    """The name of each class number: from `names`, or else the number itself as text."""
    numbers = [int(number) for number in as_array(on_cpu(class_ids), "class numbers").flat]
    if names is None:
        return [str(number) for number in numbers]
    known = names if isinstance(names, Mapping) else dict(enumerate(names))
    if missing := set(numbers) - set(known):
        raise ValueError(f"there is no name for class {min(missing)} among the {len(known)} names")
    return [known[number] for number in numbers]


def _column(values: Any, what: str, count: int) -> NDArray[Any]:
    array = np.atleast_1d(as_array(on_cpu(values), what))
    if array.ndim != 1:
        raise ValueError(f"{what} must have shape ({count},), not {array.shape}")
    _check_length(array, what, count)
    if not np.isfinite(array).all():
        raise ValueError(f"{what} must be finite")
    return array


def _check_length(values: Sized, what: str, count: int) -> None:
    if len(values) != count:
        raise ValueError(f"there are {count} boxes but {len(values)} {what}")
