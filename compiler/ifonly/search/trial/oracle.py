"""Calling a black box: in batches that end in time, and never twice for one record."""

import math
import time

import numpy as np

from ifonly.evaluate.outcomes import record_keys
from ifonly.search.questions import Case

_SECONDS_A_BATCH = 0.1
_LARGEST_BATCH = 32_768
_MOST_REMEMBERED = 500_000


class OutOfTime(Exception):
    """The row's time ran out in the middle of a search."""


class Pace:
    """How fast the model is. Batches start small, since it may be very slow."""

    def __init__(self) -> None:
        self.batch = 8
        self.seconds_a_record = math.inf
        self.is_known = False

    def learn(self, records: int, seconds: float) -> None:
        # A small batch mostly measures the cost of a call.
        if 2 * records < self.batch and seconds < _SECONDS_A_BATCH:
            return
        self.seconds_a_record = seconds / records
        affordable = int(_SECONDS_A_BATCH / max(self.seconds_a_record, 1e-9))
        # If a call costs the same however few records it has, larger batches must still be tried.
        is_full = records >= self.batch and seconds < 5 * _SECONDS_A_BATCH
        batch = min(max(affordable, 2 * self.batch * is_full, 1), 8 * self.batch, _LARGEST_BATCH)
        self.is_known = self.is_known or batch <= self.batch or records >= 2000
        self.batch = batch


class Oracle:
    def __init__(self, case: Case, pace: Pace) -> None:
        self._case, self._pace = case, pace
        self._said: dict[bytes, tuple[bool, float]] = {}

    def reach(self, records: np.ndarray) -> np.ndarray:
        return self.consult(records)[0]

    def consult(self, records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each record has the target, and how near it comes: higher is nearer."""
        if len(self._said) > _MOST_REMEMBERED:
            self._said.clear()
        keys = record_keys(records).tolist()
        new = list({key: row for row, key in enumerate(keys) if key not in self._said}.values())
        while new:
            if self._case.is_overdue():
                raise OutOfTime
            rows = new[: self._batch()]
            new = new[len(rows) :]
            started = time.perf_counter()
            reached, nearness = self._case.consult(records[rows])
            verdicts = zip(reached.tolist(), nearness.tolist(), strict=True)
            self._said.update(zip((keys[row] for row in rows), verdicts, strict=True))
            self._pace.learn(len(rows), time.perf_counter() - started)
        said = np.array([self._said[key] for key in keys]).reshape(-1, 2)
        return said[:, 0] > 0, said[:, 1]

    def _batch(self) -> int:
        fitting = (self._case.deadline - time.monotonic()) / self._pace.seconds_a_record
        return (
            max(int(min(self._pace.batch, fitting)), 1) if self._pace.is_known else self._pace.batch
        )
