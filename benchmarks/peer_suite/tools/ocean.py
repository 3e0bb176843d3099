"""OCEAN's CP back end.

It has no option for frozen features, scales or a grid. They are added here to its model, so that it
solves the same problem. For the size order it is only asked for the fewest changes.
"""

from typing import Any

import numpy as np
import pandas as pd
from ocean import ConstraintProgrammingExplainer
from ocean.abc import Mapper
from ocean.feature import Feature

from peer_suite.jobs import Answer, Job
from peer_suite.workloads import Workload

_UNITS = 10**7


class Tool(ConstraintProgrammingExplainer):
    takes_batches = False

    def __init__(self, workload: Workload, job: Job) -> None:
        data, self._job, self._frozen = workload.data, job, workload.frozen
        self._steps, self._spans = workload.steps, workload.spans
        features = {
            name: Feature(Feature.Type.CONTINUOUS, levels=(least - 0.5, most + 0.5))
            for name, (least, most) in workload.ends.items()
        }
        super().__init__(workload.model, mapper=Mapper(features, columns=data.columns))
        self._name_of = {id(variable): name for name, variable in self.mapper.items()}
        self._nearest: dict[str, np.ndarray] = {}

    def answer(self, rows: pd.DataFrame) -> list[Answer]:
        return [self._answer(row) for row in rows.to_numpy()]

    def Lp(self, x: float, v: Any, code: Any = None, *, norm: int = 1) -> Any:
        """One feature's part of the objective. Its variable chooses between two thresholds."""
        self._name = name = self._name_of[id(v)]
        step, below, above = self._steps[name], v.levels[:-1], v.levels[1:]
        first, last = (below // step + 1) * step, above // step * step
        is_home = (below < x) & (x <= above)
        self._nearest[name] = np.where(is_home, x, np.where(below >= x, first, last))
        is_open = is_home if name in self._frozen else is_home | (first <= last)
        if not is_open.all():
            cells = [(each,) for each in np.flatnonzero(is_open).tolist()]
            self.add_garbage(self.AddAllowedAssignments([v.xget()], cells))
        return super().Lp(x, v, code, norm=norm)

    def get_intervals_cost(self, levels: np.ndarray, x: float, *, norm: int = 1) -> list[int]:
        distances = np.abs(self._nearest[self._name] - x) / self._spans[self._name]
        return (np.rint(distances * _UNITS) if norm else distances > 0).astype(int).tolist()

    def _answer(self, row: np.ndarray) -> Answer:
        norm = int(self._job.order == "distance")
        found = self.explain(row, y=1, norm=norm, max_time=self._job.time_limit, num_workers=1)
        is_proved = self.get_solving_status() in ("OPTIMAL", "INFEASIBLE")
        if found is None:
            return Answer(None, is_proved)
        cells = {name: self.solver.Value(each.xget()) for name, each in self.mapper.items()}
        return Answer([float(self._nearest[name][cell]) for name, cell in cells.items()], is_proved)
