"""The signs that a table without options may be another hypergraph than its plan says.

In an edge list, a cell is one id, a row holds each id once, and the columns share one pool of ids.
"""

import collections
import itertools

import numpy as np

from hyperpart._hypergraph.tables import readings, words
from hyperpart._hypergraph.tables.readings import AS_MEMBERS, Column, Readings
from hyperpart._hypergraph.tables.shape import Plan, has_row_names
from hyperpart._hypergraph.tables.table import Cells, Options, Table, listed, only, spelled_out
from hyperpart._hypergraph.tables.words import ENOUGH

Doubt = tuple[str, Readings] | None  # what the table looks like, and its readings


def refuse_if_unclear(table: Table, plan: Plan, given: Options) -> None:
    """Raise unless the table is plainly what the plan says."""
    if not table.sample or (plan.stated and (table.header_is_sure or given.shape != "members")):
        return
    roles = spelled_out(plan.roles, plan.weight_last, len(table.header) or table.width)
    places = [j for j, role in enumerate(roles) if role == "n"]
    if not table.header and len(set(map(len, table.sample))) > 1:
        places = places[:2] + [-1] * (not plan.weight_last)
    columns = _with_times([Column.of(table, j) for j in places[:ENOUGH] + places[ENOUGH:][-1:]])
    doubt = None if plan.split else _lists(table, plan, columns)
    if not plan.grouped:
        doubt = doubt or _padding(table) or _repeats(table)
        doubt = doubt or _unlike(table, columns, places, given) or _named_rows(table, roles)
    if given.weights is None and "w" not in roles and plan.value is None:
        doubt = doubt or _ignored_amounts(table, plan)
    if not table.header_is_sure:
        finding, offered = doubt or ("the row above may be a header", AS_MEMBERS)
        offered = {meaning: options | {"header": True} for meaning, options in offered.items()}
        offered["that row is an edge too"] = {"shape": "members", "header": False}
        doubt = finding, offered
    if doubt and not table.is_as_written():
        kinds = [words.kind(filter(words.NUMBER.fullmatch, row)) for row in table.sample]
        at = kinds.index("fractions") if "fractions" in kinds else 0
        readings.refuse(table, *doubt, row=table.sampled_row(at))


def _with_times(columns: list[Column]) -> list[Column]:
    """Call a column times if it holds Unix times, and the ids beside it are far shorter."""
    times = [x for x in columns if x.cells and all(map(words.UNIX_TIME.fullmatch, x.cells))]
    ids = [x for x in columns if x not in times]
    if not times or len(ids) < 2 or any(len(cell) > 7 for x in ids for cell in x.cells):
        return columns
    return [x._replace(kind="times") if x in times else x for x in columns]


def _lists(table: Table, plan: Plan, columns: list[Column]) -> Doubt:
    # The comma of "Lee, A." is part of a name, unless that leaves every edge with one node.
    alone = len(columns) == 1 and not (plan.grouped and Column.of(table, plan.key[0]).recurs)
    found: Readings = {}
    for column in columns:
        meaning = f"{column.name} lists each edge's members"
        if words.LIST in column.cells and len(columns) > 1:
            found[meaning] = {"node_column": column.at, "shape": "members"}
        elif mark := words.list_mark(column.cells, commas=1 if alone else 2):
            found[meaning] = {"node_column": column.at, "split": mark}
    if not found or (len(found) == len(columns) > 1 and not table.header):
        return None
    if not plan.grouped:
        return "some cells look like lists", found | AS_MEMBERS
    as_pins = {"node_column": columns[0].at, "edge_column": plan.key[0]}
    return "the cells look like lists", found | {"each cell is one name": as_pins}


def _padding(table: Table) -> Doubt:
    """Find a number that only ever fills the ends of rows."""
    if table.missing is not None or len(set(map(len, table.sample))) > 1:
        return None
    for filler, least in (("-1", 1), ("0", 2)):
        ends = [row[row.index(filler) :] for row in table.sample if filler in row]
        only_ends = all(set(end) == {filler} and len(end) < table.width for end in ends)
        if only_ends and sum(len(end) >= least for end in ends) > 1:
            reading = {f"{filler} only fills short rows": {"missing": filler}}
            return f"{filler} stands only at the ends of rows", reading | AS_MEMBERS
    return None


