"""From cells to ids, and the checks that keep weights, totals and headers from becoming nodes."""

import bisect
import re
import unicodedata
from typing import Any

import numpy as np

from hyperpart._hypergraph.tables.words import NUMBER, TOTAL, is_fraction, shown
from hyperpart._io.delimited import Parsed, Row, Text

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,999}")
_INTEGERS = re.compile(r"[0-9]++([\s,;|]++[0-9.]++)++")
_DECIMAL = re.compile(r"[.,eE]")
_BRACKETED = re.compile(rb"[\[({]+[^\])},;\s]+[,;\s].*[\])}]")
_TOTALS = re.compile(rf"(?i)[\r\n]{TOTAL.pattern}[,;\t ][-0-9.,;\t ]*+[\r\n,;\t ]*+\Z".encode())
# pandas pads rows with 7.0, and numpy.savetxt writes 7.000000000000000000e+00.
_SAVED_FLOAT = re.compile(r"-?(0|[1-9][0-9]{0,14})\.0+|-?[0-9]\.[0-9]{18}e\+(0[0-9]|1[0-4])")
_WORD, _WHOLE, _POINTED, _FRACTION = range(4)  # such as a, 7, 7.0 and 7.5
_COLUMNS_CHECKED = 32  # from the left, besides each row's last cell


def as_ids(names: list[str]) -> list[Any]:
    """Return the id that each name stands for: `names` itself, if each is its own."""
    whole = []
    for name in names:
        if _INTEGER.fullmatch(name):
            whole.append(int(name))
        elif _SAVED_FLOAT.fullmatch(name) and not is_fraction(name):
            whole.append(int(float(name)))
        else:
            return _joined_spellings(names)
    return whole


def _joined_spellings(names: list[str]) -> list[str]:
    """An accent typed apart from its letter, as macOS stores it, does not make another name."""
    other = [name for name in names if not unicodedata.is_normalized("NFC", name)]
    if not other:
        return names
    spelling = {name: name for name in names}
    same = {name: spelling.setdefault(unicodedata.normalize("NFC", name), name) for name in other}
    return [same.get(name, name) for name in names]


def fraction_in_a_column(table: Parsed) -> int | None:
    """Find a cell that shows its column to hold fractions, or floats beside integers."""
    kinds = np.full(len(table.names), _WORD, np.uint8)
    for at in range(bisect.bisect_left(table.names, "+"), bisect.bisect_left(table.names, ":")):
        if NUMBER.fullmatch(name := table.names[at]):
            kinds[at] = _POINTED + is_fraction(name) if _DECIMAL.search(name) else _WHOLE
    if kinds.max(initial=_WORD) < _POINTED or (kinds == _POINTED).all():
        return None
    offsets, sizes = table.listing.offsets, table.listing.sizes
    for column in (-1, *range(min(sizes.max(), _COLUMNS_CHECKED))):
        places = (offsets[1:] if column < 0 else offsets[:-1])[sizes > max(column, 0)] + column
        kind = kinds[table.ids[places]]
        fractions = (kind == _FRACTION).any() and 2 * np.count_nonzero(kind) >= len(kind)
        if fractions or np.count_nonzero(kind >= _POINTED) >= table.rows:
            return int(places[kind.argmax()])
    return None


def check_names(source: Text, begin: int, table: Parsed, header: Row | None) -> list[str]:
    """Raise where extra lines or marks would silently become names; return any notes."""
    names, data = table.names, source.data

    def first_line(place: int) -> str:
        return source.line(begin, table.row_of(int((table.ids == place).argmax())))

    first = source.rows(begin)[0]
    if _BRACKETED.fullmatch(data[first.begin : first.end].strip(b" \t\r\n,;")):
        raise ValueError(
            f"{source.line(begin)} is in brackets, which would become part of its ids; "
            "remove them, or quote the first name"
        )
    if header and len(header.filled) > 1:
        again = data.find(b"\n" + data[header.begin : header.end], header.end - 1)
        if again >= 0:
            raise ValueError(f"{source.line(again + 1)} repeats the header; delete it")
    tail = max(0, len(data) - 4096)
    if header and (totals := _TOTALS.search(data, tail)):
        raise ValueError(
            f"{source.line(totals.start() + 1)} looks like a row of totals; "
            "delete it, or quote its first cell if that is a node"
        )
    span = range(bisect.bisect_left(names, "0"), bisect.bisect_left(names, ":"))
    if 2 * len(span) > len(names):
        for at in span:
            if _INTEGERS.fullmatch(names[at]) and f'"{names[at]}"'.encode() not in data:
                raise ValueError(
                    f"{first_line(at)}: {shown(names[at])} looks like several ids, but cells "
                    f"are split at {source.separator!r}; "
                    "use one separator, pass separator=, or quote the name"
                )
    if 10 * len(span) > 8 * len(names):
        words = [at for at, name in enumerate(names) if not _INTEGER.fullmatch(name)]
        if 0 < 10 * len(words) < 2 * len(names):
            word = shown(names[words[0]])
            return [f"all ids are text, because {first_line(words[0])} has {word}"]
    return []


def case_variants(names: list[str]) -> list[str]:
    """Return a note if two names differ only in letter case, which may be a slip."""
    text = "\0".join(names)
    if any(case(text) == text for case in (str.lower, str.upper, str.title)):
        return []
    if len({*(keys := text.lower().split("\0"))}) == len(names):
        return []
    first: dict[str, str] = {}
    pairs = ((first.setdefault(key, name), name) for key, name in zip(keys, names, strict=True))
    one, other = next(pair for pair in pairs if pair[0] != pair[1])
    return [f"{shown(one)} and {shown(other)} differ only in case, and stay two ids"]
