"""Runs the `ifonly` command in this process, which spares each test the imports."""

import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import StringIO

from ifonly.cli.app import app

COMMAND = [sys.executable, "-m", "ifonly"]  # for the tests that need a process of their own


@dataclass
class Ended:
    status: int
    out: str
    err: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.out.splitlines()]


def run(*arguments, merged=False):
    """With `merged`, both streams hold what a terminal would show."""
    out = StringIO()
    err = out if merged else StringIO()
    status = 0
    with redirect_stdout(out), redirect_stderr(err):
        try:
            app([str(each) for each in arguments], prog_name="ifonly")
        except SystemExit as ending:
            status = ending.code or 0
    return Ended(status, out.getvalue(), err.getvalue())
