"""`partition` checks the arguments, runs a method on the linked nodes, and numbers the result."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._clustering.default import solve_default
from hyperpart._clustering.known import classes_of, solve_known
from hyperpart._clustering.published import METHODS, solve_published
from hyperpart._hypergraph import as_hypergraph
from hyperpart._hypergraph.labels import by_first_appearance, count, spread
from hyperpart._result import Partition
from hyperpart._runtime.arguments import Array, checked_seed, whole_number
from hyperpart._runtime.execution import SERIAL_ADVICE, execution

_WORTH_THREADS = 50_000  # pins; on fewer, waking another thread costs more than it saves
_WORTH_ADVICE = 1_000_000  # pins, from which a serial build is noticed


def partition(
    H: Any,
    k: int | None = None,
    method: str = "auto",
    seed: int = 0,
    threads: int | None = None,
    *,
    known: Mapping[Any, Any] | None = None,
    progress: bool = False,
) -> Partition:
    """Find the clusters of a hypergraph.

    Parameters
    ----------
    H
        A `Hypergraph`, or anything that makes one.
    k
        The number of clusters, up to the number of linked nodes. With None it is found by
        "auto", and is the number of components where they have no structure.
    method
        "auto" refines several starts under one model and keeps the best. "hosvd" (Ghoshdastidar and
        Dukkipati 2014), "ttm" (the same, 2015) and "zhou" (Zhou et al. 2006) are as published.
    seed
        The same input and seed give the same labels, for any edge order and any `threads`.
    threads
        By default, as many as affinity, container quota and OMP_NUM_THREADS allow.
    known
        Names for some nodes, by id. Nodes with one name share a cluster, and those with two do not.
    progress
        Show a progress line on standard error.

    Examples
    --------
    >>> edges = ["a b c", "a b d", "b c d", "d w", "w x y", "w x z", "x y z"]
    >>> partition([edge.split() for edge in edges], k=2).to_dict()
    {'a': 0, 'b': 0, 'c': 0, 'd': 0, 'w': 1, 'x': 1, 'y': 1, 'z': 1}
    """
    if not isinstance(method, str) or (method != "auto" and method not in METHODS):
        raise ValueError(f"method must be 'auto', 'hosvd', 'ttm' or 'zhou', not {method!r}")
    k = None if k is None else whole_number(k, "k", 1)
    seed = checked_seed(seed)
    hypergraph = as_hypergraph(H, threads)
    classes, names = (np.empty(0), []) if known is None else classes_of(known, hypergraph.nodes)
    if names and method != "auto":
        raise ValueError(f"known= needs method='auto'; {method!r} is as published")
    if threads is None and hypergraph._edges.pins.size < _WORTH_THREADS:
        threads = 1
    if threads != 1 and hypergraph._edges.pins.size >= _WORTH_ADVICE and not _core.openmp_threads():
        warnings.warn(SERIAL_ADVICE, stacklevel=2)
    with execution(threads, progress, blas=method != "auto") as context:
        components = hypergraph._edges.components(context)
        linked = components >= 0
        n = int(np.count_nonzero(linked))
        if n == 0:
            raise ValueError(
                "there is nothing to cluster: no edge of positive weight joins two or more nodes"
            )
        if k is not None and k > n and not names:
            raise ValueError(f"k={k} is more than the {n:,} nodes that edges link; lower k")
        if names:
            solution = solve_known(hypergraph._valued_edges, components, classes, k, seed, context)
            linked |= classes >= 0
        elif method == "auto" or k is None:
            solution = solve_default(hypergraph._valued_edges, components, k, seed, context)
        if method != "auto":
            k = k or count(solution.labels)
            solution = solve_published(hypergraph._edges, linked, k, method, seed, context)

    labels = by_first_appearance(solution.labels)
    result = Partition(
        hypergraph,
        spread(labels, linked, -1),
        count(labels),
        None if solution.confidence is None else spread(solution.confidence, linked, 0),
        solution.method,
        solution.supported,
        _by_label(names, classes[linked], labels) if names else None,
    )
    vars(result)["strength"] = solution.strength
    if solution.eigenspace is not None:
        result._keep(solution.eigenspace, linked)
    return result


def _by_label(names: list[Any], classes: Array, labels: Array) -> list[Any]:
    class_of = np.full(count(labels), -1)
    class_of[labels[classes >= 0]] = classes[classes >= 0]
    return [None if number < 0 else names[number] for number in class_of.tolist()]
