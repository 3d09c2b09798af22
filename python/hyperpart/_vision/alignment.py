"""The evidence for a partial matching of two plane point sets, and its refinement.

A matched target point is an affine image of its source point plus a residual. Parallax moves
points far along one direction and hardly at all across it, so the residual has two principal
directions, each with its own variance. Along each it is white or a fractional Brownian field,
in which near points move alike. The map and the variances are integrated out. Evidence is the
log odds against unrelated sets, so matchings of different sizes compare fairly.
"""

from dataclasses import dataclass
from math import lgamma, log, pi

import numpy as np

from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context
from hyperpart._vision.points import nearest_neighbours

LEAST_PAIRS = 4  # any three pairs fit an affine map
USUAL_STRETCH = 0.1  # (a − b) / (a + b), for a map's singular values a and b

_LEAST_SPACING = 1e-4  # for near-duplicates: the search runs in float32

# Chosen on CMU House and on synthetic scenes. Lengths are in units of the source's spacing.
_LEAST_NOISE = 0.02
_WHITE_PART, _FIELD_PART, _SMOOTHNESS = 0.03, 10, 1.5  # the field's variogram
_TAIL_FREEDOM = 8  # predictions keep a Student tail however many pairs support them
_SAME_REGION_ODDS = 100  # favours a map under which both sets have one centre and size
_MAP_RANGE = 60  # the volume of turns, log scales and shifts that the prior spreads over


@dataclass(frozen=True)
class Fit:
    partners: Array  # for each source point, a target point or −1
    evidence: float
    directions: Array  # 2 × 2, in columns; the fields below have one entry for each
    kernels: Array  # which covariance it follows
    inverses: Array  # of the kriging system
    weights: Array  # that system's solution
    squares: Array  # the residual sum of squares


