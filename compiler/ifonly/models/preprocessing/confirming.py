"""Checking a traced pipeline against the real one, where it holds code that we have not read."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ifonly.models.errors import cause_of
from ifonly.models.forms import NotCompilable
from ifonly.models.preprocessing.called import dense
from ifonly.models.preprocessing.flow import Flow, Wire

_ROWS = 24


def confirm_tracing(
    steps: Sequence[Any],
    names: Sequence[str],
    wires: list[Wire],
    flow: Flow,
    feed: Callable[[pd.DataFrame], Any],
) -> None:
    """Such code may depend on the container or type of its input, which tracing has to assume."""
    cells = {name: np.resize(_usable_cells(name, flow), _ROWS) for name in names}
    try:
        real = feed(pd.DataFrame(cells))
        with warnings.catch_warnings(action="ignore"):
            for step in steps:
                real = real if step in (None, "passthrough") else step.transform(real)
    except Exception as error:
        raise NotCompilable(f"on trial records its pipeline raised {cause_of(error)}") from error
    real = dense(real)
    for column, column_cells in cells.items():
        places = [place for place, wire in enumerate(wires) if wire.column == column]
        if not places:
            continue
        traced = flow.run([wires[place] for place in places], column_cells)[0]
        if real.shape != (_ROWS, len(wires)) or not _same(traced, real[:, places]):
            raise NotCompilable(f"its pipeline treats `{column}` differently when given it alone")


def _usable_cells(column: str, flow: Flow) -> np.ndarray:
    cells = flow.trial_cells(column)
    failed = flow.run([Wire(column)], cells)[1]
    return cells if failed.all() else cells[~failed]


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(((first == second) | (pd.isna(first) & pd.isna(second))).all())
