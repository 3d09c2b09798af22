"""The error for a table that could be two hypergraphs: its columns, and what to type for each."""

import itertools
from typing import Any, NamedTuple, NoReturn

from hyperpart._hypergraph.tables import words
from hyperpart._hypergraph.tables.shape import has_row_names
from hyperpart._hypergraph.tables.table import Table

Readings = dict[str, dict[str, Any]]  # meanings, the likeliest first, and their options

AS_MEMBERS: Readings = {"each row lists the members of an edge": {"shape": "members"}}
AS_NAMED: Readings = {"the first column names the edge": {"edge_column": 0, "shape": "members"}}
AS_CATEGORIES: Readings = {"rows are nodes, described by categories": {"shape": "categorical"}}
AS_INDEX: Readings = {"the rows hold the nodes and their edges": {"shape": "hyperedge-index"}}
AS_MATRIX: Readings = {
    "rows are nodes and columns are edges": {"shape": "nodes-by-edges"},
    "rows are edges and columns are nodes": {"shape": "edges-by-nodes"},
}
AS_GRAPH: Readings = {"it is the adjacency matrix of a graph": {"shape": "adjacency"}}
_COLUMNS_SHOWN = 12


class Column(NamedTuple):
    """What the sample shows of a column."""

    at: int  # -1 is each row's last cell
    name: str  # for a message
    cells: list[str]  # the filled ones
    kind: str
    stem: str | None
    topic: str | None

    @classmethod
    def of(cls, table: Table, j: int) -> Column:
        heading, cells = "".join(table.header[j : j + 1]), [*filter(None, table.column(j))]
        name = words.shown(heading) if heading else f"column {j}" if j >= 0 else "the last column"
        stem, topic = words.stem(heading), words.topic(heading) or words.role(heading)
        return cls(j, name, cells, words.kind(cells), stem if heading else None, topic)

    @property
    def recurs(self) -> bool:
        return len({*self.cells}) < len(self.cells)

    @property
    def in_runs(self) -> bool:
        return self.recurs and len([*itertools.groupby(self.cells)]) == len({*self.cells})


def refuse(table: Table, finding: str, readings: Readings, row: int = 0) -> NoReturn:
    spelled = {meaning: table.spell(options) for meaning, options in readings.items()}
    lines = [f"{table.place(row)}: {finding}; try {[*spelled.values()][0]}", "The columns begin:"]
    width = max(table.width, len(table.header))
    for column in (Column.of(table, j) for j in range(min(width, _COLUMNS_SHOWN))):
        lines.append(f"  {column.name}: {', '.join(map(words.shown, column.cells[:3]))}")
    lines += [f"  and {width - _COLUMNS_SHOWN:,} more"] * (width > _COLUMNS_SHOWN)
    lines.append("Say which is meant:")
    lines += [f"  if {meaning}: {typed}" for meaning, typed in spelled.items()]
    raise ValueError("\n".join(lines))


def of_a_matrix(table: Table) -> Readings:
    if any(words.entry(cell) is None for row in table.sample for cell in row[1:]):
        return {}
    skip, rows = has_row_names(table), len(table.sample)
    width = max(table.width, len(table.header)) - skip
    square = width == rows or width > rows >= 64  # the sample may be a part
    one_hot = table.header and not skip  # named columns and nameless rows
    return dict([*AS_MATRIX.items()][:: -1 if one_hot else 1]) | (AS_GRAPH if square else {})


def of_columns(table: Table, columns: list[Column], places: list[int]) -> Readings:
    """List the meanings of unlike columns: like members with others beside, or a long table.

    The `columns` describe some or all of the `places` that were to be members.
    """
    groups = [[y for y in columns if y.stem == x.stem] for x in columns]
    groups += [[y for y in columns if y.kind == x.kind] for x in columns]
    groups += [[y for y in columns[:-1] if y.kind == columns[0].kind]]
    like = max(
        (x for x in groups if len(x) < len(columns)), key=lambda x: (len(x), x[0].kind == "names")
    )
    others, alike = [x for x in columns if x not in like], len({x.stem for x in like}) == 1
    members = sorted({j for j in places if like[0].at <= j <= like[-1].at} - {x.at for x in others})
    beside, is_ragged = Readings(), columns[-1].at < 0
    for x in others if len(like) > 1 or is_ragged else []:
        if x.at == 0 and x.kind != "fractions" and (is_ragged or not x.recurs):
            beside |= AS_NAMED
        if x.kind in words.NUMERIC and x.topic not in ("time", "set"):
            rest = {} if is_ragged or (alike and len(others) == 1) else {"node_column": members}
            at = -1 if not table.header and x is columns[-1] else x.at
            beside[f"{x.name} is the weight"] = {"weights": at} | rest
    if is_ragged:
        return beside | AS_MEMBERS
    if len(like) > 1:
        beside[f"only {like[0].name} and its like are members"] = {"node_column": members}
    # Under unlike headings, two like columns are as often an edge and its node.
    is_weight = others[0].kind == "fractions" or others[0].topic == "amount"
    is_wide = is_weight or len(like) > 2 or (alike and like in (columns[:-1], columns[1:]))
    is_wide &= len(others) == 1 and "set" not in (x.topic for x in like)
    long = _long_tables(columns)
    found = beside | long if is_wide or (alike and table.header) else long | beside
    if len(columns) > 2:
        found |= (of_a_matrix(table) if table.header else {}) | AS_CATEGORIES
    has_fractions = table.header and any(x.kind == "fractions" for x in columns)
    return found | ({} if found and has_fractions else AS_MEMBERS)


def _long_tables(columns: list[Column]) -> Readings:
    def as_edge(x: Column) -> tuple[bool, bool, bool, int]:
        """An edge's rows tend to stand together, and a finer key is the likelier."""
        return x.topic == "set", x.in_runs, x.topic != "thing", len({*x.cells})

    ids = [x for x in columns if not {x.kind, x.topic} & {"fractions", "times", "amount", "time"}]
    ids = ids if len(ids) > 1 else [x for x in columns if x.kind != "fractions"]
    rows = max(len(x.cells) for x in columns)
    edges = sorted((x for x in ids if len(x.cells) == rows), key=as_edge, reverse=True)
    nodes = sorted(ids, key=lambda x: (x.topic != "thing", x.kind != "names", -len({*x.cells})))
    return {
        f"each {edge.name} is an edge, whose members are in {node.name}": {
            "node_column": node.at,
            "edge_column": edge.at,
        }
        for edge, node in itertools.product(edges[:2], nodes[:3])
        if node is not edge
    }
