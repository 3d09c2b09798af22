"""XGI, HyperNetX and hypergraphx, against the real packages."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from contents import content, expect

import hyperpart as hp

EDGES, WEIGHTS = [("a", "b"), ("b", "c"), ("c", "d"), ("a", "d")], [9, 1, 9, 1]
WANTED = expect(*EDGES, weights=WEIGHTS)


def check(theirs, isolated="z"):
    H = hp.Hypergraph(theirs)
    assert (H.nodes.tolist(), content(H)) == ([*"abcd", *isolated], WANTED)
    wanted = {"a": 0, "b": 0, "c": 1, "d": 1} | dict.fromkeys(isolated, -1)
    assert hp.partition(theirs, 2).to_dict() == wanted
    assert hp.cooccurrence(theirs).shape == (H.n_nodes, H.n_nodes)


def test_xgi(tmp_path):
    xgi = pytest.importorskip("xgi")
    theirs = xgi.Hypergraph()
    theirs.add_node("z")
    for edge, weight in zip(EDGES, WEIGHTS, strict=True):
        theirs.add_edge(edge, **({"weight": weight} if weight > 1 else {}))
    check(theirs)
    assert hp.Hypergraph(theirs, [1] * 4).weights.tolist() == [1] * 4
    assert content(hp.Hypergraph(xgi.DiHypergraph([([1, 2], [3])]))) == expect([1, 2, 3])
    assert hp.Hypergraph(xgi.SimplicialComplex([[1, 2, 3]])).n_edges == 4
    assert hp.Hypergraph(xgi.Hypergraph()).n_nodes == 0

    xgi.write_hif(theirs, path := tmp_path / "a.json")
    check(hp.read(path))
    hp.write(theirs, path, labels=[0, 0, 1, 1, -1])
    check(back := xgi.read_hif(path))
    assert back.nodes["c"] == {"label": 1}


def test_hypernetx(tmp_path, monkeypatch):
    hnx = pytest.importorskip("hypernetx")
    properties = {f"e{e}": {"weight": weight} for e, weight in enumerate(WEIGHTS)}
    theirs = hnx.Hypergraph(dict(zip(properties, EDGES, strict=True)), edge_properties=properties)
    check(theirs, isolated="")

    # HyperNetX would download the schema; an empty one accepts any document.
    monkeypatch.setattr("hypernetx.hif.requests.get", lambda url: SimpleNamespace(text="{}"))
    (path := tmp_path / "a.json").write_text(json.dumps(hnx.to_hif(theirs)))
    check(hp.read(path), isolated="")
    hp.write(theirs, path, labels=[0, 0, 1, 1])
    check(back := hnx.from_hif(json.loads(path.read_text())), isolated="")
    assert back.nodes["c"].label == 1


def test_hypergraphx():
    hgx = pytest.importorskip("hypergraphx")
    theirs = hgx.Hypergraph(EDGES, weighted=True, weights=WEIGHTS)
    theirs.add_node("z")
    check(theirs)
    for other in (
        hgx.Hypergraph([(1, 2, 3)]),
        hgx.DirectedHypergraph([((1, 2), (3,))]),
        hgx.TemporalHypergraph([(1, 2, 3)], [7]),
        hgx.MultiplexHypergraph([(1, 2, 3)], ["layer"]),
    ):
        assert content(hp.Hypergraph(other)) == expect([1, 2, 3])


def test_none_of_them_is_imported(tmp_path):
    code = (
        "import sys, hyperpart as hp; hp.write([['a', 'b']], 'a.csv'); hp.read('a.csv'); "
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    heavy = {"xgi", "hypernetx", "hypergraphx", "pandas", "matplotlib", "sklearn", "tqdm"}
    assert heavy.isdisjoint(loaded)
