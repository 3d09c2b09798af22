"""What a table's first rows reveal: its separator, its title and header, and its columns."""

import numbers
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from hyperpart._core import text
from hyperpart._execution import Context

NUMBER = re.compile(r"[-+]?([0-9]++[.,]?[0-9]*+|[.,][0-9]++)([eE][-+]?[0-9]++)?")
_COLUMN_WORD = re.compile(
    r"(?:(?P<weight>(?:(?:hyper)?edge[ _.-]?)?weights?)"
    r"|(?P<nodes>nodes|members|vertices|pins)"
    r"|(?P<node>node|member|vertex)"
    r"|(?P<end>source|target|from|to)"
    r"|(?P<edge>(?:hyper)?edges?)"
    r"|(?P<id>id))"
    r"(?:[ _.-]?(?:ids?|names?))?(?:[ _.#-]*[0-9]+|[ _][a-z])?(?: ?\(.*\))?",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"^\s*[#%]+(\s.*)?$|\s#\s(?![0-9]).*")
_SAMPLE_BYTES = 1 << 17
_SAMPLE_ROWS = 100
_SAMPLE_WIDTH = 500
_TITLE_ROWS = 20  # the most that a title and header are taken to fill, unless header= says more


class Row(NamedTuple):
    begin: int
    end: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Text:
    """UTF-8 text and how it splits into cells."""

    data: bytes
    separator: str
    context: Context
    hashtags: bool = False

    def rows(self, begin: int, skip: int = 0, limit: int = 1) -> list[Row]:
        found = text.rows(
            self.context, self.data, begin, self.separator, self.hashtags, skip, limit
        )
        return [Row(*row) for row in found]

    def table(self, begin: int, roles: str, weight_last: bool = False) -> "Table":
        return Table(
            *text.table(
                self.context, self.data, begin, self.separator, self.hashtags, roles, weight_last
            )
        )

    def line(self, begin: int, row: int = 0) -> str:
        """Name the line of a row, counted from `begin`."""
        found = self.rows(begin, row)
        at = found[0].begin if found else len(self.data.rstrip())
        return f"line {text.line_at(self.context, self.data, at)}"

    def head(self, begin: int, least: int = 0) -> list[Row]:
        rows = self.rows(begin, limit=least + 3)
        while rows and len(rows) < _SAMPLE_ROWS and rows[-1].end < begin + _SAMPLE_BYTES:
            if not (more := self.rows(rows[-1].end)):
                break
            rows += more
        return rows


class Table(NamedTuple):
    ids: Any  # integers; or, if there are names, positions among them
    layout: Any  # every row's size, or the offsets where rows begin and end
    weights: Any
    names: list[str]
    rows: int
    comments: int

    def row_of(self, position: int) -> int:
        if isinstance(self.layout, int):
            return position // self.layout
        return int(self.layout.searchsorted(position, "right")) - 1


def column_word(cell: str) -> str | None:
    """Return "node", "nodes", "end", "edge", "id" or "weight" for a usual column name."""
    match = _COLUMN_WORD.fullmatch(cell.strip())
    return match.lastgroup if match else None


def _numbered_word(cell: str) -> bool:
    return cell[-1:].isdigit() and column_word(cell) is not None


def split(data: bytes, separator: str | None, context: Context) -> tuple[Text, int]:
    """Return the text with its separator, and the offset where its rows begin."""
    declared = re.match(rb'"?sep=([,;\t |])"?[,;\t]*[\r\n]', data)  # a hint for Excel
    begin = declared.end() if declared else 0
    prelude = re.compile(rb"(?:[#%][#% ][^\r\n]*+|\s)*+").match(data, begin)
    start = prelude.end() if prelude else begin
    sample = data[start : start + _SAMPLE_BYTES].decode(errors="ignore")
    lines = re.split(
        r"[\r\n]+",
        re.sub(r'(?<![^\s,;|])"[^"]*"(?:"[^"]*")*', "q", sample),
        maxsplit=4 * _SAMPLE_ROWS,
    )
    lines = [_COMMENT.sub("", line[:_SAMPLE_WIDTH]).strip(" ") for line in lines]
    lines = [line for line in lines if line.strip(",;\t ")][:_SAMPLE_ROWS]
    plain = [line for line in lines if line[0] not in "#%"]
    separator = separator or (declared[1].decode() if declared else _separator(plain or lines))
    # A tag after a name or another tag shows that one at the start of a row is a name too.
    tag = re.compile(rf"[^0-9.,;\s-][0-9]{{0,20}} ?{re.escape(separator)} ?#[^\W0-9]")
    return Text(data, separator, context, any(map(tag.search, lines))), begin


