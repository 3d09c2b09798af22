"""Finding k: climb once from many small clusters, and score every rung on the way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from hyperpart import _core
from hyperpart._clustering.multilevel import after_merges, merge_order, singletons
from hyperpart._clustering.starts import Starts
from hyperpart._hypergraph.labels import count, without_gaps
from hyperpart._model import urn
from hyperpart._model.problem import Problem
from hyperpart._model.urn import Score
from hyperpart._runtime.arguments import Array

_FINEST = 64  # clusters at least on the first rung
_STEP = 3  # times fewer clusters on each rung than on the last

_SHARP = 2  # strength of a level's splits, where any finer split gains nothing
_NEAR = 1.05  # times the prominent level's cost; a level so near has only its weakest groups more
_DAMPING = 0.4  # on labelled sets, 0.33 to 0.5 did about equally well, and 1 much worse

Merit = Callable[[Score], Array]


def evidence(score: Score) -> Array:
    """Rises with any split that gains more than it costs."""
    return score.gain - score.cost


def prominence(score: Score) -> Array:
    """Rises only with a split whose strength is about S^0.6 or more, if S is that of the whole.

    Real clusters have ever fainter parts, so the evidence alone would split them almost for ever.
    The strength asked beyond 1 is counted by volume, so that sparse clusters stand beside dense.
    """
    with_evidence = np.maximum(score.entropy + evidence(score), 0)
    return with_evidence**_DAMPING - score.entropy**_DAMPING


@dataclass(frozen=True)
class Level:
    """Labels and their score. Each component has its own number of clusters."""

    labels: Array
    score: Score


def scored(problem: Problem, labels: Array) -> Level:
    """Return the level of these labels."""
    return Level(labels, urn.score(problem, labels))


def whole(problem: Problem) -> Level:
    """Return the level with one cluster for each component."""
    return Level(problem.components, Score(*np.zeros((3, len(problem.sizes)))))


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


class MergeTree:
    """The order in which a labelling's clusters merge, to be cut anywhere in each component."""

    def __init__(
        self, problem: Problem, graph: _core.Graph, labels: Array, fewest: int = 1
    ) -> None:
        self._labels, self.leaves = labels, counts(problem, labels)
        self._merges = merge_order(problem, graph, labels, "balanced", fewest)
        self._component = component = problem.component_of(labels)[self._merges[:, 0]]
        order = np.argsort(component, kind="stable")
        earlier = np.arange(len(order)) - np.searchsorted(component[order], component[order])
        self._left = self.leaves[component] - 1 - earlier[np.argsort(order)]

    def cut(self, k: Array) -> Array:
        """Return labels with k[c] clusters in component c."""
        merges = self._merges[self._left >= k[self._component]]
        return after_merges(merges, count(self._labels))[self._labels]


def climb(starts: Starts) -> Iterator[Array]:
    """Yield ever coarser labellings, down to two clusters in each component."""
    problem, graph = starts.problem, starts.graph
    labels = graph.move_nodes(problem.context, singletons(graph.size), 1, 1, 1, 4, problem.seed)
    if count(labels) < (finest := min(_FINEST, graph.size // 3)):
        labels = starts.contracted(finest)
    while True:
        labels = urn.refine(problem, labels, urn.FEW_SWEEPS)
        yield labels
        if (k := counts(problem, labels)).max() <= 2:
            return
        wanted = np.maximum(np.ceil(k / _STEP), 2)
        labels = MergeTree(problem, graph, labels, int(wanted[0]) if len(k) == 1 else 1).cut(wanted)


def best_cut(problem: Problem, graph: _core.Graph, level: Level, low: Array, merit: Merit) -> Level:
    """Search the cuts of a level's merge tree that keep `low` clusters, by golden section."""
    tree = MergeTree(problem, graph, level.labels, int(low[0]) if len(low) == 1 else 1)
    best, k = level, tree.leaves
    low, high = low - 1, k + 1  # the best lies strictly between
    while (high - low > 2).any():
        below = k - low > high - k
        reach = np.maximum(np.round(0.38 * np.where(below, k - low, high - k)), 1).astype(int)
        trial = np.where(high - low > 2, np.where(below, k - reach, k + reach), k)
        found = scored(problem, tree.cut(trial))
        better = merit(found.score) > merit(best.score)
        best = select(problem, [best, found], better.astype(int))
        k, bound = np.where(better, trial, k), np.where(better, k, trial)
        low, high = np.where(bound < k, bound, low), np.where(bound > k, bound, high)
    return best


def natural(starts: Starts) -> tuple[Level, Merit, list[Level], Array]:
    """Return the best level, its merit, the rungs, and each component's evidence for a split."""
    problem, graph = starts.problem, starts.graph
    rungs: list[Level] = []
    for labels in climb(starts):
        rungs.append(scored(problem, labels))
        merits = np.array([prominence(rung.score) for rung in rungs])
        if ((merits.max(axis=0) > 0) & (merits.argmax(axis=0) < len(rungs) - 1)).all():
            break

    def best_by(merit: Merit) -> Level:
        at = np.argmax([merit(rung.score) for rung in rungs], axis=0)
        finer, best, coarser = (
            select(problem, rungs, np.clip(at + step, 0, len(rungs) - 1)) for step in (-1, 0, 1)
        )
        between = coarsened(problem, graph, finer, merit, counts(problem, coarser.labels))
        return best_of(problem, [between, best], merit)

    found, is_sharp = best_by(prominence), np.zeros(len(problem.sizes), bool)
    odds = [np.where(x.score.cost > 0, evidence(x.score), -np.inf) for x in (*rungs, found)]
    if (found.score.gain > _SHARP * found.score.cost).any():
        # Groups with no parts of their own are a level, however much stronger a coarser one is.
        finest = best_by(evidence)
        others = np.array([x.score for x in (*rungs, found)])
        gain, cost, _ = (np.array(finest.score) - others).swapaxes(0, 1)
        is_sharp = (gain >= np.maximum(_SHARP * cost, 0)).all(axis=0)
        tried = np.maximum(counts(problem, rungs[0].labels), _FINEST)
        is_sharp &= 2 * counts(problem, finest.labels) <= tried
        is_sharp |= finest.score.cost < _NEAR * found.score.cost
        found = select(problem, [found, finest], is_sharp.astype(int))

    def merit(score: Score) -> Array:
        return np.where(is_sharp, evidence(score), prominence(score))

    return best_of(problem, [whole(problem), found], merit), merit, rungs, np.max(odds, axis=0)


def coarsened(
    problem: Problem, graph: _core.Graph, level: Level, merit: Merit, low: Array | int = 1
) -> Level:
    """Merge a level to its best cut with at least `low` clusters, and refine that."""
    cut = best_cut(problem, graph, level, low + np.zeros_like(problem.sizes), merit)
    return best_of(problem, [scored(problem, urn.refine(problem, cut.labels)), cut], merit)


def supported(problem: Problem, graph: _core.Graph, level: Level) -> Level:
    """Return the clusters that remain when those without evidence are merged."""
    k = counts(problem, level.labels)
    best = best_cut(problem, graph, level, np.maximum(k - 1, 1), evidence)
    if best is not level or (evidence(level.score) < 0).any():
        best = best_cut(problem, graph, best, np.ones_like(k), evidence)
    return best_of(problem, [whole(problem), best], evidence)
