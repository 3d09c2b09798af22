"""What a heading or a cell says by itself."""

import re
from collections.abc import Iterable

NUMBER = re.compile(r"[-+]?([0-9]++[.,]?[0-9]*+|[.,][0-9]++)([eE][-+]?[0-9]++)?")
# How R, SQL, pandas and spreadsheets spell an empty cell, or one whose formula failed.
MISSING_WORDS = (
    *("NA", "N/A", "n/a", "<NA>", "NULL", "null", "\\N", "NaN", "nan", "None"),
    *("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"),
)
ENOUGH = 10  # rows or repeats that are not chance
NUMERIC = ("integers", "fractions")  # of the kinds of column
LIST = "<list>"  # in a sample, a DataFrame's cell that holds one
TOTAL = re.compile(r"(grand )?(total|sum)s?:?", re.IGNORECASE)
UNIX_TIME = re.compile(r"([3-9]|[12][0-9])[0-9]{8}([0-9]{3})?")  # from 1979 on, in s or ms
_MOMENT = re.compile(r"[0-9]{1,4}([-/])[0-9]{1,2}\1[0-9]{1,4}\b|[0-9]{1,2}:[0-9]{2}\b")
_MARKS = dict.fromkeys(["", "false", "no", "n", "na", "nan", "null"], 0.0)
_MARKS |= dict.fromkeys(["true", "yes", *"yx✓"], 1.0)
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
_TOPIC = re.compile(
    r"(?:(?P<thing>item|product|sku|author|gene|protein|person|user|customer|player|actor|name"
    r"|participant|student|tag|word|ingredient|col|column|v)"
    r"|(?P<set>order|basket|transaction|receipt|invoice|session|paper|title|document|group|team"
    r"|club|meeting|event|pathway|recipe|movie)"
    r"|(?P<amount>count|quantity|qty|freq|frequency|score|strength|value|rating|amount|price)"
    r"|(?P<time>date|time|timestamp|year))s?"
)
_PLACE = re.compile(
    r"(?<![a-z])(first|second|third|fourth|src|dst|source|target|from|to|[a-v]|[x-z])(?![a-z])"
    r"|[ _.-]?(ids?|no\.?|number|name)$|(?<=^from)node|(?<=^to)node|[\W0-9_]"
)


def role(heading: str) -> str | None:
    """Return "node", "nodes", "end", "edge", "id" or "weight" where a heading says so outright."""
    match = _COLUMN_WORD.fullmatch(heading.strip())
    return match.lastgroup if match else None


def stem(heading: str) -> str:
    """Leave out what only places a column: item1, "Item B" and first_item all give "item"."""
    return _PLACE.sub("", re.sub("(?<=[a-z])(?=[A-Z])", " ", heading[:100]).casefold())


def topic(heading: str) -> str | None:
    """Return "thing", "set", "amount" or "time" for a usual heading that states no role."""
    match = _TOPIC.fullmatch("v" if re.fullmatch("V[0-9]+", heading) else stem(heading))
    return match.lastgroup if match else None


def is_fraction(number: str) -> bool:
    """Whether a cell that NUMBER matches is not whole."""
    return not float(number.replace(",", ".")).is_integer()


def kind(cells: Iterable[str]) -> str:
    """Return "integers", "fractions", "times" or "names" for a column, or "" if it is mixed."""
    cells = [cell for cell in cells if cell and cell not in MISSING_WORDS]
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    if len(numbers) == len(cells):
        return "fractions" if any(map(is_fraction, numbers)) else "integers" if cells else ""
    return "" if numbers else "times" if all(map(_MOMENT.match, cells)) else "names"


def entry(cell: str) -> float | None:
    """Return what a cell stands for in a matrix, if anything."""
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else _MARKS.get(cell.casefold())


def is_binary(rows: list[list[str]], skip: int) -> bool:
    """Whether, beyond `skip` columns, there are only two marks such as 0 and 1."""
    marks = {cell.casefold() for row in rows for cell in row[skip:] if cell}
    return 0 < len(marks) <= 2 and all(entry(mark) in (0, 1) for mark in marks)


def is_matrix(rows: list[list[str]], skip: int) -> bool:
    """Whether the cells beyond `skip` columns are two marks, or numbers of which most are 0."""
    cells = [cell for row in rows for cell in row[skip:]]
    zeros = sum(cell in ("", "0", "0.0", "0,0") for cell in cells)
    sparse = 2 * zeros >= len(cells) and zeros > len(rows)
    return is_binary(rows, skip) or (sparse and kind(cells) in NUMERIC)


def list_mark(cells: list[str], commas: int = 1) -> str | None:
    """Return the mark that is in over a third of the cells; a comma, if one cell has `commas`."""
    for mark in filter("".join(cells).__contains__, ";|,"):
        counts = [0 if NUMBER.fullmatch(cell) else cell.count(mark) for cell in cells]
        if 3 * sum(map(bool, counts)) > len(cells) and (mark != "," or max(counts) >= commas):
            return mark
    return None


def shown(*cells: str) -> str:
    """Return cells as a short quotation for a message."""
    joined = ", ".join(cells)
    return repr(joined if len(joined) <= 60 else joined[:57] + "...")
