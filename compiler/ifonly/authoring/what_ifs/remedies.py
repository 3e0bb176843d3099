"""The smallest further change that would make a proposed one work."""

import math
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from ifonly.authoring.what_ifs.answers import Decision, Remedy
from ifonly.evaluate.records import Rows
from ifonly.explaining.confirming import answer_rows
from ifonly.explaining.inquiry import Inquiry
from ifonly.explaining.options import Options
from ifonly.explaining.setting import Setting
from ifonly.ir import expressions as ex
from ifonly.ir.features import Feature
from ifonly.ir.numbers import exact
from ifonly.ir.rules import Require
from ifonly.models.forms import ConditionGoal, Model, Prediction
from ifonly.models.targets import Target
from ifonly.policy import Policy


class _AcceptsAll:
    """With no model, the rules alone have to be met."""

    columns = ()

    def predict(self, frame: pd.DataFrame) -> Prediction:
        return Prediction(np.ones(len(frame), dtype=int))

    def goal(self, target: Target, policy: Policy) -> ConditionGoal:
        return ConditionGoal(ex.TRUE)


def find_remedy(
    policy: Policy,
    aim: tuple[Model, Target] | None,
    original: Rows,
    proposed: dict[str, float],
    seconds: float | None,
) -> Remedy:
    """The search of `explain`, with the proposed codes pinned. The row may have the target."""
    model, target = aim or (cast(Model, _AcceptsAll()), Target(labels=(1,)))
    before = dict(zip(policy.positions, original.codes[0].tolist(), strict=True))
    pins = (_pin(policy.feature(name), before[name], code) for name, code in proposed.items())
    pinned = Require("(the proposed change)", ex.And(tuple(pins)))
    setting = Setting(replace(policy, rules=(*policy.rules, pinned)), model)
    options = Options(time_limit=seconds, blocked_by=False)
    inquiry = Inquiry(setting, options, target, original, np.array([0]))
    findings, confirmed = answer_rows(inquiry, original, [0])
    outcome = findings[0].outcome
    if not outcome.candidates:
        return Remedy("impossible" if outcome.proved else "unknown")
    best = confirmed[outcome.candidates[0]]
    return Remedy(
        "optimal" if outcome.proved else "feasible",
        {name: move for name, move in best.actions.items() if name not in proposed},
        best.consequences,
        aim and Decision(best.label, best.score, True, str(target), target.threshold),
    )


def _pin(feature: Feature, old: float, new: float) -> ex.Expression:
    name = ex.Name(feature.name)
    if old == new or (math.isnan(old) and math.isnan(new)):
        return ex.Not(ex.Changed(name))
    if math.isnan(new) or feature.open_ended:
        return ex.FALSE  # nothing becomes missing, and what has no domain stays as it is
    value = exact(new) if feature.is_number else feature.values[int(new)]
    return ex.Listed((name,), frozenset([(value,)]))
