"""Rough leading eigenvectors of a regularised walk, by Chebyshev-filtered subspace iteration.

A block finds repeated eigenvalues by itself, and its answer need only be good enough to refine.
"""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hyperpart import _core
from hyperpart._core import Walk
from hyperpart._runtime.arguments import Array

_MAX_PRODUCTS = 40
_EXACT = 33  # nodes up to which the block spans everything
_CACHED = 100_000  # nodes up to which a block of 8 fits the cache
_MAX_STEPS = 10  # between two orthogonalisations
_MAX_GROWTH = 1e3  # of one direction over another in those steps; float32 holds about 1e7
_RESIDUAL = 0.25  # as a share of the distance to the unwanted eigenvalues
# A gap is the ratio of one eigenvalue to the next.
_CLEAR_GAP = 1.25
_FAIR_GAP = 1.15
_SLIGHT_GAP = 1.05  # planted blocks have it at twice the detection threshold
_BULK = 1.25  # the next eigenvalue over `bulk`; planted blocks measured 0.6 to 1.2
_HIDDEN = 0.01  # share of the nodes that may have too low a degree to show, as chance gives
_SETTLED = 0.03  # residual below which a value is reported


class Eigenspace(NamedTuple):
    """What a result shows of its matrix."""

    embedding: Array
    eigenvalues: Array
    eigengap: float


@dataclass(frozen=True)
class Spectrum:
    """Eigenpairs after the walk's constant one, the most extreme first."""

    values: Array
    residuals: Array
    vectors: Array  # nodes × at least as many as there are values
    degrees: Array  # with τ added
    tau: float
    bulk: float  # about how far the eigenvalues of random edges would reach
    context: _core.Context

    def summary(self, k: int) -> Eigenspace:
        """Return the first k eigenvectors and what is known of the eigenvalues."""
        return Eigenspace(self.embedding(k), self.eigenvalues(k), self.eigengap(k))

    def outliers(self) -> int:
        """Count the eigenvalues that a gap parts from those of random edges."""
        parted = (self.values[:-1] > self.bulk / 2) & (self.values[1:] < _BULK * self.bulk)
        gaps = np.where(parted, np.minimum(self.gaps, _CLEAR_GAP), 0)
        # A vector in the bulk has a large residual, although its value is nearly right.
        is_above = self.values[:-1] > np.maximum(self.bulk, _FAIR_GAP * self.values[1:])
        gaps[is_above & (gaps > _SLIGHT_GAP)] = _CLEAR_GAP
        # The last vector is a spare one, and may only have been slow to converge.
        gaps[-1:] *= self.values[-1] + self.residuals[-1] < _BULK**2 * self.bulk
        if gaps.max(initial=0) < _SLIGHT_GAP:
            return 1
        return len(gaps) + 1 - int(gaps[::-1].argmax())  # the last clear gap, or else the widest

    def ends_in_plateau(self) -> bool:
        """Whether the values after a gap stay level above the bulk, as those of sub-blocks do."""
        rest = self.values[np.r_[self.gaps, 0].argmax() + 1 :]
        # The estimate of the bulk holds the outliers too, which matters on few nodes.
        square = self.bulk**2 - 4 * np.square(self.values).sum() / len(self.degrees)
        least = _BULK * math.sqrt(max(square, self.bulk**2 / 4))
        is_level = len(rest) > 2 and rest[-1] > max(least, rest[0] / _CLEAR_GAP)
        return bool(is_level and self.gaps.max() > _SLIGHT_GAP**2)

    def shows_all(self) -> bool:
        """Whether any cluster would be an outlier. At degree d its value is below d / (d + τ)."""
        hidden = 1 - self.tau / self.degrees < _BULK * self.bulk
        return bool(hidden.mean() < _HIDDEN)

    def eigenvalues(self, k: int) -> Array:
        """Return k eigenvalues, descending, and those after them that have also converged."""
        settled = np.logical_and.accumulate(self.residuals[k - 1 :] < _SETTLED)
        return np.r_[1.0, np.sort(np.clip(self.values[: k - 1 + settled.sum()], -1, 1))[::-1]]

    def eigengap(self, k: int) -> float:
        """Estimate it. A vector still in the bulk has a residual of 1/2 to 1/√2 of its radius."""
        if k > len(self.values):
            return math.nan
        last = self.values[k - 2] if k > 1 else 1.0
        short = math.sqrt(2) * self.residuals[k - 1] if self.residuals[k - 1] >= _SETTLED else 0
        return max(0.0, abs(last - self.values[k - 1]) - short)

    def embedding(self, k: int, unit: bool = True) -> Array:
        """Return k eigenvectors. Unit rows suit uneven degrees; raw ones show small clusters."""
        constant = 1 / math.sqrt(self.degrees.sum(dtype=float))
        return _core.embedding(self.context, self.vectors, k, constant, unit)

    @functools.cached_property
    def gaps(self) -> Array:
        """For k = 2, 3, ..., how many times its last eigenvalue exceeds the next."""
        values = np.maximum(self.values * np.sign(self.values[0] - self.values[-1]), 0)
        return values[:-1] / np.maximum(values[1:] + self.residuals[1:], 1e-3 * values[0] + 1e-12)

    def clear_gaps(self) -> list[int]:
        """Return each k for which exactly k eigenvalues stand out."""
        return (np.flatnonzero(self.gaps > _CLEAR_GAP) + 2).tolist()

    def is_clear(self, k: int, gap: float = _CLEAR_GAP) -> bool:
        """Whether exactly k eigenvalues stand out."""
        return k <= len(self.values) and self.gaps[k - 2] > gap


