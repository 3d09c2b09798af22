"""Files in and out. This chooses the format; a module for each does the rest."""

import json
import os
import re
from typing import Any

import numpy as np

from hyperpart._hypergraph import Hypergraph, as_hypergraph
from hyperpart._hypergraph.tables.frames import keywords
from hyperpart._hypergraph.tables.table import Options
from hyperpart._io import (
    arrays,
    edge_list,
    hif,
    hmetis,
    label_table,
    metis,
    repositories,
    workbooks,
)
from hyperpart._io.files import Contents, Request, Source, as_utf8, contents, replacing
from hyperpart._runtime.arguments import warn
from hyperpart._runtime.execution import Context, execution

# Each format's name, and the extensions that also stand for it.
FORMATS = {
    "edges": ("csv", "tsv", "tab", "txt", "edgelist"),
    "hif": ("json",),
    "hmetis": ("hgr",),
    "mtx": ("mm",),
    "npy": (),
    "part": ("partition",),
    "gmt": (),
    "benson": (),
    "konect": (),
    "metis": (),
    "parquet": ("pq",),
    "excel": ("xlsx", "xlsm"),
}
_FORMAT_OF = {alias: name for name, aliases in FORMATS.items() for alias in (name, *aliases)}
_WRITTEN = ("edges", "hif", "hmetis", "mtx", "npy", "part")
_COLUMNS = {"weights", "node_column", "edge_column", "value_column", "split", "shape"}
# Each format's reader, and the options that it takes.
_READERS = {
    "edges": (edge_list.read, _COLUMNS | {"header", "missing", "separator"}),
    "excel": (workbooks.read_excel, _COLUMNS | {"header", "missing", "sheet"}),
    "parquet": (workbooks.read_parquet, _COLUMNS | {"missing"}),
    "npy": (arrays.read_npy, _COLUMNS | {"missing"}),
    "konect": (repositories.read_konect, _COLUMNS - {"split", "shape"} | {"separator"}),
    "gmt": (repositories.read_gmt, {"separator"}),
    "benson": (repositories.read_benson, set()),
    "mtx": (arrays.read_matrix_market, {"shape"}),
    "hif": (hif.read, set()),
    "hmetis": (hmetis.read, set()),
    "metis": (metis.read, set()),
}
_BINARY = {"npy": rb"\x93NUMPY", "parquet": rb"PAR1[\0-\x08\x0e-\x1f]", "excel": rb"PK\x03\x04"}
_TEXT = {
    "mtx": rb"\s*+%%?MatrixMarket",
    "hif": rb'\s*+\{\s*+["}]',
    "konect": repositories.KONECT_START.pattern,
}
_SEPARATORS = {"tsv": "\t", "tab": "\t", "txt": " ", "edges": " ", "edgelist": " "}
_VALUES_LOST = "this format holds the members but not their values; .json and .mtx hold both"
_FOREIGN = ("xls", "ods", "npz", "pkl", "zip", "bz2", "xz", "zst", "png", "pdf")


