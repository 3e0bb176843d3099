"""Chooses how to search a model."""

import numpy as np

from ifonly.evaluate.records import Codec
from ifonly.ir import expressions as ex
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.layout import Layout
from ifonly.models.forms import ConditionGoal, Goal, NotCompilable, OpaqueGoal
from ifonly.search.compiled import CompiledRoute
from ifonly.search.knapsack.route import KnapsackRoute
from ifonly.search.questions import Route
from ifonly.search.sweep.route import SweepRoute
from ifonly.search.trial.routes import BlackBoxRoute
from ifonly.search.trial.sample_route import SampleRoute

# A longer table is quicker to go through than to compile.
_LONGEST_COMPILED_TABLE = 2000


def choose_route(
    policy: CheckedPolicy, goal: Goal, codec: Codec, *, waivable: bool, every_value: bool
) -> Route:
    """`every_value` tells apart records that are alike to both the policy and the model."""
    if isinstance(goal, OpaqueGoal):
        return BlackBoxRoute(policy, goal.why)
    if isinstance(goal, ConditionGoal) and (route := _through_table(policy, goal.condition)):
        return route
    counted = range(len(policy.features)) if every_value else ()
    try:
        layout = Layout(policy, goal, codec, waivable=waivable, counted=counted, with_curves=True)
    except NotCompilable as reason:
        return BlackBoxRoute(policy, str(reason))
    if KnapsackRoute.suits(layout) and not every_value:
        return KnapsackRoute(layout)
    if layout.curves:
        return BlackBoxRoute(policy, next(iter(layout.curves.values())))
    return SweepRoute(layout) if layout.splits else CompiledRoute(layout)


def _through_table(policy: CheckedPolicy, condition: ex.Expression) -> Route | None:
    """A route for a long table that spells out whole records."""
    if (
        not isinstance(condition, ex.Listed)
        or len(condition.combinations) <= _LONGEST_COMPILED_TABLE
    ):
        return None
    listed = [policy.positions[each.name] for each in condition.operands]
    if any(at not in listed and each.formula is None for at, each in enumerate(policy.features)):
        return None
    records = np.full((len(condition.combinations), len(policy.features)), np.nan)
    for at, values in zip(listed, zip(*condition.combinations, strict=True), strict=True):
        records[:, at] = list(map(policy.features[at].code_of, values))
    return SampleRoute(policy, records, {}, "gone through record by record, so answers are proved")