class Alignment:
    """Two standardised point sets, the source no larger than the target."""

    def __init__(self, source: Array, target: Array, context: Context) -> None:
        self.source, self.target = source, target
        distances = np.hypot(*(source[:, None] - source).T)
        self.spacing = max(np.median(np.partition(distances, 2, axis=1)[:, 2]), _LEAST_SPACING)
        identity = np.eye(len(source))
        field = _WHITE_PART * identity - _FIELD_PART * (distances / self.spacing) ** _SMOOTHNESS
        self._kernels = np.stack([identity, field])
        self._climbed: set[tuple[bytes, bool]] = set()
        self._lifted = np.column_stack([np.ones(len(source)), source])

        # A chance hit is likelier where points crowd. The local estimate is noisy, so temper it.
        neighbours = nearest_neighbours(target, 6, context)
        reach = np.sum((target - target[neighbours[:, -1]]) ** 2, axis=1) + _LEAST_SPACING**2
        overall = len(target) / (4 * pi * np.sqrt(np.linalg.det(np.cov(target.T))))
        self.log_density = np.log(overall * (overall + neighbours.shape[1] / (pi * reach)) / 2) / 2

    def fit(self, partners: Array) -> Fit | None:
        """Weigh a matching, unless it is too small, collinear or mirrored."""
        rows = np.flatnonzero(partners >= 0)
        m, lifted, images = len(rows), self._lifted[rows], self.target[partners[rows]]
        if m < LEAST_PAIRS or np.linalg.det(lifted.T @ lifted) < 1e-12 * m**3:
            return None
        systems = np.zeros((2, m + 3, m + 3))
        systems[:, :m, :m] = self._kernels[:, rows[:, None], rows]
        systems[:, :m, m:], systems[:, m:, :m] = lifted, lifted.T
        inverses = np.array([np.linalg.inv(system) for system in systems])  # Ctrl-C comes between
        weights = inverses[:, :, :m] @ images
        (x, y), (a, b), (c, d) = weights[0, m:].tolist()
        area = a * d - b * c
        if area < 1e-9:
            return None

        # Each variance has a prior worth one residual of the least noise.
        floor, freedom = (_LEAST_NOISE * self.spacing) ** 2 * area, m - 2
        scatters = images.T @ weights[:, :m] + floor * np.eye(2)
        (across, along), directions = np.linalg.eigh(scatters[0])
        squares = np.maximum(np.sum(scatters @ directions * directions, axis=1), floor)
        fits = -(np.linalg.slogdet(systems)[1][:, None] + freedom * np.log(squares)) / 2
        evidence = np.logaddexp(*fits).sum() + 2 * lgamma(freedom / 2) + log(floor / 4)
        evidence -= freedom * log(pi) + self.log_density[partners[rows]].sum()
        evidence -= log(1 + freedom * (along - across) ** 2 / max(along * across, floor**2)) / 2

        stretch = ((a - d) ** 2 + (b + c) ** 2) / ((a + d) ** 2 + (b - c) ** 2)
        evidence -= 2 * log(area * (USUAL_STRETCH + stretch / USUAL_STRETCH)) + log(_MAP_RANGE)
        shift = len(self.source) * (x * x + y * y + log(area) ** 2 / 2)
        evidence += np.log1p(_SAME_REGION_ODDS * np.exp(-shift / 2)) + self._log_prior(m)

        kernels = fits.argmax(axis=0)
        solutions = np.einsum("kid,dk->ki", weights[kernels], directions)
        return Fit(
            partners,
            float(evidence),
            directions,
            kernels,
            inverses[kernels],
            solutions,
            squares[kernels, [0, 1]],
        )

    def _log_prior(self, m: int) -> float:
        """Every number of pairs is equally likely, except that a complete matching is usual."""
        n1, n2 = len(self.source), len(self.target)
        sources = lgamma(m + 1) + lgamma(n1 - m + 1) - lgamma(n1 + 2)
        targets = (m - 1) * log(n2) + lgamma(n2 - m + 1) - lgamma(n2 + 1)
        return sources + targets + (2 * log(n1) if m == n1 else 0)

    def climb(self, fit: Fit, complete: bool) -> Fit:
        """Reassign while the evidence grows, stopping on any path that was climbed before."""
        while (key := (fit.partners.tobytes(), complete)) not in self._climbed:
            self._climbed.add(key)
            partners = self._reassign(fit, complete)
            step = None if np.array_equal(partners, fit.partners) else self.fit(partners)
            # Completing a matching may lose evidence at first, and win it back later.
            filling = complete and fit.partners.min() < 0
            if step is None or (step.evidence <= fit.evidence and not filling):
                break
            fit = step
        return fit

    def _reassign(self, fit: Fit, complete: bool) -> Array:
        """Predict each point from the other pairs, and return the likeliest one-to-one matching.

        Unless `complete`, a point that is likelier to have no partner gets −1.
        """
        rows = np.flatnonzero(fit.partners >= 0)
        m, n1, n2 = len(rows), len(self.source), len(self.target)
        tail = min(m - 3, _TAIL_FREEDOM)
        odds = log(n2 / (n2 - m + 1) * max(m / (n1 - m + 1), 1) / pi) - self.log_density
        odds += 2 * (lgamma(tail / 2 + 0.5) - lgamma(tail / 2))
        for d, kernel in enumerate(self._kernels[fit.kernels]):
            inverse, weights = fit.inverses[d], fit.weights[d]
            links = np.hstack([kernel[:, rows], self._lifted])
            predicted = links @ weights
            variances = kernel.diagonal() - np.einsum("ij,ij->i", links @ inverse, links)
            variances *= fit.squares[d] / (m - 2)
            left_out = 1 / np.maximum(inverse.diagonal()[:m], 1e-9)
            predicted[rows] -= weights[:m] * left_out
            variances[rows] = left_out * (fit.squares[d] - weights[:m] ** 2 * left_out) / (m - 3)
            scales = np.maximum(tail * variances, 1e-30)[:, None]
            errors = self.target @ fit.directions[:, d] - predicted[:, None]
            odds = odds - np.log(scales) / 2 - (tail + 1) / 2 * np.log1p(errors**2 / scales)
        return assignment(odds - odds.min() + 1 if complete else odds)


def assignment(gains: Array) -> Array:
    """Return each row's column, or −1, in the one-to-one choice with the largest total gain."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(np.maximum(gains, 0), maximize=True)
    return np.where(gains[rows, columns] > 0, columns, -1)
