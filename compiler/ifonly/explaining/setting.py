"""A policy and a model, with all that is prepared once for them and reused for every row."""

from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec, Rows
from ifonly.ir.features import Change, Feature
from ifonly.ir.rules import CheckedPolicy
from ifonly.models.forms import Goal, Model, Prediction
from ifonly.models.targets import Target
from ifonly.policy import Policy
from ifonly.search.questions import Route
from ifonly.search.routes import choose_route

# Advice obeys the policy; listing all of it tells every value apart; reasons lift the limits;
# and waivers find what stands in the way.
Purpose = Literal["advice", "listing", "reasons", "waivers"]


class Setting:
    def __init__(self, policy: Policy, model: Model) -> None:
        self.policy, self.model = policy, model
        self.bare_policy = CheckedPolicy(policy.features, policy.rules)  # no data: cheap to send
        self.codec, self.evaluator = Codec(policy, model.columns), Evaluator(self.bare_policy)
        self._goals: dict[Target, Goal] = {}
        self._routes: dict[tuple[Target, Purpose], Route] = {}

    def predict(self, rows: Rows, which: np.ndarray, codes: np.ndarray | None = None) -> Prediction:
        """What the user's own model says of those rows, moved to the codes if there are any."""
        return self.model.predict(self.codec.frame(rows, which, codes))

    def goal(self, target: Target) -> Goal:
        if target not in self._goals:
            self._goals[target] = self.model.goal(target, self.policy)
        return self._goals[target]

    def route(self, target: Target, purpose: Purpose = "advice") -> Route:
        if (target, purpose) not in self._routes:
            self._routes[target, purpose] = choose_route(
                self.unlimited_policy if purpose == "reasons" else self.bare_policy,
                self.goal(target),
                self.codec,
                waivable=purpose == "waivers",
                every_value=purpose == "listing",
            )
        return self._routes[target, purpose]

    @cached_property
    def unlimited_policy(self) -> CheckedPolicy:
        """The rules, without `change` and the limits on moves."""
        return CheckedPolicy(tuple(map(_without_limits, self.policy.features)), self.policy.rules)


def _without_limits(feature: Feature) -> Feature:
    # With no domain there is nothing to choose from, so such a feature keeps its `change`.
    can_be_freed = feature.has_domain or feature.formula is not None
    change = Change.ANY if can_be_freed else feature.change
    return replace(feature, change=change, max_increase=None, max_decrease=None)
