"""Which of a delimited file's first rows are its title and its header."""

import graphlib
import itertools
import re
from typing import Any, Literal

from hyperpart._hypergraph.tables import words
from hyperpart._hypergraph.tables.doubts import is_matrix
from hyperpart._hypergraph.tables.shape import MATRICES, is_binary
from hyperpart._hypergraph.tables.table import Options, listed
from hyperpart._hypergraph.tables.words import NUMBER
from hyperpart._io.delimited import Row, Text
from hyperpart._io.dialect import SAMPLE_BYTES, SAMPLE_ROWS, TITLE_ROWS
from hyperpart._runtime.arguments import whole_number

# What shows a header: an option or its own words; its contrast with the rows; that all ids below
# are integers, which later rows may belie; or too little to read on without asking.
Basis = Literal["stated", "evident", "integers", "doubtful"]

ISOLATED = b"# isolated nodes: "  # begins only a file that `write` made


def _numbered_word(cell: str) -> bool:
    return cell[-1:].isdigit() and words.role(cell) is not None


def head(source: Text, begin: int, header: Any) -> list[Row]:
    """Return the first rows: a sample, and at least as many as `header` says to skip."""
    skipped = whole_number(header, "header", 0) if header not in (None, True, False) else 0
    rows = source.rows(begin, limit=min(skipped, len(source.data)) + 3)
    while rows and len(rows) < SAMPLE_ROWS and rows[-1].end < begin + SAMPLE_BYTES:
        if not (more := source.rows(rows[-1].end)):
            break
        rows += more
    # R saves its row numbers with no heading above them.
    counted = (
        len(x.cells) == len(rows[0].cells) + 1 and x.cells[0] == str(at)
        for at, x in enumerate(rows[1:], 1)
    )
    if len(rows) > 2 and source.data[rows[0].begin] == ord('"') and all(counted):
        rows[0].cells.insert(0, "")
    return rows


def header_rows(source: Text, rows: list[Row], given: Options, integers: bool) -> tuple[int, Basis]:
    """Count the rows of title and header, and say what shows it."""
    if given.header is not None and given.header is not True:
        return min(int(given.header), len(rows)), "stated"
    options = [given.weights, given.value_column, *listed(given.node_column)]
    named = {x.casefold() for x in options + listed(given.edge_column) if isinstance(x, str)}
    named -= {"first", "last"}
    for at, row in enumerate(rows if named else []):
        if named <= {cell.casefold() for cell in row.cells}:
            return at + 1, "stated"
    if count := _header_by_roles(rows, certain=True):
        return count, "stated"
    count, basis = _header_by_contrast(source, rows)
    if given.shape in MATRICES and not count:  # its header is any row above the entries
        entries = [
            None not in map(words.entry, row.cells[1:]) and len(row.cells) > 1 for row in rows
        ]
        return [*entries, True].index(True) if any(entries) else 0, "evident"
    if basis != "evident" and integers and (above := _header_by_numbers(rows, source.separator)):
        return above, "integers" if given.header is None else "stated"
    if basis != "evident" and (likely := _header_by_roles(rows, certain=False)):
        return likely, "evident"
    if count:
        return count, "stated" if given.header else basis
    return min(_has_lone_title(source, rows) + (given.header or bool(named)), len(rows)), "evident"


def _header_by_contrast(source: Text, rows: list[Row]) -> tuple[int, Basis]:
    """Count the rows down to the first of full width, if it is unlike all those below."""
    for at, row in enumerate(rows[: min(TITLE_ROWS, len(rows) - 1)]):
        if len(row.cells) > 1 and all(len(row.cells) >= len(other.cells) for other in rows[at:]):
            narrow = all(2 * len(title.filled) <= max(len(row.cells), 4) for title in rows[:at])
            below = {cell for other in rows[at + 1 :] for cell in other.filled}
            lone = [x.filled[0] for x in rows[:at] if len(x.filled) == 1]
            is_node = any(cell in below and not NUMBER.fullmatch(cell) for cell in lone)
            basis = _contrast(source, rows[at:]) if narrow and not is_node else None
            return (at + 1, basis) if basis else (0, "doubtful")
    return 0, "doubtful"


