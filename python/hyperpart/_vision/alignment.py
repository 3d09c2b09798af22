"""The evidence for a partial matching of two point sets, and its refinement.

A matched target point is an affine image of its source point plus a residual. Parallax moves
points far along one direction and hardly at all across it, so each principal direction of the
residual has its own variance. Along each it is white or a fractional Brownian field, in which near
points move alike. The map and the variances are integrated out. Evidence is the log odds against
unrelated sets, so matchings of different sizes compare fairly.
"""

import itertools
from dataclasses import dataclass
from math import gamma, lgamma, log, pi

import numpy as np

from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context
from hyperpart._vision.points import nearest_neighbours

USUAL_STRETCH = 0.1  # as cpp/vision/simplices.hpp defines it

_LEAST_SPACING = 1e-4  # for near-duplicates: the search runs in float32

# Chosen on CMU House and on synthetic scenes. Lengths are in units of the source's spacing.
# A variance has a scaled inverse chi-squared prior. Each kind of scene has a probability, and then
# a deviation and its degrees of freedom: across, and along the direction of most residual.
_SCENES = np.array(
    [
        [0.1, 1e-4, 1, 1e-4, 1],  # an exact copy
        [0.25, 0.02, 1, 0.02, 1],  # noise of any size
        [0.65, 0.014, 8, 0.25, 2],  # parallax
    ]
)
_WHITE_ACROSS, _WHITE_ALONG = 0.6, 0.25  # the probability that a residual is white, not a field
_WHITE_PART, _FIELD_PART, _SMOOTHNESS = 0.03, 10, 1.5  # the field's variogram
_TAIL_FREEDOM = 8  # predictions keep a Student tail however many pairs support them
_SAME_REGION = 0.98  # the probability that both sets are samples of one region
_TURNS = {2: 2 * pi, 3: 8 * pi**2}  # the volume of rotations
_LOG_SCALES, _SHIFTS = 2.0, 2.2  # otherwise the prior spreads over these ranges, for each axis
_LEAST_REACH, _GROWTH = 64, 4  # a step considers this many source points, or times those matched


@dataclass(frozen=True)
class Fit:
    partners: Array  # for each source point, a target point or −1
    evidence: float
    deviation: float  # of the residual from the affine map, in its largest direction
    directions: Array  # in columns; the fields below have one entry for each
    kernels: Array  # which covariance it follows: 0 if white, and 1 if a field
    inverses: list[Array]  # of the kriging system
    weights: Array  # that system's solution
    squares: Array  # the residual sum of squares, with the prior's
    freedoms: Array


def spacing_of(points: Array, context: Context) -> float:
    """Return the median distance to the second nearest point."""
    offsets = points - points[nearest_neighbours(points, 2, context)[:, -1]]
    return max(float(np.median(np.linalg.norm(offsets, axis=1))), _LEAST_SPACING)


def ball(dims: int) -> float:
    """Return the volume of the unit ball."""
    return pi ** (dims / 2) / gamma(dims / 2 + 1)


