"""However a run is carried out, its proved results are the same."""

import json
import random
import shutil
import signal
import subprocess
import sys

import pytest

from tests.cli.running import run

ROWS = 30
KILLED_AT_ROW_25 = """
import os, signal
from ifonly.cli import main
from ifonly.runs.journal import Journal

add = Journal.add
Journal.add = lambda self, result: (
    os.kill(os.getpid(), signal.SIGKILL) if result.row == 25 else add(self, result)
)
main()
"""


@pytest.fixture(scope="module")
def loan(examples, tmp_path_factory):
    folder = shutil.copytree(examples / "loan", tmp_path_factory.mktemp("runs") / "loan")
    lines = (folder / "applicants.csv").read_text().splitlines(True)[: ROWS + 1]
    lines[10] = lines[10].replace("\n", ",a stray cell\n")
    (folder / "rows.csv").write_text("".join(lines))
    return folder


def command(loan, *more, rows="rows.csv"):
    inputs = [loan / "policy.yaml", "--model", f"{loan}/model.py:model", "--rows", loan / rows]
    how = ["--target", "approved", "--time-limit", "100", "--format", "json"]
    return ["explain", *map(str, [*inputs, *how, *more])]


@pytest.fixture(scope="module")
def one_job(loan):
    ended = run(*command(loan))
    assert [result["row"] for result in ended.objects] == list(range(ROWS))
    statuses = {result["status"] for result in ended.objects}
    assert statuses == {"already", "optimal", "impossible", "invalid"}
    return ended


def test_two_jobs(loan, one_job):
    assert run(*command(loan, "--jobs", 2)).out == one_job.out


def test_a_dask_cluster(loan, one_job):
    from distributed import LocalCluster

    # The job is still pickled and sent. Two jobs show that it opens in a fresh process.
    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        ended = run(*command(loan, "--scheduler", cluster.scheduler_address))

    assert ended.out == one_job.out


def test_shuffled_rows(loan, one_job):
    header, *lines = (loan / "rows.csv").read_text().splitlines(True)
    random.Random(0).shuffle(lines)
    (loan / "shuffled.csv").write_text("".join([header, *lines]))

    shuffled = run(*command(loan, rows="shuffled.csv"))

    def by_id(ended):
        return {each["id"]: each | {"row": None} for each in ended.objects if each["id"]}

    assert by_id(shuffled) == by_id(one_job)


@pytest.fixture(scope="module")
def killed(loan):
    """The folder of a run that was killed outright."""
    (loan / "out.jsonl").write_text("earlier")
    arguments = command(loan, "-o", loan / "out.jsonl")
    ended = subprocess.run([sys.executable, "-c", KILLED_AT_ROW_25, *arguments], timeout=300)
    assert ended.returncode == -signal.SIGKILL
    assert (loan / "out.jsonl").read_text() == "earlier"
    return loan


@pytest.fixture
def stopped(killed, tmp_path):
    return shutil.copytree(killed, tmp_path / "loan")


def test_a_run_that_is_killed_and_resumed(stopped, one_job):
    ended = run(*command(stopped, "-o", stopped / "out.jsonl", "--resume"))

    assert f"resuming after 25 of {ROWS} rows" in ended.err
    assert (stopped / "out.jsonl").read_text() == one_job.out
    assert ended.status == one_job.status == 1
    assert [file.name for file in stopped.glob("*out.jsonl*")] == ["out.jsonl"]


def test_a_resumed_run_does_not_explain_finished_rows_again(stopped):
    journal = stopped / "out.jsonl.partial"
    journal.write_text(journal.read_text().replace('"A-101"', '"from the journal"'))

    run(*command(stopped, "-o", stopped / "out.jsonl", "--resume"))

    first = (stopped / "out.jsonl").read_text().splitlines()[0]
    assert json.loads(first)["id"] == "from the journal"


@pytest.mark.parametrize(
    ("file", "old", "new", "more", "named"),
    [
        ("policy.yaml", "0.6 *", "0.5 *", [], "policy"),
        ("model.py", "max_depth=5", "max_depth=4", [], "model"),
        ("rows.csv", "A-130", "A-999", [], "rows"),
        ("rows.csv", "", "", ["--max-size", 1], "options (`max_size`)"),
        ("rows.csv", "", "", ["--threshold", 0.7], "options (`threshold`)"),
    ],
)
def test_resuming_is_refused_after_a_change(stopped, file, old, new, more, named):
    (stopped / file).write_text((stopped / file).read_text().replace(old, new))
    journal = (stopped / "out.jsonl.partial").read_bytes()

    ended = run(*command(stopped, "-o", stopped / "out.jsonl", "--resume", *more))

    assert ended.status == 2
    assert f"the {named} changed" in ended.err
    assert (stopped / "out.jsonl.partial").read_bytes() == journal
    assert (stopped / "out.jsonl").read_text() == "earlier"
