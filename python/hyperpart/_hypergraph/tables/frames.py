"""DataFrames of any library that narwhals knows, and arrays, as tables."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from hyperpart._hypergraph.ids import id_array, index_ids, is_missing, row_ids
from hyperpart._hypergraph.tables.columns import as_array, as_list, numbered, side_by_side
from hyperpart._hypergraph.tables.shape import has_row_names, plan_of
from hyperpart._hypergraph.tables.table import Cells, Options, Table, listed, spelled_out
from hyperpart._hypergraph.tables.words import LIST, entry
from hyperpart._hypergraph.weights import pandas_index
from hyperpart._runtime.arguments import Array, NotReal, real_array
from hyperpart._runtime.execution import Context

Spelling = Callable[[dict[str, Any]], str]

_SAMPLE_ROWS = 64
_SAMPLE_CELLS = 20_000
_CALLS = {
    "nodes-by-edges": "from_incidence(table)",
    "edges-by-nodes": "from_incidence(table, transpose=True)",
    "adjacency": "from_tensor(table)",
    "categorical": "from_categorical(table)",
    "hyperedge-index": "from_pairs(*numpy.asarray(table))",
}


def is_frame(data: Any) -> bool:
    """Whether it is a DataFrame, told without importing any library."""
    return hasattr(type(data), "columns")


class Frame(Table):
    """Columns that are narwhals series or NumPy arrays. `spelling` is for one read from a file."""

    def __init__(self, data: Any, context: Context, spelling: Spelling | None = None) -> None:
        self.context, self.notes, self._spelling = context, [], spelling
        self._index = pandas_index(data)
        self._array: Array | None = None
        self.tuples_are_lists = True
        if is_frame(data):
            self._labels, self._columns = _series(data)
        elif isinstance(data, Mapping) or getattr(getattr(data, "dtype", None), "names", None):
            self._labels = list(data.dtype.names if isinstance(data, np.ndarray) else data)
            self._columns = [id_array(data[label]) for label in self._labels]
        else:
            self._array = np.asarray(data, None if hasattr(data, "__array__") else object)
            if self._array.ndim != 2:
                raise TypeError(
                    "table must be a DataFrame, a dict of columns or rows of one length, "
                    f"not {type(data).__name__}"
                )
            self._labels, self._columns = list(range(self._array.shape[1])), self._array.T
        lengths = {len(column) for column in self._columns[:_SAMPLE_CELLS]}
        if len(lengths) > 1:
            raise ValueError(f"the columns have {min(lengths):,} to {max(lengths):,} rows")
        self.rows = max(lengths, default=0)
        unnamed = self._labels == list(range(len(self._labels)))
        self.header = [] if unnamed else [str(label) for label in self._labels]
        count = min(self.rows, _SAMPLE_ROWS, max(3, _SAMPLE_CELLS // max(self.width, 1)))
        self._sampled = [at * self.rows // count for at in range(count)]
        self._sample: list[list[str]] | None = None

    @property
    def width(self) -> int:
        return len(self._labels)

    @property
    def sample(self) -> list[list[str]]:  # type: ignore[override]
        if self._sample is None:
            columns = (as_list(x[self._sampled]) for x in self._columns[:_SAMPLE_CELLS])
            self._sample = [list(map(_text, row)) for row in zip(*columns, strict=True)]
            for row in self._sample:
                while row and not row[-1]:
                    row.pop()
        return self._sample

    def labels(self, skip: int = 0) -> list[Any]:
        return self._labels[skip:]

    def sampled_row(self, at: int) -> int:
        return self._sampled[at]

    def numbers_of(self, labels: Any, name: str) -> list[int]:
        """Find the columns that an argument names. A named level of pandas' index becomes one."""
        wanted = (
            [labels] if isinstance(labels, tuple) and labels in self._labels else listed(labels)
        )
        for label in wanted:
            if hasattr(label, "__array__") and np.ndim(label):
                raise TypeError(f"{name} must be a column's name, not its contents")
            if label not in self._labels and label in getattr(self._index, "names", ()):
                self._columns.append(id_array(self._index.get_level_values(label)))
                self._labels.append(label)
                self.header += [str(label)] * bool(self.header)
            if self._labels.count(label) != 1:
                raise ValueError(f"{name}={label!r} must name one of the columns {self._labels}")
        return [self._labels.index(label) for label in wanted]

    def row_ids(self, rows: int) -> Array | None:
        if self._spelling is not None:
            return None
        return np.arange(rows) if self._index is None else _if_distinct(self._index)

    def node_ids(self, rows: int) -> Array:
        return row_ids(self._index, rows, self.context)

    def place(self, row: int) -> str:
        return f"row {row}"

    def is_as_written(self) -> bool:
        in_file = self._spelling is not None and self._array is not None
        return in_file and all(len({*row}) == self.width and row[-1] != "-1" for row in self.sample)

    def spell(self, reading: dict[str, Any]) -> str:
        if self._spelling is not None:
            return self._spelling(self.by_heading(reading))
        if reading.get("shape") in _CALLS:
            return "Hypergraph." + _CALLS[reading["shape"]]
        if "missing" in reading:
            return f"Hypergraph(numpy.ma.masked_equal(numpy.asarray(table), {reading['missing']}))"
        if reading == {"shape": "members"} and self._array is not None:
            return "Hypergraph(map(set, table))"
        plan = plan_of(self, Options(**reading))
        roles = spelled_out(plan.roles, plan.weight_last, self.width)
        chosen = {
            "node": [j for j, role in enumerate(roles) if role == "n"],
            "edge": plan.key if plan.grouped else [],
            "value": listed(plan.value),
            "weight": [j for j, role in enumerate(roles) if role == "w"],
        }
        named = {x: [self._labels[j] for j in columns] for x, columns in chosen.items() if columns}
        arguments = {x: labels[0] if len(labels) == 1 else labels for x, labels in named.items()}
        arguments |= {"split": plan.split} if plan.split else {}
        return f"Hypergraph.from_table(table, {keywords(arguments)})"

    def entries(self, skip: int) -> Any:
        if self._array is not None:
            return self._array[:, skip:]
        self.context.require(8.0 * self.rows * self.width, "the matrix")
        columns = [*map(_entries, self._columns[skip:])]
        return np.array(columns).reshape(len(columns), self.rows).T

    def cells(self, roles: str, weight_last: bool = False, members: bool = False) -> Cells:
        roles = spelled_out(roles, weight_last, self.width)
        numbers = next((self._numbers(j, x) for j, x in enumerate(roles) if x in "wv"), None)
        if self._array is not None and self._array.dtype.kind in "iu" and set(roles) == {"n"}:
            return self.without_missing(
                Cells(*index_ids(self._array.reshape(-1), self.context), self.width)
            )
        parts = [self._column(j, members) for j, role in enumerate(roles) if role == "n"]
        cells = self.without_missing(side_by_side(parts, self.rows, self.context))
        return cells._replace(numbers=numbers)

    def columns(self) -> Iterator[Cells]:
        return (self.without_missing(self._column(j, members=False)) for j in range(self.width))

    def _numbers(self, j: int, role: str) -> Array:
        noun = f"the {'weight' if role == 'w' else 'value'}s in column {self._labels[j]!r}"
        try:
            numbers = real_array(as_array(self._columns[j]), noun).astype(float)
        except NotReal:
            values = as_list(self._columns[j])
            numbers = np.array([x if isinstance(x, int | float) else np.nan for x in values], float)
        if not (valid := np.isfinite(numbers) & (numbers >= 0)).all():
            row = int(valid.argmin())
            found = as_list(self._columns[j][row : row + 1])[0]
            raise ValueError(f"row {row} has {found!r}; {noun} must be finite and not negative")
        return numbers

    def _column(self, j: int, members: bool) -> Cells:
        column, label = self._columns[j], self._labels[j]
        return numbered(column, label, members, self.tuples_are_lists, self.context)


