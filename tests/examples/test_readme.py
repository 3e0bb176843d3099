import re
import shlex

from tests.cli.running import run
from tests.conftest import ROOT


def test_the_first_command_prints_what_the_readme_shows(monkeypatch):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    command = re.search(r"\.venv/bin/ifonly (.*)", readme)[1]
    shown = re.search(r"```text\n(.*?)```", readme, re.DOTALL)[1]
    monkeypatch.chdir(ROOT)

    ended = run(*shlex.split(command))

    assert ended.status == 0
    assert ended.out.startswith(shown)
