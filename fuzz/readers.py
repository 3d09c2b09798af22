"""Atheris on `hyperpart.read`. The first byte picks the options, and the rest is the file.

A file must be refused with ValueError or MemoryError, or give a hypergraph that survives being
written and read again.
"""

import io
import resource
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["hyperpart"]):
    import hyperpart as hp

FORMAT = sys.argv.pop(1)
FOLDER = tempfile.TemporaryDirectory()
warnings.simplefilter("ignore", hp.InputNote)
OPTIONS = [
    *[{}] * 4,
    {"header": True},
    {"header": False},
    {"header": 2},
    {"weights": -1},
    {"weights": False},
    {"weights": 0},
    {"weights": "weight"},
    {"node_column": 0, "edge_column": 1},
    {"edge_column": "edge", "weights": True},
    {"node_column": 1, "edge_column": [0, 2], "value_column": 3},
    {"node_column": 1, "split": ","},
    {"split": ";", "missing": "NA"},
    {"shape": "members", "edge_column": 0},
    *({"shape": x} for x in ("edges-by-nodes", "adjacency", "categorical", "hyperedge-index")),
]


def content(H):
    edges = zip(map(frozenset, H.edges()), H.weights.tolist(), strict=True)
    return set(H.nodes.tolist()), dict(edges)


def saved(data):
    if FORMAT != "benson":
        return io.BytesIO(data)
    for name, part in zip(("nverts", "simplices"), data.partition(b"|")[::2], strict=True):
        (path := Path(FOLDER.name, f"x-{name}.txt")).write_bytes(part)
    return path


def check(data):
    options = OPTIONS[data[0] % len(OPTIONS)] if data and FORMAT == "edges" else {}
    try:
        H = hp.read(saved(data[1:]), FORMAT, threads=1, **options)
    except ValueError, MemoryError:
        return
    if H.n_nodes < 1000 and not H._valued_edges.values.size:
        format = (
            ["csv", "tsv", "txt"][len(data) % 3]
            if FORMAT == "edges" and len(options) < 2 and "shape" not in options
            else "hif"
        )
        hp.write(H, file := io.BytesIO(), format=format, threads=1)
        again = hp.read(io.BytesIO(file.getvalue()), threads=1)
        assert content(again) == content(H), file.getvalue()


# Under this limit a header's large claims are refused, where they would only take time.
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
atheris.Setup(sys.argv, check)
atheris.Fuzz()
