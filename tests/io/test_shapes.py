"""A table is read as what it plainly is, or refused with options that do read it."""

import io
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from contents import content, expect, parse
from hypothesis import given, settings
from hypothesis import strategies as st

import hyperpart as hp

LISTS = [["tea", "jam", "bun"], ["jam", "tea"], ["soy", "rice"], ["rice", "soy", "bun"]]
BASKETS = expect(*LISTS)
PINS = [(order, product) for order, edge in enumerate(LISTS, 1) for product in edge]
PRODUCTS = ["tea", "soy", "rice", "jam", "bun"]
ONE_HOT = pd.DataFrame([[int(x in edge) for x in PRODUCTS] for edge in LISTS], columns=PRODUCTS)


def lines(header, form):
    return header + "".join(form.format(*pin) + "\n" for pin in PINS)


def offered(read):
    """Return what a refusal offers to type, in order."""
    with pytest.raises(ValueError, match="Say which is meant") as refusal:
        read()
    return re.findall(r"^  if .*?: ((?:\w+=|Hypergraph).*)$", str(refusal.value), re.MULTILINE)


def readings(data):
    return [
        eval(f"parse(data, {x})", {"parse": parse, "data": data})
        for x in offered(lambda: parse(data))
    ]


def as_saved(text):
    """Yield a comma-separated table as people and spreadsheets also save it."""
    yield text
    yield text.replace("\n", "\r\n").encode("utf-8-sig")
    if ";" not in text and '"' not in text:
        yield text.replace(",", ";")
        yield text.replace(",", "\t").encode("utf-16")
    yield text.replace("\n", "\n,,\n", 2)
    if not text[0].isdigit():
        yield "Shop export\n\n" + text


@pytest.mark.parametrize(
    "text",
    [
        lines("order_id,product\n", "{},{}"),
        lines("Bon,Artikel\n", "{},{}"),
        lines("Bon,Artikel\n", "r{},{}"),
        lines("Basket,Item\n", "b{},{}"),
        lines("", "{},{}"),
        lines("Order,Product\n", "T{},{}"),
        lines("Bon,Artikel,Datum\n", "r{},{},2020-01-01"),
        "".join(f"T{e},{';'.join(x)}\n" for e, x in enumerate(LISTS)),
        "".join(f"{e},{';'.join(sorted(x))}\n" for e, x in enumerate(sorted(LISTS, key=len))),
        "".join(f"{e + 7},{','.join(x)}\n" for e, x in enumerate(LISTS)),
        lines("Day,Clock,Receipt,Product\n", "2020-01-01,09:1{0}:00,{0},{1}"),
        lines("product,qty,price,invoice\n", "{1},2,0.5,A{0}"),
        "title,authors,year\n"
        + "".join(f"On {e},{'; '.join(x)},2020\n" for e, x in enumerate(LISTS)),
        "2020\n" + lines("Year,Bon,Artikel\n", "2020,{},{}"),
        "title, authors\n" + "".join(f"On {e}, {'; '.join(x)}\n" for e, x in enumerate(LISTS)),
        "Title,Who\n" + "".join(f'On {e},"{", ".join(x)}"\n' for e, x in enumerate(LISTS)),
        "id,members\n" + "".join(f"{e},{'|'.join(x)}\n" for e, x in enumerate(LISTS)),
        pd.DataFrame({"items": LISTS}).to_csv(),
        "".join(f"2020-01-0{e + 1},{','.join(x)}\n" for e, x in enumerate(LISTS)),
        "node1,node2,node3\ntea,jam,bun\ntea,jam,NULL\nrice,soy,NULL\nrice,soy,bun\n",
        "tea,jam,bun\ntea,jam,NA\nsoy,rice,NA\nrice,soy,bun\n",
        ONE_HOT.T.add_prefix("e").to_csv(),
        ONE_HOT.T.to_csv(),
    ],
)
def test_the_first_reading_offered_is_the_likely_one(text):
    for data in as_saved(text):
        assert content(readings(data)[0]) == BASKETS, data


