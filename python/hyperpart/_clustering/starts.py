"""Labellings to start from. Each kind succeeds on input where another fails."""

import functools

import numpy as np

from hyperpart import _core
from hyperpart._clustering.multilevel import clique_graph, merged, multilevel
from hyperpart._hypergraph.labels import count, pieces
from hyperpart._model import table
from hyperpart._model.beliefs import LANES
from hyperpart._model.problem import Problem
from hyperpart._runtime.arguments import Array
from hyperpart._spectral.chebyshev import Eigenspace, Spectrum, find_spectrum
from hyperpart._spectral.cooccurrence import group_faces
from hyperpart._spectral.kmeans import kmeans

CLIQUE = "clique eigenvectors"
LOWEST = "lowest clique eigenvectors"
FACES = "eigenvectors of W"

VECTORS = 16  # one pass over the links moves this many; more are found only if nothing else works
_TAU = 0.5  # of the mean degree; enough that dangling trees do not lead the spectrum


class Starts:
    """Makes starts for any k, sharing the graph and the eigenvectors between them."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.spectra: dict[str, Spectrum] = {}

    @functools.cached_property
    def graph(self) -> _core.Graph:
        """The sampled clique expansion."""
        return clique_graph(self.problem)

    @functools.cached_property
    def _face_walk(self) -> _core.Walk | None:
        """The walk on W without its diagonal, unless too few faces repeat to link the nodes."""
        context = self.problem.context
        shared = group_faces(self.problem.edges.with_values(context, np.empty(0)), context).shared
        return _core.Walk(context, shared, True) if shared.pins.size >= 2 * shared.nodes else None

    def affords(self, k: int) -> bool:
        """Whether orthogonalising k vectors takes seconds at most."""
        return k <= 256 and self.problem.edges.nodes * k * k <= 5e10

    def eigenspace(self, k: int) -> Eigenspace:
        """Return the clique operator's, or zeros and NaN where it is too large to be of use."""
        if self.affords(k):
            return self.spectrum(max(k, 2)).summary(k)
        zeros = np.broadcast_to(np.float32(0), (self.problem.edges.nodes, k))
        return Eigenspace(zeros, np.full(k, np.nan), np.nan)

    def spectrum(self, k: int, kind: str = CLIQUE) -> Spectrum:
        """Return at least k eigenvectors of the operator that `kind` names."""
        problem, edges = self.problem, self.problem.edges
        k, known = min(k, edges.nodes), self.spectra.get(kind)
        if known is None or len(known.values) < min(k, edges.nodes - 1):
            walk = self._face_walk if kind == FACES else problem.walk
            assert walk is not None
            problem.context.stage("finding eigenvectors")
            smallest = 2 if kind == FACES or edges.values.size else edges.order or edges.offsets[1]
            tau = _TAU * walk.degrees.mean(dtype=float)
            known = self.spectra[kind] = find_spectrum(
                walk, k, problem.context, problem.seed, -1 / (smallest - 1), tau, kind == LOWEST
            )
        return known

    def shows_all(self) -> bool:
        """Whether any cluster would have an outlying eigenvalue. It takes one product."""
        problem, walk = self.problem, self.problem.walk
        tau = _TAU * walk.degrees.mean(dtype=float)
        return find_spectrum(walk, 2, problem.context, problem.seed, -1, tau, False, 1).shows_all()

    def spectral(self, k: int, kind: str = CLIQUE, unit: bool = True) -> Array:
        """Cluster the rows of an operator's eigenvectors into k, none across components."""
        problem, spectrum = self.problem, self.spectrum(k, kind)
        # After a wide gap the pivoted start is right, and with many clusters random ones are not.
        tries = 1 if k >= VECTORS or spectrum.is_clear(k, gap=2) else 4
        rows = spectrum.embedding(k, unit)
        labels = kmeans(rows, k, problem.context, problem.seed, quick_starts=tries)
        if len(problem.sizes) == 1:
            return labels
        return merged(problem, self.graph, pieces(labels, problem.components), k, "smallest")

    def nearest_clusters(self, labels: Array, kind: str) -> Array:
        """Return for each node the eight clusters whose centres lie nearest, the nearest first."""
        rows = self.spectra[kind].embedding(count(labels))
        centres = np.array([np.bincount(labels, column) for column in rows.T]) / np.bincount(labels)
        return np.argsort((centres**2).sum(axis=0) / 2 - np.einsum("ij,jk", rows, centres))[
            :, :LANES
        ].astype(np.int32)

    def contracted(self, k: int, run: int = 0) -> Array:
        """Contract the graph to k clusters. It holds where eigenvectors localise."""
        return multilevel(self.problem, self.graph, k, run)

    def unlike_kinds(self, k: int) -> list[str]:
        """Name the spectra that may show edges joining unlike nodes."""
        edges = self.problem.edges
        if len(self.problem.sizes) > 1 or edges.nodes <= 2 * k or not table.largest_table(edges, k):
            return []
        return [LOWEST] if self._face_walk is None else [FACES, LOWEST]
