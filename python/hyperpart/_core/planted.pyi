from hyperpart._core import Context
from hyperpart._types import Array

max_order: int

def draw_sets(
    context: Context,
    order: int,
    low: Array,
    high: Array,
    probability: Array,
    darts: Array,
    seed: int,
    /,
) -> Array: ...
def best_overlap(context: Context, rows: Array, columns: Array, ignored: int, /) -> int: ...