@pytest.mark.parametrize(
    "table",
    [
        ONE_HOT.to_csv(index=False),
        ONE_HOT.to_csv(),
        ONE_HOT.astype(bool).to_csv(index=False),
        ONE_HOT.astype(float).to_csv(index=False),
        ONE_HOT.replace({0: "", 1: "x"}).rename(index="b{}".format).to_csv(index_label="basket"),
        (3 * ONE_HOT)
        .replace(0, np.nan)
        .rename(index=lambda e: e + 7)
        .to_csv(index_label="order_id"),
    ],
)
def test_one_hot_baskets_can_be_read_either_way_round(table):
    for data in as_saved(table):
        assert offered(lambda: parse(data))  # noqa: B023
        assert content(parse(data, shape="edges-by-nodes")) == BASKETS
        assert parse(data, shape="nodes-by-edges").n_nodes == 4


@pytest.mark.parametrize(
    ("text", "edges", "weights"),
    [
        ("order,product\n1,1\n1,2\n2,1\n2,3\n", [[1, 2], [1, 3]], None),
        ("bon,artikel\n1,1\n1,2\n2,1\n2,3\n", [[1, 2], [1, 3]], None),
        ("bon,artikel\n1,71\n1,72\n2,71\n2,73\n", [[71, 72], [71, 73]], None),
        ("1,1,0\n1,0,0\n0,1,1\n0,0,1\n", [[0, 1], [0, 2], [2, 3]], None),
        ("a,b,c,count\n1,2,3,5\n1,2,4,1\n", [[1, 2, 3], [1, 2, 4]], [5, 1]),
        ("source,target,count\na,b,5\nb,c,1\n", ["a|b", "b|c"], [5, 1]),
        ("edge,node,score\n1,a,.5\n1,b,.5\n", ["a|b"], [0.5]),
        ("src,dst,time\n1,2,100\n2,3,101\n", [[1, 2], [2, 3]], None),
        ("a,b,5\nb,c,1\nc,d,2\n", ["a|b", "b|c", "c|d"], [5, 1, 2]),
        ("a,b,c,5\nb,c,1\nc,d,2\n", ["a|b|c", "b|c", "c|d"], [5, 1, 2]),
        ("1,2,3\n3,4,-1\n4,5,-1\n", [[1, 2, 3], [3, 4], [4, 5]], None),
        ("bon,artikel\n1,71\n1,85A\n2,71\n2,73\n", ["85A|71", "71|73"], None),
        ("7,a,b\n8,b,c\n9,c,d\n", ["a|b", "b|c", "c|d"], None),
        ("Basket,Item\nb1,jam\nb1,tea\nb2,soy\nb2,tea\n", ["jam|tea", "soy|tea"], None),
        ("0,1,2,1,3,4\n0,0,0,1,1,1\n", [[0, 1, 2], [1, 3, 4]], None),
        (
            "Court,P1,P2\nnorth,ann,bob\nnorth,bob,cy\nsouth,cy,ann\n",
            ["ann|bob", "bob|cy", "ann|cy"],
            None,
        ),
    ],
)
def test_other_tables_that_are_not_edge_lists(text, edges, weights):
    assert content(readings(text)[0]) == expect(*edges, weights=weights)


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("item1,item2,item3\nrice,eggs,jam\nrice,eggs,\n", ["rice|eggs|jam", "rice|eggs"]),
        ("Speler 1,Speler 2\nbob,ann\nbob,cy\n", ["bob|ann", "bob|cy"]),
        (",0,1,2\n0,10,11,12\n2,0,1,5\n", [[10, 11, 12], [0, 1, 5]]),
        ("Apt # 4B,Ann\nTeam # B,Bob,Cy\n", ["Apt # 4B|Ann", "Team # B|Bob|Cy"]),
        ("Team # B,Bob\n", ["Team # B|Bob"]),
        ("12 # B;Bob # x\n", ["12 # B|Bob # x"]),
        ('"V1","V2","V3"\n"b","a","c"\n"a","b",NA\n"d","e",NA\n', ["a|b|c", "a|b", "d|e"]),
        ('"V1" "V2"\n"1" "b" "a"\n"2" "c" "b"\n', ["a|b", "b|c"]),
        ("a,b,c\n1,2,3\n3,4,NA\n", [[1, 2, 3], [3, 4]]),
        ("NA,ZA,BW\nZM,NA,AO\n", ["NA|ZA|BW", "ZM|NA|AO"]),
        ("ZA,BW,NA\nAO,NA\n", ["NA|ZA|BW", "NA|AO"]),
        (
            "cy,bob,ann\neve,dee\nflo,eve,42\ngus,flo\n",
            ["cy|bob|ann", "eve|dee", "flo|eve|42", "gus|flo"],
        ),
        ("item2,item1\nbob,ann\n", ["item1|item2", "ann|bob"]),
        ("ann\nitem1,item2\nbob,ann\n", ["ann", "item1|item2", "ann|bob"]),
        ("a,b\n007,008\n008,009\n", ["007|008", "008|009"]),
        ("Members\nnode1,node2\nann,bob\n", ["ann|bob"]),
        ("Edge list\nTable 2\n\n5 7\n2 4\n7 3\n", [[5, 7], [2, 4], [3, 7]]),
        ("Our club\n2020\nSource: survey\nAll rows\nedge,node\n1,a\n1,b\n", ["a|b"]),
        ("Spring survey\n\nitem1 item2\nbob ann\n", ["ann|bob"]),
        ("flo,eve\nann,dee\nann,cy\ncy,dee\n", ["flo|eve", "ann|dee", "ann|cy", "cy|dee"]),
        ("V1,V2\nn5,n1\nn1,n3\n", ["n1|n5", "n1|n3"]),
        ("b1,b2,b3\na1,a2,a3\n", ["a1|a2|a3", "b1|b2|b3"]),
        (
            "drink2,food3\ndrink0,food9\ndrink2,food9\ndrink0,food3\n",
            [f"drink{i}|food{j}" for i in (0, 2) for j in (3, 9)],
        ),
        ("buyer,seller\n1,2\n2,3\n3,1\n1,3\n", [[1, 2], [2, 3], [1, 3], [1, 3]]),
        ("FromNodeId\tToNodeId\n1\t7\n1\t8\n2\t7\n", [[1, 7], [1, 8], [2, 7]]),
        ("author_a,author_b\n1,7\n1,8\n2,7\n", [[1, 7], [1, 8], [2, 7]]),
        ("0 1\n0 2\n0 3\n1 0\n", [[0, 1], [0, 2], [0, 3], [0, 1]]),
        ("x,y\ny,z\nz,x\nn,x\n", ["x|y", "y|z", "x|z", "n|x"]),
        ('"Lee, A.","Wu, B."\n"Wu, B.","Ng, C."\n', ["Lee, A.|Wu, B.", "Wu, B.|Ng, C."]),
        ('node,edge\n"Lee, A.",1\n"Wu, B.",1\n', ["Lee, A.|Wu, B."]),
    ],
)
def test_plain_tables_need_no_options(text, edges):
    assert content(parse(text)) == expect(*edges)


