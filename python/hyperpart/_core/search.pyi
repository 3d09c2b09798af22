from hyperpart._core import Context, Edges
from hyperpart._types import Array

max_belief_clusters: int
size_classes: int

class Walk:
    def __init__(self, context: Context, groups: Edges, /) -> None: ...
    @property
    def degrees(self) -> Array: ...
    def filter(
        self,
        context: Context,
        tau: float,
        start: Array,
        width: int,
        low: float,
        high: float,
        steps: int,
        seed: int,
        /,
    ) -> tuple[Array, Array]: ...
    def vote(
        self, context: Context, labels: Array, k: int, terms: Array, /
    ) -> tuple[Array, Array]: ...
    def multilevel(self, context: Context, k: int, runs: int, seed: int, /) -> Array: ...

def count_repeats(
    context: Context, edges: Edges, labels: Array, k: int, /
) -> tuple[Array, Array]: ...
def count_combinations(
    context: Context, edges: Edges, labels: Array, k: int, largest: int, /
) -> Array: ...

class Beliefs:
    def __init__(
        self,
        context: Context,
        edges: Edges,
        worth: float,
        labels: Array,
        k: int,
        table_size: int,
        trust: float,
        /,
    ) -> None: ...
    @property
    def marginals(self) -> Array: ...
    def sweep(
        self, context: Context, model: Array, concentration: float, /
    ) -> tuple[Array, float, float]: ...
