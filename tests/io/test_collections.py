"""GMT, Benson's pair, XGI's JSON, KONECT, METIS, graphs in Matrix Market, Parquet and Excel."""

import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
from contents import content, expect, parse
from scipy import sparse

import hyperpart as hp


def edge_ids(H):
    return set(hp.partition(H, 1).edge_labels)


@pytest.fixture
def saved(tmp_path):
    def save(name, data):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        "S\thttp://x.org/S\tA\tNA\tC\nT\tna\tC\tD\n",
        "S\t\tA\tNA\tC\t\t\r\n\r\nT\tone, two # three\tC\tD\t\t\r\n",
        'S\t"a, b"\tA\tNA\tC\nT\t"late" genes\tC\tD',
    ],
)
def test_gmt(saved, text):
    H = hp.read(saved("sets.GMT", text))
    assert (content(H), edge_ids(H)) == (expect("A|NA|C", "C|D"), {"S", "T"})


def test_gmt_with_numbers_a_repeated_name_or_commas(saved):
    H = hp.read(saved("a.gmt", "S\tx\t1\t2\nS\ty\t2\t3\n"))
    assert (content(H), edge_ids(H)) == (expect([1, 2], [2, 3]), {"S", ("S", 2)})
    with pytest.raises(ValueError, match="separator=','"):
        hp.read(path := saved("b.gmt", "S,x,1,2\n"))
    assert content(hp.read(path, separator=",")) == expect([1, 2])


def test_bensons_pair(saved):
    for path in (saved("a-nverts.txt", "2\r\n3\r\n"), saved("a-simplices.txt", "1\n2\n2\n3\n4")):
        assert content(hp.read(path)) == expect([1, 2], [2, 3, 4])
    with pytest.raises(ValueError, match="add up to 5.*has 4"):
        hp.read(saved("a-simplices.txt", "1\n2\n2\n3\n"))
    with pytest.raises(ValueError, match="line 2 of .*simplices.txt is 'x'"):
        hp.read(saved("a-simplices.txt", "1\nx\n").with_name("a-nverts.txt"))
    with pytest.raises(FileNotFoundError, match="b-simplices"):
        hp.read(saved("b-nverts.txt", "2\n2\n"))
    assert content(hp.read(saved("c-simplices.txt", "1\n2\n1 2\n"))) == expect([1], [2], [1, 2])


def test_xgis_own_json():
    H = parse(
        """{"hypergraph-data": {}, "node-data": {"7": {}}, "edge-data": {"1": {"weight": 2.5}},
        "edge-dict": {"0": ["1", "2", "10"], "1": [2, "3"]}}"""
    )
    assert content(H) == expect([1, 2, 10], [2, 3], weights=[1, 2.5])
    assert (H.nodes.tolist(), edge_ids(H)) == ([1, 2, 3, 7, 10], {0, 1})


def test_konect():
    text = "% bip positive\n% 4 3 2\n1 1 2 99\n2\t1 1 99\n2 2 1 99\n3 2 5 99\n"
    H = parse(gzip.compress(text.encode()))
    assert (content(H), H._valued_edges.values.tolist()) == (expect([1, 2], [2, 3]), [2, 1, 1, 5])
    assert content(parse(text, node_column=1)) == expect([1], [1, 2], [2])
    graph = text.replace("bip", "sym")
    assert content(parse(graph)) == expect([1], [1, 2], [2], [2, 3], weights=[2, 1, 1, 5])
    with pytest.raises(ValueError, match="line 6.*weights=False"):
        parse(signed := text.replace(" 5 ", " -1 "))
    assert content(parse(signed, weights=False)) == expect([1, 2], [2, 3])


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("4 2\n2\n1 4\n\n2\n", None),
        ("% a path\r\n5 2 0\r\n2 \r\n% note\r\n4 1\r\n\r\n2\r\n\r\n", None),
        ("4 2 001\n2 5\n1 5 4 7\n\n2 7", [5, 7]),
        ("4 2 11 2\n0 9 2 5\n1 1 1 5 4 7\n3 3\n1 1 2 7\n", [5, 7]),
    ],
)
def test_metis(saved, text, weights):
    H = hp.read(saved("path.graph", text))
    assert content(H) == expect([1, 2], [2, 4], weights=weights)
    assert 3 in H.nodes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 2\n2\n1 3\n", "declares 3 nodes and 2 edges"),
        ("3 2\n2\n1 3\n1\n", "line [234].*both its nodes"),
        ("2 1\n2\n3\n", "line 3.*from 1 to 2"),
        ("2 1\n2\nx\n", "line 3.*whole numbers"),
        ("2 1 1\n2 5\n1\n", "line 3.*weight is missing"),
    ],
)
def test_a_damaged_metis_file(saved, text, message):
    with pytest.raises(ValueError, match=message):
        parse(text, format="metis")