def test_a_key_of_two_columns_and_quantities():
    text = (
        "day,till,product,qty\n1,1,tea,2\n1,1,jam,1\n2,1,tea,1\n2,1,bun,0\n2,1,soy,4\n1,1,tea,3\n"
    )
    H = parse(text, node_column="product", edge_column=["day", "till"], value_column="qty")
    assert content(H) == expect("tea|jam", "tea|soy")
    assert sorted(H._valued_edges.values) == [1, 1, 4, 5]
    assert set(hp.partition(H, 1).edge_labels) == {(1, 1), (2, 1)}
    with pytest.raises(ValueError, match="line 3: the value is '-1'"):
        parse(text.replace("jam,1", "jam,-1"), node_column=2, edge_column=0, value_column=3)


def test_an_id_column_names_the_edges():
    H = parse("id,node1,node2\nx,1,2\ny,2,3\n")
    assert set(hp.partition(H, 1).edge_labels) == {"x", "y"}


def test_categories_and_adjacency():
    H = parse("name,skin,legs\ncat,fur,4\nant,,6\ndog,fur,4\n", shape="categorical")
    assert content(H) == expect("cat|dog", "ant", weights=[2, 1])
    H = parse(",b,a,c\na,2,9,0\nb,9,2,1\nc,1,0,9\n", shape="adjacency")
    assert content(H) == expect("a|b", "b|c", weights=[2, 1])
    numbered = ",7,8,9\n7,0,1,0\n8,1,0,1\n9,0,1,0\n"
    assert content(parse(numbered, shape="adjacency")) == expect([7, 8], [8, 9])
    assert parse(numbered, shape="edges-by-nodes").nodes.tolist() == [7, 8, 9]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (",e,f\na,1,0\nb,?,1\n", {"shape": "nodes-by-edges"}, "line 3: '\\?' is not a number"),
        (",e,f\na,1,0\na,0,1\n", {"shape": "nodes-by-edges"}, "line 3.*same name"),
        (",e,f,Total\na,1,0,1\nb,1,1,2\n", {"shape": "nodes-by-edges"}, "'Total'.*totals"),
        ("1,0\n0,1\n", {"shape": "nodes-by-edges", "weights": 1}, "weights= is for"),
        ("e,f\n1,0\n?,1\n0,1\n", {"shape": "edges-by-nodes"}, "line 3: '\\?' is not a number"),
        ("1,0\n", {"shape": "wide"}, "shape must be"),
        ("1,0\n", {"split": ""}, "split must be"),
        ("1,2\n", {"sheet": 1}, "sheet= is for"),
        (b"\xef\xbb\xbfa,b\nc,\xe9\n", {}, "line 2 is not UTF-8"),
        (b"a,b\nc,d\n\xe9,f\n", {"encoding": "utf-8"}, "line 3 is not UTF-8"),
        (b'{"incidences":\n[{"node": "\xe9", "edge": 1}]}', {}, "line 2 is not UTF-8"),
        ("a,b\n", {"encoding": "klingon"}, "not one that Python knows"),
    ],
)
def test_faults(text, options, message):
    with pytest.raises(ValueError, match=message):
        parse(text, **options)


