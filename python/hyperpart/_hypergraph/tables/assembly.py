"""From a table and its plan to nodes and edges."""

import ast
import contextlib
import itertools
import re
from typing import Any

import numpy as np

from hyperpart._hypergraph import conversions
from hyperpart._hypergraph.edges import NO_WEIGHTS
from hyperpart._hypergraph.ids import id_array, index_ids
from hyperpart._hypergraph.listing import Listing, filtered, grouped
from hyperpart._hypergraph.tables import words
from hyperpart._hypergraph.tables.columns import as_list
from hyperpart._hypergraph.tables.doubts import refuse_if_unclear
from hyperpart._hypergraph.tables.shape import Plan, plan_of
from hyperpart._hypergraph.tables.table import Cells, Options, Table, only
from hyperpart._runtime.arguments import Array

_BRACKETED = re.compile(r"\[[^\[\]]*\]|\{[^{}]*\}")


def edges_of(table: Table, given: Options) -> tuple[Array, Listing]:
    """Decide the table's shape, and return its nodes and edges."""
    plan = plan_of(table, given)
    refuse_if_unclear(table, plan, given)
    build = {"members": _members, "categorical": _categories, "hyperedge-index": _index}
    return build.get(plan.shape, _matrix)(table, plan)


def _members(table: Table, plan: Plan) -> tuple[Array, Listing]:
    cells = table.cells(plan.roles, plan.weight_last, members=plan.split is None)
    if plan.split is not None:
        cells = _split(table, cells, plan.split)
    nodes, pins, layout, weights = cells
    edges = Listing(pins, layout, NO_WEIGHTS if weights is None else weights)
    if plan.value is not None:
        values = table.cells(only(plan.value, "v")).numbers
        edges = edges._replace(values=np.repeat(np.asarray(values), cells.sizes))
    if not plan.stated:
        roles = zip(table.header, plan.roles, strict=False)
        used = (*plan.key, plan.value)
        if unused := [
            x for j, (x, role) in enumerate(roles) if role == "-" and j not in used and x
        ]:
            table.notes.append(f"ignored the columns {words.shown(*unused)}")
        node = plan.roles.find("n")
        if plan.grouped and not all(words.role(table.header[j]) for j in (node, *plan.key)):
            table.notes.append("read as a long table, with one node of one edge in each row")
    alone = plan.roles.count("n") == 1 and plan.roles[-1] != "n" and not plan.split
    if alone and plan.stated and not plan.grouped and cells.sizes.max(initial=0) == 1:
        raise ValueError(
            "each row would be an edge of one node; name the column of the edges, "
            "or pass split= if the cells are lists"
        )
    ids = None
    if plan.key:
        names, edge_of = _key(table, plan.key, plan.weight_last, required=plan.grouped)
        if plan.grouped:
            edges, ids = _grouped(table, edges, edge_of, len(names)), names
        elif len(names) == edges.n_edges:
            ids = names[edge_of]
    edges = edges._replace(ids=table.row_ids(edges.n_edges) if ids is None else ids)
    return nodes, edges if edges.values.all() else filtered(edges, edges.values > 0)


def _split(table: Table, cells: Cells, mark: str) -> Cells:
    """Cut each distinct cell once, and repeat its pieces for its rows."""
    counts: list[int] = []

    def cut(cell: Any) -> list[str]:
        text = str(cell)
        parts = _items(text[1:-1], mark) if _BRACKETED.fullmatch(text) else text.split(mark)
        counts.append(len(parts))
        return parts

    every = id_array(itertools.chain.from_iterable(map(cut, cells.ids.tolist())))
    names, pieces = index_ids(every, table.context)
    lengths = np.array(counts, np.int64)
    sizes = lengths[cells.pins]
    table.context.require(24.0 * sizes.sum(), "the lists")
    ends = np.r_[0, np.cumsum(sizes)]
    firsts = (np.cumsum(lengths) - lengths)[cells.pins]
    pins = pieces[np.arange(ends[-1]) + np.repeat(firsts - ends[:-1], sizes)]
    layout = ends[Listing(cells.pins, cells.layout).offsets]
    names = np.array([name.strip() for name in names.tolist()], object)
    found = table.without_missing(Cells(names, pins, layout, cells.numbers).without(names == ""))
    ids, place = index_ids(id_array(table.as_ids(found.ids.tolist())), table.context)
    return found._replace(ids=ids, pins=place[found.pins])


def _items(text: str, mark: str) -> list[str]:
    """Cut the inside of a list as Python, JSON or SQL prints one."""
    if mark == "," and text[:1] in ("'", '"'):
        with contextlib.suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            return [str(item) for item in ast.literal_eval(f"[{text}]")]
    return [item.strip(" '\"") for item in text.split(mark)]


