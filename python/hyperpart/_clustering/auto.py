"""The default method: a few candidates, one label-free score, then refinement.

This file deals with components and uneven weights; `refine` and `count` do the rest.
"""

import heapq
from dataclasses import replace

import numpy as np

from hyperpart import _core
from hyperpart._clustering.candidates import Candidate, Candidates, spectrum_is_affordable
from hyperpart._clustering.count import find_k
from hyperpart._clustering.refine import best_labelling
from hyperpart._clustering.solution import Solution
from hyperpart._hypergraph.edges import linking_edges
from hyperpart._hypergraph.labels import spread
from hyperpart._model.observations import Observations
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context

_STRAY = 0.2  # of an even share of the larger components' nodes
_SPECK = 0.02  # of the largest component's nodes
_DENSE = 3  # edges a node; a chance component is nearly a tree
_UNEVEN = 0.5  # effective edges over edges


def solve_auto(
    edges: _core.Edges, components: Array, k: int | None, seed: int, context: Context
) -> Solution:
    """Cluster edges whose nodes are all linked."""
    sizes = np.bincount(components)
    by_size = np.argsort(-sizes, kind="stable")
    sizes = sizes[by_size]
    rank = np.argsort(by_size)[components] if len(sizes) > 1 else components
    if k is None:
        main = int(np.count_nonzero(sizes >= _SPECK * sizes[0]))
    else:
        totals = np.cumsum(sizes)
        main = int(np.count_nonzero((sizes >= _STRAY * totals / k) | (totals - sizes < k)))
        if main >= k:
            return _whole_components(rank, sizes, k)
    inside = rank < main
    search = _Search(Observations(linking_edges(edges, context, inside), context), seed)
    best = search.best(k)

    # Strays become clusters only if the main components have no use for them.
    promoted = 0 if k is None else max(0, min(k, _count_worthy(edges, rank, sizes, k)) - main)
    if promoted and k is not None:
        fewer = search.best(k - promoted) if k - promoted > main else None
        if best is not None and best.score.supported_over(fewer.score if fewer else None):
            promoted = 0
        else:
            best = fewer
    if best is None:
        solution = _whole_components(rank[inside], sizes[:main], main if promoted else 1)
        if k is None:
            spectrum = search.candidates.spectrum(2)
            solution = replace(
                solution,
                eigenvalues=spectrum.eigenvalues(1),
                eigengap=spectrum.eigengap(1),
                method="auto: no structure",
            )
    else:
        solution = _solution(best)
    return _with_strays(solution, inside, rank[~inside] - main, promoted)


def _count_worthy(edges: _core.Edges, rank: Array, sizes: Array, k: int) -> int:
    """Count the components that could be clusters: not specks, unless all are dense and needed."""
    if 1 < len(sizes) <= k and (np.bincount(rank[edges.pins]) >= _DENSE * sizes).all():
        return len(sizes)
    return int(np.count_nonzero(sizes >= _SPECK * sizes[0]))


class _Search:
    """Tries the weights as they are and, if their spread hides all structure, evened out."""

    def __init__(self, data: Observations, seed: int) -> None:
        self.candidates, self._seed = Candidates(data, seed), seed

    def best(self, k: int | None) -> Candidate | None:
        first, data = self._best_of(self.candidates, k), self.candidates.data
        # A few heavy edges can support a small cluster without saying anything of the rest.
        telling = first and first.score.supported and first.score.gain > first.score.even_cost / 2
        if data.evenness > _UNEVEN or telling:
            return first
        second = self._best_of(Candidates(data.tempered(), self._seed), k)
        if second is None or second.score.best_evidence <= (
            first.score.best_evidence if first else 0
        ):
            return first
        return replace(second, origin=second.origin + ", weights evened out")

    @staticmethod
    def _best_of(candidates: Candidates, k: int | None) -> Candidate | None:
        k = k or find_k(candidates)
        return best_labelling(candidates, k) if k > 1 else None


def _solution(best: Candidate) -> Solution:
    if best.spectrum is None:
        embedding = _indicators(best.labels, best.k)
        eigenvalues, gap = np.full(best.k, np.nan), np.nan
    else:
        embedding, eigenvalues = best.spectrum.embedding(best.k), best.spectrum.eigenvalues(best.k)
        gap = best.spectrum.eigengap(best.k)
    strength = best.score.gain / max(best.score.cost, 1)
    return Solution(
        best.labels, embedding, eigenvalues, f"auto: {best.origin}", best.confidence, strength, gap
    )


def _indicators(labels: Array, k: int) -> Array:
    """Return the embedding of separate components, or zeros where it is too large to be of use."""
    if not spectrum_is_affordable(len(labels), k):
        return np.broadcast_to(np.float32(0), (len(labels), k))
    return np.eye(k, dtype=np.float32)[labels]


def _whole_components(rank: Array, sizes: Array, k: int) -> Solution:
    """Deal the components, largest first, each to the cluster that is smallest so far."""
    loads, homes = [(0, cluster) for cluster in range(k)], []
    for size in sizes.tolist():
        load, cluster = loads[0]
        homes.append(cluster)
        heapq.heapreplace(loads, (load + size, cluster))
    labels = np.array(homes)[rank]
    confidence = np.where(rank < k, 1.0, 1 / k)  # nothing ties the others to their cluster
    return Solution(
        labels, _indicators(labels, k), np.ones(k), "auto: whole components", confidence
    )


def _with_strays(solution: Solution, inside: Array, strays: Array, promoted: int) -> Solution:
    """Give the largest strays a cluster each, and put the others in the largest cluster."""
    if not strays.size:
        return solution
    assert solution.confidence is not None
    shares = np.bincount(solution.labels) / len(solution.labels)
    own = strays < promoted
    labels = spread(solution.labels, inside, np.where(own, len(shares) + strays, shares.argmax()))
    confidence = spread(solution.confidence, inside, np.where(own, 1, shares.max()))
    embedding, eigenvalues = spread(solution.embedding, inside, 0), solution.eigenvalues
    if promoted:
        k = len(shares) + promoted
        columns = _indicators(labels, k)
        embedding, eigenvalues = (
            np.hstack([embedding, columns[:, len(shares) :]])
            if spectrum_is_affordable(len(labels), k)
            else columns,
            np.r_[[1.0] * promoted, eigenvalues],
        )
    return replace(
        solution, labels=labels, embedding=embedding, eigenvalues=eigenvalues, confidence=confidence
    )
