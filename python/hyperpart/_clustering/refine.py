"""For a given k: choose among the candidates, and refine the choice."""

from dataclasses import replace

import numpy as np

from hyperpart._clustering.candidates import Candidate, Candidates, spectrum_is_affordable
from hyperpart._model.beliefs import Posterior, can_propagate, propagate
from hyperpart._model.observations import Observations
from hyperpart._model.score import like_score, table_score

_SURE = 0.99  # mean confidence beyond which refining has almost nothing to gain
_NEARLY_SURE = 0.95  # and beyond which two sweeps gain nearly all of it
# The most sweeps, and the most work in pins × vectors × sweeps. Real sets gained nothing from more
# polish; at 1.5 times the detection threshold, a search needed 30 to 80 sweeps.
_POLISH, _SETTLE, _SEARCH = (24, 1e6), (150, 1e7), (150, 2e8)
_FEWEST_SWEEPS = 12
_STARTS, _STARTS_PINS = 3, 100_000  # candidates refined before one is chosen, and their pins in all
_DOUBTFUL = 1.5  # strength below which confidence needs the sweeps to settle
_URN_SIZE = 24  # mean edge size beyond which the mixture never had more evidence than the urn
_DECISIVE = 50  # nats of evidence, after which no other start is tried


def best_labelling(candidates: Candidates, k: int) -> Candidate:
    """Return the best k clusters, with confidence and, where affordable, a spectrum."""
    return _with_every_cluster(_best(candidates, k))


