"""A run: the rows of a file go in, and their results come out, in order."""

import heapq
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from dataclasses import dataclass, field
from typing import Any, TextIO

import numpy as np
import pandas as pd

from ifonly.explaining.results import Result
from ifonly.explaining.tasks import Job
from ifonly.explaining.workers import explain_in_workers
from ifonly.ir.diagnostics import Diagnostic, OptionError
from ifonly.runs.inputs import Inputs
from ifonly.runs.journal import Journal
from ifonly.runs.output import check_output, is_stream, open_output
from ifonly.runs.progress import progress_bar
from ifonly.tables.reading import Table
from ifonly.tables.text import FilePath


@dataclass
class Run:
    """Iterates over the results, once. What is written to `file` becomes the output."""

    file: TextIO
    results: Iterator[Result]
    statuses: Counter[str] = field(default_factory=Counter)  # of the results so far

    def __iter__(self) -> Iterator[Result]:
        for result in self.results:
            self.statuses[result.status] += 1
            yield result

    def summary(self) -> str:
        total = self.statuses.total()
        if not total:
            return "the file has a header, but no rows"
        counts = ", ".join(f"{count:,} {status}" for status, count in self.statuses.most_common())
        return f"{total:,} {'row' if total == 1 else 'rows'}: {counts}"


@contextmanager
def start_run(
    inputs: Inputs,
    options: Mapping[str, Any],
    *,
    output: FilePath | None = None,
    rows: Sequence[int] = (),
    jobs: int = 1,
    scheduler: str | None = None,
    resume: bool = False,
    streams: bool = False,
    tell: Callable[[str], None] = lambda note: None,
) -> Iterator[Run]:
    """Explains `rows`, or else all rows, with `options` as the keywords of `Explainer.explain`.

    An output file is replaced only when the block ends well. Until then the results are also kept
    in a journal, and a run that is resumed yields those first. `streams` says that the caller
    writes each result as it comes, and `tell` receives notes for the user.
    """
    job, table = Job(inputs.explainer, dict(options)), inputs.table
    chosen = table.choose(rows)
    check_output(output, inputs.files)
    with ExitStack() as stack:
        journal = None
        if output is not None and not is_stream(output):
            identity = _identity(job, table, rows)
            journal = stack.enter_context(_keeping(Journal(output, identity, resume=resume), tell))
        elif resume:
            message = "only a run that writes to a file can be resumed"
            raise OptionError(Diagnostic("bad-option", message, "add `-o FILE`"))
        done = journal.rows if journal else 0
        if resume:
            tell(f"resuming after {done:,} of {len(chosen):,} rows")
        client = None
        if scheduler is not None:
            from ifonly.explaining.cluster import connect

            client = stack.enter_context(connect(scheduler))
        file = stack.enter_context(open_output(output))
        # What a model's own code prints must not end up among the results.
        stack.enter_context(redirect_stdout(sys.stderr))
        # Results that scroll past are progress enough, and a bar would be drawn over them.
        shown = sys.stderr.isatty() and len(chosen) > 1 and not (streams and file.isatty())
        fresh = _explain(job, table, chosen[done:], jobs, client)
        results = _record(fresh, journal, len(chosen), shown)
        stack.enter_context(closing(fresh))
        yield Run(file, stack.enter_context(closing(results)))


def _identity(job: Job, table: Table, rows: Sequence[int]) -> dict[str, Any]:
    """All that the results depend on. The number of workers is no part of it."""
    provenance = job.explainer.provenance(**job.options)
    policy = job.explainer.policy
    options = {name: _digest(value) for name, value in job.options.items()}
    return provenance | {
        "options": provenance["options"] | options | {"row": sorted(set(rows))},
        "policy": [provenance["policy"], policy.id_column],
        "data": _digest(policy.data),
        "rows": table.fingerprint,
    }


def _digest(value: Any) -> Any:
    if not isinstance(value, pd.DataFrame):
        return value
    return [list(value.columns), int(pd.util.hash_pandas_object(value).sum())]


@contextmanager
def _keeping(journal: Journal, tell: Callable[[str], None]) -> Iterator[Journal]:
    if journal.set_aside:
        tell(
            f"starting again; to resume the unfinished run instead, stop this one, "
            f"rename {journal.set_aside} to {journal.path}, and add --resume"
        )
    try:
        yield journal
    except BaseException:
        journal.close(finished=False)
        if journal.rows:
            tell(f"{journal.rows:,} rows are kept in {journal.path}; add --resume to go on")
        raise
    journal.close(finished=True)


def _record(
    fresh: Iterator[Result], journal: Journal | None, total: int, shown: bool
) -> Generator[Result, None, None]:
    with progress_bar(total, journal.rows if journal else 0, shown=shown) as advance:
        if journal:
            yield from journal.replay()
        for result in fresh:
            if journal:
                journal.add(result)
            advance()
            yield result


def _explain(
    job: Job, table: Table, rows: Sequence[int], jobs: int, client: Any
) -> Generator[Result, None, None]:
    unreadable = (
        job.invalid(row, problem.message) for row, problem in table.problems.items() if row in rows
    )
    explained = explain_in_workers(job.explainer, _batches(table, rows), job.options, jobs, client)
    with closing(explained):
        yield from heapq.merge(explained, unreadable, key=lambda result: result.row)


def _batches(table: Table, rows: Sequence[int]) -> Iterator[tuple[int, pd.DataFrame]]:
    """The wanted rows, in stretches with consecutive numbers."""
    for frame in table.frames(rows):
        gaps = np.flatnonzero(np.diff(frame.index) > 1) + 1
        for start, end in zip([0, *gaps], [*gaps, len(frame)], strict=True):
            yield int(frame.index[start]), frame.iloc[start:end]
