"""Finding k: eigenvalue gaps and modularity suggest, and the evidence decides."""

import functools
import math
from collections.abc import Callable

import numpy as np

from hyperpart._clustering.candidates import Candidate, Candidates
from hyperpart._clustering.refine import pattern_wins, search_beliefs
from hyperpart._model.beliefs import can_propagate
from hyperpart._model.score import TREE_MARGIN
from hyperpart._spectral.chebyshev import Spectrum

_FIRST_LOOK = 16  # eigenvectors
_MOST_SPECTRAL = 64
_LADDER = 1.5


def find_k(candidates: Candidates) -> int:
    """Return the number of clusters that describes the edges most briefly; 1 if none helps."""
    data = candidates.data
    most = data.edges.nodes // 2
    if most < 2:
        return 1
    spectrum = candidates.spectrum(min(_FIRST_LOOK, most))

    @functools.cache
    def spectral(k: int) -> Candidate:
        return candidates.voted(candidates.spectral(k))

    if clear := [k for k in _clear_gaps(spectrum) if k <= most]:
        like = _climb(spectral, clear, min(most, _MOST_SPECTRAL))
        if _evidence(like) > 0 and like.k in clear:
            return like.k

    @functools.cache
    def either(k: int) -> Candidate:
        found = candidates.multilevel(k) + ([spectral(k)] if k <= _MOST_SPECTRAL else [])
        return max(found, key=_evidence)

    natural = max(candidates.multilevel(None), key=_evidence)
    like = max(_climb(either, _ladder(either, most), most), natural, key=_evidence)
    patterns = [
        candidates.spectral(k, kind)
        for kind in candidates.pattern_kinds(2)
        for k in {2, *_clear_gaps(candidates.spectrum(min(_FIRST_LOOK, most), kind))}
        if candidates.pattern_kinds(k)
    ]
    pattern = max(patterns, key=_evidence, default=None)
    if (
        pattern
        and _evidence(pattern) > max(0, _evidence(like))
        and (_evidence(like) <= 0 or pattern_wins(data, pattern, like))
    ):
        return pattern.k
    return like.k if _evidence(like) > 0 else _faint_k(candidates, spectral, most)


def _clear_gaps(spectrum: Spectrum) -> list[int]:
    return [k for k in range(2, len(spectrum.values) + 1) if spectrum.is_clear(k)]


def _ladder(candidate: Callable[[int], Candidate], most: int) -> list[int]:
    """Raise k by steps that grow, until the evidence has fallen twice running."""
    ks = [2]
    while (k := math.ceil(ks[-1] * _LADDER)) <= most:
        ks.append(k)
        if len(ks) - 1 - np.argmax([_evidence(candidate(k)) for k in ks]) >= 2:
            break
    return ks


def _climb(candidate: Callable[[int], Candidate], starts: list[int], most: int) -> Candidate:
    """From the best start, move to a better k nearby until there is none."""
    best = max(map(candidate, starts), key=_evidence)
    step = max(1, best.k // 6)
    while True:
        nearby = [candidate(k) for k in (best.k, best.k - step, best.k + step) if 2 <= k <= most]
        best, previous = max(nearby, key=_evidence), best
        if best.k == previous.k:
            if step <= max(1, best.k // 50):
                return best
            step //= 2


def _faint_k(candidates: Candidates, start: Callable[[int], Candidate], most: int) -> int:
    """Where no labelling pays for itself, beliefs over all labellings still may."""
    best, most_evidence, k = 1, 0.0, 2
    while k <= min(best + 1 + (best == 1), most, _FIRST_LOOK) and can_propagate(candidates.data, k):
        evidence = search_beliefs(candidates.data, start(k)).evidence
        if evidence > most_evidence:
            best, most_evidence = k, evidence
        k += 1
    return best


def _evidence(candidate: Candidate) -> float:
    """Return the evidence, less a margin so that a dangling tree never adds to k."""
    return candidate.score.evidence - TREE_MARGIN * candidate.score.cost
