"""Naming the record on which a model raised."""

import time
from dataclasses import replace

import numpy as np

from ifonly.evaluate.batch import differs
from ifonly.evaluate.records import Rows
from ifonly.explaining.setting import Setting
from ifonly.ir.diagnostics import ModelError


def with_culprit(
    error: ModelError, setting: Setting, rows: Rows, index: int, codes: np.ndarray, deadline: float
) -> ModelError:
    """The error that those records caused, saying what one of them changed, if one fails alone."""

    def fails(records: np.ndarray) -> bool:
        try:
            setting.predict(rows, np.full(len(records), index), records)
        except ModelError:
            return True
        return False

    while len(codes) > 1 and time.monotonic() < deadline:
        first, second = np.array_split(codes, 2)
        codes = first if fails(first) else second
    if len(codes) > 1 or not fails(codes):
        return error
    values = setting.codec.values(rows, index, codes[0]).items()
    moves = zip(values, differs(rows.codes[index], codes[0]), strict=True)
    changes = " and ".join(f"`{name}` = {value}" for (name, value), moved in moves if moved)
    fix = "make the model accept that record, or rule it out in the policy"
    return ModelError(
        *(
            replace(each, message=f"{each.message}, on the row with {changes}", help=fix)
            if each.code == "model-failed" and changes
            else each
            for each in error.diagnostics
        )
    )
