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


@pytest.mark.parametrize(
    "stub", sorted((ROOT / "python/hyperpart/_core").glob("*.pyi")), ids=lambda p: p.stem
)
def test_stubs_name_only_what_exists(stub):
    module = _core if stub.stem == "__init__" else getattr(_core, stub.stem)
    for node in ast.parse(stub.read_text()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            members = [member.name for member in node.body if isinstance(member, ast.FunctionDef)]
            assert [name for name in members if not hasattr(getattr(module, node.name), name)] == []
            assert hasattr(module, node.name)
