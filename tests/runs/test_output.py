import os
import stat

import pytest

from ifonly.explaining.results import Result
from ifonly.ir.diagnostics import OptionError
from ifonly.runs.journal import Journal
from ifonly.runs.output import open_output

IDENTITY = {"policy": "a", "options": {"find": "best"}}


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    return tmp_path / "out.csv"


def test_a_failure_leaves_the_earlier_file_and_nothing_else(earlier):
    with pytest.raises(KeyboardInterrupt), open_output(earlier) as file:
        file.write("half")
        raise KeyboardInterrupt

    assert earlier.read_text() == "earlier"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_replaced_file_keeps_its_permissions_and_its_links(earlier):
    earlier.chmod(0o600)
    link = earlier.with_name("link.csv")
    link.symlink_to(earlier)

    with open_output(link) as file:
        file.write("new")

    assert (earlier.read_text(), stat.S_IMODE(earlier.stat().st_mode)) == ("new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)

    with open_output(tmp_path / "pipe") as file:
        file.write("new")

    assert os.read(reader, 10) == b"new"
    os.close(reader)


@pytest.mark.parametrize(
    ("name", "code"),
    [("out.csv", "output-is-input"), (".", "unwritable-output"), ("no/x", "unwritable-output")],
)
def test_an_output_that_cannot_be_used_is_refused_at_once(earlier, name, code):
    with pytest.raises(OptionError, match=code), open_output(earlier.parent / name, [earlier]):
        pytest.fail("the output was opened")


def stopped_run(output, rows):
    journal = Journal(output, IDENTITY, resume=False)
    for row in range(rows):
        journal.add(Result(row, None, "already"))
    journal.close(finished=False)
    return journal.path


@pytest.mark.parametrize(("cut", "kept"), [(0, 3), (1, 2), (20, 2)])
def test_a_half_written_line_is_dropped_and_the_journal_goes_on(earlier, cut, kept):
    path = stopped_run(earlier, 3)
    os.truncate(path, path.stat().st_size - cut)

    journal = Journal(earlier, IDENTITY, resume=True)
    journal.add(Result(kept, None, "already"))

    assert [result.row for result in journal.replay()] == list(range(kept + 1))
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    journal.close(finished=True)
    assert list(earlier.parent.iterdir()) == [earlier]


def test_forgetting_to_resume_sets_the_finished_rows_aside(earlier):
    before = stopped_run(earlier, 3).read_bytes()

    journal = Journal(earlier, IDENTITY, resume=False)
    journal.close(finished=False)

    assert (journal.rows, journal.set_aside.read_bytes()) == (0, before)


def test_two_runs_cannot_share_an_output(earlier):
    first = Journal(earlier, IDENTITY, resume=False)

    with pytest.raises(OptionError, match="output-in-use"):
        Journal(earlier, IDENTITY, resume=True)
    first.close(finished=False)