def read(
    path: Any,
    format: str | None = None,
    header: bool | int | None = None,
    weights: str | int | bool | None = None,
    node_column: Any = None,
    edge_column: Any = None,
    *,
    value_column: str | int | None = None,
    split: str | None = None,
    shape: str | None = None,
    missing: Any = None,
    separator: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Hypergraph:
    """Read a hypergraph from a table, or from any of the formats below.

    A table that could be two hypergraphs is refused, with the options for each. What is skipped or
    assumed is reported as an `InputNote` warning.

    Parameters
    ----------
    path
        A path or an open file, gzipped or not.
    format
        "edges" (any delimited table), "excel", "parquet", "npy", "hif" (XGI's JSON too), "hmetis",
        "metis", "mtx", "gmt", "benson" or "konect", or an extension such as "csv". By default,
        from the name and content.
    header
        Whether a table has a header, or how many rows its title and header fill. By default,
        from the content.
    weights
        The column of weights: its name, its number from 0, or -1 for each row's last cell. False
        says that there is none. By default, the column headed "weight".
    node_column, edge_column
        The columns of the nodes and of the edges' ids: a name, a number or a list of those. By
        default, those headed "node" and "edge".
    value_column
        The column of each pin's count or quantity.
    split
        The text between the names in a node cell.
    shape
        "members", "nodes-by-edges", "edges-by-nodes", "adjacency", "categorical" or
        "hyperedge-index".
    missing
        What stands for an empty cell, such as "NA", or a list of those. False says nothing does.
    separator
        One of ",", ";", "|", a tab or a space. By default, from the content.
    sheet
        A workbook's sheet, by name or number. By default, the only one that is not empty.
    encoding
        The text's. By default, whichever of UTF-8, UTF-16 and Windows-1252 it is.
    threads
        How many threads to use.
    progress
        Whether to show progress on standard error.

    Examples
    --------
    >>> import io
    >>> H = read(io.StringIO("node1;node2;weight\\nann;bob;0,5\\nbob;cy;2\\n"))
    >>> list(H.edges()), H.weights.tolist()
    ([('ann', 'bob'), ('bob', 'cy')], [0.5, 2.0])
    """
    options = Options(
        header,
        weights,
        node_column,
        edge_column,
        value_column,
        split,
        shape,
        missing,
        separator,
        sheet,
    )
    with execution(threads, progress, blas=False) as context:
        source = load(path, format, encoding, Request(options, context, keywords))
    warn(source.notes)
    return source.hypergraph


def load(path: Any, format: str | None, encoding: str | None, request: Request) -> Source:
    """Do the work of `read`, and also return what was skipped or assumed."""
    name = _name(path, "read")
    kind = _FORMAT_OF.get(_extension(name, format))
    if request.options.separator not in (None, ",", ";", "|", "\t", " "):
        raise ValueError("separator must be a comma, a semicolon, |, a tab or a space")
    request.context.stage("reading")
    try:
        # The text is freed here, before the edges are sorted.
        found = _parsed(
            contents(path, request.context),
            kind,
            format is None,
            encoding,
            request._replace(name=name),
        )
        H = Hypergraph._from_listing(found.nodes, found.edges, request.context.threads)
    except ValueError as error:
        raise ValueError(f"{name}: {error}" if name else str(error)) from None
    return Source(H, found.notes, found.document)


def _parsed(
    data: bytes, kind: str | None, by_content: bool, encoding: str | None, request: Request
) -> Contents:
    given = [key for key, value in request.options._asdict().items() if value is not None]
    notes: list[str] = []

    def signed(signatures: dict[str, bytes]) -> str | None:
        found = (x for x, signature in signatures.items() if re.match(signature, data))
        return next(found, kind) if by_content else kind

    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is an old or encrypted Excel workbook; save it as .xlsx or .csv")
    if (kind := signed(_BINARY)) not in _BINARY:
        if encoding is None and signed(_TEXT) == "hif" and json.detect_encoding(data) == "utf-8":
            encoding = None if data.isascii() else "utf-8"  # as JSON requires
        data = as_utf8(data, encoding, notes, request.context)
        kind = signed(_TEXT)
    if by_content and not given and kind in (None, "edges"):
        if repositories.is_benson(data, request.name):
            kind = "benson"
        elif kind is None and (graph := metis.read_if_it_fits(data, request)):
            return graph._replace(notes=[*notes, "read as a METIS graph", *graph.notes])
        elif kind is None and hmetis.resembles(data, request.context):
            kind = "hmetis"
            notes.append("read as hMETIS, since the first line counts the others")
    if kind == "part":
        raise ValueError("a partition file holds labels, not edges; use numpy.loadtxt")
    reader, options = _READERS[kind or "edges"]
    if unused := [option for option in given if option not in options]:
        purpose = "workbooks" if unused[0] == "sheet" else "edge lists and tables"
        raise ValueError(f"{unused[0]}= is for {purpose}, and this is {kind or 'text'}")
    found = reader(data, request)
    return found._replace(notes=notes + found.notes)


def write(
    H: Any,
    path: Any,
    labels: Any = None,
    format: str | None = None,
    *,
    escape_formulas: bool = True,
    threads: int | None = None,
    progress: bool = False,
) -> None:
    """Write a hypergraph, or its nodes' labels. The file appears whole or not at all.

    Parameters
    ----------
    H
        A `Hypergraph`, or anything that one can be built from.
    path
        A path, gzipped if it ends in .gz, or an open binary file.
    labels
        A `Partition`, a dict, or one integer for each node. HIF then holds both the hypergraph and
        the labels; .csv and .tsv hold a table of nodes and labels; .part holds the labels alone.
    format
        "edges", "hif", "hmetis", "mtx", "npy" or "part", or an extension such as "csv". By
        default, from the name.
    escape_formulas
        Whether, in an edge list or a table of labels, a name that a spreadsheet would run gets an
        apostrophe. `read` takes it off again.
    threads
        How many threads to use.
    progress
        Whether to show progress on standard error.

    Examples
    --------
    >>> import io
    >>> write([[1, 2, 3], [3, 4]], file := io.BytesIO(), format="hmetis")
    >>> file.getvalue()
    b'2 4\\n3 4\\n1 2 3\\n'
    """
    with execution(threads, progress, blas=False) as context:
        notes = save(
            Source(as_hypergraph(H, threads)), path, labels, format, escape_formulas, context
        )
    warn([note for note in notes if note == _VALUES_LOST])


def output_format(path: Any, format: str | None, labelled: bool) -> tuple[str, str]:
    """Return the format and separator for a file to write, or raise if it cannot hold this."""
    extension = _extension(_name(path, "write"), format)
    kind = _FORMAT_OF.get(extension, "edges")
    if extension in _FOREIGN or kind not in _WRITTEN:
        raise ValueError(f".{extension} is not a format that is written; use .csv or .json")
    if labelled and kind not in ("edges", "hif", "part"):
        raise ValueError(f"{kind} cannot hold labels; write .csv, .json, or .part for hMETIS")
    if kind == "part" and not labelled:
        raise ValueError("a partition file holds labels, and none were given")
    separator = "," if format == "edges" else _SEPARATORS.get(extension, ",")
    return kind, "," if labelled and separator == " " else separator


def save(
    source: Source, path: Any, labels: Any, format: str | None, escape: bool, context: Context
) -> list[str]:
    """Do the work of `write`, and return notes on what the file states differently."""
    H, notes = source.hypergraph, []
    kind, separator = output_format(path, format, labels is not None)
    if labels is not None:
        columns = label_table.columns_of(labels, H.nodes)
        labels = columns["label"]
    first = int(kind != "mtx")
    if kind in ("hmetis", "mtx", "part") and not np.array_equal(
        H.nodes, np.arange(H.n_nodes) + first
    ):
        notes.append("this format has no ids, so nodes are numbered in the order of their ids")
    if labels is None and kind not in ("hif", "mtx") and H._valued_edges.values.size:
        notes.append(_VALUES_LOST)
    context.stage("writing")
    with replacing(path) as stream:
        if kind == "hif":
            if key := hif.write(H, stream.write, labels, source.document):
                notes.append(f"labels are in the node attribute {key!r}")
        elif kind == "part":
            hmetis.write_partition(labels, stream.write)
            if (labels < 0).any():
                notes.append("this format has no -1, so unlinked nodes joined the smallest block")
        elif labels is not None:
            notes += label_table.write(columns, stream.write, separator, escape)
        elif kind == "edges":
            edge_list.write(H, stream.write, separator, escape, context)
        elif kind == "hmetis":
            hmetis.write(H, stream.write, context)
        elif kind == "mtx":
            arrays.write_matrix_market(H, stream, context)
        else:
            arrays.write_npy(H, stream, context)
    return notes


def _name(path: Any, method: str) -> str:
    if isinstance(path, str | bytes | os.PathLike):
        return os.fsdecode(path)
    if not hasattr(path, method):
        raise TypeError(f"path must be a path or an open file, not {type(path).__name__}")
    return name if isinstance(name := getattr(path, "name", ""), str) else ""


def _extension(name: str, format: str | None) -> str:
    if format is not None:
        if (extension := str(format).lower().lstrip(".")) not in _FORMAT_OF:
            raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
        return extension
    name = os.path.basename(name).lower().removesuffix(".gz")
    # hMETIS names its partition into 4 blocks NAME.part.4.
    return "part" if re.search(r"\.part\.?[0-9]+$", name) else os.path.splitext(name)[1][1:]
