"""How likely each label is to be right."""

from dataclasses import replace

import numpy as np

from hyperpart._clustering import levels
from hyperpart._clustering.levels import Level
from hyperpart._clustering.solution import Clusters
from hyperpart._hypergraph.labels import count
from hyperpart._model import beliefs, urn
from hyperpart._model.problem import Problem
from hyperpart._runtime.arguments import Array

CONFIDENT = 0.99  # confidence beyond which more work has almost nothing to gain
# Belief propagation gives up the part of the gain that was fitted to noise, about 3% on planted
# blocks. If it loses much more, it has followed the degrees instead.
_GAIN_KEPT = 0.85
_PRIOR_LOG_ODDS = 3  # for having clusters, where the caller asks for them
CLOSE = 0.95  # share of the best score, above which another seed might choose a runner-up
_STABILITY_POWER = 3  # of the share of a cluster's confident nodes that the runners-up keep in it
_UNTRIED = 0.2  # nodes that an untried start would move, for each that the runners-up move
_MOST_UNEVEN = 10  # mean square degree over squared mean; above it, beliefs corrected nothing
_MOST_STRENGTH = 2  # on planted blocks above it, beliefs correct under 0.5% of the labels


def with_confidence(
    problem: Problem, level: Level, origin: str, runners_up: list[Array], start: Array | None
) -> Clusters:
    """Give supported labels their confidence, or beliefs from `start` if their model fits better.

    The urn's confidence takes the clusters as given, so `runners_up` from other starts test those.
    """
    (labels, score), data = level, problem.observed
    evidence, confidence = score.evidence, urn.conditionals(problem, labels)[1]
    if start is not None and np.mean(confidence * (labels == start)) < CONFIDENT:
        to_beat, gain = urn.score(problem, labels, data).evidence, score.gain.sum()
        found = beliefs.propagate_copies(problem, data, start, to_beat)
        if (
            found.fit > to_beat
            and (believed := levels.refined(problem, found.labels, 0)).score.gain.sum()
            > _GAIN_KEPT * gain
        ):
            (labels, score), confidence = believed, found.confidence
            runners_up = [x for x in runners_up if urn.score(problem, x).gain.sum() > CLOSE * gain]
            origin, evidence = f"{origin}, belief propagation", evidence + found.evidence - to_beat
    return Clusters(
        labels, origin, _agreed(labels, confidence, runners_up), count(labels), score, evidence
    )


def worth_propagating(problem: Problem, level: Level, finer: list[urn.Score]) -> Array | None:
    """Return weak labels, if edges look independent given them, as beliefs suppose.

    They are not where finer clusters have more evidence, or where hubs make short loops.
    """
    is_last = all(x.evidence <= _GAIN_KEPT * level.score.evidence for x in finer)
    degrees = problem.observed.degrees
    is_even = np.square(degrees).mean() < _MOST_UNEVEN * degrees.mean() ** 2
    return level.labels if level.score.strength < _MOST_STRENGTH and is_last and is_even else None


def unsupported(problem: Problem, level: Level, origin: str) -> Clusters:
    """Return labels that are as likely to be real as their evidence says, and otherwise a guess."""
    real = _probability(levels.evidence(level.score) + _PRIOR_LOG_ODDS)[problem.components]
    guess = 1 / levels.counts(problem, level.labels)[problem.components]
    confidence = real * urn.conditionals(problem, level.labels)[1] + (1 - real) * guess
    return Clusters(level.labels, origin, confidence, len(problem.sizes), level.score)


def with_doubt_of_splits(problem: Problem, found: Clusters, split_evidence: Array) -> Clusters:
    """A component is only as certain as the odds for or against its best split."""
    undivided = levels.counts(problem, found.labels) == 1
    odds = np.where(
        undivided, -split_evidence, np.where(split_evidence > 0, split_evidence, np.inf)
    )
    certainty = _probability(np.maximum(odds, 0))
    return replace(found, confidence=found.confidence * certainty[problem.components])


def _probability(log_odds: Array) -> Array:
    return (1 + np.tanh(log_odds / 2)) / 2


def _agreed(labels: Array, confidence: Array, runners_up: list[Array]) -> Array:
    """Lower the confidence of nodes, and of whole clusters, that runners-up place elsewhere."""
    if not runners_up:
        return confidence
    kept = np.mean([_keeps(labels, each) for each in runners_up], axis=0)
    confident = confidence > CONFIDENT  # doubtful nodes say nothing against their cluster
    stability = (np.bincount(labels, kept * confident) + 1) / (np.bincount(labels, confident) + 1)
    agreed = np.minimum(
        confidence, (1 + np.minimum(kept, (stability**_STABILITY_POWER).take(labels))) / 2
    )
    return agreed * (1 - _UNTRIED * (1 - kept).sum(where=confident) / (confident.sum() + 1))


def _keeps(labels: Array, runner_up: Array) -> Array:
    """Whether a node's two clusters are each the other's largest overlap."""
    cells, sizes = np.unique(labels.astype(np.int64) << 32 | runner_up, return_counts=True)
    own, other = np.divmod(cells[np.argsort(sizes, kind="stable")], 1 << 32)
    there, back = np.empty(count(labels), np.int32), np.empty(count(runner_up), np.int32)
    there[own], back[other] = other, own  # the last to be written is the largest
    return np.where(back[there] == np.arange(len(there)), there, -1).take(labels) == runner_up
