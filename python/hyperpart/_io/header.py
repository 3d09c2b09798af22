"""Which of a delimited file's first rows are its title and its header.

The cells of an edge list are drawn from one pool of ids. A header is a leading row that is not.
"""

import collections
import enum
import itertools
import math
import re
import string

from hyperpart._hypergraph.tables import words
from hyperpart._hypergraph.tables.table import Options, listed
from hyperpart._hypergraph.tables.words import ENOUGH, NUMBER
from hyperpart._io import written
from hyperpart._io.delimited import Row, Text
from hyperpart._io.dialect import SAMPLE_BYTES, TITLE_ROWS

Rows = list[list[str]]

_RARE = 0.05  # the significance level at which a first row is in doubt


class Evidence(enum.IntEnum):
    """What sets a row apart from those below it, from the weakest up."""

    NONE = 0
    NOVELTY = 1  # its ids never recur, though others do: enough to ask, not to read
    WORDS = 2  # usual or numbered headings, or words above a column of numbers or times
    INTEGERS = 3  # words above nothing but numbers, which rows beyond the sample may belie
    LAYOUT = 4  # an empty corner, ids above a matrix, or a word such as edge above numbers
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
    has_names = words.kind(rows[-1].cells) not in words.NUMERIC
    count, best = 0, Evidence.NONE
    for at, row in enumerate(rows[:TITLE_ROWS]):
        title = [other.filled for other in rows[:at]]
        body = [other.cells for other in rows[at + 1 :]]
        # A title is seldom as wide as its table, unless an empty row sets it off.
        narrow = all(len(cells) < max(len(row.filled), 2) for cells in title[set_off:])
        evidence = _contrast(row, title, body, source.separator)
        if narrow and not evidence:
            evidence = _wording(source, rows, at, body)
        if evidence > best or (evidence == best and best and narrow and body):
            count, best = at + 1, evidence
        names = {cell for cell in row.filled if not NUMBER.fullmatch(cell)}
        if best == Evidence.STATED and (len(names) > 1 or names == {"nodes"}):
            break  # though a lone "Members" may be a title
        is_year = re.fullmatch("[12][0-9]{3}", " ".join(row.filled))
        # Above numbers, the lines of a title may share plain words.
        recurs = any(has_names or not x.isalpha() for x in names & {*itertools.chain(*body)})
        if recurs or (2 * len(names) < len({*row.filled}) and not is_year):
            break  # an edge, which no header follows
        if at == 0 and set_off and names and _is_lone(row, body) and best <= Evidence.NOVELTY:
            count, best = 1, Evidence.NONE  # a title, with or without a header below
    return (count + (not best), Evidence.STATED) if given.header or named else (count, best)


