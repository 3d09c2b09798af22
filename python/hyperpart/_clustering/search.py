"""The default's search: start, refine, score, and stop when confident.

Like-node clusters win wherever they are supported: first by their labels' own evidence, then by
belief propagation's. Only input that has none is read as edges that join unlike nodes.
"""

from dataclasses import replace

import numpy as np

from hyperpart._clustering import confidence, levels, weak_signal
from hyperpart._clustering.confidence import with_confidence, worth_propagating
from hyperpart._clustering.levels import SWEEPS, Level, damped_evidence, refined
from hyperpart._clustering.multilevel import split
from hyperpart._clustering.solution import Candidates, Clusters
from hyperpart._clustering.starts import CLIQUE, VECTORS, Starts
from hyperpart._hypergraph.labels import by_first_appearance, count
from hyperpart._model import urn
from hyperpart._runtime.arguments import Array

_MOST_SPECTRAL = 4 * VECTORS  # clusters about which, without k, the eigenvectors are asked
_MOST_NESTED = 256  # clusters below which a finest level is looked for, by one more merge tree
_CUT_POWER = 3  # 2 to 4 did about equally well on labelled sets, and 0 to 1 worse


def with_k(starts: Starts, k: int, earlier: Candidates | None = None) -> Clusters:
    """Return k clusters, which must be more than there are components.

    The candidates of an `earlier` search, for a few more clusters, need only be merged.
    """
    problem = starts.problem
    if k <= VECTORS and (
        accepted := _if_confident(starts, k, starts.sampled(k)) or _if_clear(starts, k)
    ):
        return accepted
    if (
        k > VECTORS
        or starts.spectrum(k).outliers() != k
        or (best := _from_gap(starts, k)).evidence <= 0
    ):
        best = _best_of(starts, k, earlier or _like_starts(starts, k))
    if count(best.labels) < k:  # a node could as well be in any part of a cluster that is split
        labels = split(problem, best.labels, k)
        parts = np.bincount(best.labels[np.unique(labels, return_index=True)[1]])
        shared = best.confidence / parts[best.labels]
        best = replace(best, labels=labels, confidence=shared, candidates=None)
    return best


def _from_gap(starts: Starts, k: int) -> Clusters:
    """With k outliers and then noise, as from planted blocks, no other start does better."""
    start = starts.spectral(k)
    return with_confidence(
        starts.problem, refined(starts.problem, start, SWEEPS), CLIQUE, [], start
    )


def _best_of(starts: Starts, k: int, candidates: Candidates) -> Clusters:
    problem = starts.problem
    found = {
        x: starts.cliques.contraction(y).merged(k, "balanced") for x, y in candidates.labels.items()
    }
    origin, *others = sorted(found, key=lambda name: -_merit(starts, found[name]))
    labels = split(problem, urn.refine(problem, found[origin], SWEEPS), k)
    level = levels.scored(problem, labels)
    if (supported := levels.supported(starts, level)) == len(problem.sizes):
        return weak_signal.best_guess(starts, k) or confidence.unsupported(problem, level, origin)
    runners_up = [found[name] for name in others[:3]]
    best = with_confidence(
        problem, level, origin, runners_up, worth_propagating(problem, level, [candidates.finer])
    )
    return replace(best, supported=min(supported, best.supported), candidates=candidates)


