"""What a worker is given, what it does, and what it hands back."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ifonly.explaining.results import Result
from ifonly.ir.diagnostics import Diagnostic, IfonlyError, ModelError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Batch:
    first_row: int
    frame: pd.DataFrame

    def halves(self) -> tuple[Batch, Batch]:
        middle = len(self.frame) // 2
        return (
            Batch(self.first_row, self.frame.iloc[:middle]),
            Batch(self.first_row + middle, self.frame.iloc[middle:]),
        )


@dataclass(frozen=True)
class Failure:
    """A batch of one row that could not be explained."""

    batch: Batch
    error: Exception

    def as_result(self, job: Job) -> Result:
        if isinstance(self.error, IfonlyError):
            message = self.error.diagnostics[0].message
        else:
            message = f"ifonly itself failed on this row: {self.error!r}"
        return job.invalid(self.batch.first_row, message, self.batch.frame)


@dataclass(frozen=True)
class Outcome:
    rows: list[Result | Failure]
    seconds: float


@dataclass(frozen=True)
class Job:
    """An explainer and the keywords for its `explain_batch`. A worker keeps one for the run."""

    explainer: Any
    options: dict[str, Any]

    def run(self, batch: Batch) -> Outcome:
        started = time.perf_counter()
        return Outcome(self._explain(batch), time.perf_counter() - started)

    def _explain(self, batch: Batch) -> list[Result | Failure]:
        try:
            return self.explainer.explain_batch(batch.frame, batch.first_row, **self.options)
        except Exception as error:
            # A mistake in the policy, the options or the header is the same for every row.
            if isinstance(error, IfonlyError) and not isinstance(error, ModelError):
                raise
            if len(batch.frame) == 1:
                return [Failure(batch, error)]
        return [row for half in batch.halves() for row in self._explain(half)]

    def invalid(self, row: int, message: str, frame: pd.DataFrame | None = None) -> Result:
        column = self.explainer.policy.id_column
        name = None
        if frame is not None and column in frame and frame[column].notna().all():
            [name] = frame[column].tolist()
        provenance = self.explainer.provenance(**self.options)
        return Result(row, name, "invalid", message=message, provenance=provenance)

    def pack(self) -> bytes:
        import cloudpickle

        try:
            return cloudpickle.dumps(self)
        except Exception as error:
            message = f"the model cannot be copied to other processes: {error}"
            fix = "use one job, or have the model open its files and connections on first use"
            raise ModelError(Diagnostic("model-not-portable", message, fix)) from error

    @staticmethod
    def unpack(packed: bytes) -> Job:
        import cloudpickle

        try:
            return cloudpickle.loads(packed)
        except Exception as error:
            message = f"a worker cannot load the model: {error}"
            fix = "install the same packages, at the same versions, wherever the workers run"
            raise ModelError(Diagnostic("model-not-portable", message, fix)) from error