def _block_width(columns: int, n: int) -> int:
    """Spare vectors speed convergence, and cost nothing while the block stays in the cache."""
    columns = max(columns, n - 1 if n <= _EXACT else 8 if n <= _CACHED else 0)
    return 4 if columns <= 4 else 8 if columns <= 8 else 16 * math.ceil(columns / 16)


def find_spectrum(
    walk: Walk,
    k: int,
    context: _core.Context,
    seed: int,
    floor: float,
    tau: float,
    lowest: bool,
    budget: int = _MAX_PRODUCTS,
) -> Spectrum:
    """Find the k − 1 highest eigenpairs, or the lowest, and at least one more if there is one.

    No eigenvalue lies below `floor`. `tau` is added to every degree. It stops after about `budget`
    products.
    """
    n, sign = len(walk.degrees), -1 if lowest else 1
    width = _block_width(k, n)
    far = -1.0 if lowest else floor  # the end that is not wanted, in values multiplied by `sign`

    def random_block() -> tuple[_core.Block, Array, Array]:
        block = _core.Block(context, walk, tau, width, seed)
        return block, *block.filter(context, -1, 1, 0, sign)

    block, values, residuals = random_block()
    # A random vector's residual is half the radius of a semicircle of eigenvalues. Supposing that
    # none lies far below it saves a third of the products.
    bulk = 2 * float(residuals.mean())
    cut = min(max(bulk, 1e-3), 0.7)
    top, products = 1.0, 1
    low = max(far, -cut) if n > 2000 and cut < 0.4 else far
    steps = _steps(low, cut, top, _MAX_GROWTH * math.sqrt(n))  # it has 1/√n of each eigenvector
    while n - 1 > width and products < budget:
        lower, upper = sorted((sign * low, sign * cut))
        values, residuals = block.filter(context, lower, upper, steps, sign)
        products += steps + 1
        if low > far and values[-1] < low:  # some do, and have crowded the block
            block, low = random_block()[0], far
            continue
        if values[k - 2] < cut:  # without a gap the cut will move, and the low end would gain
            low = far
        wanted, spare = values[: k - 1], values[-1]
        distances = np.maximum(wanted - spare - residuals[-1], 0.1 * np.abs(wanted) + 1e-9)
        excess = (residuals[: k - 1] / (_RESIDUAL * distances)).max()
        # Far above a wide bulk there are many values and no gap, and more products help little.
        if excess < 1 or (spare > _FAIR_GAP * bulk > 0.25 and 2 * products > budget and not lowest):
            break
        cut = max(
            low + 0.01,
            min(
                spare + 2 * residuals[-1], max(cut, spare), (wanted[-1] + spare + residuals[-1]) / 2
            ),
        )
        top = min(1.0, values[0] + 2 * residuals[0])
        # A vector of value θ and residual r, whose rest lies around 0, tends to θ + r² / θ.
        last = wanted[-1] + (residuals[k - 2] ** 2 / wanted[-1] if wanted[-1] > cut else 0)
        steps = min(_steps(low, cut, top, _MAX_GROWTH), 1 + _steps(low, cut, last, 3 * excess))
    return Spectrum(sign * values, residuals, block.vectors, walk.degrees + tau, tau, bulk, context)


def _steps(low: float, cut: float, value: float, growth: float) -> int:
    """Return the degree at which a filter on [low, cut] grows that eigenvalue's vector so much."""
    rate = math.acosh(max(1.001, (2 * value - cut - low) / (cut - low)))
    return max(1, min(_MAX_STEPS, int(math.log(2 * growth) / rate)))
