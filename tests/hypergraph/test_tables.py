"""DataFrames of pandas, polars and Arrow, arrays of other shapes, graphs and Series of weights."""

import collections
import re

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from contents import content, expect

import hyperpart as hp
from hyperpart import Hypergraph

TILL = {
    "order": [7, 7, 8, 8, 7, 9],
    "product": ["tea", "jam", "tea", "bun", "tea", None],
    "qty": [1, 2, 3, 4, 5, 6],
    "size": [0.5, 0.5, 2, 2, 0.5, 1],
}
NAMES = {"Hypergraph": Hypergraph, "numpy": np, "pandas": pd}
LIBRARIES = {
    "pandas": pd.DataFrame,
    "pandas on Arrow": lambda x: pa.table(x).to_pandas(types_mapper=pd.ArrowDtype),
    "nullable pandas": lambda x: pd.DataFrame(x).convert_dtypes(),
    "polars": lambda x: pl.DataFrame(x, strict=False),
    "Arrow": pa.table,
    "sliced Arrow": lambda x: pa.concat_tables([pa.table(x)] * 2).slice(len([*x.values()][0])),
}


@pytest.fixture(params=LIBRARIES.values(), ids=LIBRARIES)
def frame(request):
    return request.param


def offered(table):
    """Run each call that the refusal of a table offers."""
    with pytest.raises(ValueError, match="Say which is meant") as refusal:
        Hypergraph(table)
    calls = re.findall(r"^  if .*?: (Hypergraph.*)$", str(refusal.value), re.MULTILINE)
    return [eval(call, NAMES | {"table": table}) for call in calls]


def edge_ids(H):
    return set(hp.partition(H, 1).edge_labels)


def test_a_long_table(frame):
    with pytest.warns(hp.InputNote, match="without a node: 1"):
        H = Hypergraph.from_table(frame(TILL), "product", "order", weight="size", value="qty")
    assert content(H) == expect("tea|jam", "tea|bun", weights=[0.5, 2])
    assert H._valued_edges.values.tolist() == [4, 3, 2, 6]
    assert edge_ids(H) == {7, 8, 9}


@pytest.mark.parametrize(
    "table",
    [
        TILL,
        pd.DataFrame(TILL).astype("category"),
        pl.DataFrame(TILL, strict=False)
        .with_columns(pl.col("product").cast(pl.Categorical))
        .lazy(),
        pa.table(TILL | {"product": pa.array(TILL["product"]).dictionary_encode()}),
        pd.DataFrame(TILL).to_records(),
        pd.DataFrame(TILL).assign(order=lambda x: pd.to_datetime(x["order"], unit="D")),
        pd.DataFrame(TILL).assign(order=lambda x: x["order"] / 2),
        pd.DataFrame(TILL).set_index("order"),
    ],
)
def test_other_kinds_of_column(table):
    assert content(Hypergraph.from_table(table, "product", "order")) == expect("tea|jam", "tea|bun")


def test_a_key_of_several_columns(frame):
    table = frame({"day": ["a", "a", "b", "b"], "till": [1, 1, 1, 1], "who": [1, 2, 2, 3]})
    H = Hypergraph.from_table(table, "who", ["day", "till"])
    assert (content(H), edge_ids(H)) == (expect([1, 2], [2, 3]), {("a", 1), ("b", 1)})


@pytest.mark.parametrize(
    ("cells", "split"),
    [
        (["a; b;", None, "b;c", "a; b;"], ";"),
        ([["a", "b"], [], ["b", "c"], ["b", "a"]], None),
        ([["a", "b"], None, ["b", "c", None], ["b", "a"]], None),
        (["['a', 'b']", "[]", '["b", "c"]', "{b,a}"], ","),
    ],
)
def test_a_list_in_a_cell(frame, cells, split):
    H = Hypergraph.from_table(frame({"id": [1, 1, 1, 1], "by": cells}), "by", split=split)
    assert content(H) == expect("a|b", "b|c", weights=[2, 1])
    assert edge_ids(H) == {0, 1, 2, 3}


def test_categories(frame):
    H = Hypergraph.from_categorical(
        frame({"skin": ["fur", None, "fur"], "wild": [True, True, False]})
    )
    assert content(H) == expect([0, 2], [0, 1], [2])
    assert edge_ids(H) == {("skin", "fur"), ("wild", True), ("wild", False)}


