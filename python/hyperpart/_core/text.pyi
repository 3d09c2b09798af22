from collections.abc import Callable, Iterable

from hyperpart._core import Context, Edges
from hyperpart._types import Array

def rows(
    context: Context,
    text: bytes,
    begin: int,
    separator: str,
    hashtags: bool,
    skip: int,
    limit: int,
    /,
) -> list[tuple[int, int, list[str]]]: ...
def table(
    context: Context,
    text: bytes,
    begin: int,
    separator: str,
    hashtags: bool,
    roles: str,
    weight_last: bool,
    /,
) -> tuple[Array, int | Array, Array | None, list[str], int, int]: ...
def write(
    context: Context,
    edges: Edges,
    names: Iterable[object],
    separator: str,
    weights: str,
    sink: Callable[[bytes], object],
    /,
) -> None: ...
def index_strings(
    context: Context, batches: Iterable[list[object]], count: int, /
) -> tuple[list[str], Array] | None: ...
def group_pins(
    context: Context, pins: Array, edge_of: Array, count: int, /
) -> tuple[Array, Array]: ...
def line_at(context: Context, text: bytes, position: int, /) -> int: ...
