"""Delimited text, as the C++ scanner splits it."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from hyperpart import _core
from hyperpart._hypergraph.listing import Listing
from hyperpart._runtime.execution import Context

# What a spreadsheet would run. A plain number is safe.
FORMULA = re.compile(r"(?![-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?\Z)(\s*[-+=@]|[\t\r])")


class Row(NamedTuple):
    begin: int
    end: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Text:
    """UTF-8 text and how it splits into cells."""

    data: bytes
    separator: str
    context: Context
    hashtags: bool = False

    def rows(self, begin: int, skip: int = 0, limit: int = 1) -> list[Row]:
        found = _core.scan_rows(
            self.context, self.data, begin, self.separator, self.hashtags, skip, limit
        )
        return [Row(*row) for row in found]

    def parse(self, begin: int, roles: str, weight_last: bool = False) -> Parsed:
        return Parsed(
            *_core.read_table(
                self.context, self.data, begin, self.separator, self.hashtags, roles, weight_last
            )
        )

    def line(self, begin: int, row: int = 0) -> str:
        """Name the line of a row, counted from `begin`."""
        found = self.rows(begin, row)
        at = found[0].begin if found else len(self.data.rstrip())
        return f"line {_core.line_at(self.context, self.data, at)}"


class Parsed(NamedTuple):
    ids: Any  # integers; or, if there are names, positions among them
    layout: Any  # every row's size, or the offsets where rows begin and end
    weights: Any
    names: list[str]
    rows: int
    comments: int

    @property
    def listing(self) -> Listing:
        return Listing(self.ids, self.layout)

    def row_of(self, position: int) -> int:
        if isinstance(self.layout, int):
            return position // self.layout
        return int(self.layout.searchsorted(position, "right")) - 1


def quoted(name: str, needs_quotes: re.Pattern[str]) -> str:
    """Return a name as a CSV cell, in quotes if the pattern finds something in it."""
    return '"' + name.replace('"', '""') + '"' if needs_quotes.search(name) else name
