"""The front door: checks the arguments, runs a method on the linked nodes, numbers the result."""

from typing import Any

import numpy as np

from hyperpart._clustering.default import solve_default
from hyperpart._clustering.published import METHODS, solve_published
from hyperpart._hypergraph import as_hypergraph
from hyperpart._hypergraph.edges import linking_edges, rescaled
from hyperpart._hypergraph.labels import by_first_appearance, count, spread
from hyperpart._result import Partition
from hyperpart._runtime.arguments import checked_seed, whole_number
from hyperpart._runtime.execution import execution

_WORTH_THREADS = 50_000  # pins; on fewer, waking another thread costs more than it saves


def partition(
    H: Any,
    k: int | None = None,
    method: str = "auto",
    seed: int = 0,
    threads: int | None = None,
    *,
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
    if threads is None and hypergraph._edges.pins.size < _WORTH_THREADS:
        threads = 1
    with execution(threads, progress, blas=method != "auto") as context:
        components = hypergraph._edges.components(context)
        linked = components >= 0
        n = int(np.count_nonzero(linked))
        if n == 0:
            raise ValueError(
                "there is nothing to cluster: no edge of positive weight joins two or more nodes"
            )
        if k is not None and k > n:
            raise ValueError(f"k={k} is more than the {n:,} nodes that edges link; lower k")
        if method == "auto" or k is None:
            solution = solve_default(hypergraph._valued_edges, components, k, seed, context)
            k = count(solution.labels)
        if method != "auto":
            edges = linking_edges(hypergraph._edges, context, linked)
            solution = solve_published(rescaled(edges, context), k, method, seed, context)
        assert k is not None

    result = Partition(
        hypergraph,
        spread(by_first_appearance(solution.labels), linked, -1),
        k,
        None if solution.confidence is None else spread(solution.confidence, linked, 0),
        solution.strength,
        solution.method,
        solution.supported,
    )
    if solution.eigenspace is not None:
        result._keep(solution.eigenspace)
    return result