def test_a_graph_file_that_miscounts_is_not_read_as_hmetis(saved):
    rows = [" ".join(str(j + 1) for j in range(12) if j != i) for i in range(12)]
    with pytest.raises(ValueError, match="format='hmetis'"):
        hp.read(saved("full.graph", "\n".join(["12 65", *rows])))


def test_a_symmetric_matrix_is_a_graph():
    matrix = sparse.coo_array([[9, 2, 1], [2, 0, 0], [1, 0, 0]])
    scipy.io.mmwrite(file := io.BytesIO(), matrix, symmetry="symmetric")
    assert content(parse(file.getvalue())) == expect([0, 1], [0, 2], weights=[2, 1])
    assert content(parse(file.getvalue(), shape="nodes-by-edges")) == expect([0, 1, 2], [0], [0])
    scipy.io.mmwrite(file := io.BytesIO(), matrix, symmetry="general")
    with pytest.raises(ValueError, match="shape='adjacency'"):
        parse(file.getvalue())
    hp.write([[0, 1], [0, 2], [1, 2]], file := io.BytesIO(), format="mtx")  # symmetric by chance
    assert content(parse(file.getvalue())) == expect([0, 1], [0, 2], [1, 2])


def test_a_matrix_in_an_npy_file():
    np.save(file := io.BytesIO(), np.array([[1, 0], [1, 1], [0, 1]]))
    with pytest.raises(ValueError, match="shape='nodes-by-edges'"):
        parse(file.getvalue())
    assert content(parse(file.getvalue(), shape="nodes-by-edges")) == expect([0, 1], [1, 2])


@pytest.mark.parametrize("save", [pd.DataFrame.to_parquet, pd.DataFrame.to_excel])
def test_parquet_and_excel(save):
    def read(columns, index=None, **options):
        save(pd.DataFrame(columns, index), file := io.BytesIO())
        return parse(file.getvalue(), **options)

    pairs = {"source": ["a, b", "#c"], "target": ["#c", "d # e"], "weight": [0.5, 2]}
    assert content(read(pairs, [5, 3])) == expect("a, b|#c", "#c|d # e", weights=[0.5, 2])
    till = {"order": [1, 1, 2, 2], "product": [1, 2, 2, 3]}
    with pytest.raises(ValueError, match="node_column='product', edge_column='order'"):
        read(till)
    assert content(read(till, node_column="product", edge_column="order")) == expect([1, 2], [2, 3])
    matrix = read({"e": [1, 1, 0], "f": [0, 1, 1]}, list("abc"), shape="nodes-by-edges")
    assert content(matrix) == expect("a|b", "b|c")
    save(pd.DataFrame(till), file := io.BytesIO())
    with pytest.raises(ValueError, match="not (a )?valid"):
        parse(file.getvalue()[:-30])


def test_a_workbook_with_a_title_and_several_sheets():
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Teams")
    sheet["B2"] = "Our teams"
    for row in ([], [None, "node1", "node2"], [None, "ann", "bob"]):
        sheet.append(row)
    book.save(file := io.BytesIO())
    assert content(parse(file.getvalue())) == expect("ann|bob")
    book.create_sheet("Notes").append(["x", "y"])
    book.save(file := io.BytesIO())
    with pytest.raises(ValueError, match="sheet='Teams' or sheet='Notes'"):
        parse(file.getvalue())
    assert content(parse(file.getvalue(), sheet="Teams")) == expect("ann|bob")


def test_hmetis_weights_must_add_up_in_32_bits():
    with pytest.raises(ValueError, match="sum to 2,147,483,648"):
        hp.write(hp.Hypergraph([[1, 2], [2, 3]], [2**30] * 2), io.BytesIO(), format="hmetis")


@pytest.mark.parametrize("empty", ["nverts", "simplices"])
def test_an_empty_half_of_bensons_pair_is_refused(tmp_path, empty):
    for part, text in {"nverts": "2\n2\n", "simplices": "1\n2\n2\n3\n"}.items():
        (tmp_path / f"x-{part}.txt").write_text("" if part == empty else text)
    with pytest.raises(ValueError, match="cut short"):
        hp.read(tmp_path / f"x-{empty}.txt")
