"""Labellings to start from. Each kind succeeds on input where another fails."""

import functools

import numpy as np

from hyperpart import _core
from hyperpart._clustering.multilevel import Cliques
from hyperpart._hypergraph.edges import linking_edges, shared_out
from hyperpart._hypergraph.labels import count, pieces, spread, without_gaps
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
_SAMPLED_LINKS = 15  # that a node keeps; enough to show clusters that 30 links settle
_WORTH_SAMPLING = 100_000  # nodes; on fewer, the products stay in the cache and cost little


class Starts:
    """Makes starts for any k, sharing the graph and the eigenvectors between them."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.spectra: dict[str, Spectrum] = {}

    @functools.cached_property
    def cliques(self) -> Cliques:
        """The sampled clique expansion."""
        return Cliques(self.problem)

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
            known = self.spectra[kind] = self._find(walk, k, -1 / (smallest - 1), kind == LOWEST)
        return known

    def _find(
        self, walk: _core.Walk, k: int, floor: float = -1, lowest: bool = False, **budget: int
    ) -> Spectrum:
        context, tau = self.problem.context, _TAU * walk.degrees.mean(dtype=float)
        return find_spectrum(walk, k, context, self.problem.seed, floor, tau, lowest, **budget)

    def shows_all(self) -> bool:
        """Whether any cluster would have an outlying eigenvalue. It takes one product."""
        return self._find(self.problem.walk, 2, budget=1).shows_all()

    def _kmeans(self, spectrum: Spectrum, k: int, unit: bool = True) -> Array:
        # After a wide gap the pivoted start is right, and with many clusters random ones are not.
        tries = 1 if k >= VECTORS or spectrum.is_clear(k, gap=2) else 4
        rows = spectrum.embedding(k, unit)
        return kmeans(rows, k, self.problem.context, self.problem.seed, quick_starts=tries)

    def spectral(self, k: int, kind: str = CLIQUE, unit: bool = True) -> Array:
        """Cluster the rows of an operator's eigenvectors into k, none across components."""
        problem, labels = self.problem, self._kmeans(self.spectrum(k, kind), k, unit)
        if len(problem.sizes) == 1:
            return labels
        return self.cliques.contraction(pieces(labels, problem.components)).merged(k, "smallest")

    def sampled(self, k: int) -> Array | None:
        """Return `spectral` for a sample of the nodes, spread to the others, if its gap is clear.

        A share p of the nodes has p² of the links, so it pays where nodes have links to spare.
        """
        problem, edges, context = self.problem, self.problem.edges, self.problem.context
        # A pin counts for two links at most, and for fewer where most edges are pairs.
        links = min(2 * edges.pins.size, 3 * (edges.pins.size - edges.count))
        share = _SAMPLED_LINKS * edges.nodes / links
        if share > 1 / 2 or edges.nodes < _WORTH_SAMPLING or len(problem.sizes) > 1:
            return None
        context.stage("finding eigenvectors")
        keep = np.random.default_rng(problem.seed).random(edges.nodes, np.float32) < share
        among = linking_edges(shared_out(edges, context, 1), context, keep)
        if among.pins.size < among.nodes:  # the links are those of a few hubs, which were not drawn
            return None
        if not (spectrum := self._find(_core.Walk(context, among, False), k)).is_clear(k):
            return None
        known = spread(self._kmeans(spectrum, k), keep, -1)
        labels = _core.spread_labels(context, problem.walk, known, k, 1, 1)
        return without_gaps(np.maximum(labels, 0))

    def nearest_clusters(self, labels: Array, kind: str) -> Array:
        """Return for each node the eight clusters whose centres lie nearest, the nearest first."""
        rows = self.spectra[kind].embedding(count(labels))
        centres = np.array([np.bincount(labels, column) for column in rows.T]) / np.bincount(labels)
        return np.argsort((centres**2).sum(axis=0) / 2 - np.einsum("ij,jk", rows, centres))[
            :, :LANES
        ].astype(np.int32)

    def unlike_kinds(self, k: int) -> list[str]:
        """Name the spectra that may show edges joining unlike nodes."""
        edges = self.problem.edges
        if len(self.problem.sizes) > 1 or edges.nodes <= 2 * k or not table.largest_table(edges, k):
            return []
        return [LOWEST] if self._face_walk is None else [FACES, LOWEST]