def _contrast(source: Text, rows: list[Row]) -> Basis | None:
    """Say whether the first of these rows heads the others."""
    header, named, body = rows[0].cells, rows[0].filled, [row.cells for row in rows[1:]]
    columns = [[*column] for column in itertools.zip_longest(*body, fillvalue="")]
    below = {cell for column in columns[not header[0] :] for cell in column}
    if len({*header}) < len(header):
        return None
    if header == ["", *map(str, range(len(header) - 1))] and len({*columns[0]}) == len(body):
        return "evident"  # as pandas saves a list of edges
    if any(map(NUMBER.fullmatch, named)) or not below.isdisjoint(named):  # only a matrix's may
        ids = not is_binary([header], 1) if is_binary(body, 1) else "0" not in header
        return "doubtful" if ids and len(header) > 2 < len(body) and is_matrix(body, 1) else None

    kinds = {words.kind(column) for column in columns if 2 * column.count("") <= len(body)}
    stems, usual = set(map(words.stem, named)), all(words.topic(x) or words.role(x) for x in named)
    mixed = bool(kinds & {"names", "times"}) and bool(kinds - {"names", ""})
    if mixed or not header[0] or (usual and len(stems) > 1 and "set" in map(words.topic, named)):
        return "evident"
    if is_sorted(rows) or source.data.startswith(ISOLATED):  # an edge, as `write` makes them
        return None
    if usual and len(stems) > 1:
        return "evident"
    counts = [re.sub("[^0-9]", "", cell) for cell in named]
    if len(stems) == 1 and counts in ([*map(str, range(j, j + len(named)))] for j in (0, 1)):
        numbered = {words.stem(cell) for cell in below if cell[-1:].isdigit()}
        return None if (numbered & stems if usual else numbered) else "evident"  # item1, item2
    marks = len(body) > 1 and is_binary(body, 1)
    return (
        "doubtful"
        if "names" in kinds and (marks or _heads_a_long_table(source, rows, columns))
        else None
    )


def _heads_a_long_table(source: Text, rows: list[Row], columns: list[list[str]]) -> bool:
    """Whether the first row's names never recur, above a column of its own repeats or lists."""
    count, named = len(rows) - 1, rows[0].filled[:TITLE_ROWS]
    sets = [set(column) - {""} for column in columns[:TITLE_ROWS]]
    own = (names for names in sets if sum(not names.isdisjoint(other) for other in sets) == 1)
    return (
        2 * sum(len(row.cells) == len(rows[0].cells) for row in rows[1:]) > count > 2
        and any(len(names) < count or 2 * sum(map(_is_list, names)) > count for names in own)
        and not any(_is_list(name) or _recurs(source, name, rows[0].end) for name in named)
    )


def _is_list(cell: str) -> bool:
    return any(mark in cell for mark in ",;|")


def _recurs(source: Text, cell: str, begin: int) -> bool:
    whole = re.escape(cell.encode()) + rb'"? *(?![^,;|\t\r\n])'
    return bool(re.compile(whole).search(source.data, begin))


def is_sorted(rows: list[Row], skip: slice = slice(None)) -> bool:
    """Whether members and rows ascend, as `write` orders them."""
    edges: list[Any] = [row.cells[skip] for row in rows]
    if all(re.fullmatch("-?[0-9]{1,99}", cell) for edge in edges for cell in edge):
        edges = [[*map(int, edge)] for edge in edges]
    ordered = all(a < b for edge in edges for a, b in itertools.pairwise(edge))
    return ordered and all((len(a), a) < (len(b), b) for a, b in itertools.pairwise(edges))


def has_some_order(edges: list[list[str]]) -> bool:
    """Whether edges of one size ascend, and their members too, in some order of the nodes."""
    order = graphlib.TopologicalSorter[str]()
    steps = (
        next((x for x in zip(*rows, strict=False) if x[0] != x[1]), ("", ""))
        for rows in itertools.pairwise(edges)
    )
    for earlier, later in itertools.chain(steps, *map(itertools.pairwise, edges)):
        order.add(later, earlier)
    try:
        order.prepare()
    except graphlib.CycleError:
        return False
    return True