def _repeats(table: Table) -> Doubt:
    """Find marks, or rows of one length of which a third or more is repeats."""
    skip, rows = int(has_row_names(table)), table.sample
    width = max(table.width, len(table.header)) - skip
    # Below this size, an edge list that repeats a member is as likely.
    if width < 2 or len({*map(tuple, rows)}) < (2 if table.header or width > 3 else 3):
        return None
    empty = {"", *words.MISSING_WORDS, *map(str, listed(table.missing))}
    if words.is_matrix(rows, skip) and "0" not in empty:
        return "this looks like an incidence matrix", readings.of_a_matrix(table) | AS_MEMBERS
    filled = ([cell for cell in row if cell not in empty] for row in rows)
    repeats = [len(row) - len({*row}) for row in filled]
    typical = max(repeats) if len(rows) == 2 else sum(repeats) / len(rows)
    if len({*map(len, rows)}) > 1 or table.width < 4 or 3 * typical < table.width:
        return None
    if len(rows) == 2 and words.kind(rows[1]) == "integers":
        return "this looks like a hyperedge_index", readings.AS_INDEX | AS_MEMBERS
    # Arrays of integer ids are also padded by repeating a member.
    if words.kind(rows[0]) == "integers" and len({*itertools.chain(*rows)}) >= table.width:
        return None
    offered = readings.AS_CATEGORIES | readings.of_a_matrix(table) | AS_MEMBERS
    return "the rows repeat their values", offered


def _unlike(table: Table, columns: list[Column], places: list[int], given: Options) -> Doubt:
    """Find columns of different kinds, or different headings above what is not one pool."""
    differ = len({x.stem for x in columns if x.stem is not None}) > 1
    telling = differ or any(x.kind == "fractions" for x in columns)
    kinds = {x.kind for x in columns if telling or len(x.cells) > 2}
    topics = [x.topic for x in columns if x.topic]
    unlike = len(kinds - {""}) > 1 and (differ or given.weights is not False)
    if differ and not unlike:
        unlike = len(topics) > 1 or bool({*topics} - {"thing", "end", "edge", "id"})
        unlike = unlike or _stand_apart([table.cells(only(x.at)) for x in columns])
    finding = "the columns hold different things, as in a long table"
    return (finding, readings.of_columns(table, columns, places)) if unlike else None


def _stand_apart(columns: list[Cells]) -> bool:
    """Whether most ids of some column are in no other, or a row has one id twice."""
    spread = collections.Counter(x for column in columns for x in column.ids.tolist())
    for ids, pins, *_ in columns:
        own = sum(spread[x] == 1 for x in ids.tolist())
        if 2 * own > len(ids) and len(pins) > min(len(ids), ENOUGH):
            return True
    full = [x.ids[x.pins] for x in columns if isinstance(x.layout, int)]
    return any(a.dtype == b.dtype and np.any(a == b) for a, b in itertools.combinations(full, 2))


def _named_rows(table: Table, roles: str) -> Doubt:
    """Find a first column whose ids each occur once in the whole table, beside ids that recur."""
    first, rest = {*table.column(0)}, [cell for row in table.sample for cell in row[1:]]
    if roles[:3] != "nnn" or table.header or len(first) < max(len(table.sample), ENOUGH):
        return None
    if first & {*rest} or not table.width < len({*rest}) < 0.8 * len(rest):
        return None
    names, others = table.cells(only(0)), table.cells("-n")
    if len(names.ids) < len(names.pins) or {*names.ids.tolist()} & {*others.ids.tolist()}:
        return None
    return "each row starts with an id of its own", readings.AS_NAMED | AS_MEMBERS


def _ignored_amounts(table: Table, plan: Plan) -> Doubt:
    ignored = (j for j, role in enumerate(plan.roles[: len(table.header)]) if role == "-")
    for column in (Column.of(table, j) for j in ignored if j not in plan.key):
        counts = (column.kind, column.topic) == ("integers", "amount") and not plan.grouped
        if column.kind == "fractions" or counts:
            found: Readings = {"it does": {"weights": column.at}}
            if plan.grouped:
                found["it holds the pins' values"] = {"value_column": column.at}
            found["it does not"] = {"weights": False}
            return f"{column.name} may hold the weights", found
    return None
