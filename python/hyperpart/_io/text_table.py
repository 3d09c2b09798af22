"""Delimited text as a table."""

import bisect
from collections.abc import Iterator
from typing import Any

import numpy as np

from hyperpart._hypergraph.ids import id_array, index_ids
from hyperpart._hypergraph.tables import words
from hyperpart._hypergraph.tables.readings import Readings, refuse
from hyperpart._hypergraph.tables.table import Cells, Table, listed
from hyperpart._hypergraph.tables.words import MISSING_WORDS
from hyperpart._io import cells, header, written
from hyperpart._io.delimited import Parsed, Row, Text
from hyperpart._io.files import Request, numbers
from hyperpart._runtime.arguments import Array


class TextTable(Table):
    """`rows` are the first rows from `start` on, of which `skipped` are the title and header."""

    escaped = False  # whether a name's first apostrophe only guards against formulas

    def __init__(self, source: Text, start: int, rows: list[Row], skipped: int, request: Request):
        self.context, self._source, self._request = source.context, source, request
        self._heading = rows[skipped - 1] if skipped else None
        self._begin = self._heading.end if self._heading else start
        self._rows, self._skipped = rows[skipped:], skipped
        self.sample = [row.cells for row in self._rows]
        self.header = self._heading.cells if self._heading else []
        if not skipped and request.options.header is None:
            self.header = header.commented_header(source, start, rows)
        self.notes, self.comments, self.missing = [], 0, request.options.missing

    def as_ids(self, names: list[str]) -> list[Any]:
        return cells.as_ids(names)

    def row_ids(self, rows: int) -> Array | None:
        return numbers(rows, self._request.numbered)

    def place(self, row: int) -> str:
        return self._source.line(self._begin, row)

    def spell(self, reading: dict[str, Any]) -> str:
        if reading.get("split") == "|" and self.width == 1:
            reading = {"separator": "|"}
        return self._request.spelling(self.by_heading(reading))

    def is_as_written(self) -> bool:
        if self._skipped > 1 or self._source.separator not in ",\t ":
            return False
        if self.header in (["nodes"], ["weight", "nodes"]):
            return True
        if self._source.data.startswith(written.ISOLATED):
            return True
        if self.header == [*(f"node{j}" for j in range(1, self.width)), "weight"]:
            # The nodes may have had an order of their own, but a word only at the ends is padding.
            edges = [row[:-1] for row in self.sample]
            is_name = any(x in MISSING_WORDS for edge in edges for x in edge[:-1])
            return written.is_sorted(edges) or (is_name and written.has_some_order(edges))
        return not self._skipped and written.is_unheaded(self._source, self._rows)

    def cells(self, roles: str, weight_last: bool = False, members: bool = False) -> Cells:
        parsed = self._source.parse(self._begin, roles, weight_last)
        self.comments = parsed.comments
        return self._numbered(parsed, members)

    def columns(self) -> Iterator[Cells]:
        parsed, sizes = self._rectangle(0)
        starts = np.cumsum(sizes) - sizes
        blank = 0 if parsed.names[:1] == [""] else -1
        for j in range(len(self.header) or sizes.max(initial=0)):
            ids, filled = parsed.ids[(starts + j)[sizes > j]], sizes > j
            if parsed.names:
                filled[filled] = ids != blank
                used, ids = index_ids(ids[ids != blank], self.context)
            names = [parsed.names[at] for at in used.tolist()] if parsed.names else []
            layout = 1 if filled.all() else np.r_[0, np.cumsum(filled)]
            yield self._numbered(parsed._replace(ids=ids, layout=layout, names=names), False)

    def _rectangle(self, skip: int) -> tuple[Parsed, Array]:
        """Return every cell beyond `skip` columns, empty ones too, and each row's number."""
        parsed = self._source.parse(self._begin, "-" * skip + "m")
        sizes = parsed.listing.sizes
        if self.header and sizes.max(initial=0) > len(self.header) - skip:
            raise ValueError(f"{self.place(int(sizes.argmax()))} has more cells than the header")
        return parsed, sizes

    def _numbered(self, parsed: Parsed, members: bool) -> Cells:
        given = self._request.options
        if not parsed.names:
            found = Cells(*index_ids(parsed.ids, self.context), parsed.layout, parsed.weights)
            return self.without_missing(found)
        names, found = parsed.names, Cells(np.arange(len(parsed.names)), *parsed[:3])
        if missing := self._missing(parsed):
            found = found.without(np.isin(found.ids, _places(names, missing)))
            names = [names[at] for at in found.ids.tolist()]
            parsed = parsed._replace(ids=found.pins, layout=found.layout, names=names)
        if members and given.weights is None and given.shape is None and given.node_column is None:
            self._refuse_fractions(parsed)
        ids = cells.as_ids([x.removeprefix("'") for x in names] if self.escaped else names)
        if members and ids and isinstance(ids[0], str):
            self.notes += cells.check_names(self._source, self._begin, parsed, self._heading)
        if ids and isinstance(ids[0], str) and (note := cells.case_variants(names)):
            self.notes += [] if self.is_as_written() else note
        if ids is names:
            return found._replace(ids=id_array(ids))
        distinct, place = index_ids(id_array(ids), self.context)
        return found._replace(ids=distinct, pins=place[found.pins])

    def _refuse_fractions(self, parsed: Parsed) -> None:
        """Raise if a column of ids looks like weights, however far down that shows."""
        if (at := cells.fraction_in_a_column(parsed)) is None:
            return
        name, row = parsed.names[parsed.ids[at]], parsed.row_of(at)
        if self.header[-1:] == ["nodes"] and f'"{name}"'.encode() in self._source.data:
            return  # as `write` marks such ids
        found = self._source.rows(self._begin, row)[0].cells
        j = -1 if found[-1] == name or name not in found else found.index(name)
        readings: Readings = {"they are the weights": {"weights": j}}
        readings["they are ids, with no thousands marks"] = (
            {"weights": False} if parsed.weights is None else {"shape": "members"}
        )
        refuse(self, f"{name} is in a column of fractions", readings, row)

    def _missing(self, parsed: Parsed) -> list[str]:
        """Return the words that stand for an empty cell. Refuse one that may be a name."""
        if self.missing is not None:
            return [str(word) for word in listed(self.missing) if word is not False]
        data, missing = self._source.data, []
        for at in _places(parsed.names, MISSING_WORDS):
            word, places = parsed.names[at], np.flatnonzero(parsed.ids == at)
            # Without a header, only what pads several rows to one width is in doubt.
            width = parsed.layout if isinstance(parsed.layout, int) else 0
            ends = width and (parsed.ids[places // width * width + width - 1] == at).all()
            if not (self.header or (ends and len(places) > 1)):
                continue
            if f'"{word}"'.encode() in data or self.is_as_written():
                continue
            row = parsed.row_of(int(places[0]))
            others = [name for name in parsed.names if name not in MISSING_WORDS]
            quoted = self._heading and data[self._heading.begin] == ord('"')  # as R quotes names
            if not (quoted or words.kind(others) == "integers"):
                readings: Readings = {
                    "it is an empty cell": {
                        "missing": [parsed.names[j] for j in _places(parsed.names, MISSING_WORDS)]
                    },
                    "it is a name": {"missing": False},
                }
                refuse(self, f"{word} may be a name or an empty cell", readings, row)
            self.notes.append(f"read {word} as an empty cell")
            missing.append(word)
        return missing

    def entries(self, skip: int) -> Any:
        from scipy import sparse

        parsed, sizes = self._rectangle(skip)
        values = parsed.ids
        if parsed.names:
            empty = MISSING_WORDS if self.missing is None else listed(self.missing)
            entries = [0 if name in empty else words.entry(name) for name in parsed.names]
            values = np.array(entries, float)[values]
            if not (finite := np.isfinite(values)).all():
                at = int(finite.argmin())
                cell = words.shown(parsed.names[parsed.ids[at]])
                raise ValueError(
                    f"{self.place(parsed.row_of(at))}: {cell} is not a number or a mark"
                )
        width = len(self.header) - skip if self.header else sizes.max(initial=0)
        starts, places = np.r_[0, np.cumsum(sizes)], np.flatnonzero(values)
        rows = starts.searchsorted(places, "right") - 1
        return sparse.coo_array(
            (values[places], (rows, places - starts[rows])), (len(sizes), width)
        )


def _places(names: list[str], wanted: Any) -> list[int]:
    """Find the words that are among sorted names."""
    places = [(bisect.bisect_left(names, word), word) for word in wanted]
    return [at for at, word in places if names[at : at + 1] == [word]]
