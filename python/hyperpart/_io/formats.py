"""Files in and out. This chooses the format; a module for each does the rest."""

import os
import re
import warnings
from typing import Any

import numpy as np

from hyperpart._hypergraph import Hypergraph, as_hypergraph
from hyperpart._io import arrays, edge_list, hif, hmetis, label_table
from hyperpart._io.columns import Options
from hyperpart._io.files import Source, as_utf8, contents, replacing
from hyperpart._runtime.execution import Context, execution

# Each format's name, and the extensions that also stand for it.
FORMATS = {
    "edges": ("csv", "tsv", "tab", "txt", "edgelist"),
    "hif": ("json",),
    "hmetis": ("hgr",),
    "mtx": ("mm",),
    "npy": (),
    "part": ("partition",),
}
_FORMAT_OF = {alias: name for name, aliases in FORMATS.items() for alias in (name, *aliases)}
_SEPARATORS = {"tsv": "\t", "tab": "\t", "txt": " ", "edges": " ", "edgelist": " "}
_VALUES_LOST = "this format holds the members but not their values; .json and .mtx hold both"
_FOREIGN = ("xlsx", "xls", "ods", "parquet", "npz", "pkl", "zip", "bz2", "xz", "zst", "png", "pdf")


def read(
    path: Any,
    format: str | None = None,
    header: bool | int | None = None,
    weights: str | int | bool | None = None,
    node_column: str | int | None = None,
    edge_column: str | int | None = None,
    *,
    separator: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Hypergraph:
    """Read a hypergraph from an edge list, a long table, HIF, hMETIS, Matrix Market or .npy.

    Parameters
    ----------
    path
        A path or an open file, gzipped or not.
    format
        "edges" (long tables too), "hif", "hmetis", "mtx" or "npy", or an extension such as "csv".
        By default, from the name and content.
    header
        Whether a table has a header, or how many rows its title and header fill. By default,
        from the content.
    weights
        The column of weights: its name, its number from 0, or -1 for each row's last cell. False
        says that there is none. By default, the column headed "weight".
    node_column, edge_column
        A long table's two columns, by name or number. By default, those headed "node" and "edge".
    separator
        One of ",", ";", "|", a tab or a space. By default, from the content.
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
    with execution(threads, progress, blas=False) as context:
        options = Options(header, weights, node_column, edge_column, separator)
        return load(path, format, options, context).hypergraph


def load(
    path: Any, format: str | None, options: Options, context: Context, numbered: bool = False
) -> Source:
    """Do the work of `read`, and also return what was skipped or assumed.

    If `numbered`, edges without ids get their place in the file as one.
    """
    name = _name(path, "read")
    kind = _FORMAT_OF.get(_extension(name, format))
    given = [key for key, value in options._asdict().items() if value is not None]
    if options.separator not in (None, ",", ";", "|", "\t", " "):
        raise ValueError("separator must be a comma, a semicolon, |, a tab or a space")
    notes: list[str] = []
    context.stage("reading")
    try:
        # The reader gets the only reference, so that it can free the text before sorting edges.
        held = [contents(path, context)]
        if kind != "npy" and not held[0].startswith(b"\x93NUMPY"):
            held = [as_utf8(held[0], notes, context)]
        if format is None:
            kind = _by_signature(held[0]) or kind
        if kind is None:
            counts = not given and hmetis.resembles(held[0], context)
            kind = "hmetis" if counts else "edges"
            notes += ["read as hMETIS, since the first line counts the others"] * counts
        if kind == "part":
            raise ValueError("a partition file holds labels, not edges; use numpy.loadtxt")
        if kind == "edges":
            source = edge_list.read(held.pop(), options, context, numbered)
        elif given:
            raise ValueError(f"{given[0]}= is for edge lists and tables, and this is {kind}")
        else:
            source = {
                "hif": hif.read,
                "hmetis": hmetis.read,
                "mtx": arrays.read_matrix_market,
                "npy": arrays.read_npy,
            }[kind](held.pop(), context, numbered)
    except ValueError as error:
        raise ValueError(f"{name}: {error}" if name else str(error)) from None
    source.notes[:0] = notes
    return source


def _by_signature(data: bytes) -> str | None:
    if data.startswith(b"\x93NUMPY"):
        return "npy"
    if re.match(rb"\s*+%%?MatrixMarket", data):
        return "mtx"
    if re.match(rb'\s*+\{\s*+["}]', data):
        return "hif"
    return None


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
        Whether, in a table of labels, a name that a spreadsheet would run gets an apostrophe.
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
    if _VALUES_LOST in notes:
        warnings.warn(_VALUES_LOST, stacklevel=2)


def output_format(path: Any, format: str | None, labelled: bool) -> tuple[str, str]:
    """Return the format and separator for a file to write, or raise if it cannot hold this."""
    extension = _extension(_name(path, "write"), format)
    kind = _FORMAT_OF.get(extension, "edges")
    if extension in _FOREIGN:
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
            edge_list.write(H, stream.write, separator, context)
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
