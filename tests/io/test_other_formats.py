"""HIF, hMETIS, Matrix Market and .npy, and what holds for every format."""

import gzip
import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from contents import content, expect, parse
from hypothesis import example, given, settings
from hypothesis import strategies as st

import hyperpart as hp

SHARED = Path(__file__).resolve().parents[3] / "shared/data/formats"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")


def written(H, format, **options):
    hp.write(H, file := io.BytesIO(), format=format, **options)
    return file.getvalue()


def hypergraphs(ids, weights, sizes=(1, 4)):
    edge = st.lists(ids, min_size=sizes[0], max_size=sizes[1], unique=True)
    return st.builds(
        lambda rows, extra: hp.Hypergraph(
            [edge for edge, _ in rows],
            [weight for _, weight in rows],
            set(extra).union(*(edge for edge, _ in rows)),
        ),
        st.lists(st.tuples(edge, weights), max_size=6),
        st.lists(ids, max_size=2),
    )


ANY_WEIGHT = st.just(1) | st.floats(0, 1e300) | st.sampled_from([1.125, 1250.0, 2.5])
AWKWARD = ["node1", "weight", "nodes", "edge", "Total", "#a", "% b", "007", "0.5", "1 2", "sep=;"]
NAMES = st.sampled_from(AWKWARD) | st.text('ab,; \t"\r\n#%`{é北.\ufeff\xa0', min_size=1, max_size=4)


@settings(max_examples=60)
@given(
    hypergraphs(st.integers(-(2**65), 2**65), ANY_WEIGHT)
    | hypergraphs(st.integers(0, 9), st.just(1))
    | hypergraphs(NAMES, ANY_WEIGHT)
    | hypergraphs(NAMES, st.just(1))
    | hypergraphs(NAMES, ANY_WEIGHT, (2, 2))
)
@example(H=hp.Hypergraph([["sep=;"]]))
@pytest.mark.parametrize("format", ["csv", "tsv", "txt", "hif"])
def test_round_trip_keeps_ids_weights_and_isolated_nodes(format, H):
    back = parse(written(H, format))
    assert back.nodes.tolist() == H.nodes.tolist()
    assert content(back) == content(H)


@settings(max_examples=60)
@given(hypergraphs(st.integers(0, 9), st.integers(1, 3)))
@pytest.mark.parametrize(("format", "first"), [("hmetis", 1), ("mtx", 0)])
def test_round_trip_numbers_the_nodes(format, first, H):
    back = parse(written(H, format), format=format)
    assert back.nodes.tolist() == list(range(first, H.n_nodes + first))
    assert np.array_equal(back._edges.pins, H._edges.pins)
    assert np.array_equal(back.sizes, H.sizes)
    assert np.array_equal(back.weights, H.weights)


@settings(max_examples=60)
@given(
    st.sampled_from([st.integers(-(2**63), 2**63 - 1), NAMES]).flatmap(
        lambda ids: hypergraphs(ids, st.integers(1, 3), (3, 3))
    )
)
def test_round_trip_of_edge_arrays(H):
    H = hp.Hypergraph(H.edges(), H.weights)
    data = written(H, "npy")
    assert content(parse(data)) == content(H) == content(hp.Hypergraph(np.load(io.BytesIO(data))))


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.txt", "a", "a.json", "a.hgr", "a.npy"])
@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_the_name_chooses_the_format(tmp_path, name, suffix):
    H = hp.Hypergraph([[1, 2, 3], [2, 3, 4]], [2, 1])
    hp.write(H, path := tmp_path / (name + suffix))
    assert content(hp.read(path)) == content(H)
    assert path.read_bytes().startswith(b"\x1f\x8b") == bool(suffix)
    assert os.listdir(tmp_path) == [path.name]


@pytest.mark.parametrize("format", ["hif", "hmetis", "npy", "csv"])
def test_the_content_chooses_the_format(format):
    H = hp.Hypergraph([[i, i + 1] for i in range(1, 30)])
    assert content(parse(gzip.compress(written(H, format)))) == content(H)


