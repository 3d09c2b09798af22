"""Edge lists, one edge a line, and long tables, one membership a line."""

import bisect
import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from hyperpart._conversions import weights_by_edge
from hyperpart._core import text
from hyperpart._execution import Context
from hyperpart._formats import _layout
from hyperpart._formats._files import Sink, Source
from hyperpart._formats._layout import NUMBER, Columns, Row, Table, Text
from hyperpart._hypergraph import Hypergraph
from hyperpart._ids import id_array, index_ids
from hyperpart._types import Array, whole_number

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,999}")
_INTEGERS = re.compile(r"[0-9]++([\s,;]++[0-9.]++)++")
_DECIMAL = re.compile(r"[.,eE]")
_NEEDS_QUOTES = re.compile(r'[\s,;|"]|^[#%`{]|^sep=|^\ufeff|^(grand)?(total|sum)', re.IGNORECASE)
_TOTALS = re.compile(rb"[\r\n](grand )?(total|sum)s?:?[,;\t ][-0-9.,;\t ]*[\r\n,;\t ]*\Z", re.I)
_ISOLATED = b"# isolated nodes: "
_WIDEST_HEADER = 32


class Options(NamedTuple):
    header: Any = None
    weights: Any = None
    node_column: Any = None
    edge_column: Any = None
    separator: str | None = None


def read(data: bytes, given: Options, context: Context) -> Source:
    header, weights, node_column, edge_column, separator = given
    source, start = _layout.split(data, separator, context)
    options = (weights, node_column, edge_column)
    count = None if header is None or header is True else whole_number(header or 0, "header", 0)
    rows = source.head(start, min(count or 0, len(data)))
    skipped, only_above_integers = _header_rows(source, rows, header, count, options)
    while True:
        begin = rows[skipped - 1].end if skipped else start
        width = max((len(row.cells) for row in rows[skipped:]), default=0)
        names = rows[skipped - 1].cells if skipped else []
        if only_above_integers and source.separator == " " and len(names) != width:
            names = []  # a title
        if not skipped and header is None:
            names = _layout.commented_header(source, start, rows)
        columns = _layout.columns(names, width, *options)
        table = source.table(begin, columns.roles.replace("e", "-"), columns.weight_last)
        if weights is None and table.weights is None and "e" not in columns.roles:
            _refuse_fractions(source, begin, table, columns, rows[skipped:], names)
        ids = _as_ids(table.names)
        if not (only_above_integers and ids and isinstance(ids[0], str)):
            break
        skipped, only_above_integers = _layout.header_by_words(rows, certain=False), False

    notes = [f"skipped {source.line(row.begin)}: {_shown(row.filled)}" for row in rows[:skipped]]
    ignored = [name for name, role in zip(names, columns.roles, strict=False) if role == "-"]
    if ignored:
        notes.append(f"ignored the columns {_shown(ignored)}")
    if table.comments:
        notes.append(f"comment lines skipped: {table.comments:,}")
    if ids and isinstance(ids[0], str):
        notes += _check_names(source, begin, table, rows[skipped - 1] if skipped else None)

    if isolated := _isolated_nodes(data):
        ids = _as_ids((table.names or _integer_names(table, context)) + isolated)
    if ids:
        nodes, place = _indexed(ids, ids is table.names, context)
        pins = table.ids if place is None else place[_positions(table, context)]
    else:
        nodes, pins = index_ids(table.ids, context)
    layout, edge_weights = table.layout, table.weights
    if "e" in columns.roles:
        pins, layout, edge_weights = _grouped_by_edge(source, begin, columns, table, pins)
        notes.append("read as a long table, with one node of one edge on each line")
    del source, data, table  # the text is the largest thing held
    return Source(
        Hypergraph._from_positions(nodes, pins, layout, edge_weights, context.threads), notes
    )


def _header_rows(
    source: Text, rows: list[Row], header: Any, count: int | None, options: tuple[Any, ...]
) -> tuple[int, bool]:
    """Count the title and header rows; say if that holds only where all ids below are integers."""
    if count is not None:
        return min(count, len(rows)), False
    named = {option.casefold() for option in options if isinstance(option, str)} - {"first", "last"}
    for at, row in enumerate(rows if named else []):
        if named <= {cell.casefold() for cell in row.cells}:
            return at + 1, False
    if count := _layout.header_by_words(rows, certain=True) or _layout.has_pandas_index(rows):
        return int(count), False
    if count := _layout.header_by_numbers(rows):
        return count, header is None
    first = min(len(rows), _layout.has_lone_title(source, rows) + (header is True or bool(named)))
    return _layout.header_by_words(rows, certain=False) or first, False


