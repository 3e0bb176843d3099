"""DiCE, asked for one counterfactual. It has no time limit of its own, so an alarm ends a row."""

import signal
from types import FrameType

import dice_ml
import pandas as pd
from raiutils.exceptions import UserConfigValidationException

from peer_suite.jobs import Answer, Job
from peer_suite.workloads import Workload


class _OutOfTime(BaseException):
    """Not an `Exception`, which a library might catch."""


def _ring(number: int, frame: FrameType | None) -> None:
    raise _OutOfTime


class Tool:
    takes_batches = False

    def __init__(self, workload: Workload, job: Job) -> None:
        self._job, columns = job, list(workload.data)
        table = workload.data.astype(int).assign(label=workload.labels)
        data = dice_ml.Data(dataframe=table, continuous_features=columns, outcome_name="label")
        model = dice_ml.Model(model=_OnFloats(workload.model), backend="sklearn")
        self._explainer = dice_ml.Dice(data, model, method=job.setting)
        self._free = [name for name in columns if name not in workload.frozen]
        signal.signal(signal.SIGALRM, _ring)

    def answer(self, rows: pd.DataFrame) -> list[Answer]:
        return [self._answer(rows.iloc[[at]].astype(int)) for at in range(len(rows))]

    def _answer(self, row: pd.DataFrame) -> Answer:
        seeded = {"random_seed": self._job.seed} if self._job.setting == "random" else {}
        signal.setitimer(signal.ITIMER_REAL, self._job.time_limit)
        try:
            (found,) = self._explainer.generate_counterfactuals(
                row, total_CFs=1, desired_class=1, features_to_vary=self._free, **seeded
            ).cf_examples_list
        # DiCE raises when it finds none, and its genetic method also when its population runs out.
        except (_OutOfTime, UserConfigValidationException, ValueError):
            return Answer(None)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        records = (
            found.final_cfs_df if found.final_cfs_df_sparse is None else found.final_cfs_df_sparse
        )
        return Answer(records[row.columns].astype(float).iloc[0].tolist())


class _OnFloats:
    """DiCE hands over columns of objects, which XGBoost and LightGBM refuse."""

    def __init__(self, model: object) -> None:
        self._model = model

    def predict_proba(self, frame: pd.DataFrame) -> object:
        return self._model.predict_proba(frame.astype(float))

    def predict(self, frame: pd.DataFrame) -> object:
        return self._model.predict(frame.astype(float))
