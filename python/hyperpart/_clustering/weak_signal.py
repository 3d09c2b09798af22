"""Input on which no labelling of like nodes has evidence of its own."""

from dataclasses import replace

import numpy as np

from hyperpart._clustering.solution import Clusters
from hyperpart._clustering.starts import CLIQUE, VECTORS, Starts
from hyperpart._hypergraph.labels import count
from hyperpart._model import beliefs, table, urn
from hyperpart._model.beliefs import LANES, Posterior

# Beliefs can find evidence in a few hubs, or in all nodes leaning one way. Their labels then gain
# little, whereas at 1.5 times the detection threshold they gain over half their cost.
_LEAST_STRENGTH = 1 / 3


def best_guess(starts: Starts, k: int) -> Clusters | None:
    """Return k clusters of like nodes, or else of unlike ones, or else beliefs without evidence."""
    if not starts.affords(k):
        return None
    if (found := alike(starts, k)).evidence > 0:
        return found
    if other := unlike(starts, k):
        return other
    edges = starts.problem.edges
    has_cycles = edges.pins.size - edges.count > 1.1 * edges.nodes  # a tree tells beliefs nothing
    return (
        replace(found, supported=len(starts.problem.sizes))
        if found.fit > 0 and has_cycles
        else None
    )


def alike(starts: Starts, k: int | None) -> Clusters:
    """Return like-node clusters, with their evidence summed over all labellings."""
    problem, fewest = starts.problem, len(starts.problem.sizes) + 1
    if k is None:
        best = _propagated(starts, fewest)
        for more in range(fewest + 1, min(VECTORS, problem.edges.nodes // 2) + 1):
            best = max(best, found := _propagated(starts, more), key=lambda each: each.evidence)
            # Two clusters can lack the evidence that three or four have.
            if best is not found if best.evidence > 0 else more > fewest + 1:
                break
        return best
    best = found = _propagated(starts, k)
    for fewer in range(k - 1, fewest - 1, -1) if k <= VECTORS and found.evidence > 0 else ():
        if (other := _propagated(starts, fewer)).evidence < best.evidence:
            break
        best = other
    return replace(found, supported=min(found.supported, best.supported))


def _propagated(starts: Starts, k: int) -> Clusters:
    problem = starts.problem
    found = beliefs.propagate_copies(problem, problem.unbiased, starts.spectral(k))
    return _as_clusters(starts, found, urn.score(problem, found.labels), CLIQUE)


def unlike(starts: Starts, k: int | None) -> Clusters | None:
    """Return clusters whose combinations in the edges have evidence."""
    problem = starts.problem
    options = [
        (kind, starts.spectral(each, kind, unit))
        for kind in starts.unlike_kinds(2)
        for each in ({k} if k else {2, *starts.spectrum(VECTORS, kind).clear_gaps()})
        if starts.unlike_kinds(each)
        for unit in (True, False)
    ]
    if not options:
        return None
    kind, labels = max(options, key=lambda option: table.score(problem, option[1]).evidence)
    likeliest = starts.nearest_clusters(labels, kind) if count(labels) > LANES else None
    found = beliefs.propagate(problem, problem.bounded[0], beliefs.TableModel, labels, likeliest)
    if count(found.labels) == 1:
        return None
    # Beliefs take it for structure that no node is twice in an edge, which matters on dense input.
    loose, strict = (
        table.gain(problem, problem.bounded[0], found.labels, x) for x in (True, False)
    )
    found = replace(found, evidence=found.evidence - max(loose - strict, 0))
    clusters = _as_clusters(starts, found, table.score(problem, found.labels), kind)
    return clusters if clusters.evidence > 0 else None


def _as_clusters(starts: Starts, found: Posterior, score: urn.Score, kind: str) -> Clusters:
    is_alike = kind == CLIQUE
    is_sound = score.strength > (_LEAST_STRENGTH if is_alike else table.LEAST_STRENGTH)
    return Clusters(
        found.labels,
        f"{kind}, belief propagation" + ("" if is_alike else ", unlike nodes"),
        found.confidence,
        count(found.labels),
        score,
        found.evidence if is_sound else -np.inf,
        starts.spectra[kind],
        is_alike,
        found.fit if is_sound else -np.inf,
    )