def test_categories_of_an_array_or_under_an_index():
    rows = [["fur", 4.5], ["fur", 2.0], ["fin", 2.0]]
    assert content(Hypergraph.from_categorical(rows)) == expect([0, 1], [1, 2], [0], [2])
    H = Hypergraph.from_categorical(pd.DataFrame(rows, index=list("cba")))
    assert H.nodes.tolist() == list("cba")


@pytest.mark.parametrize(
    ("columns", "edges", "weights"),
    [
        ({"source": ["a", "b"], "target": ["b", "c"], "weight": [3, 1]}, ["a|b", "b|c"], [3, 1]),
        ({"edge": [1, 1, 2, 2], "node": [1, 2, 2, 3]}, [[1, 2], [2, 3]], None),
        ({"a": [1, 2], "b": [2, 3], "c": [3, None]}, [[1, 2, 3], [2, 3]], None),
        ({"item1": ["a", "b"], "item2": ["b", "c"]}, ["a|b", "b|c"], None),
        ({"members": [[1, 2], [2, 3, 4]]}, [[1, 2], [2, 3, 4]], None),
    ],
)
def test_a_frame_that_is_plainly_one_thing(frame, columns, edges, weights):
    assert content(Hypergraph(frame(columns))) == expect(*edges, weights=weights)


@pytest.mark.parametrize(
    ("columns", "edges", "weights"),
    [
        ({name: x[:5] for name, x in TILL.items()}, ["tea|jam", "tea|bun"], None),
        ({"order_id": [1, 1, 2, 2], "product_id": [1, 2, 2, 3]}, [[1, 2], [2, 3]], None),
        ({"u": [1, 2], "v": [2, 3], "count": [3, 1]}, [[1, 2], [2, 3]], [3, 1]),
        ({"title": ["x", "y"], "by": ["a;b", "b;c"]}, ["a|b", "b|c"], None),
        ({"title": ["x", "y"], "by": [["a", "b"], ["b", "c"]]}, ["a|b", "b|c"], None),
        ({"who": list("abc"), "e": [1, 1, 0], "f": [0, 1, 1]}, ["a|b", "b|c"], None),
        ({"e": [True, True, False], "f": [False, True, True]}, ["e", "e|f", "f"], None),
    ],
)
def test_a_frame_that_is_not(frame, columns, edges, weights):
    assert content(offered(frame(columns))[0]) == expect(*edges, weights=weights)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, lambda x: np.array(x, float)])
@pytest.mark.parametrize(
    ("rows", "edges"),
    [
        ([[1, 0, 0], [1, 1, 0], [0, 1, 1], [0, 0, 1]], [[0, 1], [1, 2], [2, 3]]),
        ([[3, 0, 0, 0], [1, 2, 0, 0], [0, 0, 5, 1]], [[0, 1], [1], [2], [2]]),
        ([[0, 1, 1, 2, 3], [0, 0, 1, 1, 1]], [[0, 1], [1, 2, 3]]),
        ([[1, 2, 3], [3, 4, -1], [5, 6, -1]], [[1, 2, 3], [3, 4], [5, 6]]),
    ],
)
def test_an_array_that_is_not_an_edge_list(form, rows, edges):
    assert content(offered(form(rows))[0]) == expect(*edges)


def test_rows_padded_by_repeating_a_member_are_edges():
    assert content(Hypergraph(np.array([[1, 2, 2, 2], [2, 3, 3, 3], [4, 5, 5, 5]]))) == expect(
        [1, 2], [2, 3], [4, 5]
    )


def test_many_members_beside_a_weight_and_a_note():
    members = {f"item{j}": [j, j + 1] for j in range(14)}
    table = pd.DataFrame({"note": ["x", "y"]} | members)
    table.insert(3, "weight", [2, 3])
    assert content(offered(table)[0]) == expect(range(14), range(1, 15), weights=[2, 3])


def test_a_matrix_of_marks(frame):
    marks = {"who": list("abc"), "e": ["x", "x", None], "f": [None, "x", "x"]}
    assert content(offered(frame(marks))[0]) == expect("a|b", "b|c")
    H = Hypergraph.from_incidence(pd.DataFrame(marks).set_index("who"))
    assert content(H) == expect("a|b", "b|c")


