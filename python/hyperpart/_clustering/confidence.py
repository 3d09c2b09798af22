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

SURE = 0.99  # confidence beyond which more work has almost nothing to gain
# Beliefs give up the part of the gain that was fitted to noise, about 3% on planted blocks. Losing
# much more, they have followed the degrees instead.
_GAIN_KEPT = 0.85
_ASKED = 3  # nats of prior for having clusters, where the caller asks for them
_RIVAL_FIT = 0.9  # below which beliefs from another start have only failed


def polished(
    problem: Problem, level: Level, origin: str, rivals: list[Array], caution: int = 1
) -> Clusters:
    """Give supported labels their confidence, by belief propagation where its model fits better.

    A model is sure of a node given the clusters, so `rivals` from other starts test the clusters.
    The share of its sure nodes that a cluster keeps is raised to the power `caution`.
    """
    labels, score, data = level.labels, level.score, problem.observed
    confidence = urn.conditionals(problem, labels)[1]
    best = Clusters(labels, origin, confidence, count(labels), score, score.evidence)
    if confidence.mean() < SURE:
        to_beat = (
            score if data in problem.bounded else urn.score(problem, labels, [data])
        ).evidence
        found = beliefs.propagate_homes(problem, data, labels, to_beat)
        if found.fit > to_beat:
            other = believed(problem, found, origin, score.evidence + found.evidence - to_beat)
            if other.score and other.score.gain.sum() > _GAIN_KEPT * score.gain.sum():
                least = _RIVAL_FIT * found.fit
                settled = (beliefs.propagate_homes(problem, data, x, least) for x in rivals[:2])
                best, rivals = other, [x.labels for x in settled if x.fit > least]
    return replace(best, confidence=_agreed(best.labels, best.confidence, rivals, caution))


def believed(problem: Problem, found: beliefs.Posterior, origin: str, evidence: float) -> Clusters:
    """Return the likeliest clusters under these beliefs, with no node in one of its own."""
    labels = found.labels
    if np.bincount(labels).min() == 1:
        labels = urn.refine(problem, labels, sweeps=0)
    origin, score = f"{origin}, belief propagation", urn.score(problem, labels)
    return Clusters(labels, origin, found.confidence, count(labels), score, evidence)


def unsupported(problem: Problem, level: Level, origin: str) -> Clusters:
    """Return labels that are as likely to be real as their evidence says, and otherwise a guess."""
    real = _probability(levels.evidence(level.score) + _ASKED)[problem.components]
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


def _agreed(labels: Array, confidence: Array, rivals: list[Array], caution: int) -> Array:
    """Lower the confidence of nodes, and of whole clusters, that the rivals place elsewhere."""
    if not rivals:
        return confidence
    kept = np.mean([_keeps(labels, rival) for rival in rivals], axis=0)
    sure = confidence > SURE  # nodes that the model doubts say nothing against their cluster
    stability = (np.bincount(labels, kept * sure) + 1) / (np.bincount(labels, sure) + 1)
    return np.minimum(confidence, (1 + np.minimum(kept, stability[labels] ** caution)) / 2)


def _keeps(labels: Array, rival: Array) -> Array:
    """Whether a node's two clusters are each the other's largest overlap."""
    width = np.int64(rival.max() + 1)
    cells, cell_of, sizes = np.unique(
        labels * width + rival, return_inverse=True, return_counts=True
    )
    order = np.argsort(-sizes, kind="stable")
    wins = np.zeros(len(cells), int)
    for side in np.divmod(cells, width):
        wins[order[np.unique(side[order], return_index=True)[1]]] += 1
    return wins[cell_of] == 2