def test_an_encoding_can_be_stated():
    assert content(parse("Москва,Омск\n".encode("cp1251"), encoding="cp1251")) == expect(
        "Москва|Омск"
    )


def test_what_is_skipped_or_assumed_is_a_warning_at_the_callers_line():
    with pytest.warns(hp.InputNote) as caught:
        parse("Our club\n\nnode1,node2,note\n# old\nZoë,bob,x\n".encode("cp1252"))
    said = " ".join(str(warning.message) for warning in caught)
    assert all(x in said for x in ("Windows-1252", "'Our club'", "'note'", "comments skipped: 1"))
    assert caught[0].filename.endswith("contents.py")


@pytest.mark.parametrize("text", ["tea,jam\nbun,Tea\n", "node,edge\n1,tea\n2,Tea\n"])
def test_names_that_differ_only_in_case_are_pointed_out(text):
    with pytest.warns(hp.InputNote, match="'Tea' and 'tea' differ only in case"):
        assert parse(text).n_edges == 2


WORDS = """0 1 -1 7 x y NA NULL None item1 item2 order product a;b a|b c,d ann bob Bob V1 V2 Total
    =1+1 @x +a -b 'q '=r 2020-01-01 a,=b 0.5"""
NAMES = st.sampled_from([*WORDS.split(), "a # b", "\t=c"])


@settings(max_examples=400, deadline=None, derandomize=True)
@given(st.data(), st.integers(1, 3), st.sampled_from(["csv", "tsv", "txt"]))
def test_a_written_list_reads_back_without_a_word_and_holds_no_formula(data, size, format):
    edge = st.sets(NAMES, min_size=size, max_size=size + data.draw(st.integers(0, 1)))
    edges = data.draw(st.lists(edge, min_size=1, max_size=6))
    nodes = sorted({"zed", *data.draw(st.sets(NAMES, max_size=2))}.union(*edges))
    H = hp.Hypergraph(edges, nodes=data.draw(st.just(nodes) | st.permutations(nodes)))
    hp.write(H, file := io.BytesIO(), format=format)
    with warnings.catch_warnings(action="error"):
        again = parse(file.getvalue())
    assert (content(again), set(again.nodes)) == (content(H), set(nodes))
    separator = {"csv": ",", "tsv": "\t", "txt": " "}[format]
    cells = pd.read_csv(io.BytesIO(file.getvalue()), sep=separator, names=range(20), dtype=str)
    assert not [x for x in cells.stack().dropna() if re.match(r"\s*[-+=@](?!1$)", x)]


def test_an_apostrophe_is_a_guard_only_where_the_file_says_so():
    assert content(parse("'=a,b\n")) == expect("'=a|b")
    hp.write([["=a", "b"]], file := io.BytesIO(), escape_formulas=False)
    assert file.getvalue() == b"=a,b\n"


