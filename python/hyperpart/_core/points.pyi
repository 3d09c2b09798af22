from hyperpart._core import Context
from hyperpart._types import Array

max_patch: int

def flat_affinities(context: Context, points: Array, faces: Array, rank: int, /) -> Array: ...
def complete_faces(
    context: Context,
    source: Array,
    target: Array,
    patches: Array,
    near: Array,
    sides: int,
    keep: int,
    noise: float,
    stretch: float,
    max_stretch: float,
    /,
) -> tuple[Array, Array]: ...
def nearest_neighbours(context: Context, points: Array, wanted: int, /) -> Array: ...
def share_points(
    context: Context, points: Array, whiteners: Array, costs: Array, /
) -> tuple[Array, Array]: ...
