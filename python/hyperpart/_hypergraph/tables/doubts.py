"""The signs that a table without options may be another hypergraph than its plan says."""

import collections
import itertools

import numpy as np

from hyperpart._hypergraph.tables import words
from hyperpart._hypergraph.tables.refusal import COLUMNS_SHOWN, Readings, column_name, refuse
from hyperpart._hypergraph.tables.shape import Plan, has_row_names, is_binary
from hyperpart._hypergraph.tables.table import Options, Table, only, spelled_out

Doubt = tuple[str, Readings] | None  # what the table looks like, and its readings

_ENOUGH = 10  # rows or repeats that are not chance
_AS_MEMBERS: Readings = {"each row lists the members of an edge": {"shape": "members"}}
_AS_NAMED: Readings = {"it names the edge": {"edge_column": 0, "shape": "members"}}


def refuse_if_unclear(table: Table, plan: Plan, given: Options) -> None:
    """Raise unless the table is plainly what the plan says."""
    if plan.stated or not table.sample:
        return
    roles = spelled_out(plan.roles, plan.weight_last, len(table.header) or table.width)
    members = [j for j, role in enumerate(roles) if role == "n"][:COLUMNS_SHOWN]
    may_weigh = given.weights is None and "w" not in roles and plan.value is None
    doubt = _list_in_a_cell(table, plan, members)
    if not plan.grouped:
        doubt = doubt or _matrix(table) or _on_its_side(table) or _padded(table)
        doubt = doubt or _unlike_columns(table, plan, members, given) or _named_rows(table, roles)
    doubt = doubt or (_ignored_amounts(table, plan) if may_weigh else None)
    if doubt and not table.is_as_written():
        weighs = "weights" in [*doubt[1].values()][0]
        rows = (at for at, row in enumerate(table.sample) if any(map(_is_fraction, row)))
        refuse(table, *doubt, row=table.sampled_row(next(rows, 0) if weighs else 0))


def _is_fraction(cell: str) -> bool:
    return words.kind([cell]) == "fractions"


def is_matrix(rows: list[list[str]], skip: int) -> bool:
    """Whether the cells beyond `skip` columns are marks, or numbers of which most are 0."""
    if any(words.entry(cell) is None for row in rows for cell in row[skip:]):
        return False
    if words.kind([cell for row in rows for cell in row[skip:]]) == "names":
        return is_binary(rows, skip)
    entries = [[words.entry(cell) for cell in row[skip:]] for row in rows]
    zeros = [row.count(0) for row in entries]
    sparse = 2 * sum(zeros) >= sum(map(len, entries)) and 2 * sum(x > 1 for x in zeros) > len(zeros)
    return sparse or is_binary(rows, skip)


def matrix_readings(square: bool) -> Readings:
    """Return what a matrix can mean."""
    return {
        "rows are nodes and columns are edges": {"shape": "nodes-by-edges"},
        "rows are edges and columns are nodes": {"shape": "edges-by-nodes"},
    } | ({"it is the adjacency matrix of a graph": {"shape": "adjacency"}} if square else {})


def _matrix(table: Table) -> Doubt:
    skip = int(has_row_names(table))
    width = max(table.width, len(table.header)) - skip
    # Below this size, an edge list that repeats a member is as likely.
    small = len({tuple(row) for row in table.sample}) < (2 if table.header or width > 3 else 3)
    if small or width < 2 or not is_matrix(table.sample, skip):
        return None
    rows = len(table.sample)
    readings = matrix_readings(square=width == rows or width > rows >= 64)  # the sample may be part
    if table.header and not skip:  # named columns and nameless rows, as in one-hot baskets
        readings = dict([[*readings.items()][1]]) | readings
    return "this looks like an incidence matrix", readings | _AS_MEMBERS