def labelled_matrix(data: Any, context: Context) -> tuple[Array, Array | None, Array]:
    """Return a DataFrame's entries, and the ids of its rows and its columns."""
    index = pandas_index(data)
    if index is not None and not np.array_equal(index, np.arange(len(index))):
        entries = np.asarray(data)
        entries = Frame(data, context).entries(0) if entries.dtype == object else entries
        return entries, id_array(index), id_array(list(data.columns))
    frame = Frame(data, context)
    skip = int(frame.width > 1 and has_row_names(frame))
    rows = id_array(as_list(frame._columns[0])) if skip else None
    return frame.entries(skip), rows, id_array(frame.labels(skip))


def keywords(options: dict[str, Any]) -> str:
    """Spell options as Python takes them."""
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def _series(data: Any) -> tuple[list[Any], Any]:
    import narwhals.stable.v2 as narwhals

    labels = None
    if pandas_index(data) is not None:  # narwhals wants distinct names
        labels, data = list(data.columns), data.copy(deep=False)
        data.columns = [str(j) for j in range(len(labels))]
    frame = narwhals.from_native(data)
    frame = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
    return labels or frame.columns, list(frame.iter_columns())


def _if_distinct(index: Any) -> Array | None:
    return (
        id_array(index) if index.is_unique and not (index.nlevels == 1 and index.hasnans) else None
    )


def _entries(column: Any) -> Array:
    """Return a column of a matrix, whose cells may be marks such as x."""
    cells = as_array(column)
    if cells.dtype.kind in "OU" and None not in (
        marks := [entry(_text(x)) for x in cells.tolist()]
    ):
        return np.array(marks, float)
    return real_array(cells, "an incidence matrix")


def _text(cell: Any) -> str:
    if isinstance(cell, list | set | frozenset | tuple | np.ndarray):
        return LIST
    if is_missing(cell):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
