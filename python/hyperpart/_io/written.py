"""How to tell a file that `write` made, which is an edge list whatever else it looks like."""

import graphlib
import itertools
import re
from typing import Any

from hyperpart._hypergraph.tables import words
from hyperpart._io.delimited import Row, Text

ISOLATED = b"# isolated nodes: "  # begins only such a file


def needs_header(name: str) -> bool:
    """Whether a name could pass for a weight, a heading or Excel's hint."""
    return bool(words.NUMBER.match(name) or words.role(name) or name[:4] == "sep=")


def is_unheaded(source: Text, rows: list[Row]) -> bool:
    """Whether these are the first rows of one that has no header."""
    edges = [row.cells for row in rows]
    if not (is_sorted(edges) and is_quoted(source, rows)):
        return source.data.startswith(ISOLATED)
    names = set(itertools.chain(*edges))
    return words.kind(names) == "integers" or not any(map(needs_header, names))


def is_quoted(source: Text, rows: list[Row]) -> bool:
    """Whether the only blanks or separators outside quotes are one that `write` uses."""
    bare = b"".join(source.data[rows[0].begin : rows[-1].end].split(b'"')[::2])
    marks = {mark.decode() for mark in re.findall(b"[ \t,;|]", bare)}
    return marks <= {source.separator} - {";"}


def is_sorted(edges: list[list[Any]]) -> bool:
    """Whether members ascend, and edges by size and then by members."""
    if all(re.fullmatch("-?[0-9]{1,99}", cell) for edge in edges for cell in edge):
        edges = [[*map(int, edge)] for edge in edges]
    ordered = all(a < b for edge in edges for a, b in itertools.pairwise(edge))
    return ordered and all((len(a), a) < (len(b), b) for a, b in itertools.pairwise(edges))


def has_some_order(edges: list[list[str]]) -> bool:
    """Whether they do so in some order of the nodes, as after `nodes=`."""
    order = graphlib.TopologicalSorter[str]()
    steps = (
        next((x for x in zip(a, b, strict=False) if x[0] != x[1]), ("", ""))
        for a, b in itertools.pairwise(edges)
        if len(a) >= len(b)
    )
    for earlier, later in itertools.chain(steps, *map(itertools.pairwise, edges)):
        order.add(later, earlier)
    try:
        order.prepare()
    except graphlib.CycleError:
        return False
    return sorted(edges, key=len) == edges
