"""Edge lists and long tables, as people save and type them."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from contents import content, expect, parse

import hyperpart as hp


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n3,4\n",
        "1;2;3\r\n3;4",
        "1\t2\t3\r3\t4\r",
        "  1  2 \t3 \n3 4\n",
        "1, 2, 3\n3 ,4\n",
        '"1","2","3"\n"3","4",""\n',
        "1,2,3,,\n,,,\n\n  \n3,,4\n",
        "\ufeff1,2,3\n3,4\n",
        "# a, comment\n% another\n1 2 3 # why\n#9 9\n3 4 #5\n",
        "1,2,3 # first\n3,4 #second\n",
        "a,b,c\n1,2,3\n3,4,\n",
        "Contacts, March 2024\n\n1 2 3\n3 4\n",
        "Survey 2024;;\n;;\nfirst;second;third\n1;2;3\n3;4;\n",
        "Part of 3\n1 2 3\n3 4\n",
        "Edge list\n1 2 3\n3 4\n",
        "List of teams\nEnd of term\n1 2 3\n3 4\n",
        "edges\n1,2,3\n3,4\n",
        "sep=;\n1;2;3\n3;4\n",
        "```csv\n1,2,3\n3,4\n```\n",
        "edge,node1,node2,node3\n7,1,2,3\n8,3,4,\n",
        "id,members\n7,1,2,3\n8,3,4\n",
        "node1,node2,node3,Remarks\n1,2,3,fine\n3,4,,\n",
        "1,2,3.0\n3,4,\n",
        ",0,1,2\n0,1,2,3.0\n1,3,4,\n",
        "node,edge\n1,a\n3,b\n2,a\n3,a\n4,b\n",
        "Edge ID;Node ID;Role\n1;1;x\n1;2;y\n1;3;x\n2;3;x\n2;4;\n",
        "edge,author\n1,1\n1,2\n1,3\n2,3\n2,4\n",
        "# edge node\n1 1\n1 2\n1 3\n2 3\n2 4\n",
    ],
)
def test_saved_forms_of_integer_edges(text):
    H = parse(text)
    assert content(H) == expect([1, 2, 3], [3, 4])
    assert H.nodes.dtype == np.int64


@pytest.mark.parametrize(
    "text",
    [
        "Ann Lee,José,Zoë\nZoë,bob\n",
        "Ann Lee\tJosé\tZoë\nZoë\tbob\t\n",
        '"Ann Lee" José Zoë\nZoë bob\n',
        "Member 1;Member 2;Member 3\nAnn Lee;José;Zoë\nZoë;bob;\n",
        "Our club, 2024\nnode1,node2,node3\nAnn Lee,José,Zoë\nZoë,bob\n",
        "Our club,,\n,,\nAnn Lee,José,Zoë\nZoë,bob,\n",
        "Ann Lee,José,Zoë\nZoe\u0308,bob\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_saved_forms_of_named_edges(text, encoding):
    if encoding == "cp1252":
        text = text.replace("e\u0308", "ë")
    assert content(parse(text.encode(encoding))) == expect("Ann Lee|José|Zoë", "Zoë|bob")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("node1,node2,node3,weight\n1,2,3,0.5\n3,4,,2\n", {}),
        ("a;b;c;Weight\n1;2;3;0,5\n3;4;;2\n", {}),
        ('a,b,c,weight\n1,2,3,"0,5"\n3,4,,2\n', {}),
        ("weight nodes\n5e-1 1 2 3\n+2 3 4\n", {}),
        ("members weight\n1 2 3 .5\n3 4 2\n", {}),
        ("1 2 3 0,5\n3 4 2\n", {"weights": -1}),
        ("node1,node2,node3,weight\n1,2,3,0.5\n3,4,2\n", {"weights": "last"}),
        ("weight,1,2,3\n0.5,1,2,3\n2,3,4\n", {}),
        ("0.5,1,2,3\n2,3,4\n", {"weights": 0}),
        ("a,b,c,strength\n1,2,3,0.5\n3,4,,2\n", {"weights": "Strength"}),
        ("node,edge,weight\n1,a,.5\n2,a,.5\n3,a,.5\n3,b,2\n4,b,2\n", {}),
        (
            "Papers\nyear,who,paper,w\n9,1,a,.5\n9,2,a,.5\n9,3,a,.5\n9,3,b,2\n9,4,b,2\n",
            {"node_column": "who", "edge_column": "paper", "weights": "w"},
        ),
        ("7,1,.5\n7,2,.5\n7,3,.5\n8,3,2\n8,4,2\n", {"node_column": 1, "weights": 2}),
    ],
)
def test_weights(text, options):
    assert content(parse(text, **options)) == expect([1, 2, 3], [3, 4], weights=[0.5, 2])


def test_headings_beside_weight_may_also_be_ids():
    for text in ("a,b,weight\na,b,2\nb,c,1\n", "Kept by the club\na b weight\na b 2\nb c 1\n"):
        assert content(parse(text)) == expect("a|b", "b|c", weights=[2, 1])


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("ann,bob\ncy,dee\n7,eve\n", ["ann|bob", "cy|dee", "7|eve"]),
        ("ann\n2,bob\n", ["ann", "2|bob"]),
        ("71,85A,72\n85A,73B,74\n75,76,77\n", ["71|85A|72", "85A|73B|74", "75|76|77"]),
        ("9A 8A\n9A 2\n3 7B\n3 4\n3 5\n3 6\n", ["9A|8A", "9A|2", "3|7B", "3|4", "3|5", "3|6"]),
        ("007,7,NA\n7,1,2\n", ["007|7|NA", "7|1|2"]),
        ("-0,+1,1\n1,null\n", ["-0|+1|1", "1|null"]),
        ("-5,9223372036854775807\n", [[-5, 2**63 - 1]]),
        ("1,18446744073709551615\n", [[1, 2**64 - 1]]),
        ("12345678,1234567,0\n", [[12345678, 1234567, 0]]),
        (
            '"Lee, A.","say ""hi""","two\nlines"\n5" nail,x\n',
            ['Lee, A.|say "hi"|two\nlines', '5" nail|x'],
        ),
        ("Flat # 2,Flat #3,C#\n", ["Flat # 2|Flat #3|C#"]),
        ("# tags\n#ai,#ml\n#ml,rust\n", ["#ai|#ml", "#ml|rust"]),
        ("node1,node2\nnode3,node4\n", ["node1|node2", "node3|node4"]),
        ("cat,dog\ndog,weight\n", ["cat|dog", "dog|weight"]),
        ("北京,Москва\nМосква,👩‍💻\n", ["北京|Москва", "Москва|👩‍💻"]),
        ("#N/A,2\n1,2\n", ["#N/A|2", "1|2"]),
        ("Lee, A.\tWu, B.\nWu, B.\n", ["Lee, A.|Wu, B.", "Wu, B."]),
        ("(a),b (c)\n", ["(a)|b (c)"]),
        ("e\u0301,x\n", ["e\u0301|x"]),
        ("10.0.0.1 10.0.0.2\n", ["10.0.0.1|10.0.0.2"]),
        ("a,b\nb,c\n1,2\n2,x\n", ["a|b", "b|c", "1|2", "2|x"]),
    ],
)
def test_ids_come_back_as_typed(text, edges):
    assert content(parse(text)) == expect(*edges)


