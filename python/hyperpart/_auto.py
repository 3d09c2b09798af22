"""The default method."""

from hyperpart import _core
from hyperpart._execution import Context
from hyperpart._named import solve_named
from hyperpart._result import Solution
from hyperpart._types import Array


def solve_auto(
    edges: _core.Edges, components: Array, k: int | None, seed: int, context: Context
) -> Solution:
    """Cluster edges whose nodes are all linked."""
    if k is None:
        raise ValueError("give k, the number of clusters")
    return solve_named(edges, k, "ttm", seed, context)
