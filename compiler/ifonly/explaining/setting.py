"""A policy and a model, with all that is prepared once for them and reused for every row."""

from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.outcomes import Outcomes
from ifonly.evaluate.records import Codec, Rows
from ifonly.explaining.samples import Sample
from ifonly.ir.diagnostics import Diagnostic, OptionError
from ifonly.ir.features import Change, Feature
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.layout import Layout
from ifonly.lower.limits import waivable_names
from ifonly.models.forms import Goal, Model, Prediction
from ifonly.models.targets import Target
from ifonly.policy import Policy
from ifonly.search.questions import Route
from ifonly.search.resp import Distribution, RespScorer
from ifonly.search.routes import choose_route, route_within
from ifonly.search.steps import Steps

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
        self._sample: str | None = None
        self._sample_routes: dict[Purpose, Route] = {}
        self._scorers: dict[tuple[Target, Distribution], RespScorer] = {}

    def predict(self, rows: Rows, which: np.ndarray, codes: np.ndarray | None = None) -> Prediction:
        """What the user's own model says of those rows, moved to the codes if there are any."""
        return self.model.predict(self.codec.frame(rows, which, codes))

    def goal(self, target: Target) -> Goal:
        if target not in self._goals:
            self._goals[target] = self.model.goal(target, self.policy)
        return self._goals[target]

    def route(
        self, target: Target, purpose: Purpose = "advice", within: Sample | None = None
    ) -> Route:
        policy = self.unlimited_policy if purpose == "reasons" else self.bare_policy
        if within is not None:
            if within.fingerprint != self._sample:
                self._sample, self._sample_routes = within.fingerprint, {}
            if purpose not in self._sample_routes:
                self._sample_routes[purpose] = route_within(policy, self.codec.read(within.frame))
            return self._sample_routes[purpose]
        if (target, purpose) not in self._routes:
            self._routes[target, purpose] = choose_route(
                policy,
                self.goal(target),
                self.codec,
                waivable=purpose == "waivers",
                every_value=purpose == "listing",
            )
        return self._routes[target, purpose]

    def cells(self, target: Target) -> tuple[Layout, bool]:
        """The layout for advice, and whether the model too treats each cell's values alike."""
        layout = self.route(target).layout
        return layout, layout.goal is not None and layout.terms is None

    def resp_scorer(self, target: Target, distribution: Distribution) -> RespScorer:
        if (target, distribution) not in self._scorers:
            data = None if distribution == "uniform" else self._data_codes(distribution)
            scorer = RespScorer(*self.cells(target), self.outcomes, distribution, data)
            self._scorers[target, distribution] = scorer
        return self._scorers[target, distribution]

    @cached_property
    def waivable(self) -> list[str]:
        return waivable_names(Layout(self.bare_policy, waivable=True))

    @cached_property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.evaluator)

    @cached_property
    def steps(self) -> Steps:
        return Steps(self.evaluator, self.outcomes)

    def _data_codes(self, distribution: Distribution) -> np.ndarray:
        if self.policy.data is None:
            message = f"the `{distribution}` distribution comes from data, and the policy has none"
            fix = "give it data (`data:`, `data=` or `--data`), or choose `uniform`"
            raise OptionError(Diagnostic("bad-option", message, fix))
        rows = self.codec.read(self.policy.data)
        return rows.codes[[problem is None for problem in rows.problems]]

    @cached_property
    def unlimited_policy(self) -> CheckedPolicy:
        """The rules, without `change` and the limits on moves."""
        return CheckedPolicy(tuple(map(_without_limits, self.policy.features)), self.policy.rules)


def _without_limits(feature: Feature) -> Feature:
    # With no domain there is nothing to choose from, so such a feature keeps its `change`.
    can_be_freed = feature.has_domain or feature.formula is not None
    change = Change.ANY if can_be_freed else feature.change
    return replace(feature, change=change, max_increase=None, max_decrease=None)