@pytest.mark.parametrize("name", ["T{:03}", "On topic {}", "9{}"])
@pytest.mark.parametrize("width", [(3, 4), (2, 5)])
def test_an_unheaded_first_column_of_edge_names(name, width):
    rng = np.random.default_rng(0)
    items = np.array([str(i) if name == "9{}" else f"item {chr(97 + i)}" for i in range(20)])
    edges = [rng.choice(items, size, False).tolist() for size in rng.integers(*width, 150)]
    text = "".join(",".join([name.format(e), *edge]) + "\n" for e, edge in enumerate(edges))
    plain = content(parse("".join(",".join(edge) + "\n" for edge in edges)))
    assert content(readings(text)[0]) == plain
    # A name that is also a member, however far down, makes them all members.
    assert parse(f"{text}{items[0]},{name.format(7)},{items[1]}\n").n_nodes == 170


@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#DIV/0!", "#VALUE!"])
def test_a_failed_formula_is_no_hub(error):
    text = f"node1,node2,node3\n1,2,{error}\n{error},3,4\n"
    assert content(parse(text)) == expect([1, 2], [3, 4])
    assert content(readings(text.replace("2,#", "a,#"))[0]) == expect("1|a", "3|4")
    with pytest.raises(ValueError, match="line 3: the edge is missing"):
        parse(f"edge,node\n1,a\n{error},b\n1,c\n")


def test_na_is_a_name_in_a_weighted_list_that_was_written_in_the_callers_order():
    written = "node1,node2,weight\nZA,NA,2\nZA,BW,1\nNA,BW,3\n"
    assert content(parse(written)) == expect("ZA|NA", "ZA|BW", "NA|BW", weights=[2, 1, 3])
    assert offered(lambda: parse(written + "BW,ZA,1\n"))
    assert offered(lambda: parse("node1,node2,node3,weight\nb,a,NA,2\nc,d,NA,1\n"))


def dense_rows(count, seed=0):
    rng = np.random.default_rng(seed)
    return "".join(",".join(rng.choice(PRODUCTS, 3, False)) + "\n" for _ in range(count))


@pytest.mark.parametrize("first", ["Einer,Anderer,Dritter", "Export"])
def test_a_first_row_of_the_only_names_that_never_recur_is_in_doubt(first):
    rows = dense_rows(40)
    for data in (f"{first}\n{rows}", f"{first}\n{rows}".replace(",", "\t")):
        without, within = readings(data)
        assert content(without) == content(parse(rows))
        assert set(within.nodes) == {*PRODUCTS, *first.split(",")}
        assert offered(lambda: parse(data, shape="members"))  # noqa: B023
    again = f"{first}\n{dense_rows(300)}{first.split(',')[0]},tea\n"
    assert set(parse(again).nodes) == {*PRODUCTS, *first.split(",")}


@pytest.mark.parametrize("header", ["a,b,c", "first,second,third", "src,dst,x"])
def test_letters_above_names_are_a_header(header):
    assert content(parse(f"{header}\n{dense_rows(12)}")) == content(parse(dense_rows(12)))


@pytest.mark.parametrize("values", ["ynq", "123"])
def test_unheaded_categories(values):
    rows = np.random.default_rng(0).choice([*values], (30, 9))
    text = "".join(",".join(row) + "\n" for row in rows)
    assert content(readings(text)[0]) == content(hp.Hypergraph.from_categorical(rows))


def test_a_quoted_name_beside_na_is_no_sign_of_r():
    written = 'node1,node2,weight\n"a b",NA,2\nc,d,1\n'
    assert content(readings(written)[1]) == expect("a b|NA", "c|d", weights=[2, 1])


def test_a_fraction_below_the_sample_is_refused_with_its_line():
    text = "".join(f"{e},{e + 1},1\n" for e in range(200, 9, -1)) + "3,4,0.5\n"
    with pytest.raises(ValueError, match="line 192: 0.5"):
        parse(text)
    weighted, plain = readings(text)
    assert (weighted.weights.sum(), plain.weights.sum()) == (191.5, 192)


def test_a_list_of_numbers_does_not_outvote_the_headers_separator():
    text = "title,authors,year\n1,25; 65,2020\n2,47; 65,2021\n"
    assert offered(lambda: parse(text))[0] == "node_column='authors', split=';'"
    assert content(parse(text, node_column=1, split=";")) == expect([25, 65], [47, 65])


def test_numbered_headings_beside_another():
    edges = [(f"{x}{x}a", f"{x}{x}b") for x in "cdefghijklmn"]
    text = "Item 1,Item 2,Remarks\n" + "".join(f"{a},{b},on {a}\n" for a, b in edges)
    assert content(readings(text)[0]) == expect(*edges)
