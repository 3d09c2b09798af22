"""Finding k: merge many small clusters step by step, and score every level on the way."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hyperpart._clustering.multilevel import after_merges, singletons
from hyperpart._clustering.starts import Starts
from hyperpart._hypergraph.labels import count, without_gaps
from hyperpart._model import urn
from hyperpart._model.problem import Problem
from hyperpart._model.urn import Score
from hyperpart._runtime.arguments import Array

SWEEPS = 4  # at most, of the last refinement
_FINEST = 64  # clusters at least at the first level
_STEP = 4  # times fewer clusters at each level than at the last
_SHARP = 2  # a level is the last if its splits are this many times as strong as any finer one
_DAMPING = 0.4  # on labelled sets, 0.33 to 0.5 did about equally well, and 1 much worse

Merit = Callable[[Score], Array]


def evidence(score: Score) -> Array:
    """gain − cost, which rises with any split that gains more than it costs."""
    return score.gain - score.cost


def damped_evidence(score: Score) -> Array:
    """(entropy + evidence)^0.4 − entropy^0.4.

    Real clusters have ever weaker parts, so the evidence alone would split them almost for ever.
    This rises only with a split whose strength is about S^0.6 or more, if S is that of the whole.
    The entropy is of shares of the volume, so that sparse clusters stand beside dense ones.
    """
    with_evidence = np.maximum(score.entropy + evidence(score), 0)
    return with_evidence**_DAMPING - score.entropy**_DAMPING


class Level(NamedTuple):
    """Labels and their score. Each component has its own number of clusters."""

    labels: Array
    score: Score


def scored(problem: Problem, labels: Array) -> Level:
    """Return the level of these labels."""
    return Level(labels, urn.score(problem, labels))


def refined(problem: Problem, labels: Array, sweeps: int = 2) -> Level:
    """Return their level after refinement."""
    return scored(problem, urn.refine(problem, labels, sweeps))


def whole(problem: Problem) -> Level:
    """Return the level with one cluster for each component."""
    return Level(problem.components, Score(*np.zeros((5, len(problem.sizes)))))


def counts(problem: Problem, labels: Array) -> Array:
    """Return each component's number of clusters."""
    return np.bincount(problem.component_of(labels))


def select(problem: Problem, levels: list[Level], choice: Array) -> Level:
    """Take each component's clusters from the level that `choice` names for it."""
    if (choice == choice[0]).all():
        return levels[choice[0]]
    first = np.cumsum([0, *(count(level.labels) for level in levels)])
    of_node = choice[problem.components]
    labels = np.take_along_axis(np.array([x.labels for x in levels]), of_node[None], 0)[0]
    scores = np.array([x.score for x in levels])
    return Level(
        without_gaps(labels + first[of_node]), Score(*scores[choice, :, singletons(len(choice))].T)
    )


def best_of(problem: Problem, levels: list[Level], merit: Merit) -> Level:
    """Take each component's clusters from its best level, the earliest among equals."""
    return select(problem, levels, np.argmax([merit(level.score) for level in levels], axis=0))


def merge_tree(starts: Starts, labels: Array, fewest: Array) -> Callable[[Array], Array]:
    """Return a function that merges the clusters until component c has k[c] ≥ fewest[c]."""
    problem = starts.problem
    least = int(fewest[0]) if len(fewest) == 1 else 1
    merges = starts.cliques.contraction(labels).merge_order("balanced", least)[0]
    component = problem.component_of(labels)[merges[:, 0]]
    order = np.argsort(component, kind="stable")
    earlier = np.arange(len(order)) - np.searchsorted(component[order], component[order])
    left = counts(problem, labels)[component] - 1 - earlier[np.argsort(order)]
    return lambda k: after_merges(merges[left >= k[component]], count(labels)).take(labels)


def agglomerate(starts: Starts) -> list[Level]:
    """Return ever coarser levels, until each component's damped evidence has passed its peak."""
    problem, graph = starts.problem, starts.cliques.graph
    labels = graph.move_nodes(problem.context, singletons(graph.size), 1, 1, 1, 4, problem.seed)
    if count(labels) < (finest := min(_FINEST, graph.size // 3)):
        labels = starts.cliques.multilevel(finest)
    hierarchy: list[Level] = []
    while True:
        hierarchy.append(refined(problem, labels, 2 if hierarchy else 1))
        merits, k = (
            np.array([damped_evidence(x.score) for x in hierarchy]),
            counts(problem, hierarchy[-1].labels),
        )
        if ((merits.max(axis=0) > np.maximum(merits[-1], 0)) | (k <= 2)).all():
            return hierarchy
        wanted = np.maximum(np.ceil(k / _STEP), 2)
        labels = merge_tree(starts, hierarchy[-1].labels, wanted)(wanted)


def best_cut(starts: Starts, level: Level, low: Array, merit: Merit) -> Level:
    """Search the cuts of a level's merge tree that keep `low` clusters, by golden section."""
    problem, cut = starts.problem, merge_tree(starts, level.labels, low)
    best, k = level, counts(problem, level.labels)
    low, high = low - 1, k + 1  # the best lies strictly between
    while (high - low > 2).any():
        below = k - low > high - k
        reach = np.maximum(np.round(0.38 * np.where(below, k - low, high - k)), 1).astype(int)
        trial = np.where(high - low > 2, np.where(below, k - reach, k + reach), k)
        found = scored(problem, cut(trial))
        better = merit(found.score) > merit(best.score)
        best = select(problem, [best, found], better.astype(int))
        k, bound = np.where(better, trial, k), np.where(better, k, trial)
        low, high = np.where(bound < k, bound, low), np.where(bound > k, bound, high)
    return best


def best_between_levels(starts: Starts, hierarchy: list[Level]) -> Level:
    """Search between the levels on either side of the best."""
    problem, at = starts.problem, np.argmax([damped_evidence(x.score) for x in hierarchy], axis=0)
    finer, best, coarser = (
        select(problem, hierarchy, np.clip(at + step, 0, len(hierarchy) - 1)) for step in (-1, 0, 1)
    )
    between = best_cut(starts, finer, counts(problem, coarser.labels), damped_evidence)
    return best_of(problem, [refined(problem, between.labels), best], damped_evidence)


def last_level(starts: Starts, hierarchy: list[Level], k: int) -> Array:
    """Look below k clusters for groups that have no parts but are plainly apart, or return one.

    One α cannot describe two levels at once, so here each split is judged within its parent.
    """
    labels = next((x for x in hierarchy[::-1] if count(x.labels) > 8 * k), hierarchy[0]).labels
    merges, strengths = starts.cliques.contraction(labels).merge_order("average")
    weak = int(np.argmax(np.r_[strengths, np.inf] > 1))
    # Refinement may itself have undone every split that was chance.
    is_last = weak or 2 * count(hierarchy[0].labels) <= min(_FINEST, len(labels) // 3)
    is_apart = (strengths[weak:] > _SHARP * strengths[:weak].max(initial=0.75)).all()
    merges = merges[:weak] if is_last and is_apart else merges
    return after_merges(merges, count(labels)).take(labels)


def supported(starts: Starts, level: Level) -> int:
    """Count the clusters that remain when those without evidence are merged."""
    problem, k = starts.problem, counts(starts.problem, level.labels)
    best = best_cut(starts, level, np.maximum(k - 1, 1), evidence)
    if best is not level or (evidence(level.score) < 0).any():
        best = best_cut(starts, best, np.ones_like(k), evidence)
    return count(best_of(problem, [whole(problem), best], evidence).labels)
