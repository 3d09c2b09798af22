"""Which of a delimited file's first rows are its title and its header.

The cells of an edge list are drawn from one pool of ids. A header is a leading row that is not.
"""

import collections
import enum
import itertools
import math
import re

from hyperpart._hypergraph.tables import words
from hyperpart._hypergraph.tables.table import Options, listed
from hyperpart._hypergraph.tables.words import ENOUGH, NUMBER
from hyperpart._io import written
from hyperpart._io.delimited import Row, Text
from hyperpart._io.dialect import SAMPLE_BYTES, TITLE_ROWS

Rows = list[list[str]]


class Evidence(enum.IntEnum):
    """What sets a row apart from those below it, from the weakest up."""

    NONE = 0
    NOVELTY = 1  # its ids never recur, though others do: enough to ask, not to read
    WORDS = 2  # usual or numbered headings
    INTEGERS = 3  # words above integers, which rows beyond the sample may belie
    CONTRAST = 4  # words above a column of numbers, times or marks; or an empty corner
    STATED = 5  # by an option, or by words such as node and weight alone


def find(source: Text, rows: list[Row], given: Options) -> tuple[int, Evidence]:
    """Count the rows down to the leading one with the best evidence."""
    if not rows or (given.header is not None and given.header is not True):
        return min(int(given.header or 0), len(rows)), Evidence.STATED
    options = [given.weights, given.value_column, *listed(given.node_column)]
    named = {x.casefold() for x in options + listed(given.edge_column) if isinstance(x, str)}
    named -= {"first", "last"}
    for at, row in enumerate(rows if named else []):
        if named <= {cell.casefold() for cell in row.cells}:
            return at + 1, Evidence.STATED

    gap = source.data[rows[0].end : rows[1].begin] if len(rows) > 1 else b""
    set_off = bool(gap) and not gap.strip(b',; \t\r\n"')
    count, best = 0, Evidence.NONE
    for at, row in enumerate(rows[: min(TITLE_ROWS, max(3, len(rows) // 2))]):
        title = [other.filled for other in rows[:at]]
        body = [other.cells for other in rows[at + 1 :] if other.cells != row.cells]
        # A title is seldom as wide as its table, unless an empty row sets it off.
        narrow = all(len(cells) < max(len(row.filled), 2) for cells in title[set_off:])
        evidence = _contrast(row, title, body, source.separator)
        if narrow and not evidence:
            evidence = _wording(source, rows, at, body)
        if evidence > best or (narrow and Evidence.NONE < evidence == best < Evidence.STATED):
            count, best = at + 1, evidence
        names = {cell for cell in row.filled if not NUMBER.fullmatch(cell)}
        if not names.isdisjoint(itertools.chain(*body)) or (len(row.filled) > 1 and not names):
            break  # an edge, which no header follows
        if at == 0 and set_off and names and _is_lone(row, body) and best <= Evidence.NOVELTY:
            count, best = 1, Evidence.NONE  # a title, with or without a header below
    return (count + (not best), Evidence.STATED) if given.header or named else (count, best)


def _contrast(row: Row, title: Rows, body: Rows, separator: str) -> Evidence:
    """Weigh the signs that hold below any title."""
    cells, names, below = row.cells, row.filled, set(itertools.chain(*body))
    roles, is_new = [*map(words.role, names)], below.isdisjoint(names)
    if all(roles) and set(roles) - {"edge", "id"} and roles != ["end"]:
        is_apart = (is_new or not title) and not _is_numbered_alike(names, title + body)
        return Evidence.STATED if is_apart else Evidence.NONE
    columns = [*itertools.zip_longest(*body, fillvalue="")]
    is_full = bool(body) and len({*cells}) == len(cells) >= max(2, len(columns))
    if is_full and not cells[0] and len({*columns[0]} - {""}) == len(body):
        by_pandas = names == [*map(str, range(len(names)))]
        if by_pandas or set(names).isdisjoint(itertools.chain(*columns[1:])):
            return Evidence.CONTRAST
    if is_full and len(cells) > 2 < len(body) and words.is_matrix(body, 1):
        has_zero = "0" in cells and len(cells) < ENOUGH
        is_entries = words.is_binary([cells], 1) if words.is_binary(body, 1) else has_zero
        return Evidence.NONE if is_entries else Evidence.CONTRAST
    numbers = sum(words.kind([name]) not in ("names", "times") for name in names)
    if 2 * numbers <= len(names) and words.kind(below) in words.NUMERIC:
        # "x,2" above "1,2" is an edge, though "Table 2" above "1 2" is a title.
        is_edge = not is_new and separator != " " and len(cells) == len(body[0])
        return Evidence.NONE if is_edge else Evidence.CONTRAST if any(roles) else Evidence.INTEGERS
    kinds = (words.kind(x) for x in columns if 2 * x.count("") <= len(body))
    is_apart = (
        (is_full or _is_lone(row, body))
        and is_new
        and not numbers
        and not {*kinds} <= {"names", ""}
    )
    return Evidence.CONTRAST if is_apart else Evidence.NONE


def _wording(source: Text, rows: list[Row], at: int, body: Rows) -> Evidence:
    """Weigh the signs of a header above names."""
    row, names, below = rows[at], rows[at].filled, set(itertools.chain(*body))
    if words.kind(names) != "names" or len({*names} - below) < len(names):
        return Evidence.NONE
    roles, stems = [*map(words.role, names)], set(map(words.stem, names))
    telling = set(roles) - {None, "end", "id"} or roles.count("end") == 2
    if _is_numbered_alike(names, [other.cells for other in rows[:at]] + body):
        return Evidence.NONE
    if telling and ("weight" in roles or 2 * sum(map(bool, roles)) >= len(roles)):
        return Evidence.WORDS
    usual = [words.topic(name) or role for name, role in zip(names, roles, strict=True)]
    is_long = all(usual) and "set" in usual and len(stems) > 1  # sorted, it looks as if written
    if not body or (written.is_unheaded(source, rows) and not is_long):
        return Evidence.NONE
    counts = [re.sub("[^0-9]", "", name) for name in names]
    counts_up = counts in ([*map(str, range(j, j + len(names)))] for j in (0, 1))
    counts_up &= all(usual) or not any(cell[-1:].isdigit() for cell in below)
    letters = stems == {""} and len(body) >= ENOUGH and all(map(words.stem, below - {""}))
    is_full = len(row.cells) >= max(2, *map(len, body))
    if is_full and (all(usual) if len(stems) > 1 else counts_up or letters):
        return Evidence.WORDS
    is_odd = (is_full or _is_lone(row, body)) and _chance(source, rows[at:]) < 1 / (2 * ENOUGH)
    is_novel = is_odd and not any(_recurs(source, name, row.end) for name in names[:ENOUGH])
    return Evidence.NOVELTY if is_novel else Evidence.NONE


def _is_numbered_alike(names: list[str], others: Rows) -> bool:
    """Among ids like node7, node1 is one more id."""
    ids = (x for x in set(itertools.chain(*others)) if x[-1:].isdigit() and not x.isdigit())
    is_numbered = all(name[-1].isdigit() for name in names)
    return is_numbered and {*map(words.stem, names)} <= {*map(words.stem, ids)}


def _is_lone(row: Row, body: Rows) -> bool:
    return len(row.cells) == 1 and all(len(cells) > 1 for cells in body)


def _chance(source: Text, rows: list[Row]) -> float:
    """Estimate the chance that one more row has only new ids, from the ids that occur once."""
    cells, *body = (row.cells for row in rows)
    seen, own, pooled = collections.Counter(itertools.chain(*body)), list[float](), [1.0]
    columns = [*itertools.zip_longest(*body, fillvalue="")][:ENOUGH]
    for cell, column in zip([*cells, ""], columns, strict=False):
        like = sum(seen[x] == 1 and _form(x) == _form(cell) for x in column)
        is_own = sum(seen[x] for x in {*column}) == len(column) and len(cells) > 1
        if all(column):
            (own if is_own else pooled).append((like + 0.5) / (len(body) + 1))
    # Columns with ids of their own are independent, but in one pool new ids come together.
    if not own and written.is_quoted(source, rows) and written.has_some_order([cells, *body]):
        return 1
    return math.prod(own) * min(pooled)


def _form(cell: str) -> tuple[int, set[str]]:
    """Return whether it has several characters, and those that are no letters, digits as 0."""
    return min(len(cell), 2), {"0" if x.isdigit() else x for x in cell if not x.isalpha()}


def _recurs(source: Text, name: str, begin: int) -> bool:
    whole = re.escape(name.encode()) + rb'"? *(?![^,;|\t\r\n])'
    return bool(re.compile(whole).search(source.data, begin))


def commented_header(source: Text, begin: int, rows: list[Row]) -> list[str]:
    """Return the column names in a comment just above the rows, as `numpy.savetxt` writes them."""
    comments = source.data[begin : rows[0].begin].rstrip() if rows else b""
    last = comments[-SAMPLE_BYTES:].decode(errors="ignore").splitlines()[-1:]
    names = re.findall(r"[^\s,;#%]+", "".join(last))
    fits = len(names) > 1 and len(names) == len(rows[0].cells)
    return names if fits and all(map(words.role, names)) else []
