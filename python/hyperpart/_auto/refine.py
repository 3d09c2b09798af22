"""For a given k: choose among the candidates, and refine the choice."""

from dataclasses import replace

from hyperpart._auto.beliefs import Posterior, can_propagate, propagate
from hyperpart._auto.candidates import Candidate, Candidates, spectrum_is_affordable
from hyperpart._auto.observations import Observations
from hyperpart._auto.score import like_score, table_score

_SURE = 0.995  # mean confidence beyond which refining has nothing left to gain
_POLISH_SWEEPS = 20  # real sets gained nothing from more
_SEARCH_SWEEPS = 150  # at 1.5 times the detection threshold, 30 to 80 were needed
_SWEEP_WORK = 4e8  # pins × vectors × sweeps, about 5 s; the fewest sweeps are never cut
_FEWEST_SWEEPS = 12
_STARTS_WORK = 4e5  # pins × starts that are refined before one is chosen


def best_labelling(candidates: Candidates, k: int) -> Candidate:
    """Return the best k clusters, with confidence and, where affordable, a spectrum."""
    data = candidates.data
    if not spectrum_is_affordable(data.edges.nodes, k):
        return candidates.voted(max(candidates.multilevel(k), key=_gain))
    spectral = candidates.voted(candidates.spectral(k))
    assert spectral.spectrum is not None
    assert spectral.confidence is not None
    clear = spectral.spectrum.is_clear(k) and spectral.score.evidence > 0
    if clear and spectral.confidence.mean() > _SURE:
        return spectral

    likes = [spectral]
    if not clear:
        likes += [replace(c, spectrum=spectral.spectrum) for c in candidates.multilevel(k)]
    likes.sort(key=_gain, reverse=True)
    kinds = [] if clear else candidates.pattern_kinds(k)
    pattern = max((candidates.pattern(k, kind) for kind in kinds), key=_gain, default=None)
    if not can_propagate(data, k):
        return candidates.voted(likes[0])
    data.context.stage("propagating beliefs")
    if pattern is not None and pattern_wins(data, pattern, likes[0]):
        return _adopt(data, pattern, _propagate(data, pattern, _POLISH_SWEEPS))
    if likes[0].score.supported:
        return _polished(candidates, likes, clear)

    # No labelling pays for itself, so the best-scoring one only fits the noise best.
    for start in filter(None, (spectral, pattern)):
        posterior = search_beliefs(data, start)
        if posterior.evidence > 0:
            return _adopt(data, start, posterior)
        if start is spectral:
            fallback = replace(likes[0], confidence=posterior.confidence(spectral.labels))
    return fallback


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
    return _propagate(data, start, _SEARCH_SWEEPS)


def _polished(candidates: Candidates, likes: list[Candidate], clear: bool) -> Candidate:
    """Refine under the urn, which suits large edges, then under the mixture if it fits better."""
    data = candidates.data
    starts = likes[: max(1, int(_STARTS_WORK / data.edges.pins.size))]
    urns = [(c, _propagate(data, c, _POLISH_SWEEPS, urn=True)) for c in ([] if clear else starts)]
    options = [(_adopt(data, c, posterior), posterior.evidence) for c, posterior in urns]
    best, evidence = max(options, key=lambda option: _gain(option[0]), default=(likes[0], 0.0))
    posterior = _propagate(data, best, _POLISH_SWEEPS)
    finalists = [_adopt(data, best, posterior)] if posterior.evidence > evidence else []
    # Beliefs give up some gain, which was fitted to noise; losing much means that they went astray.
    for finalist in finalists + [best]:
        if finalist.confidence is not None and _gain(finalist) > 0.9 * _gain(likes[0]):
            return finalist
    return candidates.voted(likes[0])


def _propagate(data: Observations, start: Candidate, sweeps: int, urn: bool = False) -> Posterior:
    k, size = start.k, start.score.table_size
    work = data.edges.pins.size * (k**size / 8 + 1 if size else (k // 8 + 1) ** (1 if urn else 2))
    sweeps = max(3 if size else _FEWEST_SWEEPS, min(sweeps, int(_SWEEP_WORK / work)))
    concentration = start.score.concentration if urn else 0.0
    return propagate(data, start.labels, k, sweeps, concentration=concentration, table_size=size)


def _adopt(data: Observations, start: Candidate, posterior: Posterior) -> Candidate:
    labels = posterior.labels()
    score = (table_score if start.score.table_size else like_score)(data, labels, start.k)
    return replace(
        start,
        labels=labels,
        score=replace(score, beliefs=posterior.evidence),
        origin=start.origin.partition(",")[0] + ", belief propagation",
        confidence=posterior.confidence(labels),
    )


def _gain(candidate: Candidate) -> float:
    return candidate.score.gain