def _best(candidates: Candidates, k: int) -> Candidate:
    data = candidates.data
    if not spectrum_is_affordable(data.edges.nodes, k):
        return candidates.voted(max(candidates.multilevel(k), key=_merit))
    clear = candidates.spectrum(k).is_clear(k)
    first = candidates.voted(candidates.spectral(k), rounds=4 if clear else 1)
    assert first.confidence is not None
    # A cluster that k-means split in two is much less sure of its nodes than the others are.
    doubts = np.bincount(first.labels, 1 - first.confidence) / np.bincount(first.labels)
    even = doubts.max() < 1 - _SURE + 3 * np.median(doubts)
    if clear and first.score.evidence > 0 and even:
        if first.confidence.mean() > _SURE or not can_propagate(data, k):
            return first
        if data.edges.pins.size > _STARTS_PINS:  # on less, the other candidates cost little
            if first.confidence.mean() > _NEARLY_SURE and 0 < data.edges.order <= 4:
                return _adopted(
                    data, first, propagate(data, first.labels, k, first.score, 2, False)
                )
            return _polished(candidates, [first])

    contracted = [replace(c, spectrum=first.spectrum) for c in candidates.multilevel(k)]
    likes = sorted([first, *candidates.second_looks(k), *contracted], key=_merit, reverse=True)
    if not can_propagate(data, k):
        return candidates.voted(likes[0])
    # No pattern can be twice as good as clusters that already explain half of what could be.
    kinds = candidates.pattern_kinds(k) if likes[0].score.gain < _most_gain(data, k) / 2 else []
    patterns = [candidates.spectral(k, kind, unit) for kind in kinds for unit in (True, False)]
    pattern = max(patterns, key=_merit, default=None)
    if pattern and pattern_wins(data, pattern, likes[0]):
        return _adopted(data, pattern, _propagate(data, pattern, _SETTLE))
    if likes[0].score.evidence > 0 and likes[0].score.supported:
        return _polished(
            candidates, likes[: int(np.clip(_STARTS_PINS // data.edges.pins.size, 1, _STARTS))]
        )
    return _faint(candidates, likes[0], [first, pattern] if pattern else [first])


def _most_gain(data: Observations, k: int) -> float:
    """Return the gain if each edge's other pins followed from its first."""
    return float(data.degrees.sum() * (1 - data.edges.count / data.edges.pins.size) * np.log(k))


def pattern_wins(data: Observations, pattern: Candidate, like: Candidate) -> bool:
    """Whether edges that join unlike nodes are clearly the better reading.

    Users expect like-node clusters: a grid splits into halves, not into a chessboard's colours.
    So a pattern that gives them up must be far better.
    """
    if pattern.score.evidence <= 0:
        return False
    keeps_them = like_score(data, pattern.labels, pattern.k).gain > like.score.gain / 2
    margin = 2.0 if like.score.supported and not keeps_them else 1.1
    rival = like.score.gain
    if like.k == pattern.k:
        rival = max(rival, table_score(data, like.labels, like.k).gain)
    return pattern.score.gain > margin * rival


def search_beliefs(data: Observations, start: Candidate) -> Posterior:
    """Propagate for long enough that a signal too faint for any labelling can grow."""
    return _propagate(data, start, _SEARCH)


def _faint(candidates: Candidates, like: Candidate, starts: list[Candidate]) -> Candidate:
    """No labelling pays for itself, so the best-scoring one may only fit the noise best."""
    data, first = candidates.data, starts[0]
    found, fallback = [], None
    for start in starts:
        posterior = search_beliefs(data, start)
        if like.score.supported and posterior.evidence <= 0:  # as on a chain
            return candidates.voted(like)
        confidence = np.maximum(posterior.confidence(first.labels), 1 / first.k)
        fallback = fallback or replace(first, confidence=confidence)
        if posterior.evidence <= 0:
            continue
        adopted = _adopted(data, start, posterior)
        # A table is free enough to find evidence in single nodes; its labels then show none.
        if adopted.score.gain > (adopted.score.cost / 2 if start.score.table_size else 0):
            found.append(adopted)
            if posterior.evidence > _DECISIVE:
                break
    return max(found, key=lambda candidate: candidate.score.beliefs, default=fallback or first)


def _polished(candidates: Candidates, starts: list[Candidate]) -> Candidate:
    """Refine under the urn, then the best under the mixture; the evidence chooses between them."""
    data, like, edges = candidates.data, starts[0], candidates.data.edges
    finalists = []
    if len(starts) > 1 or not 0 < edges.order <= 4:  # the mixture can match any urn on tiny edges
        urns = (_adopted(data, c, _propagate(data, c, _POLISH, urn=True)) for c in starts)
        finalists.append(max(urns, key=lambda candidate: candidate.score.evidence))
    if edges.pins.size < _URN_SIZE * edges.count:
        start = finalists[0] if finalists else like
        doubtful = like.score.gain < _DOUBTFUL * like.score.cost
        posterior = _propagate(data, start, _SETTLE if doubtful else _POLISH)
        if posterior.evidence > start.score.beliefs:
            finalists.insert(0, _adopted(data, start, posterior))
    for finalist in finalists:
        # Beliefs give up the gain that was fitted to noise; losing more means they went astray.
        slack = 0.4 if finalist.score.beliefs > like.score.evidence else 0.1
        if _merit(finalist) > _merit(like) - slack * like.score.gain:
            return finalist
    return candidates.voted(like)


def _propagate(
    data: Observations, start: Candidate, budget: tuple[int, float], urn: bool = False
) -> Posterior:
    data.context.stage("propagating beliefs")
    k, size = start.k, start.score.table_size
    work = data.edges.pins.size * (k**size / 8 + 1 if size else (k // 8 + 1) ** (1 if urn else 2))
    sweeps = max(3 if size > 2 else _FEWEST_SWEEPS, min(budget[0], int(budget[1] / work)))
    return propagate(data, start.labels, k, start.score, sweeps, urn)


def _adopted(data: Observations, start: Candidate, posterior: Posterior) -> Candidate:
    labels = posterior.labels()
    score = (table_score if start.score.table_size else like_score)(data, labels, start.k)
    return replace(
        start,
        labels=labels,
        score=replace(score, beliefs=posterior.evidence),
        origin=start.origin.partition(",")[0] + ", belief propagation",
        confidence=posterior.confidence(labels),
    )


def _with_every_cluster(best: Candidate) -> Candidate:
    """Beliefs empty the clusters that the data cannot support; each gets a least certain node."""
    sizes = np.bincount(best.labels, minlength=best.k)
    if sizes.all():
        return best
    assert best.confidence is not None
    labels, confidence = best.labels.copy(), best.confidence.copy()
    doubtful = iter(np.argsort(confidence, kind="stable"))
    for empty in np.flatnonzero(sizes == 0):
        node = next(node for node in doubtful if sizes[labels[node]] > 1)
        sizes[labels[node]] -= 1
        labels[node], confidence[node] = empty, min(1 - confidence[node], 1 / best.k)
    return replace(best, labels=labels, confidence=confidence)


def _merit(candidate: Candidate) -> float:
    return candidate.score.merit
