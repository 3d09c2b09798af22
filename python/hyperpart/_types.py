"""Type aliases, and the checks on scalar arguments."""

import numbers
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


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
