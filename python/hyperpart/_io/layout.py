"""What a table's first rows reveal: its separator, its title and its header."""

import re
from typing import Any

from hyperpart._io.columns import Options, column_word
from hyperpart._io.delimited import NUMBER, Row, Text
from hyperpart._runtime.arguments import whole_number
from hyperpart._runtime.execution import Context

_QUOTED = re.compile(r'(?<![^\s,;|])"[^"]*"(?:"[^"]*")*')
_COMMENT = re.compile(r"^\s*[#%]+(\s.*)?$|\s#\s(?![0-9]).*")
_SAMPLE_BYTES = 1 << 17
_SAMPLE_ROWS = 100
_SAMPLE_WIDTH = 500
TITLE_ROWS = 20  # the most that a title and header are taken to fill, unless header= says more


def _numbered_word(cell: str) -> bool:
    return cell[-1:].isdigit() and column_word(cell) is not None


def split(data: bytes, separator: str | None, context: Context) -> tuple[Text, int]:
    """Return the text with its separator, and the offset where its rows begin."""
    declared = re.match(rb'"?sep=([,;\t |])"?[,;\t]*[\r\n]', data)  # a hint for Excel
    begin = declared.end() if declared else 0
    prelude = re.compile(rb"(?:[#%][#% ][^\r\n]*+|\s)*+").match(data, begin)
    start = prelude.end() if prelude else begin
    sample = data[start : start + _SAMPLE_BYTES].decode(errors="ignore")
    lines = re.split(r"[\r\n]+", _QUOTED.sub("q", sample), maxsplit=4 * _SAMPLE_ROWS)
    lines = [_COMMENT.sub("", line[:_SAMPLE_WIDTH]).strip(" ") for line in lines]
    lines = [line for line in lines if line.strip(",;\t ")][:_SAMPLE_ROWS]
    plain = [line for line in lines if line[0] not in "#%"]
    separator = separator or (declared[1].decode() if declared else _separator(plain or lines))
    # A tag after a name or another tag shows that one at the start of a row is a name too.
    tag = re.compile(rf"[^0-9.,;\s-][0-9]{{0,20}} ?{re.escape(separator)} ?#[^\W0-9]")
    return Text(data, separator, context, any(map(tag.search, lines))), begin


def _separator(lines: list[str]) -> str:
    """Choose the separator that splits the most lines; a title has no vote."""
    for at, line in enumerate(lines[:TITLE_ROWS]):
        words = re.findall(r"[^\s,;]+", line)
        if len(words) > 1 and all(map(column_word, words)):
            return next((mark for mark in "\t;," if mark in line), " ")
        if len(words) > 1 and _numeric(line) and all(map(_numeric, lines[at:])):
            lines = lines[at:]
            break
    # In "a b c 0,5" the comma is a decimal mark.
    lines = [re.sub(r"^([^,]*[^,\s]\s+[0-9]+),([0-9]+)$", r"\1.\2", line) for line in lines]
    votes = {mark: sum(mark in line for line in lines) for mark in "\t;,"}
    if (votes["\t"] or votes[";"]) and not any(re.search(r",\S", line) for line in lines):
        votes[","] //= 4  # as in "Lee, A.;Wu, B."
    best = max(votes, key=votes.__getitem__)
    spaced = sum(" " in line and best not in line for line in lines)
    if best == "\t" and all(map(_numeric, lines)) and re.search("[0-9] +[0-9]", "\n".join(lines)):
        return " "
    # Names may hold spaces, so spaces separate only where little else does.
    return best if votes[best] and spaced <= 4 * votes[best] ** 2 else " "


def _numeric(line: str) -> bool:
    return not line.strip("0123456789.,;+-eE\t ")


def head(source: Text, begin: int, header: Any) -> list[Row]:
    """Return the first rows: a sample, and at least as many as `header` says to skip."""
    skipped = whole_number(header, "header", 0) if header not in (None, True, False) else 0
    rows = source.rows(begin, limit=min(skipped, len(source.data)) + 3)
    while rows and len(rows) < _SAMPLE_ROWS and rows[-1].end < begin + _SAMPLE_BYTES:
        if not (more := source.rows(rows[-1].end)):
            break
        rows += more
    return rows


