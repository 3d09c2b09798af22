"""The default's search: start, refine, score, and stop when sure.

Like-node clusters win wherever they are supported: first by their labels' own evidence, then by
belief propagation's. Only input that has none is read as edges that join unlike nodes.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hyperpart._clustering import confidence, faint, levels
from hyperpart._clustering.confidence import polished
from hyperpart._clustering.multilevel import merged, relative_cut, split
from hyperpart._clustering.solution import Clusters
from hyperpart._clustering.starts import CLIQUE, VECTORS, Starts
from hyperpart._hypergraph.labels import count
from hyperpart._model import beliefs, urn
from hyperpart._runtime.arguments import Array

_SMALL = 100_000  # pins, below which all starts together take a few hundredths of a second
_CUT_POWER = 3  # 2 to 4 did about equally well on labelled sets, and 0 to 1 worse
_CHEAP = 2e8  # nodes × k², for about half a second of orthogonalising
_DOUBTFUL = 1.5  # strength
_CLOSE = 0.95  # of the best merit, above which another seed might choose that rung instead
_CAUTION = 3  # without k, another seed can also merge a cluster or divide it
_RIVALS = 3  # runners-up that test the confidence; worse starts disagree by their own fault


def with_k(starts: Starts, k: int) -> Clusters:
    """Return k clusters, which must be more than there are components."""
    problem, found = starts.problem, {}
    for origin, start in _like_starts(starts, k):
        if origin == CLIQUE and (sure := _if_sure(starts, start)):
            return sure
        found[origin] = split(problem, urn.refine(problem, start), k)
    origin, *others = sorted(found, key=lambda name: -_merit(starts, found[name]))
    level, rivals = levels.scored(problem, found[origin]), [found[x] for x in others[:_RIVALS]]
    fewer = levels.supported(problem, starts.graph, level).labels
    if count(fewer) == k:
        best = polished(problem, level, origin, rivals)
    elif count(fewer) > len(problem.sizes):
        coarser = levels.scored(problem, urn.refine(problem, fewer))
        halved = split(problem, coarser.labels, k)
        if _merit(starts, halved) > _merit(starts, level.labels):
            level = levels.scored(problem, halved)
        best = polished(problem, level, origin, rivals)
        if best.evidence <= polished(problem, coarser, origin, []).evidence:
            best = replace(best, supported=count(fewer))
    else:
        best = faint.best_guess(starts, k) or confidence.unsupported(problem, level, origin)
    if count(best.labels) < k:  # a node could as well be in any part of a cluster that is split
        labels = split(problem, best.labels, k)
        parts = np.bincount(best.labels[np.unique(labels, return_index=True)[1]])
        best = replace(best, labels=labels, confidence=best.confidence / parts[best.labels])
    return best


def without_k(starts: Starts) -> Clusters:
    """Return as many clusters as the edges show, and at least one for each component."""
    problem, found = starts.problem, {}
    connected = len(problem.sizes) == 1
    outliers = starts.spectrum(VECTORS).outliers() if connected else 1
    if outliers > 1:
        start = starts.spectral(outliers)
        if starts.spectra[CLIQUE].shows_all() and (sure := _if_sure(starts, start)):
            return sure
        found[CLIQUE] = levels.scored(problem, urn.refine(problem, start))
    found["merging"], merit, rungs, split_evidence = levels.natural(starts)
    for origin, start in _finer_starts(starts, count(found["merging"].labels)):
        level = levels.scored(problem, urn.refine(problem, start, urn.FEW_SWEEPS))
        found[origin] = levels.coarsened(problem, starts.graph, level, merit)
    level = levels.best_of(problem, [levels.whole(problem), *found.values()], merit)
    if count(level.labels) > len(problem.sizes):
        origin = next((name for name, each in found.items() if each is level), "merging")
        close = [x for x in rungs if merit(x.score).sum() > _CLOSE * merit(level.score).sum()]
        rivals = [x.labels for x in (*found.values(), *close) if x is not level]
        # Where the spectrum counts the same clusters, a start that disagrees has only failed.
        rivals = [] if outliers == count(level.labels) else rivals
        best = polished(problem, level, origin, rivals, _CAUTION)
        if outliers > count(best.labels):  # they mark a level of its own, however prominent
            finer, coarser = (
                beliefs.propagate_homes(problem, problem.observed, x.labels, 0)
                for x in (found[CLIQUE], level)
            )
            if finer.evidence > coarser.evidence:
                best = confidence.believed(problem, finer, CLIQUE, finer.evidence)
        return confidence.with_doubt_of_splits(problem, best, split_evidence)
    if connected and problem.edges.nodes >= 4:
        if (alike := faint.alike(starts, None)).evidence > 0:
            return alike
        if unlike := faint.unlike(starts, None):
            return unlike
        split_evidence = np.maximum(split_evidence, alike.evidence)
    wholes = Clusters(level.labels, "no structure", np.ones(len(level.labels)), len(problem.sizes))
    return confidence.with_doubt_of_splits(problem, wholes, split_evidence)


def _finer_starts(starts: Starts, k: int) -> Iterator[tuple[str, Array]]:
    """Merging cannot undo a wrong merge, so these come down to about k by other ways."""
    problem, runs = starts.problem, 2
    if len(problem.sizes) == 1 and k <= 4 * VECTORS:
        most, runs = min(VECTORS, problem.edges.nodes // 2 + 1), 1
        for each in {most, *starts.spectra[CLIQUE].clear_gaps()[-1:]}:
            yield f"{each} {CLIQUE}, merged", starts.spectral(each)
    if k > len(problem.sizes):
        for run in range(1, runs + 1):
            yield (
                f"multilevel run {run}",
                starts.contracted(min(k + k // 2, problem.edges.nodes), run),
            )


def _like_starts(starts: Starts, k: int) -> Iterator[tuple[str, Array]]:
    problem = starts.problem
    if k <= VECTORS:
        yield CLIQUE, starts.spectral(k)
        # With k outliers and then noise, as from planted blocks, no other start does better.
        if starts.spectra[CLIQUE].outliers() == k and problem.edges.pins.size > _SMALL:
            return
    yield "multilevel", starts.contracted(k)
    # Merging down from more clusters finds those of unequal size.
    more = min(2 * k + 4, problem.edges.nodes)
    if k < VECTORS:
        fine = urn.refine(problem, starts.spectral(min(more, VECTORS)), urn.FEW_SWEEPS)
        yield f"{CLIQUE}, merged", merged(problem, starts.graph, fine, k, "balanced")
    fine = urn.refine(problem, starts.contracted(more, run=1), urn.FEW_SWEEPS)
    for linkage in ("average", "evidence"):
        yield f"multilevel, merged by {linkage}", merged(problem, starts.graph, fine, k, linkage)
    # Many eigenvectors cost more than all the rest, and help only where the edges are very noisy.
    if k > VECTORS and problem.edges.nodes * k * k < _CHEAP:
        score = urn.score(problem, fine)
        if score.gain.sum() < _DOUBTFUL * score.cost.sum():
            yield CLIQUE, starts.spectral(k)


def _merit(starts: Starts, labels: Array) -> float:
    """Rank labellings of one k, by their gain over a power of their cut relative to chance's.

    The gain alone would halve a large cluster sooner than cut a small one off cleanly, and the cut
    alone would cut off any dangling tree.
    """
    problem = starts.problem
    cuts = relative_cut(problem, starts.graph, labels, problem.component_of(labels))
    cut, by_chance = cuts.sum(axis=1)
    return float(
        urn.cluster_gains(problem, problem.observed, labels).sum() * (by_chance / cut) ** _CUT_POWER
    )


def _if_sure(starts: Starts, start: Array) -> Clusters | None:
    """Accept the spectral start if k eigenvalues stand out and each cluster is sure."""
    problem, k, spectrum = starts.problem, count(start), starts.spectra[CLIQUE]
    if k <= len(problem.sizes) or not spectrum.is_clear(k):
        return None
    labels, q = urn.refined(problem, problem.walk, start)
    if count(labels) < k or (np.bincount(labels, q) / np.bincount(labels)).min() < confidence.SURE:
        return None
    score = urn.score(problem, labels)
    if (score.gain < score.cost).any():
        return None
    return Clusters(labels, CLIQUE, q, k, score, score.evidence, spectrum)
