"""Each result beside its row, for reports that show columns which the model never sees."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas as pd

from ifonly.explaining.results import Result

Explain = Callable[[Iterable[pd.DataFrame]], Iterable[Result]]


def with_cells(
    explain: Explain, frames: Iterable[pd.DataFrame]
) -> Iterator[tuple[Result, dict[str, Any]]]:
    """Reads the frames once, and holds only those that `explain` has not yet answered."""
    waiting: deque[pd.DataFrame] = deque()

    def noted() -> Iterator[pd.DataFrame]:
        for frame in frames:
            waiting.append(frame)
            yield frame

    def cells() -> Iterator[dict[str, Any]]:
        while True:
            yield from _cells(waiting.popleft())

    yield from zip(explain(noted()), cells(), strict=False)


def with_table_cells(
    results: Iterable[Result], table: Iterable[pd.DataFrame]
) -> Iterator[tuple[Result, dict[str, Any]]]:
    """For a table indexed by row number. A line that was no record has a result, but no cells."""
    rows = (pair for frame in table for pair in zip(frame.index, _cells(frame), strict=True))
    number: float = -1
    cells: dict[str, Any] = {}
    for result in results:
        while number < result.row:
            number, cells = next(rows, (math.inf, {}))
        yield result, cells if number == result.row else {}


def _cells(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    names = list(frame.columns)
    for values in frame.itertuples(index=False, name=None):
        yield dict(zip(names, values, strict=True))