def _separator(lines: list[str]) -> str:
    """Choose the separator that splits the most lines; a title has no vote."""
    for at, line in enumerate(lines[:_TITLE_ROWS]):
        words = re.findall(r"[^\s,;]+", line)
        if len(words) > 1 and all(map(column_word, words)):
            return next((mark for mark in "\t;," if mark in line), " ")
        if len(words) > 1 and _numeric(line) and all(map(_numeric, lines[at:])):
            lines = lines[at:]
            break
    # In "a b c 0,5" the comma is a decimal mark.
    lines = [re.sub(r"^([^,]*[^,\s]\s+[0-9]+),([0-9]+)$", r"\1.\2", line) for line in lines]
    votes = {mark: sum(mark in line for line in lines) for mark in "\t;,"}
    best = max(votes, key=votes.__getitem__)
    spaced = sum(" " in line and best not in line for line in lines)
    if best == "\t" and all(map(_numeric, lines)) and re.search("[0-9] +[0-9]", "\n".join(lines)):
        return " "
    # Names may hold spaces, so spaces separate only where little else does.
    return best if votes[best] and spaced <= 4 * votes[best] else " "


def _numeric(line: str) -> bool:
    return not line.strip("0123456789.,;+-eE\t ")


def header_by_words(rows: list[Row], certain: bool) -> int:
    """Count the rows down to a header of column words, or return 0.

    A certain header holds nothing else. A likely one has a weight column, or is half such words.
    """
    for at, row in enumerate(rows[:_TITLE_ROWS]):
        cells = row.filled
        words = [column_word(cell) for cell in cells]
        if certain:
            found = all(words) and bool(set(words) - {"edge", "id"})
            found &= words != ["end"]
        else:
            found = "weight" in words or 2 * sum(map(bool, words)) >= len(words)
            found &= bool(set(words) - {None, "end", "id"}) or words.count("end") == 2
        if not found:
            continue
        numbered = list(filter(_numbered_word, cells))
        if at == 0 and certain and len(numbered) < len(cells):
            return 1
        # Titles and headers name no nodes. Among ids like node7, node1 is one more id.
        below = {
            cell for other in rows[at + 1 :] if other.cells != row.cells for cell in other.cells
        }
        title = [other.filled for other in rows[:at]]
        under = (
            [
                other.cells[row.cells.index(cells[words.index("weight")]) :][:1]
                for other in rows[at + 1 :]
            ]
            if "weight" in words
            else []
        )
        weighed = bool(under) and all(x and NUMBER.fullmatch(x[0]) for x in under)
        above = {cell for other in title for cell in other if not NUMBER.fullmatch(cell)}
        if (
            below.isdisjoint(above | {cell for cell in cells if column_word(cell)})
            and not any(
                map(_numbered_word, above | below if len(numbered) == len(cells) else above)
            )
            and not any(all(map(NUMBER.fullmatch, other)) for other in title)
            and sum(len(other) >= max(len(cells), 2) for other in title) <= 2 * (certain or weighed)
        ):
            return at + 1
    return 0


def header_by_numbers(rows: list[Row]) -> int:
    """Count the rows of words above rows of numbers, or return 0."""
    numeric = [[bool(NUMBER.fullmatch(cell)) for cell in row.filled] for row in rows]
    count = next((at for at, row in enumerate(numeric) if 2 * sum(row) > len(row)), 0)
    if count > min(_TITLE_ROWS, max(3, len(rows) - count)):
        return 0
    # A row that shares an id with those below is an edge, one of whose ids is a word.
    below = {cell for row in rows[count:] for cell in row.filled}
    width = len(rows[count].cells) if rows else 0
    if any(len(row.cells) == width and not below.isdisjoint(row.cells) for row in rows[:count]):
        return 0
    return count if all(map(all, numeric[count:])) else 0


