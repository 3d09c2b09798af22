"""What 0.1.0 stored opens whole, and the examples in its manual run."""

import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hyperpart as hp

HERE = Path(__file__).parent
PAGES = dict(
    re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", (HERE / "examples.md").read_text(), re.S | re.M)
)
NAMES = ["Lee, H.", "ann", "bob", "cy", "dee", "eve", "flo", "gus", "josé", "zed"]
NAMED = {
    ("josé",): 1,
    ("bob", "cy"): 1,
    ("dee", "eve"): 0.5,
    ("Lee, H.", "eve", "gus"): 1,
    ("Lee, H.", "flo", "gus"): 1,
    ("ann", "bob", "cy"): 2,
    ("ann", "bob", "dee"): 1,
    ("ann", "cy", "dee"): 3,
    ("eve", "flo", "gus"): 2,
}
TRIPLES = [(0, 1, 2), (0, 1, 3), (1, 2, 3), (3, 4, 5), (4, 5, 6), (4, 6, 7), (5, 6, 7)]


def content(H):
    return H.nodes.tolist(), dict(zip(H.edges(), H.weights.tolist(), strict=True))


def uniform(first):
    return list(range(first, first + 8)), {tuple(i + first for i in edge): 1 for edge in TRIPLES}


@pytest.fixture(params=["as stored", "stored again"])
def objects(request):
    loaded = pickle.loads((HERE / "files/objects.pickle").read_bytes())
    return loaded if request.param == "as stored" else pickle.loads(pickle.dumps(loaded))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("named.csv", (NAMES, NAMED)),
        ("named.json", (NAMES, NAMED)),
        ("uniform.hgr", uniform(1)),
        ("uniform.mtx", uniform(0)),
        ("uniform.npy", uniform(0)),
    ],
)
def test_files_open_whole(name, expected):
    assert content(hp.read(HERE / "files" / name)) == expected


def test_pickled_hypergraphs_open_whole(objects):
    assert content(objects["named"]) == content(objects["auto"].hypergraph) == (NAMES, NAMED)
    assert content(objects["uniform"]) == content(objects["zhou"].hypergraph) == uniform(0)


def test_a_pickled_default_result_opens_whole(objects):
    result = objects["auto"]
    assert result.to_dict() == dict(zip(NAMES, [0, 1, 1, 1, 1, 0, 0, 0, -1, -1], strict=True))
    assert (result.k, result.method) == (2, "auto: clique eigenvectors")
    assert (result.strength, result.eigengap) == pytest.approx((0.8879126, 0.6612765))
    assert (result.embedding.shape, result.eigenvalues.shape) == ((10, 2), (8,))
    np.testing.assert_allclose(result.embedding[1], [0.7396687, 0.67297125])
    np.testing.assert_allclose(result.eigenvalues[:2], [1, 0.62455045])
    np.testing.assert_allclose(result.confidence[[0, 1, 9]], [0.5, 0.54835784, 0])
    assert "strength 0.888, mean confidence 0.52" in repr(result)


def test_a_pickled_published_result_opens_whole(objects):
    result = objects["zhou"]
    assert (result.labels.tolist(), result.k) == ([0] * 4 + [1] * 4, 2)
    assert (result.confidence, result.strength) == (None, None)
    np.testing.assert_allclose(result.embedding[7], [0.67622347, 0.73669656])
    np.testing.assert_allclose(result.eigenvalues, [1, 0.90698162])
    assert repr(result) == "Partition(8 nodes, k=2, method='zhou', eigengap 0.591)"
    assert len(result.plot().axes) >= 3


def test_new_pickles_name_the_same_private_paths(objects):
    stored = pickle.dumps(objects, protocol=0)
    assert set(re.findall(rb"c(hyperpart[\w.]*)\n(\w+)", stored)) == {
        (b"hyperpart._hypergraph", b"_unpickle"),
        (b"hyperpart._result", b"Partition"),
    }


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples, namespace = re.findall(r"^```(\w+)\n(.*?)^```", PAGES[page], re.S | re.M), {}
    assert examples
    for language, example in examples:
        if language == "python":
            exec(compile(example, page, "exec"), namespace)
        else:
            script = f'hyperpart() {{ "$PYTHON" -m hyperpart "$@"; }}\n{example}'
            environment = os.environ | {"PYTHON": sys.executable}
            subprocess.run(["bash", "-eo", "pipefail", "-c", script], env=environment, check=True)
