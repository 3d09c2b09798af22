"""A DataFrame's columns, which are narwhals series or NumPy arrays, as numbered cells."""

import itertools
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.ids import BadId, id_array, index_ids, is_missing
from hyperpart._hypergraph.listing import grouped
from hyperpart._hypergraph.tables.table import Cells
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context


def numbered(column: Any, label: Any, members: bool, tuples: bool, context: Context) -> Cells:
    """Number a column's ids. Cells that hold lists, or with `tuples` those, have several."""
    whole, filled = column, np.ones(0, bool)
    if not isinstance(column, np.ndarray):
        if len(column) and (cells := _arrow_cells(column, context)):
            return _without_blanks(cells)
        if not _holds_objects(column) and column.null_count():
            filled, column = ~column.is_null().to_numpy(), column.drop_nulls()
    found = as_array(column)
    kinds = (list, set, frozenset, np.ndarray, *[tuple] * (members and tuples))
    first = next((x for x in found if not _is_empty(x)), None) if found.dtype == object else None
    layout: int | Array = np.r_[0, np.cumsum(filled)] if filled.size else 1
    if isinstance(first, kinds):
        rows: list[Any] = [x if isinstance(x, kinds) else [x] for x in as_list(whole)]
        layout = np.r_[0, np.cumsum(np.fromiter(map(len, rows), np.int64, len(rows)))]
        found = id_array(itertools.chain.from_iterable(rows))
    try:
        return _without_blanks(_distinct(found, layout, members, context))
    except BadId as error:
        at = error.position
        row = at if isinstance(layout, int) else layout.searchsorted(at, "right") - 1
        raise ValueError(f"row {row}, column {label!r}: {error}") from None


def _holds_objects(column: Any) -> bool:
    return getattr(column.to_native(), "dtype", None) is np.dtype(object)


def as_array(column: Any) -> Array:
    """Return the cells, without a copy where the library allows."""
    if isinstance(column, np.ndarray):
        return column
    if _holds_objects(column):
        return column.to_native().to_numpy()
    return id_array(column.to_list()) if column.dtype.is_nested() else column.to_numpy()


def as_list(column: Any) -> list[Any]:
    """Return the cells as objects. `tolist` would turn nanosecond times into integers."""
    if isinstance(column, np.ndarray):
        return list(column) if column.dtype.kind in "mM" else column.tolist()
    return column.to_list()


def _is_empty(cell: Any) -> bool:
    return not isinstance(cell, np.ndarray) and is_missing(cell)


def _arrow_cells(column: Any, context: Context) -> Cells | None:
    """Number strings where Arrow holds them, with no Python object for each row."""
    if _holds_objects(column) or not str(column.dtype).startswith(("String", "Categ", "Enum")):
        return None
    try:
        text = column.to_arrow()
    except ImportError, TypeError, ValueError:  # no pyarrow, or categories of several types
        return None
    if "string" not in str(text.type):
        return None
    text = text.cast("large_string")
    text = text.fill_null("") if text.null_count else text
    _, starts, letters = text.buffers()
    starts = np.frombuffer(starts, np.int64)[text.offset : text.offset + len(text) + 1]
    names, pins = _core.index_letters(context, np.frombuffer(letters or b"", np.uint8), starts)
    return Cells(id_array(names), pins, 1)


def _distinct(values: Array, layout: int | Array, members: bool, context: Context) -> Cells:
    """Number a column's values, leaving out the missing ones."""
    try:
        if values.dtype.kind not in "mMb":
            return Cells(*index_ids(values, context, blanks=True), layout)
    except BadId:
        empty = values != values if values.dtype != object else np.array([*map(_is_empty, values)])
        if empty.any():
            layout = np.r_[0, np.cumsum(~empty)][slice(None) if isinstance(layout, int) else layout]
            return _distinct(values[~empty], layout, members, context)
        if members or values.dtype == object:
            raise
    ids, pins = np.unique(values, return_inverse=True)
    if ids.dtype.kind in "mM" and ((coarse := ids.astype(f"{ids.dtype.kind}8[us]")) == ids).all():
        ids = coarse.astype(object)  # datetimes, where nanoseconds would come back as integers
    return Cells(ids, pins.astype(np.int32), layout)


def _without_blanks(cells: Cells) -> Cells:
    if cells.ids.dtype.kind not in "OU" or not len(cells.ids) or cells.ids[0] != "":
        return cells
    return cells.without(np.arange(len(cells.ids)) == 0)


def side_by_side(parts: list[Cells], rows: int, context: Context) -> Cells:
    """Join columns that were numbered apart."""
    parts = [part for part in parts if len(part.pins)]
    if len(parts) < 2:
        empty = Cells(np.empty(0, np.int64), np.empty(0, np.int32), np.zeros(rows + 1, np.int64))
        return parts[0] if parts else empty
    same_type = len({part.ids.dtype for part in parts}) == 1
    every = np.concatenate([part.ids for part in parts], dtype=None if same_type else object)
    ids, place = index_ids(every, context)
    places = np.split(place, np.cumsum([len(part.ids) for part in parts]))
    pins = [place[part.pins] for part, place in zip(parts, places, strict=False)]
    if all(isinstance(part.layout, int) for part in parts):
        return Cells(ids, np.column_stack(pins).reshape(-1), len(parts))
    row_of = [np.repeat(np.arange(rows, dtype=np.int32), part.sizes) for part in parts]
    joined = grouped(np.concatenate(pins), np.concatenate(row_of), rows, context)
    return Cells(ids, joined.pins, joined.layout)
