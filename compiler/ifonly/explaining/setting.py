"""A policy and a model, with all that is prepared once for them and reused for every row."""

from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.outcomes import Outcomes
from ifonly.evaluate.records import Codec, Rows
from ifonly.explaining.samples import Offer, Sample
from ifonly.ir.features import Change, Feature
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.layout import Layout
from ifonly.lower.limits import waivable_names
from ifonly.models.forms import Goal, Model, Prediction, ProgramGoal
from ifonly.models.targets import Target
from ifonly.policy import Policy
from ifonly.search.questions import Route
from ifonly.search.resp import Distribution, RespScorer
from ifonly.search.routes import choose_route
from ifonly.search.steps import Steps
from ifonly.search.trial.oracle import Pace

# Advice obeys the policy; listing all of it tells every value apart; reasons lift the limits;
# and waivers find what stands in the way.
Purpose = Literal["advice", "listing", "reasons", "waivers"]


class Setting:
    def __init__(self, policy: Policy, model: Model, within: Sample | None = None) -> None:
        self.offer = Offer(within, policy, Codec(policy, model.columns)) if within else None
        policy = self.offer.policy if self.offer else policy
        self.policy, self.model = policy, model
        self.bare_policy = CheckedPolicy(policy.features, policy.rules)  # no data: cheap to send
        self.codec, self.evaluator = Codec(policy, model.columns), Evaluator(self.bare_policy)
        self.pace = Pace()  # of the calls that find ranges
        self._goals: dict[Target, Goal] = {}
        self._routes: dict[tuple[Target, Purpose], Route] = {}
        self._sample_routes: dict[Purpose, Route] = {}
        self._scorers: dict[tuple[Target, Distribution], RespScorer] = {}

    def predict(self, rows: Rows, which: np.ndarray, codes: np.ndarray | None = None) -> Prediction:
        """What the user's own model says of those rows, moved to the codes if there are any."""
        return self.model.predict(self.codec.frame(rows, which, codes))

    def goal(self, target: Target) -> Goal:
        if target not in self._goals:
            self._goals[target] = self.model.goal(target, self.policy)
        return self._goals[target]

    def cover(self, target: Target, originals: np.ndarray) -> None:
        """Call before searching from these codes: a program may have to be ground for them too."""
        goal = self.goal(target)
        if isinstance(goal, ProgramGoal) and (wider := goal.covering(originals)) is not goal:
            self._goals[target] = wider
            self._routes = {key: each for key, each in self._routes.items() if key[0] != target}
            self._scorers = {key: each for key, each in self._scorers.items() if key[0] != target}

    def route(self, target: Target, purpose: Purpose = "advice") -> Route:
        if self.offer is None:
            return self._route_over_grids(target, purpose)
        purpose = "reasons" if purpose == "reasons" else "advice"
        if purpose not in self._sample_routes:
            self._sample_routes[purpose] = self.offer.route(self._policy_for(purpose))
        return self._sample_routes[purpose]

    def _policy_for(self, purpose: Purpose) -> CheckedPolicy:
        return self.unlimited_policy if purpose == "reasons" else self.bare_policy

    def _route_over_grids(self, target: Target, purpose: Purpose) -> Route:
        if (target, purpose) not in self._routes:
            self._routes[target, purpose] = choose_route(
                self._policy_for(purpose),
                self.goal(target),
                self.codec,
                waivable=purpose == "waivers",
                every_value=purpose == "listing",
            )
        return self._routes[target, purpose]

    def cells(self, target: Target) -> tuple[Layout, bool]:
        """The layout for advice, and whether the model too treats each cell's values alike."""
        layout = self._route_over_grids(target, "advice").layout
        return layout, layout.goal is not None and layout.terms is None

    def resp_scorer(self, target: Target, distribution: Distribution) -> RespScorer:
        if (target, distribution) not in self._scorers:
            data = None if distribution == "uniform" else self.codec.read(self.policy.data)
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

    @cached_property
    def unlimited_policy(self) -> CheckedPolicy:
        """The rules, without `change` and the limits on moves."""
        return CheckedPolicy(tuple(map(_without_limits, self.policy.features)), self.policy.rules)


def _without_limits(feature: Feature) -> Feature:
    # With no domain there is nothing to choose from, so such a feature keeps its `change`.
    can_be_freed = feature.has_domain or feature.formula is not None
    change = Change.ANY if can_be_freed else feature.change
    return replace(feature, change=change, max_increase=None, max_decrease=None)
