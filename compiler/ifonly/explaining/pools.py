"""Where batches run: in this process, or in others on this machine."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache
from queue import Empty
from typing import Any, Protocol

from ifonly.explaining.tasks import Batch, Job, Outcome

# The workers fill the cores between them, so the libraries inside each get one thread.
_THREAD_LIMITS = (
    "LOKY_MAX_CPU_COUNT",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
# Results leave in order, so workers need batches to go on with while a slow one is awaited.
BATCHES_A_WORKER = 8


class WorkerDied(Exception):
    """A batch was lost with the process that held it."""


class Pool(Protocol):
    @property
    def window(self) -> int:
        """How many batches to have in flight."""

    def submit(self, batch: Batch) -> Any:
        """Starts a batch, and returns a ticket for it."""

    def collect(self, ticket: Any) -> Outcome:
        """Waits for a batch. Raises what it raised, or `WorkerDied`."""

    def has_result(self, ticket: Any) -> bool: ...

    def recover(self, tickets: list[Any]) -> None:
        """Gets ready to work again after a death. Those of `tickets` with no result are void."""

    def close(self) -> None: ...


class OwnProcess:
    window = 1

    def __init__(self, job: Job) -> None:
        self.collect = job.run

    def submit(self, batch: Batch) -> Batch:
        return batch

    def has_result(self, ticket: Batch) -> bool:
        return False

    def recover(self, tickets: list[Any]) -> None:
        """Nothing outlives this process to be recovered."""

    def close(self) -> None:
        """Nothing was started."""


class LocalPool:
    """joblib's process pool. `joblib.Parallel` would run ahead of a slow reader without bound."""

    def __init__(self, job: Job, jobs: int) -> None:
        from joblib import effective_n_jobs

        self._packed = job.pack()
        self._workers = effective_n_jobs(jobs)
        self.window = BATCHES_A_WORKER * self._workers
        self._executor = self._start()

    def _start(self) -> Any:
        from joblib.externals.loky import ProcessPoolExecutor

        return ProcessPoolExecutor(
            self._workers,
            initializer=_start_worker,
            initargs=(self._packed, os.getpid()),
            env=dict.fromkeys(_THREAD_LIMITS, "1"),
        )

    def submit(self, batch: Batch) -> Future[Outcome]:
        from joblib.externals.loky import BrokenProcessPool

        try:
            with _interrupts_held():
                return self._executor.submit(_run_in_worker, batch)
        except BrokenProcessPool as death:
            lost: Future[Outcome] = Future()
            lost.set_exception(death)
            return lost

    def collect(self, ticket: Future[Outcome]) -> Outcome:
        from joblib.externals.loky import BrokenProcessPool

        try:
            return ticket.result()
        except BrokenProcessPool as death:
            raise WorkerDied from death

    def has_result(self, ticket: Future[Outcome]) -> bool:
        return ticket.done() and ticket.exception() is None

    def recover(self, tickets: list[Any]) -> None:
        self.close()
        self._executor = self._start()

    def close(self) -> None:
        # joblib 1.6 prints a traceback if batches are still queued when its workers are killed.
        with suppress(Empty, AttributeError):
            while True:
                self._executor._work_ids.get_nowait()
        self._executor.shutdown(kill_workers=True)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers that start meanwhile inherit the mask, so Ctrl-C cannot catch them mid-import."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


_packed_job = b""


def _start_worker(packed: bytes, parent: int) -> None:
    global _packed_job
    _packed_job = packed
    sys.stdout = sys.stderr  # what the model prints is no part of the results
    # Ctrl-C reaches every process of the terminal. The parent answers it, and ends the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed outright cannot end its workers, so they watch for it."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


@cache
def _own_job() -> Job:
    return Job.unpack(_packed_job)


def _run_in_worker(batch: Batch) -> Outcome:
    return _own_job().run(batch)
