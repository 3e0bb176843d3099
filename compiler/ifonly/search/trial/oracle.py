"""Calling a black box: in batches that end in time, and never twice for one record."""

import math
import time
from collections import deque
from collections.abc import Iterator
from itertools import compress

import numpy as np

from ifonly.evaluate.outcomes import record_keys
from ifonly.search.questions import Case

_SECONDS_A_BATCH = 0.1
_LARGEST_BATCH = 32_768
_CALLS_COMPARED = 4
_MOST_REMEMBERED = 500_000


class OutOfTime(Exception):
    """The row's time ran out in the middle of a search."""


class Pace:
    """How fast the model is. The first batch is one record, since it may be very slow.

    Some models are slow for each record, and some, such as a remote one, for each call.
    """

    def __init__(self) -> None:
        self.batch = 1
        self._recent = deque([0.0], maxlen=_CALLS_COMPARED)
        self._most_a_record = self._seconds_a_call = math.inf

    @property
    def seconds_a_record(self) -> float:
        """For planning. It is hopeful, so that one stalled call does not put an end to proofs."""
        return min(self._recent)

    def affordable(self, deadline: float) -> int:
        """A batch that ends in time even if the model is half as fast as it has been."""
        if deadline == math.inf:
            return self.batch
        fitting = (deadline - time.monotonic()) / (2 * self._most_a_record)
        return max(int(min(self.batch, fitting)), 1)

    def portions(self, count: int, deadline: float) -> Iterator[slice]:
        """Cuts that many records into batches, and learns from the caller's time on each."""
        done = 0
        while done < count:
            if (started := time.monotonic()) >= deadline:
                raise OutOfTime
            size = min(self.affordable(deadline), count - done)
            yield slice(done, done + size)
            self._learn(size, max(time.monotonic() - started, 1e-6))
            done += size

    def _learn(self, records: int, seconds: float) -> None:
        self._seconds_a_call = min(self._seconds_a_call, seconds)
        each, aim = seconds / records, max(_SECONDS_A_BATCH, 4 * self._seconds_a_call)
        is_long = seconds > _SECONDS_A_BATCH / 2
        self._most_a_record = each if is_long else min(self._most_a_record, each)
        fitting = min(max(int(aim / each), 1), 16 * records, _LARGEST_BATCH)
        # A batch far from full mostly measures the cost of a call.
        is_telling = 2 * records >= min(self.batch, 2000)
        if is_telling:
            self._recent.append((seconds - self._seconds_a_call) / records)
        self.batch = fitting if is_telling and seconds > aim else max(self.batch, fitting)


class Oracle:
    def __init__(self, case: Case, pace: Pace) -> None:
        self._case, self._pace = case, pace
        self._nearness: dict[bytes, float] = {}
        self._reaching: set[bytes] = set()
        self.asked = 0  # records, in all

    @property
    def batch(self) -> int:
        return self._pace.affordable(self._case.deadline)

    def reach(self, records: np.ndarray) -> np.ndarray:
        """Whether each record has the target."""
        keys = self._ask(records)
        return np.fromiter(map(self._reaching.__contains__, keys), bool, len(keys))

    def nearness(self, records: np.ndarray) -> np.ndarray:
        """How near each record comes to the target: higher is nearer."""
        keys = self._ask(records)
        return np.fromiter(map(self._nearness.__getitem__, keys), float, len(keys))

    def _ask(self, records: np.ndarray) -> list[bytes]:
        if len(self._nearness) > _MOST_REMEMBERED:
            self._nearness, self._reaching = {}, set()
        keys = record_keys(records).tolist()
        new = {key: row for row, key in enumerate(keys) if key not in self._nearness}
        new_keys, rows = list(new), np.fromiter(new.values(), int, len(new))
        for part in self._pace.portions(len(rows), self._case.deadline):
            reached, nearness = self._case.consult(records[rows[part]])
            self.asked += len(reached)
            self._nearness.update(zip(new_keys[part], nearness.tolist(), strict=True))
            self._reaching.update(compress(new_keys[part], reached.tolist()))
        return keys