def header_rows(source: Text, rows: list[Row], given: Options, integers: bool) -> tuple[int, bool]:
    """Count the title and header rows, and say whether that rests on the ids being `integers`."""
    if given.header is not None and given.header is not True:
        return min(int(given.header), len(rows)), False
    options = (given.weights, given.node_column, given.edge_column)
    named = {option.casefold() for option in options if isinstance(option, str)} - {"first", "last"}
    for at, row in enumerate(rows if named else []):
        if named <= {cell.casefold() for cell in row.cells}:
            return at + 1, False
    if count := _header_by_words(rows, certain=True) or _has_pandas_index(rows):
        return int(count), False
    if integers and (count := _header_by_numbers(rows, source.separator)):
        return count, given.header is None
    otherwise = _has_lone_title(source, rows) + (given.header is True or bool(named))
    return _header_by_words(rows, certain=False) or min(otherwise, len(rows)), False


def _header_by_words(rows: list[Row], certain: bool) -> int:
    """Count the rows down to a header of column words, or return 0.

    A certain header holds nothing else. A likely one has a weight column, or is half such words.
    """
    for at, row in enumerate(rows[:TITLE_ROWS]):
        words = [column_word(cell) for cell in row.filled]
        if certain:
            found = all(words) and bool(set(words) - {"edge", "id"}) and words != ["end"]
        else:
            found = "weight" in words or 2 * sum(map(bool, words)) >= len(words)
            found &= bool(set(words) - {None, "end", "id"}) or words.count("end") == 2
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
    if not below.isdisjoint(above | {cell for cell in header.cells if column_word(cell)}):
        return False
    # Among ids like node7, node1 is one more id.
    others = above | below if all(map(_numbered_word, header.filled)) else above
    if any(map(_numbered_word, others)) or any(all(map(NUMBER.fullmatch, x)) for x in title):
        return False
    for j, cell in enumerate(header.cells):
        if body and column_word(cell) == "weight":
            certain |= all(len(cells) > j and NUMBER.fullmatch(cells[j]) for cells in body)
    # A title is seldom as wide as its table.
    return sum(len(cells) >= max(len(header.filled), 2) for cells in title) <= 2 * certain


def _header_by_numbers(rows: list[Row], separator: str) -> int:
    """Count the rows of words above rows of numbers, or return 0."""
    numeric = [[bool(NUMBER.fullmatch(cell)) for cell in row.filled] for row in rows]
    count = next((at for at, row in enumerate(numeric) if 2 * sum(row) > len(row)), 0)
    if not 0 < count <= min(TITLE_ROWS, max(3, len(rows) - count)):
        return 0
    # "NA,2" above "1,2" is an edge, though "Table 2" above "1 2" is a title.
    below, last = {cell for row in rows[count:] for cell in row.filled}, rows[count - 1].cells
    if separator != " " and len(last) == len(rows[count].cells) and not below.isdisjoint(last):
        return 0
    return count if all(map(all, numeric[count:])) else 0


def _has_lone_title(source: Text, rows: list[Row]) -> bool:
    """Whether the first row is one cell that names no node, with an empty row below it."""
    if len(rows) < 2 or len(rows[0].cells) > 1 or NUMBER.fullmatch(title := rows[0].cells[0]):
        return False
    gap = source.data[rows[0].end : rows[1].begin]
    set_off = bool(gap) and not gap.strip(b',; \t\r\n"')
    return set_off and all(len(row.cells) > 1 and title not in row.cells for row in rows[1:])


def _has_pandas_index(rows: list[Row]) -> bool:
    """Whether these start as `DataFrame(edges).to_csv()` does: ",0,1,2", then "0,…"."""
    counted = [str(i) for i in range(max(len(rows), len(rows[0].cells)))] if rows else []
    return (
        len(rows) > 1
        and rows[0].cells == ["", *counted[: len(rows[0].cells) - 1]]
        and [row.cells[0] for row in rows[1:]] == counted[: len(rows) - 1]
    )


def commented_header(source: Text, begin: int, rows: list[Row]) -> list[str]:
    """Return the column names in a comment just above the rows, as `numpy.savetxt` writes them."""
    comments = source.data[begin : rows[0].begin].rstrip() if rows else b""
    last = comments[-_SAMPLE_BYTES:].decode(errors="ignore").splitlines()[-1:]
    names = re.findall(r"[^\s,;#%]+", "".join(last))
    fits = len(names) > 1 and len(names) == len(rows[0].cells)
    return names if fits and all(map(column_word, names)) else []
