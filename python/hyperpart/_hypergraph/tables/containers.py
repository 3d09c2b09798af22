"""The checks that an array, list or dict of edges is not some other table."""

import collections
import itertools
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from hyperpart._hypergraph.tables import words
from hyperpart._hypergraph.tables.doubts import refuse_if_unclear
from hyperpart._hypergraph.tables.frames import Frame
from hyperpart._hypergraph.tables.shape import Plan
from hyperpart._hypergraph.tables.table import Options
from hyperpart._hypergraph.tables.words import ENOUGH
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context

_ROWS_CHECKED = 32  # or up to twice as many
_LEAST_CELLS = 20


def refuse_records(rows: list[Any], keyed: bool) -> None:
    """Raise if edges that are dicts, whose members would be the keys, may be a table's rows."""
    some = _sample(rows)
    if not all(isinstance(x, Mapping) and not isinstance(x, collections.Counter) for x in some):
        return
    fields = [key for key in some[0] if all(key in row for row in some)]
    has_ids = any(isinstance(some[0][key], str | list | tuple | set) for key in fields)
    are_alike = len(some) > 1 and all(len(row) == len(fields) > 0 for row in some)
    roles = {key: words.role(key) for row in some for key in row if isinstance(key, str)}
    if has_ids or are_alike or any(map(roles.get, fields)) or "weight" in roles.values():
        found = {"they are its rows": "pandas.DataFrame(table)"}
        if keyed:
            found = {"they are its rows": "pandas.DataFrame.from_dict(table, orient='index')"}
            found["they are its columns"] = "pandas.DataFrame(table)"
        _refuse("the dicts look like a table, with the keys", some[0], found, keyed)


def refuse_other_shapes(rows: list[Any] | Array, context: Context, keys: Any = None) -> None:
    """Raise if edges of one size may be some other table. `keys` are those of a dict of them."""
    some = _sample(rows)
    if len({*map(len, some)}) != 1 or {set, frozenset} & {*map(type, some)}:
        return
    some = [row.tolist() if isinstance(row, np.ndarray) else row for row in some]
    if keys is not None and _are_headings([*itertools.islice(keys, ENOUGH)]):
        _refuse_columns(keys)
    # A few short lists are as likely to be edges, whatever they hold.
    is_few = isinstance(rows, list) and len(some) * len(some[0]) < _LEAST_CELLS
    is_headed = keys is None and not is_few and _are_headings(some[0][:ENOUGH])
    if is_headed and not _has_heading(some[1:]):
        found = {"it is": "pandas.DataFrame(table[1:], columns=table[0])"}
        _refuse("the first row looks like a header:", some[0], found, keyed=False)
    if _is_plain(some, isinstance(rows, list), is_few):
        return
    table = np.fromiter(itertools.chain(*some), object).reshape(len(some), -1)
    try:
        refuse_if_unclear(Frame(table, context), Plan("members", stated=False), Options())
    except ValueError:
        if keys is None:
            raise
        _refuse_columns(keys)


def _sample(rows: list[Any] | Array) -> list[Any]:
    some = rows[:: max(1, len(rows) // _ROWS_CHECKED)]
    return some.tolist() if isinstance(some, np.ndarray) else some


def _is_plain(some: list[Any], is_list: bool, is_few: bool) -> bool:
    """Whether a glance leaves no doubt, which spares small input the full judgement."""
    try:
        odd = sum(len({*row}) < len(row) or -1 in row for row in some)
    except TypeError:  # an id that is not hashable, which has its own error
        return True
    types = [*map(type, some[0])]
    counted = len(types) > 2 and types == [str] * (len(types) - 1) + [int]
    if counted or (float in types and (is_list or len({*types}) > 1)):
        return False  # weights, which in an array of floats have their own error
    if is_few:
        return True
    last = [str(x).removesuffix(".0") for x in some[-1][:ENOUGH] if not isinstance(x, tuple)]
    kinds = {words.kind([x]) for x in last} - {"fractions", ""}
    unlike = len(kinds) > 1 or any(map(words.UNIX_TIME.fullmatch, last))
    return not unlike and odd < 1 + (len(some) >= ENOUGH)


def _are_headings(cells: Any) -> bool:
    """Whether all are usual headings, and not ids such as team1 and team2."""
    if len(cells) < 2 or not all(_has_heading([[x]]) and not x[-1].isdigit() for x in cells):
        return False
    return len({*map(words.stem, cells)}) > 1 or words.role(cells[0]) == "end"


def _has_heading(rows: list[Any]) -> bool:
    cells = (x for row in rows for x in row[:ENOUGH] if isinstance(x, str))
    return any(words.role(x) or words.topic(x) for x in cells)


def _refuse_columns(keys: Any) -> NoReturn:
    found = {"they head its columns": "pandas.DataFrame(table)"}
    _refuse("the dict looks like a table, with the keys", keys, found, keyed=True)


def _refuse(finding: str, keys: Any, found: dict[str, str], keyed: bool) -> NoReturn:
    as_sets = "{key: set(edge) for key, edge in table.items()}" if keyed else "map(set, table)"
    lines = [f"{finding} {words.shown(*map(str, itertools.islice(keys, ENOUGH)))}"]
    lines.append("Say which is meant:")
    for meaning, call in (found | {"each holds the members of an edge": as_sets}).items():
        lines.append(f"  if {meaning}: Hypergraph({call})")
    raise ValueError("\n".join(lines)) from None
