"""Which of a table's columns hold nodes, edges and weights."""

import numbers
import re
from typing import Any, NamedTuple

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


class Options(NamedTuple):
    """What the caller says of a table; None leaves it to the content."""

    header: Any = None
    weights: Any = None
    node_column: Any = None
    edge_column: Any = None
    separator: str | None = None


class Columns(NamedTuple):
    """`roles` has a letter for each column as for the kernel, with e for a long table's edges."""

    roles: str
    weight_last: bool


def column_word(cell: str) -> str | None:
    """Return "node", "nodes", "end", "edge", "id" or "weight" for a usual column name."""
    match = _COLUMN_WORD.fullmatch(cell.strip())
    return match.lastgroup if match else None


def assign_columns(names: list[str], width: int, given: Options) -> Columns:
    """Give each column its role. `names` is the header, and `width` that of the widest row."""
    words = [column_word(name) for name in names]
    weight = _weight_column(given.weights, names, words, width)
    weight_last = weight == -1
    if weight_last:
        weight, width = None, width - 1
        if words[-1:] == ["weight"]:
            names, words = names[:-1], words[:-1]

    others = [
        j for j in range(len(names) or width) if j != weight and words[j : j + 1] != ["weight"]
    ]
    nodes = [j for j, word in enumerate(words) if word in ("node", "nodes", "end") and j != weight]
    edges = [j for j, word in enumerate(words) if word == "edge" and j != weight]
    edges = edges or [j for j, word in enumerate(words) if word == "id" and j != weight]
    edges = edges if len(others) > len(edges) else []  # a lone "edge" heads the members
    if given.edge_column is not None:
        edges = [_column(given.edge_column, "edge_column", names, width)]
        nodes = [j for j in nodes if j not in edges]
    if given.node_column is not None:
        nodes = [_column(given.node_column, "node_column", names, width)]
        edges = [j for j in edges if j not in nodes]
    asked = given.node_column is not None or given.edge_column is not None
    rest = [j for j in others if j not in nodes + edges]
    if (asked or len(edges) == 1) and len(rest) == 1:
        nodes, edges = nodes or rest, edges or rest

    if len(nodes) == len(edges) == 1 and len({*nodes, *edges, weight}) == 3:
        spills = not asked and words[nodes[0]] == "nodes" and width > len(names)
        if not spills:
            chosen = {nodes[0]: "n", edges[0]: "e", weight: "w"}
            roles = "".join(chosen.get(j, "-") for j in range(len(names) or width))
            return Columns(roles + ("!" if names else "-"), weight_last)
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
    return Columns(roles + ("!" if closed else "n"), weight_last)


def _weight_column(
    option: Any, names: list[str], words: list[str | None], width: int
) -> int | None:
    """Return the column of weights, -1 for each row's last cell, or None."""
    if isinstance(option, str) and option not in names:
        option = {"first": 0, "last": -1}.get(option, option)
    if option is False:
        return None
    if option is not None and option is not True:
        return -1 if option == -1 else _column(option, "weights", names, width)
    if words.count("weight") > 1:
        raise ValueError(f"several of the columns {names} hold weights; choose with weights=")
    if (
        words[-2:] in (["nodes", "weight"], ["edge", "weight"])
        and words[0] in ("nodes", "edge", "id")
        and "node" not in words
    ):
        return -1  # the members fill any number of cells
    return words.index("weight") if "weight" in words else -1 if option else None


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