def _header_by_roles(rows: list[Row], certain: bool) -> int:
    """Count the rows down to a header of words such as node and weight, or return 0.

    A certain header holds nothing else. A likely one has a weight column, or is half such words.
    """
    for at, row in enumerate(rows[:TITLE_ROWS]):
        roles = [words.role(cell) for cell in row.filled]
        if certain:
            found = all(roles) and bool(set(roles) - {"edge", "id"}) and roles != ["end"]
        else:
            found = "weight" in roles or 2 * sum(map(bool, roles)) >= len(roles)
            found &= bool(set(roles) - {None, "end", "id"}) or roles.count("end") == 2
        plainly = certain and at == 0 and not all(map(_numbered_word, row.filled))
        if found and (plainly or _stands_apart(rows, at, certain)):
            return at + 1
    return 0


def _stands_apart(rows: list[Row], at: int, certain: bool) -> bool:
    """Whether a would-be header, and the rows above it, are unlike the edges below."""
    header, title = rows[at], [row.filled for row in rows[:at]]
    body = [row.cells for row in rows[at + 1 :] if row.cells != header.cells]
    below = {cell for cells in body for cell in cells}
    above = {cell for cells in title for cell in cells if not NUMBER.fullmatch(cell)}
    if not below.isdisjoint(above | {cell for cell in header.cells if words.role(cell)}):
        return False
    # Among ids like node7, node1 is one more id.
    others = above | below if all(map(_numbered_word, header.filled)) else above
    if any(map(_numbered_word, others)) or any(all(map(NUMBER.fullmatch, x)) for x in title):
        return False
    for j, cell in enumerate(header.cells):
        if body and words.role(cell) == "weight":
            certain |= all(len(cells) > j and NUMBER.fullmatch(cells[j]) for cells in body)
    # A title is seldom as wide as its table.
    return sum(len(cells) >= max(len(header.filled), 2) for cells in title) <= 2 * certain


def _header_by_numbers(rows: list[Row], separator: str) -> int:
    """Count the rows of words above rows of numbers, or return 0."""
    numeric = [
        [x in words.MISSING_WORDS or bool(NUMBER.fullmatch(x)) for x in row.filled] for row in rows
    ]
    count = next((at for at, row in enumerate(numeric) if 2 * sum(row) > len(row)), 0)
    if not 0 < count <= min(TITLE_ROWS, max(3, len(rows) - count)):
        return 0
    # "NA,2" above "1,2" is an edge, though "Table 2" above "1 2" is a title.
    below, last = {cell for row in rows[count:] for cell in row.filled}, rows[count - 1].cells
    if separator != " " and len(last) == len(rows[count].cells) and not below.isdisjoint(last):
        return 0
    return count if all(map(all, numeric[count:])) and any(map(NUMBER.fullmatch, below)) else 0


def _has_lone_title(source: Text, rows: list[Row]) -> bool:
    """Whether the first row is one cell that names no node, with an empty row below it."""
    if len(rows) < 2 or len(rows[0].cells) > 1 or NUMBER.fullmatch(title := rows[0].cells[0]):
        return False
    gap = source.data[rows[0].end : rows[1].begin]
    set_off = bool(gap) and not gap.strip(b',; \t\r\n"')
    return set_off and all(len(row.cells) > 1 and title not in row.cells for row in rows[1:])


def commented_header(source: Text, begin: int, rows: list[Row]) -> list[str]:
    """Return the column names in a comment just above the rows, as `numpy.savetxt` writes them."""
    comments = source.data[begin : rows[0].begin].rstrip() if rows else b""
    last = comments[-SAMPLE_BYTES:].decode(errors="ignore").splitlines()[-1:]
    names = re.findall(r"[^\s,;#%]+", "".join(last))
    fits = len(names) > 1 and len(names) == len(rows[0].cells)
    return names if fits and all(map(words.role, names)) else []
