"""Running batches on a Dask cluster."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any, cast
from uuid import uuid4

from ifonly.explaining.pools import BATCHES_A_WORKER, WorkerDied
from ifonly.explaining.tasks import Batch, Job, Outcome
from ifonly.ir.diagnostics import Diagnostic, IfonlyError, OptionError

try:
    from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker
except ImportError:
    _fix = "run: pip install 'dask[distributed]'"
    raise OptionError(Diagnostic("missing-extra", "a cluster needs Dask", _fix)) from None

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_COUNTS = 5
_SECONDS_WITHOUT_WORKERS = 300


@contextmanager
def connect(address: str) -> Iterator[Client]:
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as failure:
        message = f"no Dask scheduler answers at `{address}`: {failure}"
        fix = "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
        raise OptionError(Diagnostic("no-scheduler", message, fix)) from None
    with client:
        yield client


class _JobHolder(WorkerPlugin):
    """Dask hands a plugin to every worker, also to those that join or restart later."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed
        self._jobs: dict[int, Job] = {}

    def job(self) -> Job:
        # A solver must not be shared between threads.
        thread = threading.get_ident()
        if thread not in self._jobs:
            self._jobs[thread] = Job.unpack(self._packed)
        return self._jobs[thread]


def explain_batch(holder: str, batch: Batch) -> Outcome:
    return cast(_JobHolder, get_worker().plugins[holder]).job().run(batch)


class ClusterPool:
    def __init__(self, job: Job, client: Client) -> None:
        self._client = client
        self._holder = f"ifonly-{uuid4()}"
        self._threads, self._counted = 0, -float("inf")
        # The first workers may be long in a batch queue, so the wait for them has no limit.
        self._last_staffed = float("inf")
        self._running: set[Future] = set()
        holder = _JobHolder(job.pack())
        with self._while_connected():
            try:
                client.register_plugin(holder, name=self._holder)
            except ImportError as failure:
                message = f"the cluster cannot load ifonly: {failure}"
                fix = "install the same version of ifonly for the scheduler and every worker"
                raise IfonlyError(Diagnostic("model-not-portable", message, fix)) from None

    @property
    def window(self) -> int:
        return BATCHES_A_WORKER * max(self._count_threads(), 1)

    def _count_threads(self) -> int:
        # A cluster may grow during a run.
        if time.monotonic() - self._counted > _SECONDS_BETWEEN_COUNTS:
            with self._while_connected():
                self._threads = sum(self._client.nthreads().values())
            self._counted = time.monotonic()
            if self._threads:
                self._last_staffed = self._counted
        return self._threads

    def _await(self, ticket: Future) -> None:
        """Dask would wait for ever if the last worker died and did not come back."""
        while not ticket.done():
            with suppress(TimeoutError):
                ticket.exception(timeout=_SECONDS_BETWEEN_COUNTS)
            is_empty = not self._count_threads()
            if is_empty and time.monotonic() - self._last_staffed > _SECONDS_WITHOUT_WORKERS:
                message = "the Dask cluster has lost all its workers, and none has come back"
                fix = "start them again; a run with an output file continues with `--resume`"
                raise IfonlyError(Diagnostic("no-scheduler", message, fix))

    def submit(self, batch: Batch) -> Future:
        with self._while_connected():
            ticket = self._client.submit(
                explain_batch, self._holder, batch, pure=False, priority=-batch.first_row
            )
        self._running.add(ticket)
        return ticket

    def collect(self, ticket: Future) -> Outcome:
        with self._while_connected():
            try:
                self._await(ticket)
                return ticket.result()
            except KilledWorker as death:
                raise WorkerDied from death
            finally:
                self._running.discard(ticket)

    def has_result(self, ticket: Future) -> bool:
        return ticket in self._running

    def recover(self, tickets: list[Any]) -> None:
        # Dask restarts workers itself, and would run these again beside the batch on trial.
        self._cancel([each for each in tickets if each.status != "finished"])

    def _cancel(self, tickets: list[Future]) -> None:
        self._running.difference_update(tickets)
        self._client.cancel(tickets)

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._cancel(list(self._running))
                self._client.unregister_worker_plugin(self._holder)

    @contextmanager
    def _while_connected(self) -> Iterator[None]:
        try:
            yield
        except (Exception, CancelledError) as failure:
            if self._client.status == "running" and not isinstance(
                failure, OSError | CancelledError
            ):
                raise
            message = f"the connection to the Dask scheduler was lost: {failure}"
            fix = "start it again; a run with an output file continues with `--resume`"
            raise IfonlyError(Diagnostic("no-scheduler", message, fix)) from None
