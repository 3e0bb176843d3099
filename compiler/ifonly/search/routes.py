"""Chooses how to search a model."""

from ifonly.evaluate.records import Codec
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.layout import Layout
from ifonly.models.forms import Goal, NotCompilable, OpaqueGoal
from ifonly.search.compiled import CompiledRoute
from ifonly.search.questions import Route
from ifonly.search.sweep.route import SweepRoute


def choose_route(
    policy: CheckedPolicy, goal: Goal, codec: Codec, *, waivable: bool, every_value: bool
) -> Route:
    """`every_value` tells apart records that are alike to both the policy and the model."""
    if isinstance(goal, OpaqueGoal):
        raise NotCompilable(goal.why)
    counted = range(len(policy.features)) if every_value else ()
    layout = Layout(policy, goal, codec, waivable=waivable, counted=counted)
    return SweepRoute(layout) if layout.splits else CompiledRoute(layout)
