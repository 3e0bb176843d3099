"""The command as a process: start-up, signals, pipes and terminals."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.cli.running import COMMAND

EXPLAIN = [*COMMAND, "explain", "policy.yaml", "--rows", "rows.csv", "--target", "hired"]
STALLS_ON_THE_LAST_ROW = """
import sys, time

def model(rows):
    if ((rows["age"] == 45) & (rows["weight"] == 120) & (rows["gender"] == "F")).any():
        print("stalled", file=sys.stderr, flush=True)
        time.sleep(600)
    return ["hired"] * len(rows)
"""


def test_help_imports_no_heavy_library():
    ended = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ifonly", "--help"],
        capture_output=True,
        text=True,
    )

    imported = {line.split("|")[-1].strip() for line in ended.stderr.splitlines()}
    assert "explain" in ended.stdout and "typer" in imported
    assert not imported & {"numpy", "pandas", "clingo", "rdflib", "sklearn", "jinja2", "lark"}


@pytest.mark.parametrize(("jobs", "stop"), [("1", signal.SIGTERM), ("2", signal.SIGINT)])
def test_a_signal_ends_the_run_and_its_workers_with_no_traceback(hiring, jobs, stop):
    (hiring / "stalls.py").write_text(STALLS_ON_THE_LAST_ROW)
    process = subprocess.Popen(
        [*EXPLAIN, "--model", "stalls.py:model", "-o", "out.csv", "--jobs", jobs],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell has its background jobs ignore Ctrl-C, and they pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        assert process.stderr.readline() == "stalled\n"

        os.killpg(process.pid, stop)

        # The pipe closes only when the workers, which share it, have ended too.
        _, errors = process.communicate(timeout=120)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 128 + stop
    assert "Traceback" not in errors
    assert not (hiring / "out.csv").exists()


def test_a_closed_pipe_ends_the_run_quietly(hiring):
    reader, writer = os.pipe()
    os.close(reader)

    ended = subprocess.run(
        [*EXPLAIN, "--model", "classifier.yaml"], stdout=writer, stderr=subprocess.PIPE
    )

    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_no_crash(hiring):
    with open("/dev/full", "w") as full:
        command = [*COMMAND, "compile", "policy.yaml"]
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)

    assert ended.returncode == 2
    assert ended.stderr.startswith("error[unwritable-output]")


def test_a_terminal_gets_a_progress_bar(hiring):
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        [*EXPLAIN, "--model", "classifier.yaml", "-o", "out.csv"],
        stderr=terminal,
        env={"TERM": "xterm", "NO_COLOR": "1", "PATH": os.environ["PATH"]},
    )
    os.close(terminal)

    shown = b""
    with suppress(OSError):  # how Linux says that the other end has closed
        while part := os.read(screen, 4096):
            shown += part

    os.close(screen)
    assert process.wait() == 0
    assert b"5/5 rows" in shown