def test_words_above_integers_are_ids_if_a_later_id_is_a_word():
    H = parse("a,b\n" + "1,2\n" * 500 + "2,c\n")
    assert H.nodes.tolist() == ["1", "2", "a", "b", "c"]


def test_options_override_what_is_detected():
    assert content(parse("a,b\n1,2\n", header=False)) == expect("a|b", "1|2")
    assert content(parse("x,y\na,b\n", header=True)) == expect("a|b")
    assert content(parse("0,1\n1,2\n", header=True)) == expect([1, 2])
    assert content(parse("Title\nx,y\na,b\n", header=2)) == expect("a|b")
    assert content(parse("1.1,1.10\n", weights=False)) == expect("1.1|1.10")
    assert content(parse("a,b,weight\n1,2,9\n", weights=False)) == expect([1, 2])
    assert content(parse("a,b|c\n", separator="|")) == expect(["a,b", "c"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3,1\n2,3,4,0.5\n", "line 2.*weights=-1"),
        ("a b c 0,5\nb c 1,5\n", "line 1.*weights=-1"),
        ("0.5;a;b\n2;b;c\n", "line 1.*weights=0"),
        ("1,2,1.0\n2,3,2.0\n", "line 1.*weights=-1"),
        ("member,score,other\na,0.5,b\n", "line 2.*weights='score'"),
        ("a,b,score,weight\n1,2,0.5,1\n", "line 2.*weights='score'"),
        ("nodes\n1,2,0.5\n", "line 2.*weights=-1"),
        ("[1, 2, 3]\n[2, 3]\n", "line 1 is in brackets"),
        ("1|2|3\n2|3\n", "line 1.*separator="),
        ("a,b,score\n1,2,0.5\n", "line 2.*weights="),
        ("source,target,score\na,b,0.5\n", "line 2.*weights='score'"),
        ("a,b,weight\n1,2,1\r\n\r\n2,3,-1\n", "line 4.*'-1'"),
        ("a,b,weight\r1,2,1\r2,3,nan\r", "line 3.*'nan'"),
        ("a,b,weight\n1,2,1\n2,3", "line 3.*missing"),
        ("a,b,weight\n1,2,1,5\n", "line 2.*more cells"),
        ('a,b,weight\n1,2,"1,250"\n', "line 2.*thousands"),
        ("a;b;weight\n1;2;0,5\n2;3;1.250\n", "line 3.*decimal mark"),
        ('a,b\nb,"c\nc,d\n', "line 2.*never closes"),
        ('a,"b"c\n', "line 1.*closing quote"),
        ("1,2\n2,3\n3 4\n", "line 3.*one separator"),
        ("a,b,weight\n1,2,1\nTotal,,1\n", "line 3.*totals"),
        ("node1,node2\n1,2\nnode1,node2\n2,3\n", "line 3 repeats the header"),
        ("node,edge\na,1\nb\n", "line 3.*edge is missing"),
        ("node,edge,weight\na,1,1\nb,1,2\n", "line 3.*another weight"),
        ("1,2\n2,\0\n", "line 2.*zero byte"),
        (gzip.compress(b"1,2\n" * 99, mtime=0)[:-9], "truncated"),
    ],
)
def test_unclear_files_name_the_line_and_the_way_out(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "w"}, "names no column"),
        ({"weights": 5}, "not one of the 3 columns"),
        ({"node_column": 0}, "edge_column="),
        ({"format": "xml"}, "format must be"),
        ({"format": "hif", "header": True}, "header= is for edge lists"),
        ({"separator": "::"}, "separator must be"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        parse("a,b,c\n1,2,3\n", **options)


@pytest.mark.parametrize("text", ["", "\n\n", "# nothing\n", "node1,node2,weight\n"])
def test_a_file_without_rows_has_no_edges(text):
    H = parse(text)
    assert (H.n_nodes, H.n_edges) == (0, 0)


def test_what_numpy_and_pandas_save():
    edges, saved = np.array([[1, 2, 30], [2, 30, 4]]), io.BytesIO()
    np.savetxt(saved, edges)
    assert content(parse(saved.getvalue())) == expect(*edges)
    np.savetxt(saved := io.BytesIO(), edges, "%d", header="source target weight")
    assert content(parse(saved.getvalue())) == expect([1, 2], [2, 30], weights=[30, 4])
    frame = pd.DataFrame({"node1": ["a", "b"], "node2": ["b", "c"], "weight": [0.5, 2]})
    assert content(parse(frame.to_csv())) == expect("a|b", "b|c", weights=[0.5, 2])


@pytest.mark.parametrize("spelling", ["{}", "n{}", '"a long name,\n""{}"""'])
def test_a_file_of_many_pieces(spelling):
    random = np.random.default_rng(0)
    edges = random.integers(0, 10 ** random.integers(1, 11, (70_000, 4)))
    rows = [row[: 2 + row[0] % 3] for row in edges.tolist()]
    text = "".join(",".join(map(spelling.format, row)) + "\r\n" for row in rows)
    name = {"{}": int, "n{}": "n{}".format}.get(spelling, 'a long name,\n"{}"'.format)
    wanted = hp.Hypergraph([list(map(name, row)) for row in rows])
    for threads in (1, 3):
        H = parse(text, threads=threads)
        assert np.array_equal(H.nodes, wanted.nodes)
        assert np.array_equal(H._edges.pins, wanted._edges.pins)
        assert np.array_equal(H.weights, wanted.weights)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_an_accent_at_the_end_of_a_large_file(encoding):
    text = "# " + "x" * 11_000_000 + "\nann,Zoë\n"
    assert content(parse(text.encode(encoding))) == expect("ann|Zoë")


def test_the_first_fault_of_a_large_file_is_the_one_named():
    good = "1,2,0.5\n" * 200_000
    with pytest.raises(ValueError, match="line 200001: "):
        parse(good + "1,2,x\n" + good + "1,2,y\n", weights=2, threads=3)
