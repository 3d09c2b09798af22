"""METIS graphs: a line of counts, and then each node's neighbours."""

import re

import numpy as np

from hyperpart._hypergraph.listing import Listing
from hyperpart._io.delimited import Text
from hyperpart._io.files import Contents, Request, numbers
from hyperpart._runtime.arguments import Array

_HEADER = re.compile(
    rb"(?:\s|%[^\r\n]*+)*+([0-9]{1,10})[ \t]+([0-9]{1,18})"
    rb"(?:[ \t]+([01]{1,3})(?:[ \t]+([0-9]{1,3}))?)?[ \t]*+(?=[\r\n]|\Z)"
)
_SPARE_LINES = 10  # empty ones at the end
_EMPTY_LINE = re.compile(rb"(\r\n|\n|\r(?!\n))[ \t]*+(?=[\r\n])")


def read_if_it_fits(data: bytes, request: Request) -> Contents | None:
    """Read a file whose first line counts its lines, and whose lines list each other.

    One named .graph that only starts so is refused.
    """
    if not (header := _HEADER.match(data)) or not int(header[2]):
        return None
    lines = data.count(b"\n", header.end()) or data.count(b"\r", header.end())
    if lines > int(header[1]) + data.count(b"%") + _SPARE_LINES or int(header[1]) < 2:
        return None
    try:
        return (
            read(data, request)
            if request.name.endswith(".graph") or lines >= int(header[1])
            else None
        )
    except ValueError as error:
        if not request.name.endswith(".graph"):
            return None
        others = " or ".join(request.spelling({"format": x}) for x in ("hmetis", "edges"))
        raise ValueError(f"{error}; if this is not a METIS graph, pass {others}") from None


def read(data: bytes, request: Request) -> Contents:
    if not (header := _HEADER.match(data)):
        raise ValueError("a METIS file starts with the numbers of nodes and edges")
    nodes, edges, variant = int(header[1]), int(header[2]), (header[3] or b"").zfill(3).decode()
    leading, step = int(variant[0]) + int(variant[1]) * int(header[4] or 1), 1 + int(variant[2])
    # An empty line is a node without neighbours, which the scanner would skip.
    begin = header.end()
    source = Text(data[:begin] + _EMPTY_LINE.sub(rb"\1-1", data[begin:]), " ", request.context)
    parsed = source.parse(begin, "n")

    def check(faults: Array, rows: Array | None, cause: str) -> None:
        if faults.any():
            at = int(faults.argmax())
            raise ValueError(
                f"{source.line(begin, at if rows is None else int(rows[at]))}: {cause}"
            )

    sizes = parsed.listing.sizes
    row = np.repeat(np.arange(parsed.rows), sizes)
    if parsed.names:
        words = np.array([not re.fullmatch("-?[1-9][0-9]{0,17}|0", x) for x in parsed.names])
        check(words[parsed.ids], row, "a METIS file holds only whole numbers")
    place = np.arange(len(row)) - np.repeat(np.cumsum(sizes) - sizes, sizes) - leading
    listed = (place >= 0) & ((parsed.ids != -1) | (sizes[row] > 1))
    check(np.bincount(row[listed]) % step > 0, None, "a neighbour's weight is missing")
    places = np.flatnonzero(listed & (place % step == 0))
    row, other = row[places], parsed.ids[places].astype(np.int64) - 1
    weights = parsed.ids[places + 1].astype(float) if step == 2 else np.ones(len(row))
    if not nodes - 1 <= parsed.rows or len(row) != 2 * edges:
        raise ValueError(
            f"{source.line(0)} declares {nodes:,} nodes and {edges:,} edges, each listed twice, "
            f"but there are {parsed.rows:,} lines and {len(row):,} neighbours"
        )
    outside = (other < 0) | (np.maximum(row, other) >= nodes) | (other == row) | (weights < 0)
    check(outside, row, f"neighbours are other nodes from 1 to {nodes:,}, and weights not negative")
    there, back = (
        np.lexsort((weights, row * nodes + other)),
        np.lexsort((weights, other * nodes + row)),
    )
    lone = (
        (row[there] != other[back])
        | (other[there] != row[back])
        | (weights[there] != weights[back])
    )
    check(
        lone, np.minimum(row[there], other[back]), "an edge must be listed alike by both its nodes"
    )
    once = row < other
    pins = np.column_stack([row[once], other[once]]).astype(np.int32).reshape(-1)
    listing = Listing(pins, 2, weights[once], ids=numbers(edges, request.numbered))
    return Contents(np.arange(1, nodes + 1), listing, ["ignored the node weights"] * bool(leading))