def _like_starts(starts: Starts, k: int) -> Candidates:
    """Most merge down from more clusters, which finds those of unequal size."""
    problem, more = starts.problem, max(k, min(2 * k + 4, starts.problem.edges.nodes // 2))
    fine, finer = refined(problem, starts.cliques.multilevel(more))
    contraction = starts.cliques.contraction(fine)
    found = {
        f"multilevel, merged by {x}": contraction.merged(k, x)
        for x in ("average", "evidence", "smallest")
    }
    if k > VECTORS:
        found["multilevel"] = starts.cliques.multilevel(k, run=1)
    else:
        more = max(k, min(more, 2 * k, len(starts.spectrum(k).values)))
        fine = urn.refine(problem, starts.spectral(more))
        found[f"{CLIQUE}, merged"] = starts.cliques.contraction(fine).merged(k, "average")
        found[CLIQUE] = starts.spectral(k)
    distinct: dict[bytes, str] = {}
    for origin, labels in found.items():
        distinct.setdefault(by_first_appearance(labels).tobytes(), origin)
    return Candidates({x: urn.refine(problem, found[x], 1) for x in distinct.values()}, finer)


def _merit(starts: Starts, labels: Array) -> float:
    """Rank labellings by their gain and their clusters, over a power of their relative cut.

    The gain alone would halve a large cluster sooner than cut a small one off cleanly, and the cut
    alone would cut off any dangling tree.
    """
    gain, _, _, cut, by_chance = np.sum(
        urn.score(starts.problem, labels, starts.problem.observed), 1
    )
    return float(gain * count(labels) * (by_chance / (cut + 1e-20)) ** _CUT_POWER)


def without_k(starts: Starts) -> Clusters:
    """Return as many clusters as the edges show, and at least one for each component."""
    problem, n = starts.problem, starts.problem.edges.nodes
    connected = len(problem.sizes) == 1
    if connected and starts.shows_all():
        outliers = starts.spectrum(VECTORS).outliers()
        if outliers > 1 and (accepted := _if_clear(starts, outliers)):
            return _or_finer(starts, accepted)
    hierarchy = levels.agglomerate(starts)
    found = {"merging": levels.best_between_levels(starts, hierarchy)}
    found |= _other_levels(starts, count(found["merging"].labels))
    level = levels.best_of(problem, [levels.whole(problem), *found.values()], damped_evidence)
    tried = (x.score for x in (*hierarchy, *found.values()))
    split_evidence = np.max([np.where(x.cost > 0, levels.evidence(x), -np.inf) for x in tried], 0)
    if count(level.labels) > len(problem.sizes):
        best = _finished(starts, level, found, hierarchy)
    elif connected and n >= 4 and (alike := weak_signal.alike(starts, None)).evidence > 0:
        return alike
    elif connected and n >= 4 and (unlike := weak_signal.unlike(starts, None)):
        return unlike
    else:
        best = Clusters(level.labels, "no structure", np.ones(n), len(problem.sizes))
        split_evidence = np.maximum(
            split_evidence, alike.evidence if connected and n >= 4 else -np.inf
        )
    return confidence.with_doubt_of_splits(problem, best, split_evidence)


def _finished(
    starts: Starts, level: Level, found: dict[str, Level], hierarchy: list[Level]
) -> Clusters:
    """Refine the best level, or a finer one that is plainly the last."""
    problem, labels, k = starts.problem, level.labels, count(level.labels)
    connected = len(problem.sizes) == 1
    is_spectral = connected and k <= _MOST_SPECTRAL
    origin = next((name for name, each in found.items() if each is level), "merging")
    least = confidence.CLOSE * damped_evidence(level.score).sum()
    close = [x for x in hierarchy if damped_evidence(x.score).sum() > least]
    runners_up = [x.labels for x in (*found.values(), *close) if x is not level]
    if (
        connected
        and k <= _MOST_NESTED
        and count(finest := levels.last_level(starts, hierarchy, k)) >= k
    ):
        labels, runners_up = finest, []
    if is_spectral and starts.spectrum(VECTORS).outliers() == k:
        runners_up = []
    level, finer = (
        refined(problem, labels, SWEEPS),
        [x.score for x in hierarchy if count(x.labels) > 2 * k],
    )
    best = with_confidence(
        problem, level, origin, runners_up, worth_propagating(problem, level, finer)
    )
    return _or_finer(starts, best) if is_spectral else best


def _or_finer(starts: Starts, found: Clusters) -> Clusters:
    """Take a finer level that a gap in the spectrum marks, if each of its splits has evidence."""
    k, spectrum = count(found.labels), starts.spectrum(VECTORS)
    for more in (2 * VECTORS, _MOST_SPECTRAL):
        if k < more and spectrum.ends_in_plateau() and starts.affords(more):
            spectrum = starts.spectrum(more)
    if (outliers := spectrum.outliers()) <= k:
        return found
    finer = _from_gap(starts, outliers)
    if count(finer.labels) <= k:
        return found
    strengths = starts.cliques.contraction(finer.labels).merge_order("average")[1]
    return finer if finer.evidence > found.evidence or (strengths > 1).all() else found


def _other_levels(starts: Starts, k: int) -> dict[str, Level]:
    """Merging cannot undo a wrong merge, so these come to about k by another way."""
    problem = starts.problem
    if len(problem.sizes) > 1 or k > _MOST_SPECTRAL:
        return {"multilevel": refined(problem, starts.cliques.multilevel(k, run=1), 1)}
    fine = refined(problem, starts.spectral(min(VECTORS, problem.edges.nodes // 2 + 1)), 1)
    found = {f"{CLIQUE}, merged": levels.best_cut(starts, fine, np.ones(1, int), damped_evidence)}
    for gap in starts.spectra[CLIQUE].clear_gaps()[-1:]:
        found[CLIQUE] = refined(problem, starts.spectral(gap))
    return found


def _if_clear(starts: Starts, k: int) -> Clusters | None:
    """Try the spectral start, if k eigenvalues stand out."""
    return _if_confident(starts, k, starts.spectral(k)) if starts.spectrum(k).is_clear(k) else None


def _if_confident(starts: Starts, k: int, start: Array | None) -> Clusters | None:
    """Accept a start that refines to k clusters, each of high mean confidence."""
    if start is None:
        return None
    problem, spectrum = starts.problem, starts.spectra.get(CLIQUE)
    labels, q = urn.refine_with_q(problem, start, SWEEPS)
    if (
        count(labels) < k
        or (np.bincount(labels, q) / np.bincount(labels)).min() < confidence.CONFIDENT
    ):
        return None
    score = urn.score(problem, labels)
    if (score.gain < score.cost).any():
        return None
    return Clusters(labels, CLIQUE, q, k, score, score.evidence, spectrum)