def _on_its_side(table: Table) -> Doubt:
    rows, width = table.sample, table.width
    if len(rows) != 2 or width < 4 or len(rows[0]) != len(rows[1]):
        return None
    repeats = width - min(len(set(row)) for row in rows)
    pairs = 2 * len({*zip(*rows, strict=True)}) > width and words.kind(rows[1]) == "integers"
    if not pairs or repeats < min(max(2, width // 3), _ENOUGH):
        return None
    reading = {
        "the first row has the nodes and the second their edges": {"shape": "hyperedge-index"}
    }
    return "these two rows repeat their ids, as a hyperedge_index does", reading | _AS_MEMBERS


def _padded(table: Table) -> Doubt:
    """Find a number that only ever fills the ends of rows."""
    if table.missing is not None or len(set(map(len, table.sample))) > 1:
        return None
    for filler, least in (("-1", 1), ("0", 2)):
        ends = [row[row.index(filler) :] for row in table.sample if filler in row]
        if sum(len(end) >= least for end in ends) > 1 and all(
            set(end) == {filler} and len(end) < table.width for end in ends
        ):
            reading = {f"{filler} only fills short rows": {"missing": filler}}
            return f"{filler} stands only at the ends of rows", reading | _AS_MEMBERS
    return None


def _lists(table: Table, columns: list[int]) -> Readings:
    readings: Readings = {}
    for j in columns:
        cells, meaning = table.column(j), f"{column_name(table, j)} lists each edge's members"
        if words.LIST in cells and len(columns) > 1:
            readings[meaning] = {"node_column": j, "shape": "members"}
        for mark in filter("".join(cells).__contains__, ";|,"):
            marks = [0 if words.NUMBER.fullmatch(cell) else cell.count(mark) for cell in cells]
            # In "Lee, A." the comma is part of a name.
            in_names = mark == "," and len(columns) > 1 and max(marks) < 2
            if 3 * sum(map(bool, marks)) > len(cells) and not in_names:
                readings.setdefault(meaning, {"node_column": j, "split": mark})
    return readings


def _list_in_a_cell(table: Table, plan: Plan, members: list[int]) -> Doubt:
    readings = {} if plan.split else _lists(table, members)
    if plan.grouped and readings:
        names = table.column(members[0])
        if {name.count(",") for name in names} <= {0, 1} and len(
            {*table.column(plan.key[0])}
        ) < len(names):
            return None
        as_one = {"node_column": members[0], "edge_column": plan.key[0]}
        return "the cells look like lists", readings | {"each cell is one name": as_one}
    if not readings or len(readings) == len(members) > 1 and not table.header:
        return None
    return "some cells look like lists", readings | _AS_MEMBERS


def _ignored_amounts(table: Table, plan: Plan) -> Doubt:
    for j, (heading, role) in enumerate(zip(table.header, plan.roles, strict=False)):
        kind = words.kind(table.column(j)) if role == "-" and j not in plan.key else ""
        counts = kind == "integers" and words.topic(heading) == "amount" and not plan.grouped
        if kind == "fractions" or counts:
            readings: Readings = {"it does": {"weights": j}}
            readings |= {"it holds the pins' values": {"value_column": j}} if plan.grouped else {}
            readings["it does not"] = {"weights": False}
            return f"{column_name(table, j)} may hold the weights", readings
    return None


def _unlike_columns(table: Table, plan: Plan, members: list[int], given: Options) -> Doubt:
    """The columns of an edge list are alike: in their headings, or else in what they hold."""
    ragged = not table.header and len(set(map(len, table.sample))) > 1
    if plan.weight_last or len(members) < 2:
        return None
    if ragged:
        return None if "w" in plan.roles or given.weights is False else _unlike_ends(table)
    kinds = {j: words.kind(table.column(j)) for j in members}
    stems = {j: words.stem(table.header[j]) for j in members if table.header and table.header[j]}
    if table.header:
        differ = len(set(stems.values())) > 1
        usual = [
            x for j in stems if (x := words.topic(table.header[j]) or words.role(table.header[j]))
        ]
        unlike = len(set(kinds.values()) - {""}) > 1 and (differ or given.weights is not False)
        unlike |= differ and (
            len(usual) > 1 or bool(set(usual) & {"set", "amount", "time", "node", "nodes"})
        )
        unlike = unlike or not table.header_is_sure or (differ and _stand_apart(table, members))
    else:
        found = set(kinds.values()) - {""}
        unlike = len(found) > 1 and given.weights is not False
        unlike &= len(table.sample) > 2 or "fractions" in found
    if not unlike:
        return None
    readings = _readings(table, kinds, stems)
    readings |= {} if readings and table.header and "fractions" in kinds.values() else _AS_MEMBERS
    if not table.header_is_sure:
        readings["the first row is no header"] = {"header": False}
    return "the columns hold different things, as in a long table", readings


def _unlike_ends(table: Table) -> Doubt:
    """Find numbers or times before or after each row's names."""
    for j, rest in ((0, slice(1, None)), (-1, slice(-1))):
        kind = words.kind(table.column(j))
        others = words.kind([cell for row in table.sample for cell in row[rest]])
        if len(table.sample) > 2 and kind in ("integers", "times") and others == "names":
            readings: Readings = {"it is the weight": {"weights": j}} if kind == "integers" else {}
            readings = _AS_NAMED | readings if j == 0 else readings
            return f"{column_name(table, j)} holds {kind}, unlike the rest", readings | _AS_MEMBERS
    return None


def _named_rows(table: Table, roles: str) -> Doubt:
    """Find a first column whose ids each occur once in the whole table, beside ids that recur."""
    if roles[:3] != "nnn" or table.header or len({*(first := table.column(0))}) < len(first):
        return None
    rest = [cell for row in table.sample for cell in row[1:]]
    if (
        len(first) < _ENOUGH
        or not table.width < len({*rest}) < 0.8 * len(rest)
        or {*first} & {*rest}
    ):
        return None
    names, others = table.cells(only(0)), table.cells("-n")
    if len(names.ids) < len(names.pins) or {*names.ids.tolist()} & {*others.ids.tolist()}:
        return None
    return "each row starts with an id of its own", _AS_NAMED | _AS_MEMBERS


def _stand_apart(table: Table, members: list[int]) -> bool:
    """Whether a row has one id twice, or most ids of some column are in no other."""
    columns = [table.cells(only(j)) for j in members]
    spread = collections.Counter(x for column in columns for x in set(column.ids.tolist()))
    for column in columns:
        own = sum(spread[x] == 1 for x in column.ids.tolist())
        if 2 * own > len(column.ids) and len(column.pins) > min(len(column.ids), _ENOUGH):
            return True
    full = [column for column in columns if isinstance(column.layout, int)]
    return any(
        np.any(a.ids[a.pins] == b.ids[b.pins])
        for a, b in itertools.combinations(full, 2)
        if a.ids.dtype == b.ids.dtype
    )


def _readings(table: Table, kinds: dict[int, str], stems: dict[int, str]) -> Readings:
    """List the likely meanings of unlike columns, the likeliest first."""
    topics = {j: words.topic(table.header[j]) if j in stems else None for j in kinds}
    amounts = [j for j in kinds if kinds[j] == "fractions" or topics[j] == "amount"]
    numeric = [j for j in kinds if kinds[j] == "integers" and not topics[j]]
    readings: Readings = {}
    for j in (
        (amounts or numeric[-1:])[:2] if len(kinds) > 2 and "set" not in topics.values() else []
    ):
        if len({(kinds[i], topics[i] and stems[i]) for i in kinds if i != j}) == 1:
            alike = len({stems[i] for i in stems if i != j}) < 2
            j = -1 if not table.header and j == max(kinds) else j
            weighted = {"weights": j} if alike else {"weights": j, "shape": "members"}
            readings[f"{column_name(table, j)} is the weight, and the rest are members"] = weighted
    commonest = collections.Counter(stems.values()).most_common(1)
    if commonest and 1 < commonest[0][1] < len(kinds):
        group = [j for j in stems if stems[j] == commonest[0][0]]
        readings[f"only {column_name(table, group[0])} and its like are members"] = {
            "node_column": group
        }
    if len(readings) > 1:
        return readings

    def as_edge(j: int) -> tuple[bool, bool, int]:
        """An edge's rows tend to stand together, and a finer key is the likelier."""
        cells = table.column(j)
        together = len(list(itertools.groupby(cells))) == len(set(cells)) < len(cells)
        return topics[j] == "set", together, len(set(cells))

    ids = [j for j in kinds if j not in amounts and "time" not in (topics[j], kinds[j][:4])]
    ids = ids if len(ids) > 1 else [j for j in kinds if kinds[j] != "fractions"]
    edges = sorted(ids, key=as_edge, reverse=True)
    nodes = sorted(edges[:0:-1], key=lambda j: (topics[j] != "thing", kinds[j] != "names"))
    pairs = [(node, edges[0]) for node in nodes[:3]] + [(edges[0], node) for node in nodes[:1]]
    for node, edge in pairs:
        key, members = column_name(table, edge), column_name(table, node)
        meaning = f"each {key} is an edge, whose members are in {members}"
        readings[meaning] = {"node_column": node, "edge_column": edge}
    if len(kinds) > 2 and table.header:
        if all(words.entry(cell) is not None for row in table.sample for cell in row[1:]):
            readings |= matrix_readings(square=False)
        readings["rows are nodes, described by categories"] = {"shape": "categorical"}
    return readings
