"""Explaining many rows, in order and in flat memory, so that no one row can lose the others."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

from ifonly.explaining.pools import LocalPool, OwnProcess, Pool, WorkerDied
from ifonly.explaining.results import Result
from ifonly.explaining.tasks import Batch, Failure, Job, Outcome
from ifonly.ir.diagnostics import Diagnostic, ModelError, OptionError

if TYPE_CHECKING:
    import pandas as pd

# Long enough to hide the cost of a call to the model, short enough for results to flow.
_SECONDS_A_BATCH = 2.0
_MOST_ROWS_A_BATCH = 256
# If this many rows fail before any succeeds, the fault is not in the rows.
_HOPELESS_FAILURES = 10


def explain_in_workers(
    explainer: Any,
    batches: Iterable[tuple[int, pd.DataFrame]],
    options: Mapping[str, Any],
    jobs: int = 1,
    client: Any = None,
) -> Generator[Result, None, None]:
    """The results for `batches` of (first row's number, frame), which may be of any size.

    `jobs` counts processes as joblib does, and 1 is this one. A Dask `client` takes their place.
    A row on which the model fails, or that kills its worker, comes back `invalid`.
    """
    job = Job(explainer, dict(options))
    with closing(_open_pool(job, jobs, client)) as pool:
        yield from _excuse_failures(_in_order(pool, batches), job)


def _open_pool(job: Job, jobs: int, client: Any) -> Pool:
    if client is not None:
        from ifonly.explaining.cluster import ClusterPool

        return ClusterPool(job, client)
    if jobs == 0:
        fix = "give the number of processes, or -1 for one on each core"
        raise OptionError(Diagnostic("bad-option", "`jobs` cannot be 0", fix))
    return OwnProcess(job) if jobs == 1 else LocalPool(job, jobs)


@dataclass
class _Pace:
    """Cuts frames into batches. The first are single rows, since a row's cost is not yet known."""

    rows: int = 1
    is_growing: bool = True

    def cut(self, frames: Iterable[tuple[int, pd.DataFrame]]) -> Iterator[Batch]:
        for first_row, frame in frames:
            start = 0
            while start < len(frame):
                batch = Batch(first_row + start, frame.iloc[start : start + self.rows])
                start += self.rows
                yield batch

    def learn(self, outcome: Outcome) -> None:
        affordable = len(outcome.rows) * _SECONDS_A_BATCH / max(outcome.seconds, 1e-6)
        before, self.rows = (
            self.rows,
            max(1, int(min(affordable, 4 * self.rows, _MOST_ROWS_A_BATCH))),
        )
        # Only a batch of about the present size shows that this size is right.
        self.is_growing &= self.rows > 1.5 * before or 2 * len(outcome.rows) < before

    def window(self, pool: Pool) -> int:
        """Small batches are dear for each row, so few are queued until the size has settled."""
        return max(pool.window // 4, 1) if self.is_growing else pool.window


def _in_order(pool: Pool, frames: Iterable[tuple[int, pd.DataFrame]]) -> Iterator[Result | Failure]:
    pace = _Pace()
    batches = pace.cut(frames)
    pending: deque[tuple[Batch, Any]] = deque()
    while True:
        while len(pending) < pace.window(pool) and (batch := next(batches, None)):
            pending.append((batch, pool.submit(batch)))
        if not pending:
            return
        batch, ticket = pending.popleft()
        try:
            outcome = pool.collect(ticket)
        except WorkerDied:
            # Any batch in flight may be to blame, so this one is tried with none beside it.
            pool.recover([ticket for _, ticket in pending])
            yield from _alone(pool, batch)
            pending = deque(
                (batch, ticket if pool.has_result(ticket) else pool.submit(batch))
                for batch, ticket in pending
            )
        else:
            pace.learn(outcome)
            yield from outcome.rows


def _alone(pool: Pool, batch: Batch) -> Iterator[Result | Failure]:
    """Halves a batch for as long as it kills its worker, down to the row that does."""
    try:
        yield from pool.collect(pool.submit(batch)).rows
    except WorkerDied:
        pool.recover([])
        if len(batch.frame) > 1:
            for half in batch.halves():
                yield from _alone(pool, half)
            return
        message = "the worker process died on this row, and again when it was retried"
        fix = "look for a crash in the model, or for a lack of memory"
        yield Failure(batch, ModelError(Diagnostic("worker-died", message, fix)))


def _excuse_failures(rows: Iterable[Result | Failure], job: Job) -> Iterator[Result]:
    """Turns failures into invalid rows, unless nothing works: then the first one is raised."""
    rows = iter(rows)
    held: list[Result | Failure] = []
    failures: list[Failure] = []
    for row in rows:
        if isinstance(row, Failure):
            failures.append(row)
        # An unreadable row never reaches the model, so it does not show that the model works.
        elif row.status != "invalid":
            held.append(row)
            break
        elif not failures:
            yield row
            continue
        held.append(row)
        if len(failures) == _HOPELESS_FAILURES:
            raise failures[0].error
    else:
        if failures:
            raise failures[0].error
    for row in chain(held, rows):
        yield row.as_result(job) if isinstance(row, Failure) else row
