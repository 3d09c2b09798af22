"""Edge lists, one edge a line, and long tables, one membership a line."""

import json
import re
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph import Hypergraph
from hyperpart._hypergraph.conversions import weights_by_edge
from hyperpart._hypergraph.ids import id_array, index_ids
from hyperpart._io import cells, layout
from hyperpart._io.columns import Columns, Options, assign_columns, column_word
from hyperpart._io.delimited import NUMBER, Table, Text, quoted, shown
from hyperpart._io.files import Sink, Source, numbers
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context

_NEEDS_QUOTES = re.compile(
    r'[\s,;|"]|^[#%`{(\[]|^\ufeff|^(total|sum)s?:?$|^[-+.0-9]+[.e]|^\.', re.IGNORECASE
)
_ISOLATED = b"# isolated nodes: "
_WIDEST_HEADER = 32


def read(data: bytes, given: Options, context: Context, numbered: bool) -> Source:
    source, start = layout.split(data, given.separator, context)
    rows = layout.head(source, start, given.header)
    for integers in (True, False):
        skipped, needs_integers = layout.header_rows(source, rows, given, integers)
        begin, body = rows[skipped - 1].end if skipped else start, rows[skipped:]
        width = max((len(row.cells) for row in body), default=0)
        header = rows[skipped - 1].cells if skipped else []
        if needs_integers and source.separator == " " and len(header) != width:
            header = []  # a title
        if not skipped and given.header is None:
            header = layout.commented_header(source, start, rows)
        columns = assign_columns(header, width, given)
        table = source.table(begin, columns.roles.replace("e", "-"), columns.weight_last)
        if given.weights is None and "e" not in columns.roles:
            cells.refuse_fractions(source, begin, table, header)
            if table.weights is None:
                cells.refuse_ignored_fractions(source, body, header, columns.roles)
        ids = cells.as_ids(table.names)
        named = bool(ids) and isinstance(ids[0], str)
        if not (needs_integers and named):
            break

    notes = [f"skipped {source.line(row.begin)}: {shown(*row.filled)}" for row in rows[:skipped]]
    if ignored := [name for name, role in zip(header, columns.roles, strict=False) if role == "-"]:
        notes.append(f"ignored the columns {shown(*ignored)}")
    if table.comments:
        notes.append(f"comment lines skipped: {table.comments:,}")
    if named:
        notes += cells.check_names(source, begin, table, rows[skipped - 1] if skipped else None)

    nodes, pins = _indexed(table, ids, context)
    if isolated := _isolated_nodes(data):
        names = [*map(str, nodes.tolist()), *isolated]
        nodes, place = index_ids(id_array(cells.as_ids(names)), context)
        pins = place[pins]
    bounds, weights, edge_ids = table.layout, table.weights, numbers(table.rows, numbered)
    if "e" in columns.roles:
        pins, bounds, weights, edge_ids = _grouped_by_edge(source, begin, columns, table, pins)
        notes.append("read as a long table, with one node of one edge on each line")
    del source, data, table  # the text is the largest thing held
    H = Hypergraph._from_positions(nodes, pins, bounds, weights, context.threads, edge_ids=edge_ids)
    return Source(H, notes)


def _indexed(table: Table, ids: list[Any], context: Context) -> tuple[Array, Array]:
    """Return the sorted distinct ids, and each cell's place. `ids` stand for the table's names."""
    if not ids:
        return index_ids(table.ids, context)
    if ids is table.names:
        return id_array(ids), table.ids
    distinct, place = index_ids(id_array(ids), context)
    return distinct, place[table.ids]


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
) -> tuple[Array, Array, Array | None, Array]:
    """Gather a long table's pins. A row without a node joins nothing."""
    roles = re.sub("[nw]", "-", columns.roles).replace("e", "n")
    edges = source.table(begin, roles, columns.weight_last)
    names, edge_of = _indexed(edges, cells.as_ids(edges.names), source.context)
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
    return *_core.group_pins(source.context, pins, edge_of[has_node], len(names)), weights, names


def write(H: Hypergraph, sink: Sink, separator: str, context: Context) -> None:
    edges, order = H._edges, H._edges.order
    nodes, needs_header = H.nodes.tolist(), False
    if H.nodes.dtype.kind not in "iu":
        nodes = _checked_names(nodes)
        needs_header = any(
            NUMBER.match(name) or column_word(name) or name[:4] == "sep=" for name in nodes
        )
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
    names = nodes if H.nodes.dtype.kind in "iu" else (quoted(x, _NEEDS_QUOTES) for x in nodes)
    _core.write_rows(context, edges, names, separator, place, sink)


def _checked_names(nodes: list[Any]) -> list[str]:
    names = [str(node) for node in nodes]
    seen: dict[Any, int] = {}
    for at, (name, read_back) in enumerate(zip(names, cells.as_ids(names), strict=True)):
        if not name or "\0" in name:
            raise ValueError(f"an edge list cannot hold the id {name!r}; write HIF (.json)")
        if seen.setdefault(read_back, at) != at:
            raise ValueError(
                f"the ids {nodes[seen[read_back]]!r} and {nodes[at]!r} are the same as text; "
                "write HIF (.json), or rename one"
            )
    return names
