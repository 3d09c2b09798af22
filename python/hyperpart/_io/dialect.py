"""How a delimited file's lines split into cells, and the sample of rows that shows it."""

import re
from typing import Any

from hyperpart._hypergraph.tables import words
from hyperpart._io.delimited import Row, Text
from hyperpart._runtime.arguments import whole_number
from hyperpart._runtime.execution import Context

_QUOTED = re.compile(r'(?<![^\s,;|])"[^"]*"(?:"[^"]*")*')
_COMMENT = re.compile(
    r"^\s*[#%]+(\s.*)?$|^([^\s,;]+\s+[^\s,;#][^,;#]*|[-0-9.,;\s]+[,;][-0-9.\s]+)\s#\s.*"
)
# The only comma of "0,5;a;b" or "a b 0,5".
_DECIMAL_COMMA = re.compile(r"^([0-9]+(?=,[0-9]+[;\t][^,]*$)|[^,]*[^,\s][\s;]+[0-9]+(?=,[0-9]+$)),")
SAMPLE_BYTES = 1 << 17
SAMPLE_ROWS = 100
_SAMPLE_WIDTH = 500
TITLE_ROWS = 20  # the most that a title and header are taken to fill, unless header= says more


def split(data: bytes, separator: str | None, context: Context) -> tuple[Text, int]:
    """Return the text with its separator, and the offset where its rows begin."""
    declared = re.match(rb'"?sep=([,;\t |])"?[,;\t]*[\r\n]', data)  # a hint for Excel
    begin = declared.end() if declared else 0
    prelude = re.compile(rb"(?:[#%][#% ][^\r\n]*+|\s)*+").match(data, begin)
    start = prelude.end() if prelude else begin
    sample = data[start : start + SAMPLE_BYTES].decode(errors="ignore")
    lines = re.split(r"[\r\n]+", _QUOTED.sub("q", sample), maxsplit=4 * SAMPLE_ROWS)
    lines = [line[:_SAMPLE_WIDTH].strip(" ") for line in lines]
    lines = [_COMMENT.sub(r"\2", x).strip(" ") if "#" in x or "%" in x else x for x in lines]
    lines = [line for line in lines if line.strip(",;\t ")][:SAMPLE_ROWS]
    plain = [line for line in lines if line[0] not in "#%"]
    separator = separator or (declared[1].decode() if declared else _separator(plain or lines))
    # A tag after a name or another tag shows that one at the start of a row is a name too.
    tag = re.compile(rf"[^0-9.,;\s-][0-9]{{0,20}} ?{re.escape(separator)} ?#[^\W0-9]")
    return Text(data, separator, context, any(map(tag.search, lines))), begin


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


def _separator(lines: list[str]) -> str:
    """Choose the separator that splits the most lines, or then evenly; a title has no vote."""
    above = ""
    for at, line in enumerate(lines[:TITLE_ROWS]):
        cells = re.findall(r"[^\s,;]+", line)
        if len(cells) > 1 and all(map(words.role, cells)):
            return next((mark for mark in "\t;," if mark in line), " ")
        if len(cells) > 1 and all(map(_numeric, lines[at:])):
            lines = lines[at:]
            break
        above = line
    lines = [_DECIMAL_COMMA.sub(r"\1.", line) for line in lines]
    votes = {mark: sum(mark in line for line in lines) for mark in "\t;,"}
    marked = [line for line in lines if re.search("[\t;,]", line)]
    even = {mark: len({line.count(mark) for line in marked}) == 1 for mark in votes}
    columns = even[","] and not re.search("[\t;]", marked[0])
    if (votes["\t"] or votes[";"]) and not (columns or re.search(r",\S", "\n".join(lines))):
        votes[","] //= 4  # as in "Lee, A.;Wu, B."
    best = max(votes, key=lambda mark: (votes[mark], mark == "\t", even[mark], mark in above))
    spaced = sum(" " in line and best not in line for line in lines)
    if best == "\t" and all(map(_numeric, lines)) and re.search("[0-9] +[0-9]", "\n".join(lines)):
        return " "
    # Names may hold spaces, so spaces separate only where little else does.
    return best if votes[best] and spaced <= 4 * votes[best] ** 2 else " "


def _numeric(line: str) -> bool:
    return not line.strip("0123456789.,;+-eE\t ")
