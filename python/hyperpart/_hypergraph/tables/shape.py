"""Which shape a table has, and what each column is for, by the options and the headings."""

import numbers
import re
from typing import Any, NamedTuple

from hyperpart._hypergraph.tables import words
from hyperpart._hypergraph.tables.table import Options, Table, listed

MATRICES = ("nodes-by-edges", "edges-by-nodes", "adjacency")
SHAPES = ("members", *MATRICES, "categorical", "hyperedge-index")
_ID = re.compile(r"(\b|_)(id|name)$", re.IGNORECASE)


class Plan(NamedTuple):
    """How to read a table. Rows of members, long tables and lists in cells all have "members"."""

    shape: str
    roles: str = "n"  # as for `Table.cells`
    weight_last: bool = False
    key: tuple[int, ...] = ()  # the columns that name the edge, or in other shapes the row
    grouped: bool = False  # whether rows with one key are one edge
    value: int | None = None
    split: str | None = None
    stated: bool = True  # whether the caller chose the members' columns


def plan_of(table: Table, given: Options) -> Plan:
    """Give each column its role."""
    if given.shape not in (None, *SHAPES):
        raise ValueError(f"shape must be one of {', '.join(SHAPES)}, not {given.shape!r}")
    if given.split is not None and not (isinstance(given.split, str) and given.split):
        raise ValueError(f"split must be the text between two names, not {given.split!r}")
    if given.shape in (None, "members"):
        return _members(table, given)
    for option in ("weights", "edge_column", "value_column", "split"):
        if getattr(given, option) is not None:
            raise ValueError(f"{option}= is for rows of members and long tables, not {given.shape}")
    named = _columns(given.node_column, "node_column", table.header, table.width)
    if given.shape in MATRICES and named not in ([], [0]):
        raise ValueError("only the first column of a matrix can name its rows")
    if given.node_column is None and (
        has_row_names(table) if given.shape in MATRICES else _has_ids(table)
    ):
        named = [0]
    return Plan(given.shape, key=tuple(named))


def _has_ids(table: Table) -> bool:
    """Whether the first column is headed as ids, unlike the second, and repeats none."""
    (heading, second), first = [*table.header, "", ""][:2], table.column(0)
    usual = words.role(heading) or words.topic(heading) in ("thing", "set") or _ID.search(heading)
    apart = words.stem(heading) != words.stem(second) or heading.lower() == "id"
    return bool(table.header and (not heading or (usual and apart))) and len({*first}) == len(first)


def has_row_names(table: Table) -> bool:
    """Whether the first column of a matrix names its rows."""
    first = table.column(0)
    entries = [*map(words.entry, first)]
    if 2 * entries.count(None) > len(first) or table.header[:1] == [""]:
        return True
    no_counts = len({*first}) == len(first) and (len(first) >= words.ENOUGH or None in entries)
    are_ids = _has_ids(table) or (no_counts and words.is_matrix(table.sample, 1))
    return are_ids and not set(entries) <= {0, 1, None}


def _members(table: Table, given: Options) -> Plan:
    names, width = table.header, table.width
    said = [words.role(name) for name in names]
    weight = _weight_column(given.weights, names, said, width)
    if weight_last := weight == -1:
        weight, width = None, width - 1
        if said[-1:] == ["weight"]:
            names, said = names[:-1], said[:-1]
    named_nodes = _columns(given.node_column, "node_column", names, width)
    named_key = _columns(given.edge_column, "edge_column", names, width)
    value = next(iter(_columns(given.value_column, "value_column", names, width)), None)
    taken = [*named_nodes, *named_key, *(j for j in (weight, value) if j is not None)]
    if len({*taken}) < len(taken):
        raise ValueError("the nodes, the edges, the weights and the values need a column each")

    role = dict(enumerate(said or [None] * width))
    free = [j for j in role if j not in taken and role[j] != "weight"]
    nodes = named_nodes or [j for j in free if role[j] in ("node", "nodes", "end")]
    asked, key = bool(named_nodes or named_key), named_key
    if given.edge_column is None:
        key = [j for j in free if role[j] == "edge"] or [j for j in free if role[j] == "id"]
        key = key if asked or len(free) > len(key) else []  # a lone "edge" heads the members
    by_row = given.shape == "members" or given.split is not None or len(named_nodes) > 1
    rest = [j for j in free if j not in nodes + key]
    if (asked or len(key) == 1) and len(rest) == 1 and not by_row:
        nodes, key = nodes or rest, key or rest
    spills = not named_nodes and [role[j] for j in nodes] == ["nodes"] and width > len(names)
    long = len(nodes) == 1 and (len(key) == 1 or bool(named_key)) and not spills
    long &= given.shape is None or bool(named_nodes)
    if asked and not (long or by_row):
        raise ValueError(
            "a long table needs node_column= and edge_column=; where each row is an edge, "
            "pass split= for a list in a cell, or shape='members'"
        )

    def letter(j: int) -> str:
        if j == weight or j in nodes:
            return "w" if j == weight else "n"
        heading = "".join(names[j : j + 1])
        is_index = j == 0 and bool(names) and not heading
        unknown = long or bool(named_nodes) or (bool(heading) and len(nodes) > 1)
        return "-" if j in (*key, value) or role.get(j) == "weight" or is_index or unknown else "n"

    roles = "".join(map(letter, range(max(len(names), max(taken + nodes + key, default=-1) + 1))))
    # A cell beyond a header that ends in other columns shows that the row has slipped.
    closed = len(roles) == len(names) > 1 and roles[-1] != "n" and "n" in roles
    roles += ("!" if names else "-") if long or named_nodes else "!" if closed else "n"
    grouped, stated = long or bool(named_key), asked or given.shape is not None
    return Plan("members", roles, weight_last, tuple(key), grouped, value, given.split, stated)


def _weight_column(option: Any, names: list[str], said: list[str | None], width: int) -> int | None:
    """Return the column of weights, -1 for each row's last cell, or None."""
    if isinstance(option, str) and option not in names:
        option = {"first": 0, "last": -1}.get(option, option)
    if option is False:
        return None
    if option is not None and option is not True:
        return -1 if option == -1 else _column(option, "weights", names, width)
    if said.count("weight") > 1:
        raise ValueError(f"several of the columns {names} hold weights; choose with weights=")
    if (
        said[-2:] in (["nodes", "weight"], ["edge", "weight"])
        and said[0] in ("nodes", "edge", "id")
        and "node" not in said
    ):
        return -1  # the members fill any number of cells
    return said.index("weight") if "weight" in said else -1 if option else None


def _columns(option: Any, name: str, names: list[str], width: int) -> list[int]:
    return [_column(each, name, names, width) for each in listed(option)]


def _column(option: Any, name: str, names: list[str], width: int) -> int:
    if isinstance(option, str):
        for spelling in (str, str.casefold):
            if spelling(option) in (spelled := [spelling(other) for other in names]):
                return spelled.index(spelling(option))
        known = f"the header has {names}" if names else "no header was found"
        raise ValueError(f"{name}={option!r} names no column: {known}")
    if isinstance(option, bool) or not isinstance(option, numbers.Integral):
        raise TypeError(f"{name} must be a column's name or its number from 0, not {option!r}")
    width = len(names) or width
    if not -width <= int(option) < width:
        raise ValueError(f"{name}={option} is not one of the {width} columns, counted from 0")
    return int(option) % width