class Alignment:
    """Two standardised point sets, the source no larger than the target."""

    def __init__(self, source: Array, target: Array, context: Context) -> None:
        from scipy.spatial.distance import cdist

        self.source, self.target, self.dims = source, target, source.shape[1]
        self.spacing, self.target_spacing = (spacing_of(x, context) for x in (source, target))
        self._field = -_FIELD_PART * (cdist(source, source) / self.spacing) ** _SMOOTHNESS
        np.fill_diagonal(self._field, _WHITE_PART)
        self._climbed: set[tuple[bytes, bool]] = set()
        self._lifted = np.column_stack([np.ones(len(source)), source])

        # A chance hit is likelier where points crowd. The local estimate is noisy, so it is
        # averaged with the overall one.
        near = nearest_neighbours(target, 6, context)
        reach = np.linalg.norm(target - target[near[:, -1]], axis=1) + _LEAST_SPACING
        self.density = near.shape[1] / (ball(self.dims) * reach**self.dims)
        overall = len(target) / np.sqrt(np.linalg.det(4 * pi * np.cov(target.T)))
        self.log_density = np.log((overall + self.density) / 2)

    def _covariance(self, kernel: int, rows: Array, columns: Array) -> Array:
        if not kernel:
            return np.equal.outer(rows, columns).astype(float)
        return self._field.take(rows, axis=0).take(columns, axis=1)

    def fit(self, partners: Array) -> Fit | None:
        """Weigh a matching, unless it is too small, flat or mirrored."""
        from scipy.special import gammaln

        rows, d = np.flatnonzero(partners >= 0), self.dims
        m, lifted, images = len(rows), self._lifted[rows], self.target[partners[rows]]
        if m < d + 2 or (volume := np.linalg.det(lifted.T @ lifted)) < 1e-12 * m ** (d + 1):
            return None
        moments = np.linalg.inv(lifted.T @ lifted)
        affine = moments @ lifted.T @ images
        if (gain := np.linalg.det(affine[1:])) < 1e-9:
            return None
        inverses, log_determinant = self._systems(rows, moments)
        weights = np.array([inverse[:, :m] @ images for inverse in inverses])
        scatters = images.T @ weights[:, :m]
        variances, directions = np.linalg.eigh(scatters[0])
        residuals = np.maximum(np.sum(scatters @ directions * directions, axis=1), 0)

        # Axes: the kind of scene, the kernel and the direction.
        scale, freedom = gain ** (2 / d), m - d - 1
        priors = _SCENES[:, 1:].reshape(-1, 2, 2)[:, None, [0] * (d - 1) + [1]]
        imagined, floors = (
            priors[..., 1],
            priors[..., 1] * (priors[..., 0] * self.spacing) ** 2 * scale,
        )
        squares, freedoms = residuals + floors, imagined + freedom
        white = np.array([_WHITE_ACROSS] * (d - 1) + [_WHITE_ALONG])
        fits = imagined * np.log(floors) - freedoms * np.log(squares) - freedom * log(pi)
        fits = (fits - np.array([[log(volume)], [log_determinant]])) / 2
        fits += gammaln(freedoms / 2) - gammaln(imagined / 2) + np.log([white, 1 - white])
        scenes = np.logaddexp(fits[:, 0], fits[:, 1]).sum(axis=1) + np.log(_SCENES[:, 0])
        scene = scenes.argmax()
        evidence = np.logaddexp.reduce(scenes) - self.log_density[partners[rows]].sum()
        # The principal directions are parameters too.
        for low, high in itertools.combinations(squares[scene, 0].tolist(), 2):
            evidence -= log(1 + (freedom + 1) * (high - low) ** 2 / (high * low)) / 2
        evidence += self._log_map_prior(affine, gain) + self._log_prior(m)

        kernels, each = fits[scene].argmax(axis=0), np.arange(d)
        return Fit(
            partners,
            float(evidence),
            float(np.sqrt(max(variances[-1], 0) / freedom)),
            directions,
            kernels,
            [inverses[kernel] for kernel in kernels],
            np.einsum("kid,dk->ki", weights[kernels], directions),
            squares[scene, kernels, each],
            freedoms[scene, 0],
        )

    def _systems(self, rows: Array, moments: Array) -> tuple[list[Array], float]:
        """Return the inverse kriging system of each kernel, and the field's log determinant."""
        from scipy.linalg.lapack import dgetrf, dgetri

        m, lifted = len(rows), self._lifted[rows]
        white, system = np.zeros((2, m + len(moments), m + len(moments)))
        solved = lifted @ moments
        white[:m, :m], white[m:, m:] = np.eye(m) - solved @ lifted.T, -moments
        white[:m, m:], white[m:, :m] = solved, solved.T
        system[:m, :m], system[:m, m:], system[m:, :m] = (
            self._covariance(1, rows, rows),
            lifted,
            lifted.T,
        )
        factors, pivots, _ = dgetrf(system)
        log_determinant = np.log(abs(factors.diagonal())).sum()
        return [white, dgetri(factors, pivots, 64 * len(system))[0]], log_determinant

    def _log_map_prior(self, affine: Array, gain: float) -> float:
        d, shears = self.dims, self.dims * (self.dims + 1) / 2 - 1
        norm, scale = np.sum(affine[1:] ** 2), d * gain ** (2 / d)
        stretch = (norm - scale) / (norm + scale) / USUAL_STRETCH**2
        cost = d * log(gain) + shears * log(USUAL_STRETCH) + (shears / 2 + 1) * log(1 + stretch)
        return float(self._log_region_prior(affine)) - cost - log(_TURNS[d])

    def _log_region_prior(self, affines: Array) -> Array:
        """A sample of n points has its region's centre and size, within about 1/√n."""
        d = self.dims
        precisions = len(self.source) * np.array([1.5 * d] * d + [2.5 * d])
        sizes = np.linalg.slogdet(affines[..., 1:, :])[1][..., None] / d
        moved = np.concatenate([affines[..., 0, :], sizes], axis=-1)
        same = (np.log(precisions / (2 * pi)) - precisions * moved**2).sum(axis=-1) / 2
        anywhere = log((1 - _SAME_REGION) / (_LOG_SCALES * _SHIFTS**d))
        return np.logaddexp(log(_SAME_REGION) + same, anywhere)

    def log_region_priors(self, patches: Array, partners: Array) -> Array:
        """Return that prior for each row of source points and their partners, or −1."""
        lifted = self._lifted[patches] * (partners >= 0)[..., None]
        moments = lifted.mT @ lifted + 1e-12 * np.eye(self.dims + 1)
        return self._log_region_prior(np.linalg.solve(moments, lifted.mT @ self.target[partners]))

    def _log_prior(self, m: int) -> float:
        """A complete matching is usual, and each other size has the probability 1/n₁²."""
        n1, n2 = len(self.source), len(self.target)
        sources = lgamma(m + 1) + lgamma(n1 - m + 1) - lgamma(n1 + 1) - 2 * log(n1) * (m < n1)
        return sources + (m - 1) * log(n2) + lgamma(n2 - m + 1) - lgamma(n2 + 1)

    def climb(self, fit: Fit, complete: bool) -> Fit:
        """Reassign while the evidence grows, stopping on any path that was climbed before."""
        if complete and len(self._in_reach(fit)) < len(self.source):
            return fit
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

    def transported(self, fit: Fit, places: int) -> Array:
        """Return the complete matching of least squared distance under the fit's affine map.

        Along a curve, a run of points can have slid by one place, which no single reassignment
        mends. This matching keeps their order. A whole closed curve can have slid too, so a plane
        source is first turned by `places` times its spacing.
        """
        from scipy.optimize import linear_sum_assignment
        from scipy.spatial.distance import cdist

        rows = fit.partners >= 0
        affine = np.linalg.lstsq(self._lifted[rows], self.target[fit.partners[rows]])[0]
        if places:
            cos, sin = np.cos(places * self.spacing), np.sin(places * self.spacing)
            affine[1:] = np.array([[cos, sin], [-sin, cos]]) @ affine[1:]
        return linear_sum_assignment(cdist(self._lifted @ affine, self.target, "sqeuclidean"))[1]

    def _in_reach(self, fit: Fit) -> Array:
        """Return the matched source points and the nearest others, which a step considers."""
        rows = np.flatnonzero(fit.partners >= 0)
        count = max(_LEAST_REACH, _GROWTH * len(rows))
        if count >= len(self.source):
            return np.arange(len(self.source))
        return np.sort(np.argpartition(-self._field[rows].max(axis=0), count)[:count])

    def _reassign(self, fit: Fit, complete: bool) -> Array:
        """Predict each point from the other pairs, and return the likeliest one-to-one matching.

        Unless `complete`, a point that is likelier to have no partner gets −1.
        """
        rows, some = np.flatnonzero(fit.partners >= 0), self._in_reach(fit)
        m, n1, n2, own = len(rows), len(some), len(self.target), some.searchsorted(rows)
        odds = log(n2 / (n2 - m + 1) * max(m / (n1 - m + 1), 1)) - self.log_density
        for d, kernel in enumerate(fit.kernels):
            inverse, weights, freedom = fit.inverses[d], fit.weights[d], fit.freedoms[d]
            links = np.hstack([self._covariance(kernel, some, rows), self._lifted[some]])
            predicted, variances = links @ weights, np.zeros(n1)
            if m < n1:
                others = links[unmatched := fit.partners[some] < 0]
                explained = np.einsum("ij,ij->i", others @ inverse, others)
                variances[unmatched] = (_WHITE_PART if kernel else 1) - explained
            variances *= fit.squares[d] / freedom
            left_out = 1 / np.maximum(inverse.diagonal()[:m], 1e-9)
            predicted[own] -= weights[:m] * left_out
            variances[own] = (
                left_out * (fit.squares[d] - weights[:m] ** 2 * left_out) / (freedom - 1)
            )
            tail = min(freedom - 1, _TAIL_FREEDOM)
            scales = np.maximum(tail * variances, 1e-30)[:, None]
            errors = self.target @ fit.directions[:, d] - predicted[:, None]
            peak = lgamma(tail / 2 + 0.5) - lgamma(tail / 2) - np.log(pi * scales) / 2
            odds = odds + peak - (tail + 1) / 2 * np.log1p(errors**2 / scales)
        partners = np.full(len(self.source), -1)
        partners[some] = assignment(odds - odds.min() + 1 if complete else odds)
        return partners


def assignment(gains: Array) -> Array:
    """Return each row's column, or −1, in the one-to-one choice with the largest total gain."""
    from scipy.optimize import linear_sum_assignment

    useful = np.flatnonzero((gains > 0).any(axis=0))
    rows, columns = linear_sum_assignment(np.maximum(gains[:, useful], 0), maximize=True)
    chosen = np.full(len(gains), -1)
    chosen[rows] = np.where(gains[rows, useful[columns]] > 0, useful[columns], -1)
    return chosen
