"""The formats of public collections: GMT gene sets, Benson's simplices, and KONECT."""

import re

import numpy as np

from hyperpart._hypergraph.ids import id_array, index_ids
from hyperpart._hypergraph.listing import Listing
from hyperpart._hypergraph.tables.table import listed
from hyperpart._hypergraph.tables.words import shown
from hyperpart._io import cells, dialect, edge_list
from hyperpart._io.delimited import Parsed, Text
from hyperpart._io.files import Contents, Request, as_utf8, contents, numbers
from hyperpart._runtime.arguments import Array

_BENSON_NAME = re.compile(r"(.*)(nverts|simplices)(\.txt(?:\.gz)?)", re.DOTALL)
KONECT_START = re.compile(rb"\s*+% *(bip|a?sym)[ \t]+\w+[ \t,;]*[\r\n]")


def read_gmt(data: bytes, request: Request) -> Contents:
    """Each line has a set's name, a description and the members, between tabs."""
    separator = request.options.separator or "\t"
    if request.options.separator is None and b"\t" not in data and data.strip():
        spell = request.spelling
        raise ValueError(
            f"GMT has tabs between its cells, and this has none; pass {spell({'separator': ','})} "
            f"or whatever stands for them, or {spell({'format': 'edges'})} for one edge a line"
        )
    # GMT has no quotes of its own, but a spreadsheet adds them in pairs around whole cells.
    data = re.sub(rb'(?m)^([^\t\r\n]*+\t)"(?![^\t\r\n]*"(?:\t|\r?$))', rb"\1", data)
    source = Text(data, separator, request.context, hashtags=True)
    names, members = source.parse(0, "n-"), source.parse(0, "--n")
    if names.layout != 1 if isinstance(names.layout, int) else names.rows:
        row = int(np.diff(names.layout).argmin())
        raise ValueError(f"{source.line(0, row)}: the set has no name")
    ids, seen = _ids(names).tolist(), dict[object, int]()
    for row, name in enumerate(ids):  # as in `union`, a name that is taken gets a number
        seen[name] = count = seen.get(name, 0) + 1
        ids[row] = name if count == 1 else (name, count)
    nodes, pins = index_ids(
        id_array(cells.as_ids(members.names)) if members.names else members.ids, request.context
    )
    notes = [f"comments skipped: {members.comments:,}"] * bool(members.comments)
    pins = pins[members.ids] if members.names else pins
    return Contents(nodes, Listing(pins, members.layout, ids=id_array(ids)), notes)


def _ids(parsed: Parsed) -> Array:
    return id_array(cells.as_ids(parsed.names))[parsed.ids] if parsed.names else parsed.ids


def is_benson(data: bytes, name: str) -> bool:
    """Whether a file has the name of one of Benson's pair, and one number a line, if any."""
    return bool(
        _BENSON_NAME.fullmatch(name) and re.match(rb"(\s*+[0-9]++ *+[\r\n]){2}|\s*+\Z", data)
    ) and not re.search(rb"[0-9][ ,\t]+[0-9]", data)


def read_benson(data: bytes, request: Request) -> Contents:
    """NAME-nverts.txt has each edge's size, and NAME-simplices.txt all the members."""
    if not (parts := _BENSON_NAME.fullmatch(request.name)):
        raise ValueError("Benson's format is two files, NAME-nverts.txt and NAME-simplices.txt")
    columns = {}
    for part in ("nverts", "simplices"):
        path = parts[1] + part + parts[3]
        if part == parts[2]:
            text = data
        else:
            text = as_utf8(contents(path, request.context), None, [], request.context)
        source = Text(text, " ", request.context)
        parsed = columns[part] = source.parse(0, "n")
        if parsed.names or len(parsed.ids) != parsed.rows or (parsed.ids < 0).any():
            rows = source.rows(0, limit=parsed.rows)
            row = next(x for x in rows if not re.fullmatch("0|[1-9][0-9]{0,17}", " ".join(x.cells)))
            place = f"{source.line(row.begin)} of {path}"
            raise ValueError(f"{place} is {shown(*row.cells)}, not one whole number")
    sizes, members = columns["nverts"].ids, columns["simplices"].ids
    if sizes.sum(dtype=float) != len(members):
        raise ValueError(
            f"the sizes in nverts add up to {sizes.sum(dtype=float):,.0f}, but simplices has "
            f"{len(members):,} members; one of the two is cut short"
        )
    nodes, pins = index_ids(members, request.context)
    offsets = np.r_[0, np.cumsum(sizes, dtype=np.int64)]
    return Contents(nodes, Listing(pins, offsets, ids=numbers(len(sizes), request.numbered)), [])


def read_konect(data: bytes, request: Request) -> Contents:
    """Each line has two ids, and perhaps a weight and a time. In `% bip`, a node and its edge."""
    if not (start := KONECT_START.match(data)):
        raise ValueError(
            "a KONECT file starts with % bip, % sym or % asym, and its kind of weights"
        )
    source, begin = dialect.split(data, request.options.separator, request.context)
    rows, given = dialect.head(source, begin, None), request.options._replace(header=False)
    width = min((len(row.cells) for row in rows), default=0)
    weighted = width > 2 and given.weights is None and given.value_column is None
    if start[1] != b"bip":
        given = given._replace(node_column=[0, 1], weights=2 if weighted else given.weights)
    elif given.node_column is None or given.edge_column is None:
        node = int(listed(given.node_column) == [1] or listed(given.edge_column) == [0])
        given = given._replace(node_column=node, edge_column=1 - node)
    if start[1] == b"bip" and weighted:
        given = given._replace(value_column=2)
    if not rows:
        given = request.options
    try:
        found = edge_list.read(data, request._replace(options=given))
    except ValueError as error:
        if not (weighted and "not negative" in str(error)):
            raise
        unweighted = request.spelling({"weights": False})
        raise ValueError(f"{error}, or pass {unweighted} to ignore the third column") from None
    notes = [note for note in found.notes if not note.startswith("comments")]
    return found._replace(notes=notes + ["ignored the times"] * (width > 3))
