"""The examples in the docstrings and the manual run, and the extension matches its stubs."""

import ast
import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import pytest

import hyperpart as hp
from hyperpart import _core

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(hp.__path__, "hyperpart.")]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def test_docstring_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.attempted for result in results) > 10
    assert not any(result.failed for result in results)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_manual_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in examples(page):
        exec(compile(example, str(page), "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in hp.__all__ if name not in reference] == []


def test_the_stub_names_exactly_what_the_extension_has():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    def declared(body):
        named = [node for node in body if not isinstance(node, ast.ImportFrom | ast.Import)]
        return public(getattr(node, "name", None) or node.target.id for node in named)

    body = ast.parse((ROOT / "python/hyperpart/_core.pyi").read_text()).body
    assert declared(body) == public(dir(_core))
    for node in body:
        if isinstance(node, ast.ClassDef):
            assert declared(node.body) == public(dir(getattr(_core, node.name)))