def test_nested_lists_that_are_a_matrix():
    assert offered(np.eye(5, dtype=int).tolist())[0].n_nodes == 5


PINS = pd.DataFrame({"edge": np.repeat(range(6), 2), "node": [*"abbccddeeffa"]})
RING = expect("a|b", "b|c", "c|d", "d|e", "e|f", "f|a")


@pytest.mark.parametrize(
    "table",
    [
        PINS.to_dict("records"),
        PINS.to_dict("index"),
        PINS.to_dict("list"),
        [*PINS.itertuples(index=False, name=None)],
        [*PINS.itertuples(index=False)],
        PINS.astype(str).to_numpy().tolist(),
        [["edge", "node"], *PINS.astype(str).to_numpy().tolist()],
    ],
)
def test_a_long_table_in_plain_python(table):
    first, *_, as_edges = offered(table)
    assert content(first) == RING
    rows = table.values() if isinstance(table, dict) else table
    assert set(as_edges.nodes) == set().union(*rows)


@pytest.mark.parametrize("orient", ["records", "dict", "index", "list"])
def test_dicts_under_any_headings(orient):
    table = pd.DataFrame({"Bon": np.repeat(range(6), 4), "Artikel": [1, 2, 3, 4] * 6})
    with pytest.raises(ValueError, match=r"like a table(?s:.*)pandas\.DataFrame\(table\)"):
        Hypergraph(table.to_dict(orient))


@pytest.mark.parametrize(
    "edges",
    [
        [{"to": 2, "be": 1}, {"be": 1, "or": 3}],
        [collections.Counter("aab"), collections.Counter("abb")],
        {"e": {"a": {}, "b": {}}, "f": {"b": {}, "c": {}}},
        {"team1": ["a", "b"], "club1": ["b", "c"]},
        {"team A": ["a", "b"], "team B": ["b", "c"]},
        [["weight", "nodes"], ["a", "b"]],
        [[f"user {x}", "item a"] for x in "abcdefghijkl"],
        [[("user", i), f"tag {i % 2}"] for i in range(20)],
        [[10**9 + i, 10**9 + i + 1, 10**9 + i + 2] for i in range(20)],
    ],
)
def test_containers_that_are_edges(edges):
    rows = edges.values() if isinstance(edges, dict) else edges
    assert content(Hypergraph(edges)) == content(Hypergraph(map(set, rows)))


@pytest.mark.parametrize("unit", [1, 1000])
@pytest.mark.parametrize("at", [0, 2])
def test_unix_times_are_no_members(unit, at, tmp_path):
    pairs = np.random.default_rng(0).permuted(np.tile(range(30), (40, 1)), axis=1)[:, :2]
    rows = np.insert(pairs, at, (1_082_040_961 + 77 * np.arange(40)) * unit, axis=1)
    wanted = content(Hypergraph(pairs))
    assert content(offered(rows)[0]) == content(offered(rows.astype(float))[0]) == wanted
    np.savetxt(path := tmp_path / "contacts.txt", rows, "%d")
    with pytest.raises(ValueError, match="different things.*; try (.*)") as refusal:
        hp.read(path)
    options = str(refusal.value).splitlines()[0].partition("; try ")[2]
    assert content(eval(f"hp.read(path, {options})")) == wanted


def test_weights_in_the_rows_of_a_list():
    assert content(offered([("a", "b", 0.5), ("b", "c", 2.0)])[0]) == expect(
        "a|b", "b|c", weights=[0.5, 2]
    )


@pytest.mark.parametrize("columns", [["tea", "jam"], ["edge1", "edge2"], ["item1", "item2"]])
def test_a_first_column_of_counts_is_an_edge(columns):
    H = Hypergraph.from_incidence(pd.DataFrame([[2, 0], [1, 1], [0, 1]], columns=columns))
    assert content(H) == expect([0, 1], [1, 2])


def test_times_stay_times_as_edge_ids():
    days = pd.to_datetime(["2020-01-01", "2020-01-01", "2020-01-02"])
    H = Hypergraph.from_table(pd.DataFrame({"who": [1, 2, 2], "day": days}), "who", "day")
    assert edge_ids(H) == set(days)