def _shown(cells: list[str]) -> str:
    joined = ", ".join(cells)
    return repr(joined if len(joined) <= 60 else joined[:57] + "...")


def _numeric_names(names: list[str]) -> Iterator[int]:
    """Yield the places of the numbers among sorted names."""
    span = range(bisect.bisect_left(names, "+"), bisect.bisect_left(names, ":"))
    return (at for at in span if NUMBER.fullmatch(names[at]))


def _is_fraction(number: str) -> bool:
    return not float(number.replace(",", ".")).is_integer()


def _refuse_fractions(
    source: Text, begin: int, table: Table, columns: Columns, rows: list[Row], header: list[str]
) -> None:
    """Raise if a column looks like weights that nobody has named."""
    for at, row in enumerate(rows):
        for name, role, cell in zip(header, columns.roles, row.cells, strict=False):
            if role == "-" and NUMBER.fullmatch(cell) and _is_fraction(cell):
                raise ValueError(
                    f"{source.line(begin, at)}: column {name!r} holds fractions such as {cell}; "
                    f"pass weights={name!r} if they are weights, or weights=False to ignore them"
                )
    NAME, WHOLE, POINTED, FRACTION = range(4)
    kinds = np.full(len(table.names), NAME, np.uint8)
    for at in _numeric_names(table.names):
        name = table.names[at]
        kinds[at] = WHOLE if not _DECIMAL.search(name) else POINTED + _is_fraction(name)
    if kinds.max(initial=NAME) < POINTED or (kinds == POINTED).all():
        return
    uniform = isinstance(table.layout, int)
    offsets = np.arange(table.rows + 1) * table.layout if uniform else table.layout
    sizes = np.diff(offsets)
    named = len(header) if columns.declared else 0
    if named >= sizes.max() or header[-1:] == ["nodes"]:
        return
    for column in (-1, *range(min(sizes.max(), _WIDEST_HEADER))):
        present = sizes > max(column, 0)
        places = (offsets[1:] if column < 0 else offsets[:-1])[present] + column
        kind = kinds[table.ids[places]]
        fractions = (kind == FRACTION).any() and 2 * np.count_nonzero(kind) > len(kind)
        if fractions or np.count_nonzero(kind >= POINTED) == table.rows:
            at = int(places[kind.argmax()])
            raise ValueError(
                f"{source.line(begin, table.row_of(at))}: {table.names[table.ids[at]]} is in a "
                f"column of fractions, which are unlikely ids; pass weights={column} if they are "
                "weights, or weights=False if they are ids; an id takes no thousands marks"
            )


def _as_ids(names: list[str]) -> list[Any]:
    """Return the id that each name stands for: `names` itself, if each is its own."""
    whole: list[Any] = []
    for name in names:
        if _INTEGER.fullmatch(name):
            whole.append(int(name))
        # pandas pads rows with 7.0, and numpy.savetxt writes 7.000000000000000000e+00.
        elif re.fullmatch(
            r"-?(0|[1-9][0-9]{0,14})\.0+|-?[0-9]\.[0-9]{18}e\+(0[0-9]|1[0-4])", name
        ) and not _is_fraction(name):
            whole.append(int(float(name)))
        else:
            break
    else:
        return whole or names
    # An accent typed apart from its letter, as macOS stores it, does not make another name.
    other = [name for name in names if not unicodedata.is_normalized("NFC", name)]
    known = set(names) if other else set()
    first: dict[str, str] = {}
    same = {}
    for name in other:
        composed = unicodedata.normalize("NFC", name)
        same[name] = composed if composed in known else first.setdefault(composed, name)
    return [same.get(name, name) for name in names] if same else names


def _indexed(ids: list[Any], distinct: bool, context: Context) -> tuple[Array, Array | None]:
    """Return the nodes and each id's place; None if the ids are sorted and `distinct` already."""
    return (id_array(ids), None) if distinct else index_ids(id_array(ids), context)


def _integer_names(table: Table, context: Context) -> list[str]:
    return [str(number) for number in index_ids(table.ids, context)[0].tolist()]


def _positions(table: Table, context: Context) -> Array:
    return table.ids if table.names else index_ids(table.ids, context)[1]


