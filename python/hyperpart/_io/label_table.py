"""The CSV of labels, which people open in spreadsheets."""

import re
from typing import Any

import numpy as np

from hyperpart._io.delimited import quoted
from hyperpart._io.files import Sink
from hyperpart._runtime.arguments import Array

_FORMULA = re.compile(r"(?![-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?\Z)(\s*[-+=@]|[\t\r])")
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]|^\s|\s$')
_BATCH = 1 << 15


def checked(labels: Any, nodes: Array) -> tuple[Array, Array | None]:
    """Return the labels and any confidence from a Partition, a dict or a sequence."""
    confidence = getattr(labels, "confidence", None)
    if hasattr(labels, "labels"):
        if labels.nodes is not nodes and not np.array_equal(labels.nodes, nodes):
            raise ValueError("these labels are of another hypergraph: the nodes differ")
        labels = labels.labels
    elif isinstance(labels, dict):
        if absent := [node for node in nodes.tolist() if node not in labels]:
            raise ValueError(f"labels has no entry for node {absent[0]!r}")
        labels = [labels[node] for node in nodes.tolist()]
    array = np.asarray(labels)
    if array.shape != nodes.shape:
        raise ValueError(f"labels has shape {array.shape}, but there are {len(nodes):,} nodes")
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"labels must be integers, not {array.dtype}")
    return array.astype(np.int64), confidence


def write(
    nodes: Array, labels: Array, confidence: Array | None, sink: Sink, separator: str, escape: bool
) -> int:
    """Write the table, and count the names that got an apostrophe to keep them text."""
    escaped = 0

    def cell(node: Any) -> str:
        nonlocal escaped
        name = str(node)
        if escape and _FORMULA.match(name):
            name, escaped = "'" + name, escaped + 1
        return quoted(name, _NEEDS_QUOTES)

    columns = {"node": nodes, "label": labels}
    if confidence is not None:
        columns["confidence"] = confidence
    line = separator.join(["%s", "%d", "%.4g"][: len(columns)]) + "\n"
    sink(f"{separator.join(columns)}\n".encode())
    for at in range(0, len(nodes), _BATCH):
        names, *rest = (column[at : at + _BATCH].tolist() for column in columns.values())
        names = names if nodes.dtype.kind in "iu" else map(cell, names)
        sink("".join(map(line.__mod__, zip(names, *rest, strict=True))).encode())
    return escaped