def has_lone_title(source: Text, rows: list[Row]) -> bool:
    """Whether the first row is one cell that names no node, with an empty row below it."""
    if len(rows) < 2 or len(rows[0].cells) > 1 or NUMBER.fullmatch(title := rows[0].cells[0]):
        return False
    gap = source.data[rows[0].end : rows[1].begin]
    set_off = bool(gap) and not gap.strip(b',; \t\r\n"')
    return set_off and all(len(row.cells) > 1 and title not in row.cells for row in rows[1:])


def has_pandas_index(rows: list[Row]) -> bool:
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


@dataclass(frozen=True)
class Columns:
    """`roles` has a letter for each column as for the kernel, with e for a long table's edges."""

    roles: str
    weight_last: bool
    declared: bool  # whether the header or the caller says that the ids are ids


def columns(
    names: list[str], width: int, weights: Any, node_column: Any, edge_column: Any
) -> Columns:
    """Give each column its role, from the header's `names` and the caller's options."""
    words = [column_word(name) for name in names]
    if isinstance(weights, str) and weights not in names:
        weights = {"first": 0, "last": -1}.get(weights, weights)
    weight = None
    if weights is None or weights is True:
        if words.count("weight") > 1:
            raise ValueError(f"several of the columns {names} hold weights; choose with weights=")
        weight = words.index("weight") if "weight" in words else None
        # Under "members weight", the members fill any number of cells.
        last = words[-2:] in (["nodes", "weight"], ["edge", "weight"]) and "node" not in words
        weight_last = last or (weights is True and weight is None)
    else:
        weight_last = weights == -1
        if weights is not False and not weight_last:
            weight = _column(weights, "weights", names, width)
    if weight_last and (weight is not None or words[-1:] == ["weight"]):
        names, words, weight = names[:-1], words[:-1], None

    others = [j for j, word in enumerate(words) if j != weight and word != "weight"]
    nodes = [j for j in others if words[j] in ("node", "nodes", "end")]
    edges = [j for j in others if words[j] == "edge"] or [j for j in others if words[j] == "id"]
    edges = edges if len(others) > len(edges) else []
    if edge_column is not None:
        edges = [_column(edge_column, "edge_column", names, width)]
        nodes = [j for j in nodes if j not in edges]
    if node_column is not None:
        nodes = [_column(node_column, "node_column", names, width)]
        edges = [j for j in edges if j not in nodes]
    asked = node_column is not None or edge_column is not None
    if asked or len(edges) == 1:
        span = others if names else [j for j in range(width - weight_last) if j != weight]
        if len(rest := [j for j in span if j not in nodes + edges]) == 1:
            nodes, edges = nodes or rest, edges or rest
    long = len(nodes) == len(edges) == 1 and (
        asked or words[nodes[0]] != "nodes" or width <= len(names) + weight_last
    )
    if long and len({*nodes, *edges, weight}) == 3:
        chosen = {nodes[0]: "n", edges[0]: "e", weight: "w"}
        roles = "".join(chosen.get(j, "-") for j in range(len(names) or width))
        return Columns(roles + ("!" if names else "-"), weight_last, True)
    if asked:
        raise ValueError(
            "a long table needs node_column= and edge_column= to name two columns, "
            "other than its weights"
        )

    def role(j: int) -> str:
        if j == weight or j >= len(names):
            return "w" if j == weight else "n"
        unnamed_index = j == 0 and not names[0]
        unknown = bool(names[j]) and j not in nodes and len(nodes) > 1
        return "-" if j in edges or words[j] == "weight" or unnamed_index or unknown else "n"

    roles = "".join(map(role, range(max(len(names), 0 if weight is None else weight + 1))))
    # A cell beyond a header that ends in other columns shows that the row has slipped.
    closed = len(roles) == len(names) > 1 and roles[-1] != "n" and "n" in roles
    return Columns(roles + ("!" if closed else "n"), weight_last, bool(nodes))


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