def _check_names(source: Text, begin: int, table: Table, header: Row | None) -> list[str]:
    """Raise where a stray line would silently make every integer id a name."""
    names, data = table.names, source.data

    def first_line(place: int) -> str:
        return source.line(begin, table.row_of(int((table.ids == place).argmax())))

    if header and len(header.filled) > 1:
        again = data.find(b"\n" + data[header.begin : header.end], header.end - 1)
        if again >= 0:
            raise ValueError(f"{source.line(again + 1)} repeats the header; delete it")
    tail = max(0, len(data) - 4096)
    if header and (totals := _TOTALS.search(data, tail)):
        raise ValueError(
            f"{source.line(totals.start() + 1)} looks like a row of totals; "
            "delete it, or quote its first cell if that is a node"
        )
    span = range(bisect.bisect_left(names, "0"), bisect.bisect_left(names, ":"))
    if not (header and header.cells[-1] == "nodes") and 2 * len(span) > len(names):
        for at in span:
            if _INTEGERS.fullmatch(names[at]) and f'"{names[at]}"'.encode() not in data:
                raise ValueError(
                    f"{first_line(at)}: {_shown([names[at]])} looks like several ids, but cells "
                    f"are split at {source.separator!r}; use one separator, or quote the name"
                )
    if 10 * len(span) > 8 * len(names):
        words = [at for at, name in enumerate(names) if not _INTEGER.fullmatch(name)]
        if 0 < 10 * len(words) < 2 * len(names):
            word = _shown([names[words[0]]])
            return [f"all ids are text, because {first_line(words[0])} has {word}"]
    return []


def _isolated_nodes(data: bytes) -> list[str]:
    """Return the names in the first line's comment, where `write` lists nodes without edges."""
    line = re.match(re.escape(_ISOLATED) + rb"(\[[^\r\n]*)", data)
    try:
        names = json.loads(line[1]) if line else []
    except (ValueError, RecursionError):
        raise ValueError(
            "line 1: the list of isolated nodes is not JSON; mend or delete it"
        ) from None
    return [str(name) for name in names]


def _grouped_by_edge(
    source: Text, begin: int, columns: Columns, table: Table, pins: Array
) -> tuple[Array, Array, Array | None]:
    """Gather a long table's pins. A row without a node, or without an edge, joins nothing."""
    roles = re.sub("[nw]", "-", columns.roles).replace("e", "n")
    edges = source.table(begin, roles, columns.weight_last)
    ids = _as_ids(edges.names)
    names, edge_of = index_ids(id_array(ids) if ids else edges.ids, source.context)
    edge_of = edge_of[edges.ids] if ids else edge_of
    has_node, has_edge = (
        np.ones(table.rows, bool) if isinstance(part.layout, int) else np.diff(part.layout) > 0
        for part in (table, edges)
    )
    if not has_edge.all():
        row = int(has_edge.argmin())
        raise ValueError(
            f"{source.line(begin, row)}: the edge is missing; fill it in on every row, "
            "and give an isolated node an edge of its own"
        )
    weights = None
    if table.weights is not None:
        weights, differs = weights_by_edge(table.weights, edge_of, len(names))
        if differs is not None:
            raise ValueError(
                f"{source.line(begin, differs)}: this edge has another weight on an earlier line; "
                "give each edge one weight, or pass weights=False to ignore them"
            )
    return *text.group_pins(source.context, pins, edge_of[has_node], len(names)), weights


def write(H: Hypergraph, sink: Sink, separator: str, context: Context) -> None:
    edges, order = H._edges, H._edges.order
    nodes, needs_header = H.nodes.tolist(), False
    if H.nodes.dtype.kind not in "iu":
        nodes = _checked_names(nodes)
        needs_header = any(NUMBER.match(name) or _layout.column_word(name) for name in nodes)
    isolated = np.flatnonzero(edges.with_weights(context, np.empty(0)).degrees(context) == 0)
    if len(isolated):
        sink(_ISOLATED + json.dumps([nodes[at] for at in isolated]).encode() + b"\n")
    place, header = "", ["nodes"] * needs_header
    if edges.weights.size and 1 < order <= _WIDEST_HEADER and not needs_header:
        place, header = "last", [*(f"node{j + 1}" for j in range(order)), "weight"]
    elif edges.weights.size:
        place, header = "first", ["weight", "nodes"]
    if header:
        sink(f"{separator.join(header)}\n".encode())
    names = nodes if H.nodes.dtype.kind in "iu" else map(quoted, nodes)
    text.write(context, edges, names, separator, place, sink)


def quoted(name: str) -> str:
    """Return a name as a cell that reads back the same."""
    return '"' + name.replace('"', '""') + '"' if _NEEDS_QUOTES.search(name) else name


def _checked_names(nodes: list[Any]) -> list[str]:
    names = [str(node) for node in nodes]
    seen: dict[Any, int] = {}
    for at, (name, read_back) in enumerate(zip(names, _as_ids(names), strict=True)):
        if not name or "\0" in name:
            raise ValueError(f"an edge list cannot hold the id {name!r}; write HIF (.json)")
        if seen.setdefault(read_back, at) != at:
            raise ValueError(
                f"the ids {nodes[seen[read_back]]!r} and {nodes[at]!r} are the same as text; "
                "write HIF (.json), or rename one"
            )
    return names
