"""Runs the examples of the README and of every docs page.

Each page gets a scratch folder with a copy of `examples/`. A block with a `title` is written to
that file, the commands of `console` blocks are run and their output is compared, and the `python`
blocks run in one namespace. Other blocks are left alone.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.running import run
from tests.conftest import ROOT
from tests.docs.pages import PAGES, blocks_in, commands_in, first_unmatched, prose_of

# Anything else, such as an installation, belongs in an `sh` block.
RUNNABLE = ("ifonly", "python", "cat", "head", "grep")


def page_name(page):
    return str(page.relative_to(ROOT))


def has_examples(page):
    blocks = blocks_in(page.read_text(encoding="utf-8"))
    return any(block.language in ("console", "python") for block in blocks)


def execute(command):
    words = shlex.split(command, comments=True)
    assert words[0] in RUNNABLE, f"`{command}` cannot be run by the tests: put it in an sh block"
    if words[0] == "ifonly" and not {"|", ">", "&&", ";"} & set(words):
        ended = run(*words[1:], merged=True)
        return ended.status, ended.out
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ended = subprocess.run(
        command,
        shell=True,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
    )
    return ended.returncode, ended.stdout


def check_console(block, place):
    for command, shown in commands_in(block.text):
        status, output = execute(command)
        report = f"{place}: $ {command}\nended with {status} and printed:\n{output[:4000]}"
        assert "Traceback (most recent call last)" not in output, report
        missing = first_unmatched(shown, output)
        assert missing is None, f"{report}\nbut not: {missing}"
        if command.startswith("ifonly") and status != 0:
            # A command may fail only where the page shows it failing.
            assert any(line.strip(". ") for line in shown), report
            assert status == 1 or "error" in "".join(shown).lower(), report


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=page_name)
def test_the_examples_of_a_page_do_what_it_says(page, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"__name__": "__docs__"}
    for block in blocks_in(page.read_text(encoding="utf-8")):
        if block.title:
            Path(block.title).parent.mkdir(parents=True, exist_ok=True)
            Path(block.title).write_text(block.text, encoding="utf-8")
        elif block.language == "console":
            check_console(block, f"{page_name(page)}:{block.line}")
        elif block.language == "python":
            # The padding makes a traceback point at the page's own lines.
            exec(compile("\n" * block.line + block.text, str(page), "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_to_files_that_exist(page):
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)

    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_shown_lines_must_appear_whole_and_in_order():
    output = "one\n  two  words\nthree"

    assert first_unmatched(["one", "...", "two ...", "three"], output) is None
    assert first_unmatched(["three", "one"], output) == "one"
    assert first_unmatched(["two"], output) == "two"