def _contrast(row: Row, title: Rows, body: Rows, separator: str) -> Evidence:
    """Weigh the signs that hold below any title."""
    cells, names, roles = row.cells, row.filled, [*map(words.role, row.filled)]
    if all(roles) and set(roles) - {"edge", "id"} and roles != ["end"]:
        others = title + [other for other in body if other != cells]  # it may be repeated
        is_apart = not title or set(names).isdisjoint(itertools.chain(*others))
        is_apart &= not _is_numbered_alike(names, others)
        return Evidence.STATED if is_apart else Evidence.NONE
    start = [cell for other in body[:3] for cell in other[:ENOUGH] + other[-1:]]
    if cells[0] and not any(x[:1].isdigit() or words.entry(x) is not None for x in start):
        return Evidence.NONE  # the other signs need numbers or marks
    columns, below = [*itertools.zip_longest(*body, fillvalue="")], set(itertools.chain(*body))
    is_new = below.isdisjoint(names)
    is_full = bool(body) and len({*cells}) == len(cells) >= max(2, len(columns))
    if is_full and not cells[0] and len({*columns[0]} - {""}) == len(body):
        by_pandas = names == [*map(str, range(len(names)))]
        if by_pandas or set(names).isdisjoint(itertools.chain(*columns[1:])):
            return Evidence.LAYOUT
    if is_full and len(cells) > 2 < len(body) and words.is_matrix(body, 1):
        has_zero = "0" in cells and len(cells) < ENOUGH
        is_entries = words.is_binary([cells], 1) if words.is_binary(body, 1) else has_zero
        return Evidence.NONE if is_entries else Evidence.LAYOUT
    numbers = sum(words.kind([name]) not in ("names", "times") for name in names)
    if 2 * numbers <= len(names) and words.kind(below) in words.NUMERIC:
        # "x,2" above "1,2" is an edge, though "Table 2" above "1 2" is a title.
        is_edge = not is_new and separator != " " and len(cells) == len(body[0])
        if is_edge or len(title) >= max(3, len(body)):
            return Evidence.NONE
        return Evidence.LAYOUT if any(roles) else Evidence.INTEGERS
    kinds = [words.kind(x) if 2 * x.count("") <= len(body) else "" for x in columns]
    numeric = (x for x, kind in zip(cells, kinds, strict=False) if kind in words.NUMERIC)
    weighs = "weight" in map(words.role, numeric)
    fits = len(title) < len(body) and (is_full or (_is_lone(row, body) and len(body) > 2))
    is_apart = fits and is_new and not numbers and not {*kinds} <= {"names", ""}
    return Evidence.WORDS if weighs or is_apart else Evidence.NONE


def _wording(source: Text, rows: list[Row], at: int, body: Rows) -> Evidence:
    """Weigh the signs of a header above names."""
    row, names, below = rows[at], rows[at].filled, set(itertools.chain(*body))
    if _is_numbered_alike(names, [other.cells for other in rows[:at]] + body):
        return Evidence.NONE
    roles, stems = [*map(words.role, names)], set(map(words.stem, names))
    telling = set(roles) - {None, "end", "id"} or roles.count("end") == 2
    if telling and ("weight" in roles or 2 * sum(map(bool, roles)) >= len(roles)):
        return Evidence.NONE if any(map(words.role, below & {*names})) else Evidence.WORDS
    if words.kind(names) != "names" or len({*names} - below) < len(names):
        return Evidence.NONE
    usual = [words.topic(name) or role for name, role in zip(names, roles, strict=True)]
    # A sorted long table is in the order of a written file; only its headings tell.
    is_long = all(usual) and "set" in usual and len({cells[0] for cells in body}) < len(body)
    if not body or (written.is_unheaded(source, rows) and not (is_long and len(stems) > 1)):
        return Evidence.NONE
    numbered = [name for name in names if name[-1].isdigit()]
    counts = [re.sub("[^0-9]", "", name) for name in numbered]
    counts_up = counts in ([*map(str, range(j, j + max(2, len(counts))))] for j in (0, 1))
    counts_up &= len({*map(words.stem, numbered)}) == 1
    counts_up &= all(map(words.topic, numbered)) or not any(x[-1:].isdigit() for x in below)
    letters = stems == {""} and len(body) >= ENOUGH and all(map(words.stem, below - {""}))
    is_full = len(row.cells) >= max(2, *map(len, body))
    if is_full and (counts_up or letters or (all(usual) and len(stems) > 1)):
        return Evidence.WORDS
    if len(body) < 3 or not (is_full or _is_lone(row, body)) or _chance(source, rows[at:]) >= _RARE:
        return Evidence.NONE
    recurs = any(_recurs(source, name, row.end) for name in names[:ENOUGH])
    return Evidence.NONE if recurs else Evidence.NOVELTY


def _is_numbered_alike(names: list[str], others: Rows) -> bool:
    """Among ids like node7, node1 is one more id."""
    ids = {x.rstrip(string.digits) for x in itertools.chain(*others) if x[-1:].isdigit()} - {""}
    is_numbered = all(name[-1].isdigit() for name in names)
    return is_numbered and any(name.rstrip(string.digits) in ids for name in names)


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
