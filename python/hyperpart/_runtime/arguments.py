"""Checks on arguments, made once, in the public functions."""

import inspect
import numbers
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class NotReal(TypeError, ValueError):
    """An argument that is no array of real numbers, by its type or by its ragged shape."""


class InputNote(UserWarning):
    """Something that was skipped or assumed in reading or writing."""


def warn(notes: list[str]) -> None:
    """Give each note as a warning, at the caller's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("hyperpart."):
        frame, level = frame.f_back, level + 1
    for note in notes:
        warnings.warn(note, InputNote, stacklevel=level)


def whole_number(value: Any, name: str, least: int) -> int:
    """Return `value` as an int, or raise an error that names the argument."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return int(value)


def checked_seed(seed: Any) -> int:
    """Return a seed that fits the kernels' 64 bits."""
    return whole_number(seed, "seed", 0) % 2**64


def real_array(values: Any, name: str) -> Array:
    """Return `values` as an array of booleans, integers or floats, copying only if it must."""
    try:
        array = np.asarray(values)
        array = array.astype(np.float64) if array.dtype == object else array
        if array.dtype.kind not in "biuf":
            raise TypeError(f"found {array.dtype}")
    except (TypeError, ValueError, OverflowError) as error:
        raise NotReal(f"{name} must be made of real numbers: {error}") from None
    return array