@pytest.mark.parametrize(
    ("H", "format", "message"),
    [
        (hp.Hypergraph([[1, "1"]]), "csv", "same as text"),
        (hp.Hypergraph([["", "a"]]), "csv", "cannot hold the id"),
        (hp.Hypergraph([[(1, 2), "(1, 2)"]]), "hif", "same as text"),
        (hp.Hypergraph([[1, 2]], [0.5]), "hmetis", "whole numbers"),
        (hp.Hypergraph([[1, 2]], [0.5]), "mtx", "repeated edges"),
        (hp.Hypergraph([[1, 2], [1, 2, 3]]), "npy", "several sizes"),
        (hp.Hypergraph([[1, 2]], nodes=[1, 2, 3]), "npy", "isolated"),
        (hp.Hypergraph([[1, 2]]), "part", "none were given"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_and_the_old_file_stays(tmp_path, H, format, message):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(ValueError, match=message):
        hp.write(H, path, format=format)
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["out"])


def test_writing_keeps_links_and_permissions(tmp_path):
    (real := tmp_path / "real.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(real)
    hp.write([[1, 2]], link)
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "1,2\n",
        0o600,
    )
    with pytest.raises(FileNotFoundError, match="absent/a.csv"):
        hp.write([[1, 2]], tmp_path / "absent/a.csv")


def test_labels():
    H = hp.Hypergraph([["=1+1", "-5", "a,b"]], nodes=["=1+1", "-5", "a,b", "@x"])
    labels = [0, 0, 1, -1]
    table = b"node,label\n'=1+1,0\n-5,0\n\"a,b\",1\n'@x,-1\n"
    assert written(H, "csv", labels=labels) == table
    assert written(H, "csv", labels=labels, escape_formulas=False) == table.replace(b"'", b"")
    assert written(H, "part", labels=dict(zip(H.nodes, labels, strict=True))) == b"0\n0\n1\n1\n"
    nodes = json.loads(written(H, "hif", labels=labels))["nodes"]
    assert [record["attrs"]["label"] for record in nodes] == labels
    with pytest.raises(ValueError, match="4 nodes"):
        written(H, "csv", labels=[0])
    with pytest.raises(ValueError, match="cannot hold labels"):
        written(H, "hmetis", labels=labels)


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("% about\n2 5\n1 2 3\n% more\n3 4 \n\n", None),
        ("2 5 0\r\n1 2 3\r\n3 4", None),
        ("2 5 1\n7 1 2 3\n2 3 4\n", [7, 2]),
        ("2 5 10\n1 2 3\n3 4\n9\n0\n9\n9\n9\n", None),
        ("2 5 11\n7 1 2 3\n2 3 4\n9\n0\n9\n9\n9\n", [7, 2]),
    ],
)
def test_hmetis_variants(text, weights):
    H = parse(text, format="hmetis")
    assert H.nodes.tolist() == [1, 2, 3, 4, 5]
    assert content(H) == expect([1, 2, 3], [3, 4], weights=weights)


def hif(**parts):
    return json.dumps(
        {"incidences": [{"edge": "e", "node": 1}, {"edge": "e", "node": "1"}]} | parts
    )


def test_hif_weights_and_nodes():
    H = parse(hif(nodes=[{"node": 2.0}], edges=[{"edge": "e", "attrs": {"weight": 3}}]))
    assert (H.nodes.tolist(), content(H)) == ([1, 2, "1"], {frozenset([1, "1"]): 3})
    both = hif(edges=[{"edge": "e", "weight": 2, "attrs": {"weight": 3}}, {"edge": "e"}])
    assert parse(both).weights.tolist() == [2]


BANNER = "%%MatrixMarket matrix coordinate pattern general\n"


def test_matrix_market_is_nodes_by_edges():
    matrix = np.array([[1, 0], [1, 0], [2, 1], [0, 1], [0, 0]])
    scipy.io.mmwrite(file := io.BytesIO(), matrix)
    H = parse(file.getvalue())
    assert (H.n_nodes, content(H)) == (5, expect([0, 1, 2], [2, 3]))
    assert content(parse(BANNER + "2 1 2\r1 1\r2 1 ")) == expect([0, 1])
    assert parse("%%MatrixMarket matrix array real general\n0 1\n1.5\n").n_nodes == 0
    assert scipy.io.mmread(io.BytesIO(written(H, "mtx")), spmatrix=False).shape == (5, 2)


