"""What a file, a DataFrame and an array have in common as a table."""

import abc
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from hyperpart._hypergraph.listing import Listing, filtered
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context


class Options(NamedTuple):
    """What the caller says of a table, as `read` takes it; None leaves it to the content."""

    header: Any = None
    weights: Any = None
    node_column: Any = None
    edge_column: Any = None
    value_column: Any = None
    split: str | None = None
    shape: str | None = None
    missing: Any = None
    separator: str | None = None
    sheet: str | int | None = None


class Cells(NamedTuple):
    """The filled cells of some columns, row by row."""

    ids: Array  # distinct and sorted
    pins: Array  # each cell's place among the ids
    layout: int | Array  # every row's number of cells, or the offsets where rows begin and end
    numbers: Array | None = None  # each row's weight or value

    @property
    def sizes(self) -> Array:
        """Each row's number of cells."""
        return Listing(self.pins, self.layout).sizes

    def without(self, unwanted: Array) -> Cells:
        """Drop a mask of the ids, and their cells."""
        rest = filtered(Listing(self.pins, self.layout), ~unwanted[self.pins])
        place = np.cumsum(~unwanted, dtype=np.int32) - 1
        return Cells(self.ids[~unwanted], place[rest.pins], rest.layout, self.numbers)


class Table(abc.ABC):
    """Rows under an optional header."""

    context: Context
    header: list[str]
    sample: list[list[str]]  # some rows as text, each up to its last filled cell
    notes: list[str]  # what was skipped or assumed
    missing: Any = None  # the option of that name
    header_is_sure = True  # if not, it may be one more edge

    @property
    def width(self) -> int:
        """The number of columns, as far as the sample shows."""
        return max(map(len, self.sample), default=0)

    def column(self, j: int) -> list[str]:
        """Return a column of the sample; -1 is each row's last cell."""
        return [row[j] if row and j < len(row) else "" for row in self.sample]

    def without_missing(self, cells: Cells) -> Cells:
        """Drop the ids that the caller says are empty cells."""
        if not (marks := {str(mark) for mark in listed(self.missing) if mark is not False}):
            return cells
        return cells.without(np.array([str(x) in marks for x in cells.ids.tolist()], bool))

    def labels(self, skip: int = 0) -> list[Any]:
        """Return the ids of all but the first `skip` columns."""
        return self.as_ids(self.header[skip:]) or list(range(skip, self.width))

    def sampled_row(self, at: int) -> int:
        """Return the row that stands at this place in the sample."""
        return at

    def as_ids(self, names: list[str]) -> list[Any]:
        """Return the ids that pieces of text stand for."""
        return names

    def node_ids(self, rows: int) -> Array:
        """Return the rows' ids, where they are the nodes."""
        return np.arange(rows)

    def by_heading(self, reading: dict[str, Any]) -> dict[str, Any]:
        """Call the columns of a reading by their headings, where that cannot be mistaken."""

        def name(j: Any) -> Any:
            if isinstance(j, list):
                return [*map(name, j)]
            heading = "".join(self.header[j : j + 1]) if j is not False else ""
            usable = heading[:1].isalpha() and heading != "none" and "\n" not in heading
            return heading if usable and self.header.count(heading) == 1 else j

        columns = ("weights", "node_column", "edge_column", "value_column")
        return {key: name(value) if key in columns else value for key, value in reading.items()}

    def is_as_written(self) -> bool:
        """Whether it is just as `write` would make it, which leaves no doubt of its shape."""
        return False

    @abc.abstractmethod
    def cells(self, roles: str, weight_last: bool = False, members: bool = False) -> Cells:
        """Read the columns whose letter in `roles` is n, and the numbers under w or v.

        The last letter covers any further columns; - skips, and ! refuses. If the cells are to be
        `members`, what looks like anything else is refused.
        """

    @abc.abstractmethod
    def columns(self) -> Iterator[Cells]:
        """Read each column by itself."""

    @abc.abstractmethod
    def entries(self, skip: int) -> Any:
        """Return all but the first `skip` columns as a matrix."""

    @abc.abstractmethod
    def row_ids(self, rows: int) -> Array | None:
        """Return the ids that the rows have of their own, where they are the edges."""

    @abc.abstractmethod
    def place(self, row: int) -> str:
        """Name a row in a message."""

    @abc.abstractmethod
    def spell(self, reading: dict[str, Any]) -> str:
        """Return what the user types to pass these options, whose columns are numbers."""


def only(column: int, role: str = "n") -> str:
    """Return the roles that read one column."""
    return "-" * column + role + "-"


def spelled_out(roles: str, weight_last: bool, width: int) -> str:
    """Return one letter for each column."""
    return roles.ljust(width, roles[-1])[: width - weight_last] + "w" * weight_last


def listed(option: Any) -> list[Any]:
    """Return the none, one or several values of an option."""
    return [] if option is None else [*option] if isinstance(option, list | tuple) else [option]
