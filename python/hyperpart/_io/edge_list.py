"""Delimited files: any table in, and edge lists out."""

import json
import re
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph import Hypergraph
from hyperpart._hypergraph.ids import id_array, index_ids
from hyperpart._hypergraph.listing import Listing
from hyperpart._hypergraph.tables import words
from hyperpart._hypergraph.tables.assembly import edges_of
from hyperpart._io import cells, dialect, header, written
from hyperpart._io.delimited import FORMULA, quoted
from hyperpart._io.files import Contents, Request, Sink
from hyperpart._io.header import Evidence
from hyperpart._io.text_table import TextTable
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context

_NEEDS_QUOTES = re.compile(
    r'[\s,;|"]|^[#%`{(\[]|^\ufeff|^(total|sum)s?:?$|^[-+.0-9]+[.e]|^\.|^('
    + "|".join(map(re.escape, words.MISSING_WORDS))
    + ")$",
    re.IGNORECASE,
)
_ESCAPED = b"# a name's first apostrophe is not part of it"
_OWN_COMMENTS = re.compile(
    rb'(?:%b(\[[^\r\n]*+)\s*+)?("?%b)?' % (re.escape(written.ISOLATED), re.escape(_ESCAPED))
)
_WIDEST_HEADER = 32


def read(data: bytes, request: Request) -> Contents:
    given, context = request.options, request.context
    own = _OWN_COMMENTS.match(data)
    isolated, escaped = own.groups() if own else (None, None)
    source, start = dialect.split(data, given.separator, context)
    rows = dialect.head(source, start, given.header)
    skipped, evidence = header.find(source, rows, given)
    table = TextTable(source, start, rows, skipped, request)
    table.escaped, table.header_is_sure = bool(escaped), evidence != Evidence.NOVELTY
    # Spaces also split a title into cells.
    above_numbers = evidence in (Evidence.INTEGERS, Evidence.LAYOUT)
    loose = len(table.header) == 1 or (above_numbers and source.separator == " ")
    if loose and len(table.header) != table.width and not all(map(words.role, table.header)):
        table.header = []  # a title
    nodes, edges = edges_of(table, given)
    if evidence == Evidence.INTEGERS and table.header and given.shape is given.node_column is None:
        is_numeric = nodes.dtype.kind in "iu" or words.kind(map(str, nodes)) in words.NUMERIC
        if not is_numeric:
            return read(data, request._replace(options=given._replace(header=False)))

    stated = given.header not in (None, True) or (evidence == Evidence.STATED and skipped == 1)
    assumed = [] if stated else rows[:skipped]
    notes = [f"skipped {source.line(row.begin)}: {words.shown(*row.filled)}" for row in assumed]
    if (comments := table.comments - (0 if skipped else bool(isolated) + bool(escaped))) > 0:
        notes.append(f"comments skipped: {comments:,}")
    if isolated:
        nodes, edges = _with_isolated(nodes, edges, isolated, context)
    return Contents(nodes, edges, [*notes, *dict.fromkeys(table.notes)])


def _with_isolated(
    nodes: Array, edges: Listing, listed: bytes, context: Context
) -> tuple[Array, Listing]:
    """Add the nodes without edges, which `write` lists in a comment."""
    try:
        isolated = json.loads(listed.rstrip(b",;\t "))
    except ValueError, RecursionError:
        raise ValueError(
            "line 1: the list of isolated nodes is not JSON; mend or delete it"
        ) from None
    names = [str(name) for name in nodes.tolist() + isolated]
    nodes, place = index_ids(id_array(cells.as_ids(names)), context)
    return nodes, edges._replace(pins=place[edges.pins])


def write(H: Hypergraph, sink: Sink, separator: str, escape: bool, context: Context) -> None:
    edges, order = H._edges, H._edges.order
    nodes, needs_header = H.nodes.tolist(), False
    if named := H.nodes.dtype.kind not in "iu":
        nodes = _checked_names(nodes)
        needs_header = any(map(written.needs_header, nodes))
        # The first row must not pass for a header, nor the columns for a long table's.
        first = [nodes[at] for at in edges.pins[: order or edges.offsets[1:2].sum()].tolist()]
        needs_header |= any(map(words.topic, first)) or nodes != sorted(nodes)
    elif (H.nodes[1:] < H.nodes[:-1]).any():
        needs_header = True
    isolated = np.flatnonzero(edges.with_weights(context, np.empty(0)).degrees(context) == 0)
    if len(isolated):
        # JSON's own escapes keep a spreadsheet from finding a formula after a comma.
        listed = json.dumps(
            [str(nodes[at]) if str(nodes[at])[0] == "-" else nodes[at] for at in isolated]
        )
        sink(
            written.ISOLATED
            + re.sub("[-+=@]", lambda x: f"\\u{ord(x[0]):04x}", listed).encode()
            + b"\n"
        )
    if escape and named and any(map(FORMULA.match, nodes)):
        sink(_ESCAPED + b"\n")
        nodes = ["'" + x if x[0] == "'" or FORMULA.match(x) else x for x in nodes]
        needs_header = True
    place, headings = "", ["nodes"] * needs_header
    if edges.weights.size and 1 < order <= _WIDEST_HEADER and not needs_header:
        place, headings = "last", [*(f"node{j + 1}" for j in range(order)), "weight"]
    elif edges.weights.size:
        place, headings = "first", ["weight", "nodes"]
    if headings:
        sink(f"{separator.join(headings)}\n".encode())
    names = (quoted(x, _NEEDS_QUOTES) for x in nodes) if named else nodes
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
