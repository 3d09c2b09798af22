"""The default. This shares the clusters out among the components, and `search` finds them."""

import heapq
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hyperpart import _core
from hyperpart._clustering import search
from hyperpart._clustering.confidence import CONFIDENT
from hyperpart._clustering.solution import Clusters, Solution
from hyperpart._clustering.starts import Starts
from hyperpart._hypergraph.edges import edge_sizes, linking_edges, rescaled
from hyperpart._hypergraph.labels import count, spread, without_gaps
from hyperpart._model.problem import Problem
from hyperpart._model.urn import Score
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context

_MINOR = 0.2  # a component is minor below this share of (its and all larger ones' nodes) / k
_LARGE = 0.05  # share of all the nodes, from which a minor component is large
# Components this large, in pins, get a search of their own, which also finds weak and unlike-node
# clusters. It costs about 0.05 s, so only so many get one unless their own sweeps cost as much.
_ALONE, _MOST_ALONE, _ALWAYS_ALONE = 2000, 16, 50_000


def solve_default(
    edges: _core.Edges, components: Array, k: int | None, seed: int, context: Context
) -> Solution:
    """Cluster the linked nodes: those whose component is not −1."""
    linked = components >= 0
    components = components[linked]
    sizes = np.bincount(components) if components.any() else np.array([len(components)])
    if len(sizes) > 1:  # number the components from the largest
        order = np.argsort(-sizes, kind="stable")
        components, sizes = np.argsort(order).astype(np.int32)[components], sizes[order]

    def starts(edges: _core.Edges, components: Array) -> Starts:
        return Starts(Problem(edges, components, seed, context))

    if k is None:
        parts = _apart(edges, spread(components, linked, -1), context)
        best = _joined(
            [(at, search.without_k(starts(x, without_gaps(components[at])))) for at, x in parts]
        )
    else:
        totals = np.cumsum(sizes)
        main = int(np.count_nonzero((sizes >= _MINOR * totals / k) | (totals - sizes < k)))
        inside = components < main
        found = None
        if main < k:
            shared = starts(
                _part(edges, spread(inside, linked, False), context), components[inside]
            )
            found = _leaving_room(shared, k, sizes[main:] / totals[-1])
        best = (
            _with_minors(found, components, inside, k)
            if found
            else _whole_components(components, sizes, k)
        )

    confidence = best.confidence
    # Nothing but its size speaks for a cluster that holds none of a node's neighbours.
    if best.alike and (doubtful := confidence < CONFIDENT).any():
        labels = spread(best.labels.astype(np.int32, copy=False), linked, 0)
        asked = spread(doubtful, linked, False)
        alone = _core.without_neighbour_in_cluster(context, edges, labels, asked)[linked]
        confidence = np.minimum(confidence, np.where(alone, 1 / count(best.labels), 1))
    strength = best.score.strength if best.score and best.score.cost.any() else None
    spectrum = best.spectrum if len(sizes) == 1 else None
    return Solution(
        best.labels,
        f"auto: {best.origin}",
        None if spectrum is None else spectrum.summary(count(best.labels)),
        confidence,
        strength,
        best.supported,
        best.alike,
    )


def _leaving_room(starts: Starts, k: int, minors: Array) -> Clusters | None:
    """Divide the main components, if at all, given each minor component's share of the nodes.

    Minor components get the clusters for which the main ones have no evidence. A large one also
    comes before a cut that no gap in the spectrum marks, as when a continuum is cut in two.
    """
    found, main = search.with_k(starts, k), len(starts.problem.sizes)
    spare, large = k - found.supported, int(np.count_nonzero(minors >= _LARGE))
    if lacks_gap := large > spare and starts.spectrum(k).outliers() < k:
        spare = large
    spare = min(spare, k - main, len(minors))
    if not spare or k - spare == main:
        return None if spare else found
    fewer = search.with_k(starts, k - spare, None if lacks_gap else found.candidates)
    # Where both come from the same candidates, the evidence has the last word.
    return (
        found if found.candidates and not lacks_gap and found.evidence > fewer.evidence else fewer
    )


def _part(edges: _core.Edges, keep: Array, context: Context) -> _core.Edges:
    return rescaled(linking_edges(edges, context, keep), context)


def _apart(
    edges: _core.Edges, components: Array, context: Context
) -> Iterator[tuple[Array, _core.Edges]]:
    """Yield the nodes and edges of the largest component, of each large one, and of the rest."""
    linked = components >= 0
    present = np.flatnonzero(np.bincount(components[linked]))
    large = present[:0]
    if len(present) > 1:
        firsts = edges.pins[:: edges.order] if edges.order else edges.pins[edges.offsets[:-1]]
        pins = np.bincount(components[firsts] + 1, edge_sizes(edges))[present + 1]
        least = np.where(present < _MOST_ALONE, _ALONE, _ALWAYS_ALONE)
        large = present[(pins >= least) | (present == 0)]
    if not large.size:
        yield np.arange(np.count_nonzero(linked), dtype=np.int32), _part(edges, linked, context)
        return
    half = np.isin(components, large[: (len(large) + 1) // 2])
    for side in (half, linked & ~half):
        nodes = np.flatnonzero(side[linked]).astype(np.int32)
        for at, part in _apart(linking_edges(edges, context, side), components[side], context):
            yield nodes[at], part


def _joined(parts: list[tuple[Array, Clusters]]) -> Clusters:
    """Put the clusters of separate components side by side."""
    first = parts[0][1]
    if len(parts) == 1:
        return first
    n = sum(len(nodes) for nodes, _ in parts)
    labels, confidence, k = np.empty(n, np.int32), np.empty(n), 0
    for nodes, part in parts:
        labels[nodes], confidence[nodes] = k + part.labels, part.confidence
        k += count(part.labels)
    scores = [part.score for _, part in parts if part.score is not None]
    origins = (part.origin for _, part in parts if part.score is not None)
    return Clusters(
        labels,
        next(origins, "whole components"),
        confidence,
        k,
        Score(*np.hstack(scores)) if scores else None,
        alike=all(part.alike for _, part in parts),
    )


def _whole_components(components: Array, sizes: Array, k: int) -> Clusters:
    """Give each component, largest first, to the cluster that is smallest so far."""
    loads, clusters = [(0, cluster) for cluster in range(k)], []
    for size in sizes.tolist():
        load, cluster = loads[0]
        clusters.append(cluster)
        heapq.heapreplace(loads, (load + size, cluster))
    confidence = np.where(components < k, 1.0, 1 / k)  # nothing ties the others to their cluster
    return Clusters(np.array(clusters)[components], "whole components", confidence, k)


def _with_minors(found: Clusters, components: Array, inside: Array, k: int) -> Clusters:
    """Give the largest minor components the unused clusters, and the others the largest cluster."""
    minors = components[~inside]
    if not minors.size:
        return found
    own = count(found.labels) + minors - minors.min()
    return replace(
        found,
        labels=spread(
            found.labels, inside, np.where(own < k, own, np.bincount(found.labels).argmax())
        ),
        confidence=spread(found.confidence, inside, np.where(own < k, 1, 1 / k)),
        supported=found.supported + k - count(found.labels),
    )