def _key(
    table: Table, key: tuple[int, ...], weight_last: bool, required: bool, noun: str = "edge"
) -> tuple[Array, Array]:
    """Return the distinct keys, tuples if of several columns, and each row's place among them."""
    parts = [table.cells(only(j), weight_last) for j in key]
    for part in parts:
        if not isinstance(part.layout, int) and ((sizes := part.sizes) != 1).any():
            if not required:
                return np.empty(0), np.empty(0, int)
            place = table.place(int((sizes != 1).argmax()))
            raise ValueError(f"{place}: the {noun} is missing; give every row one")
    if len(parts) == 1:
        return parts[0].ids, parts[0].pins
    keys, key_of = parts[0].ids, parts[0].pins
    for part in parts[1:]:
        keys, key_of = index_ids(key_of * np.int64(len(part.ids)) + part.pins, table.context)
    row = np.empty(len(keys), np.int64)
    row[key_of] = np.arange(len(key_of))
    return id_array(zip(*(as_list(x.ids[x.pins[row]]) for x in parts), strict=True)), key_of


def _grouped(table: Table, rows: Listing, edge_of: Array, count: int) -> Listing:
    """Gather the rows of each edge. A row without a node joins nothing."""
    weights = rows.weights
    if weights.size:
        weights, differs = conversions.weights_by_edge(weights, edge_of, count)
        if differs is not None:
            raise ValueError(
                f"{table.place(differs)}: this edge has another weight in an earlier row; give "
                "each edge one weight, make the column the pins' values, or pass weights=False"
            )
    if not (isinstance(rows.layout, int) and rows.layout == 1):
        if empty := np.count_nonzero((sizes := rows.sizes) == 0):
            table.notes.append(f"rows without a node: {empty:,}")
        edge_of = np.repeat(edge_of, sizes)
    return grouped(rows.pins, edge_of, count, table.context, rows.values)._replace(weights=weights)


def _row_names(table: Table, plan: Plan, rows: int) -> Array | None:
    if not plan.key:
        return None
    names, place = _key(table, plan.key, False, required=True, noun="row's name")
    if len(names) < rows:
        row = int(np.setdiff1d(np.arange(rows), np.unique(place, return_index=True)[1])[0])
        raise ValueError(f"{table.place(row)}: an earlier row has the same name")
    return names[place]


def _categories(table: Table, plan: Plan) -> tuple[Array, Listing]:
    """Each row is a node, and each value of each column an edge."""
    pins, offsets, ids, rows = [np.empty(0, np.int32)], [np.zeros(1, np.int64)], [], 0
    before = 0
    for j, (label, cells) in enumerate(zip(table.labels(), table.columns(), strict=False)):
        values, value_of = cells.ids, cells.pins
        rows = len(cells.sizes)
        if j not in plan.key:
            members = np.repeat(np.arange(rows, dtype=np.int32), cells.sizes)
            edges = grouped(members, value_of, len(values), table.context)
            pins.append(edges.pins)
            offsets.append(edges.offsets[1:] + before)
            before += len(members)
            ids += [(label, value) for value in as_list(values)]
    nodes = _row_names(table, plan, rows)
    edges = Listing(np.concatenate(pins), np.concatenate(offsets), ids=id_array(ids))
    return table.node_ids(rows) if nodes is None else nodes, edges


def _index(table: Table, plan: Plan) -> tuple[Array, Listing]:
    ids, pins, layout, _ = cells = table.cells("n")
    if len(cells.sizes) != 2 or not isinstance(layout, int):
        raise ValueError("a hyperedge_index has two rows of one length")
    nodes, edges = ids[pins].reshape(2, layout)
    return conversions.paired_edges(nodes, edges, None, None, table.context)


def _matrix(table: Table, plan: Plan) -> tuple[Array, Listing]:
    matrix = table.entries(len(plan.key))
    rows = _row_names(table, plan, matrix.shape[0])
    columns = id_array(table.labels(len(plan.key))) if table.header else None
    for names in (rows, columns):
        if names is not None and len(names) and words.TOTAL.fullmatch(last := str(names[-1])):
            raise ValueError(f"{last!r} looks like the matrix's totals; delete it, or rename it")
    if plan.shape == "adjacency":
        return conversions.graph_edges(matrix, rows, columns, table.context)
    if plan.shape == "edges-by-nodes":
        matrix, rows, columns = matrix.T, columns, rows
    return conversions.incidence_edges(matrix, rows, columns, table.context)