def test_one_hot_rows():
    table = pd.DataFrame(
        {"basket": [7, 8, 9], "tea": [1, 1, 0], "jam": [1, 0, 1], "bun": [0, 1, 1]}
    )
    H = Hypergraph.from_incidence(table, transpose=True)
    assert (content(H), edge_ids(H)) == (expect("tea|jam", "tea|bun", "jam|bun"), {7, 8, 9})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"node": "what"}, "node='what' must name one of the columns"),
        ({"node": "product"}, "edge of one node"),
        ({"node": "order", "edge": "product"}, "row 5: the edge is missing"),
        ({"node": "size", "edge": "order"}, "row 0, column 'size'"),
        ({"node": "product", "edge": "order", "weight": "qty"}, "row 1.*another weight"),
        ({"node": "qty", "edge": "order", "value": "product"}, "row 0 has 'tea'"),
        ({"node": "product", "edge": "product"}, "a column each"),
    ],
)
def test_faults(frame, arguments, message):
    with pytest.raises(ValueError, match=message):
        Hypergraph.from_table(frame(TILL), **arguments)


def test_a_table_without_rows(frame):
    assert Hypergraph.from_table(frame(TILL)[:0], "product", "order").n_nodes == 0


@pytest.mark.parametrize("library", [pd.DataFrame, pa.table])
def test_many_names_on_any_number_of_threads(library):
    random = np.random.default_rng(0)
    nodes, edges = random.integers(0, 10 ** random.integers(1, 12, (2, 600_000)))
    table = library({"node": [f"{x:x}é" for x in nodes.tolist()], "edge": edges})
    names, places = np.unique(np.asarray(table["node"]).astype(str), return_inverse=True)
    wanted = Hypergraph.from_pairs(places, edges)
    for threads in (1, 5):
        H = Hypergraph.from_table(table, "node", "edge", threads=threads)
        assert H.nodes.tolist() == names.tolist()
        assert np.array_equal(H._edges.pins, wanted._edges.pins)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx(kind):
    graph = kind([("a", "b", {"weight": 3}), ("b", "c", {"colour": "red"})])
    graph.add_node("alone")
    for edges in (graph, graph.edges, graph.edges(data=True)):
        assert content(Hypergraph(edges)) == expect("a|b", "b|c", weights=[3, 1])
    assert "alone" in Hypergraph(graph).nodes
    with pytest.raises(TypeError, match="weight"):
        Hypergraph(graph.edges(data="weight"))
    with pytest.raises(ValueError, match="keys 'weight'"):
        Hypergraph(dict(graph.edges))


def test_a_series_of_weights_goes_by_its_index():
    wanted, weights = expect([1, 2], [2, 3], weights=[5, 7]), pd.Series({"y": 7, "z": 1, "x": 5})
    edges = {"x": [1, 2], "y": [2, 3]}
    matrix = pd.DataFrame({"x": [1, 1, 0], "y": [0, 1, 1]}, index=[1, 2, 3])
    long = pd.DataFrame({"node": [1, 2, 2, 3], "edge": list("xxyy"), "w": [5, 5, 7, 7]})
    wide = pd.DataFrame([[1, 2, 5], [2, 3, 7]])
    for H in (
        Hypergraph(edges, weights),
        Hypergraph(edges, pd.Series([5, 7])),
        Hypergraph(pd.Series(edges), weights),
        Hypergraph(Hypergraph(edges), weights),
        Hypergraph(wide[[0, 1]], wide[2][::-1]),
        Hypergraph(wide[[0, 1]][::-1], wide[2][::-1]),
        Hypergraph(list(edges.values()), pd.Series([5, 7], index=[8, 3])),
        Hypergraph.from_incidence(matrix, weights),
        Hypergraph.from_pairs(long["node"], long["edge"], weights),
        Hypergraph.from_pairs(long["node"], long["edge"], long["w"][::-1]),
    ):
        assert content(H) == wanted
    with pytest.raises(ValueError, match="must have edge 'y'"):
        Hypergraph(edges, weights.drop("y"))
    with pytest.raises(ValueError, match="sort_index"):
        Hypergraph(list(edges.values()), wide[2][::-1])
