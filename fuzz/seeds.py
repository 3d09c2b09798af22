"""Writes the fuzzers' first inputs: `python fuzz/seeds.py TARGET FOLDER`."""

import io
import sys
from pathlib import Path

import hyperpart as hp

TABLES = [
    "1,2,3\n3,4\n",
    "# about\r\n12345678 -7\t007 # why\r\n9223372036854775808 1\r\n",
    'Title, 2024\n\nnode1;node2;weight\n"a ""b""";é;0,5\n#x;#y;1e3\nTotal;;2\n',
    'sep=,\nedge,node,weight\n1,"two\nlines",2.5\n1,e\u0301,2.5\n2,,1\n',
    '# isolated nodes: [5, "z"]\nweight\tnodes\n2\t1\t2\n',
    "```\n,0,1,2\n0,1,2,3.0\n1,3,4,\n```\n",
    "# source target weight\n1.000000000000000000e+00 2 1,250\n",
]
TEXTS = {
    "scanner": TABLES,
    "edges": TABLES,
    "hmetis": ["2 4\n1 2 3\n3 4\n", "% c\n1 2 10\n1 2\n5\n6\n", "1 2 11\n7 1 2\n5\n6\n"],
    "hif": [
        '{"network-type": "directed", "metadata": {},'
        '"nodes": [{"node": 2.0, "attrs": {"label": 1}}],'
        '"incidences": [{"edge": "e", "node": "a", "direction": "head", "weight": 1e3}]}'
    ],
    "mtx": [
        "%%MatrixMarket matrix array real general\n2 1\n1.5\n0\n",
        "%%MatrixMarket matrix coordinate integer symmetric\n% c\n3 3 2\n2 1 5\n3 3 1\n",
    ],
    "npy": [],
}

if __name__ == "__main__":
    target, folder = sys.argv[1], Path(sys.argv[2])
    seeds = [text.encode() for text in TEXTS[target]]
    for edges in ([[1, 2], [2, 3], [1, 2]], [["a", "b c", "d"]]):
        hp.write(edges, file := io.BytesIO(), format=target.replace("scanner", "edges"))
        seeds.append(file.getvalue())
    folder.mkdir(parents=True, exist_ok=True)
    for at, seed in enumerate(seeds):
        for options in (0, 1, 3, 9, 18, 35):
            (folder / f"seed-{at}-{options}").write_bytes(bytes([options]) + seed)
