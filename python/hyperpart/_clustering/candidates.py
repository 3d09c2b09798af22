"""Cheap labellings to choose from, each with its score."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from hyperpart import _core
from hyperpart._core import Walk
from hyperpart._hypergraph.edges import shared_out
from hyperpart._model.observations import Observations
from hyperpart._model.score import Score, largest_table, like_score, table_score
from hyperpart._runtime.arguments import Array
from hyperpart._spectral.chebyshev import Spectrum, find_spectrum
from hyperpart._spectral.cooccurrence import group_faces
from hyperpart._spectral.kmeans import kmeans

_CLIQUE = "clique eigenvectors"
_LIGHT = "lightly regularised clique eigenvectors"
_LOWEST = "lowest clique eigenvectors"
_FACES = "eigenvectors of W"

_TAU = 0.5  # of the mean degree; enough that dangling trees do not lead the spectrum
_FEW = 32  # clusters; with more, a second look costs more than multilevel and rarely beats it

_SMALL = 100_000  # pins, below which a second pair of multilevel runs costs next to nothing


@dataclass(frozen=True)
class Candidate:
    """Labels with exactly k clusters, and where they came from."""

    labels: Array
    k: int
    score: Score
    origin: str
    spectrum: Spectrum | None = None
    confidence: Array | None = None


def spectrum_is_affordable(nodes: int, k: int) -> bool:
    """Whether orthogonalising k vectors takes seconds at most. Multilevel needs none."""
    return k <= 256 and nodes * k * k <= 5e10


class Candidates:
    """Makes candidates for any k, sharing the operators and eigenvectors between them."""

    def __init__(self, data: Observations, seed: int) -> None:
        self.data, self._seed, self._context = data, seed, data.context
        edges = data.edges
        self._context.stage("linking the nodes")
        self._walk = Walk(self._context, shared_out(edges, self._context, 1))
        self._floor = -1 / ((edges.order or int(edges.offsets[1])) - 1)
        self._spectra: dict[str, Spectrum] = {}

    @functools.cached_property
    def _face_walk(self) -> Walk | None:
        """The walk on W without its diagonal, unless too few faces repeat to link the nodes."""
        shared = group_faces(self.data.edges, self._context).shared
        return Walk(self._context, shared) if shared.pins.size >= 2 * shared.nodes else None

    def spectrum(self, k: int, kind: str = _CLIQUE) -> Spectrum:
        """Return at least k eigenvectors of the operator that `kind` names."""
        known = self._spectra.get(kind)
        if known is None or len(known.values) < min(k, self.data.edges.nodes - 1):
            self._context.stage("finding eigenvectors")
            walk, floor = (self._face_walk, -1.0) if kind == _FACES else (self._walk, self._floor)
            assert walk is not None
            tau = self._low_degree() if kind == _LIGHT else _TAU * walk.degrees.mean(dtype=float)
            known = find_spectrum(walk, k, self._context, self._seed, floor, tau, kind == _LOWEST)
            self._spectra[kind] = known
        return known

    def _low_degree(self) -> float:
        degrees = self._walk.degrees
        return float(np.partition(degrees, len(degrees) // 20)[len(degrees) // 20])

    def spectral(self, k: int, kind: str = _CLIQUE, unit: bool = True) -> Candidate:
        """Cluster the rows of an operator's eigenvectors."""
        spectrum = self.spectrum(k, kind)
        # After a wide gap the pivoted start is right, and with many clusters random ones are not.
        starts = 1 if k > 16 or spectrum.is_clear(k, gap=2) else 4
        labels = kmeans(
            spectrum.embedding(k, unit), k, self._context, self._seed, quick_starts=starts
        )
        score = table_score if kind in (_FACES, _LOWEST) else like_score
        return Candidate(labels, k, score(self.data, labels, k), kind, spectrum)

    def second_looks(self, k: int) -> list[Candidate]:
        """Look for what the first spectral candidate hides: small clusters, and sparse ones."""
        if k > _FEW:
            return []
        found = [self.spectral(k, unit=False)]
        if 2 * self._low_degree() < _TAU * self._walk.degrees.mean():
            found.append(self.spectral(k, _LIGHT))
        return found

    def multilevel(self, k: int | None) -> list[Candidate]:
        """Cluster like nodes by contraction. With None, modularity decides k."""
        self._context.stage("contracting")
        runs = 4 if k and self.data.edges.pins.size < _SMALL else 2
        found = []
        for labels in _core.multilevel(self._walk, self._context, k or 0, runs, self._seed):
            count = int(labels.max()) + 1
            found.append(
                Candidate(labels, count, like_score(self.data, labels, count), "multilevel")
            )
        return found

    def pattern_kinds(self, k: int) -> list[str]:
        """Name the spectra that may show edges joining unlike nodes."""
        if not largest_table(self.data.edges, k) or self.data.edges.nodes <= 2 * k:
            return []
        return [_LOWEST] if self._face_walk is None else [_FACES, _LOWEST]

    def voted(self, candidate: Candidate, rounds: int = 4) -> Candidate:
        """Move each node to where its neighbours are, while the score agrees. Adds confidence."""
        self._context.stage("voting")
        k, degrees = candidate.k, self._walk.degrees
        # Each edge counts as one observation, however many neighbours it brings.
        unit = self.data.worth / max(1, self.data.edges.order - 1)
        for _ in range(rounds):
            labels, alpha = candidate.labels, candidate.score.concentration
            shares = np.maximum(np.bincount(labels, degrees, k) / degrees.sum(dtype=float), 1e-12)
            prior = np.log(np.bincount(labels) / len(labels))
            terms = np.r_[prior, unit * np.log1p(1 / (alpha * shares))]
            moved, confidence = _core.vote(self._walk, self._context, labels, k, terms)
            changed = moved != labels
            doubt = np.where(changed, 1 - confidence, confidence) if changed.any() else confidence
            candidate = replace(candidate, confidence=doubt)
            if not changed.any() or not np.bincount(moved, minlength=k).all():
                break
            score = like_score(self.data, moved, k)
            if score.evidence <= candidate.score.evidence:
                break
            candidate = replace(candidate, labels=moved, score=score, confidence=confidence)
            if changed.mean() < 1e-3:
                break
        return candidate
