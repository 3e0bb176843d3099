"""Every diagnostic code in the source has one entry in the docs, and every entry has a code."""

import ast
import re
from collections import Counter

import pytest

from tests.conftest import ROOT
from tests.docs.pages import prose_of

CODE = r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*"


@pytest.fixture(scope="module")
def nodes():
    files = sorted((ROOT / "compiler").rglob("*.py"))
    return [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]


@pytest.fixture(scope="module")
def entries():
    pages = sorted((ROOT / "docs" / "diagnostics").glob("*.md"))
    text = "\n".join(prose_of(page.read_text(encoding="utf-8")) for page in pages)
    return Counter(re.findall(rf"^## `?({CODE})`?$", text, re.MULTILINE))


def texts_in(nodes):
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    return {value for value in constants if isinstance(value, str) and re.fullmatch(CODE, value)}


def code_takers(nodes):
    """For each function or class with a text parameter named `code`, where it stands."""
    takers = {}
    for node in nodes:
        if isinstance(node, ast.FunctionDef):
            parameters = [(each.arg, each.annotation) for each in node.args.args]
        elif isinstance(node, ast.ClassDef):
            fields = [each for each in node.body if isinstance(each, ast.AnnAssign)]
            parameters = [(ast.unparse(each.target), each.annotation) for each in fields]
            for each in node.body:
                if isinstance(each, ast.FunctionDef) and each.name == "__init__":
                    parameters = [(one.arg, one.annotation) for one in each.args.args]
        else:
            continue
        parameters = [each for each in parameters if each[0] not in ("self", "cls")]
        for position, (name, annotation) in enumerate(parameters):
            if name == "code" and annotation and ast.unparse(annotation) == "str":
                takers.setdefault(node.name, set()).add(position)
    return takers


def codes_in(nodes):
    takers, given = code_takers(nodes), []
    for call in nodes:
        if isinstance(call, ast.Call):
            name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
            given += [call.args[at] for at in takers.get(name, ()) if at < len(call.args)]
            given += [keyword.value for keyword in call.keywords if keyword.arg == "code"]
    branches = [
        part for each in given if isinstance(each, ast.IfExp) for part in (each.body, each.orelse)
    ]
    return texts_in(given + branches)


def test_every_code_has_an_entry(nodes, entries):
    codes = codes_in(nodes)

    assert "file-not-found" in codes
    assert sorted(codes - set(entries)) == []


def test_no_entry_is_stale_or_doubled(nodes, entries):
    assert sorted(set(entries) - texts_in(nodes)) == []
    assert [code for code, count in entries.items() if count > 1] == []