def npy(shape, descr="<i8"):
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue() + bytes(16)


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("hmetis", "", "line 1: an hMETIS file starts"),
        ("hmetis", "%\n2 3 4\n1 2\n", "line 2: an hMETIS file starts"),
        ("hmetis", "3 3\n1 2\n2 3\n", "ends early, at line 3"),
        ("hmetis", "1 3\n1 2\n2 3\n", "line 3 is one too many"),
        ("hmetis", "2 3\n1 2\n0 1\n", "line 3: '0' is not a node"),
        ("hmetis", "2 3\n1 2\n1 4\n", "line 3: '4' is not a node"),
        ("hmetis", "2 3\n1 x\n1 2\n", "line 2: 'x' is not a node"),
        ("hmetis", "1 2 10\n1 2\n1 2\n1\n", "line 3: a node's weight"),
        ("hif", '{\n"incidences": [{"edge"', "line 2.*truncated"),
        ("hif", "[" * 100_000, "nested too deeply"),
        ("hif", "{}", '"incidences"'),
        ("hif", hif(nodes=[{"node": True}]), r"nodes\[0\] has the node True"),
        ("hif", hif(edges=[{"edge": "e", "wieght": 2}]), "wieght"),
        ("hif", hif(edges=[{"edge": "e", "weight": -1}]), r"edges\[0\].*negative"),
        ("hif", hif(edges=[{"edge": "e", "weight": w} for w in (1, 2)]), "second weight"),
        ("mtx", BANNER + "2 2 3\n1 1\n2 1\n", "line 4.*[Tt]runcated"),
        ("mtx", BANNER + "2 2 2\n1 1\n3 1\n", "Line 4"),
        (
            "mtx",
            BANNER.replace("pattern", "real") + "% a, b\n1 1 1\n1 1 0,5\n",
            "line 4 has a comma",
        ),
        ("npy", npy((1, 1), "<U1")[:-16] + b"\x00\xd8\0\0", "not Unicode"),
        ("npy", npy((1, 1), ">U1")[:-16] + b"\x01\0\0\0", "not Unicode"),
        ("mtx", "%%MatrixMarket matrix array real symmetric\n1 2\n1\n1\n", "no symmetric matrix"),
        ("npy", npy((3, 3)), "truncated"),
        ("npy", npy((2,)), "a row of ids"),
        ("npy", npy((1, 2), "|O"), "a row of ids"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_malformed_files(format, text, message):
    with pytest.raises(ValueError, match=message):
        parse(text, format=format)


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("hmetis", f"{10**12} 5\n1 2\n"),
        ("hmetis", f"1 {10**12}\n1 2\n"),
        ("mtx", f"{BANNER}5 {10**12} 1\n1 1\n"),
        ("mtx", f"{BANNER}5 5 {10**12}\n1 1\n"),
        ("npy", npy((10**12, 3))),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_header_that_claims_too_much_is_refused_with_the_size(format, text):
    with pytest.raises(MemoryError, match="needs .* GiB"):
        parse(text, format=format)


@needs_shared
def test_the_standards_own_files():
    import jsonschema

    schema = json.loads((SHARED / "hif/schema.json").read_text())
    compliant = [*(SHARED / "hif/compliant").iterdir(), SHARED / "hif/lesmis.hif.json"]
    for path in compliant:
        document, H = json.loads(path.read_text()), hp.read(path)
        named = {x["node"] for x in document["incidences"] + document.get("nodes", [])}
        assert set(H.nodes.tolist()) == named
        jsonschema.validate(json.loads(written(H, "hif", labels=[0] * H.n_nodes)), schema)
    for path in (SHARED / "hif/non-compliant").iterdir():
        with pytest.raises(ValueError, match=path.name):
            hp.read(path)
    plain, weighted = (hp.read(SHARED / f"hmetis/ibm01{x}.hgr") for x in ("", ".weight"))
    assert (plain.n_nodes, plain.weights.sum()) == (12752, 14111)
    assert content(plain) == content(weighted)
