"""Putting the user's questions about one row to the search."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from ifonly.emit.circuit import OutOfRange
from ifonly.evaluate.records import Rows
from ifonly.explaining.failures import with_culprit
from ifonly.explaining.options import Options
from ifonly.explaining.setting import Purpose, Setting
from ifonly.ir.diagnostics import ModelError
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.layout import Original
from ifonly.lower.limits import worth_waiving
from ifonly.models.targets import Target
from ifonly.search.best import find_best, find_blockers, try_waivers
from ifonly.search.explanations import list_counterfactuals
from ifonly.search.questions import Case, Finder, Outcome, Route, Wanted
from ifonly.search.resp import Distribution, Resp
from ifonly.search.responsibility import Responsibility, find_responsibility
from ifonly.search.sweep.proposing import Proposal
from ifonly.search.sweep.route import SweepRoute
from ifonly.search.trial.sample_route import SampleRoute


@dataclass(slots=True)
class Findings:
    """What the search says of a row. The user's model has yet to confirm `trusted`."""

    outcome: Outcome
    blockers: Outcome | None = None
    responsibility: Responsibility | None = None
    reasons: Responsibility | None = None
    resp: Resp | None = None
    message: str | None = None
    trusted: list[np.ndarray] = field(default_factory=list)
    seconds_left: float = 0.0


class Inquiry:
    """Searches the rows of a batch that share a target."""

    def __init__(
        self, setting: Setting, options: Options, target: Target, rows: Rows, which: np.ndarray
    ) -> None:
        self.setting, self.options, self.target = setting, options, target
        self._rows, self._which = rows, which
        if len(which) and (options.resp or not options.within):
            setting.cover(target, rows.codes[which])
        self._originals: dict[Purpose, dict[int, Original]] = {}
        self._proposals: dict[int, Proposal] | None = None

    def search(self, index: int, seconds: float, trusting: bool) -> Findings:
        def consult(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            try:
                prediction = self.setting.predict(self._rows, np.full(len(codes), index), codes)
            except ModelError as error:
                named = with_culprit(error, self.setting, self._rows, index, codes, case.deadline)
                raise named from error.__cause__
            return self.target.reached(prediction), self.target.nearness(prediction)

        case = Case(self._rows, index, consult, time.monotonic() + seconds, trusting)
        if self.options.stepwise:
            case.obstacle = partial(self.setting.steps.obstacle, self._rows.codes[index])
        try:
            findings = self._ask(case)
        except OutOfRange as error:
            findings = Findings(Outcome([], False, 0, complete=False), message=str(error))
        findings.trusted, findings.seconds_left = case.trusted, case.deadline - time.monotonic()
        return findings

    def _ask(self, case: Case) -> Findings:
        """Each question may take half of the time left, unless it is the last."""
        options, wanted = self.options, Wanted(max_size=self.options.max_size)
        purpose: Purpose = "listing" if options.find == "all" else "advice"
        finder = cache(lambda: self._finder(case, purpose))
        with case.sparing(0.5 * any([options.responsibility, options.reasons, options.resp])):
            findings = Findings(outcome := self._answer(case, finder, wanted))
        is_impossible = outcome.proved and not outcome.candidates
        with case.sparing(0.5 * any([options.reasons, options.resp])):
            if options.responsibility and is_impossible:
                findings.responsibility = Responsibility({}, True)
            elif options.responsibility:
                features = _actionable(self.setting.policy)
                findings.responsibility = find_responsibility(finder(), features, options.max_size)
            if options.blocked_by and is_impossible:
                findings.blockers = self._blockers(case, wanted)
        if options.reasons:
            with case.sparing(0.5 * bool(options.resp)):
                findings.reasons = self._reasons(case)
        if options.resp:
            findings.resp = self._resp(case, options.resp, outcome)
        notes = [self.setting.offer and self.setting.offer.note, *case.notes.values()]
        findings.message = "; ".join(note for note in notes if note) or None
        return findings

    def _answer(self, case: Case, finder: Callable[[], Finder], wanted: Wanted) -> Outcome:
        options = self.options
        if options.find == "best":
            return self._swept(case, wanted) or find_best(finder(), options.minimize, wanted)
        return list_counterfactuals(finder(), options.find, options.minimize, wanted, options.limit)

    def _reasons(self, case: Case) -> Responsibility:
        policy = self.setting.unlimited_policy
        unscored = [f"`{f.name}`" for f in policy.features if not (f.has_domain or f.formula)]
        if unscored:
            case.notes["reasons()"] = (
                f"with no values to choose from, {', '.join(unscored)} could not be scored as"
                " a reason: state `values`, or `min` and `max`"
                + ", or give the policy `data`"
                * (self.setting.policy.data is None)
            )
        # Reasons are no advice, so nobody has to take them step by step.
        case.obstacle = lambda *_: None
        return find_responsibility(self._finder(case, "reasons"), _actionable(policy), None)

    def _blockers(self, case: Case, wanted: Wanted) -> Outcome:
        finder, order = self._finder(case, "waivers"), self.options.minimize
        route = self._route(case, "waivers")[0]
        if (route.layout.waivable or isinstance(route, SampleRoute)) and not self.options.stepwise:
            return find_blockers(finder, order, wanted)
        policy, old = self.setting.policy, case.rows.codes[case.index]
        names = worth_waiving(self.setting.waivable, policy, old)
        return try_waivers(finder, order, wanted, names, case)

    def _resp(self, case: Case, distribution: Distribution, outcome: Outcome) -> Resp:
        with case.clock_stopped():
            scorer = self.setting.resp_scorer(self.target, distribution)
        if self.options.stepwise or self.options.within:
            return scorer.score(case, 0)
        if outcome.proved and not outcome.candidates and self.options.max_size is None:
            return Resp({}, True)
        return scorer.score(case, outcome.size_at_least)

    def _swept(self, case: Case, wanted: Wanted) -> Outcome | None:
        """The best answer by way of the sweep, which takes on all the rows when first asked."""
        route, original = self._route(case, "advice")
        if not isinstance(route, SweepRoute) or not case.trusting or self.options.stepwise:
            return None
        order, which = self.options.minimize, self._which
        if self._proposals is None:
            with case.clock_stopped():
                proposals = route.propose(
                    list(self._originals["advice"].values()),
                    lambda places, codes: self._reach(which[places], codes),
                    order,
                    wanted.max_size,
                    self.options.seconds,
                )
            self._proposals = dict(zip(which.tolist(), proposals or (), strict=False))
        proposal = self._proposals.get(case.index)
        return proposal and route.conclude(proposal, case, original, order, wanted)

    def _reach(self, which: np.ndarray, codes: np.ndarray) -> np.ndarray:
        return self.target.reached(self.setting.predict(self._rows, which, codes))

    def _finder(self, case: Case, purpose: Purpose) -> Finder:
        route, original = self._route(case, purpose)
        return route.finder(case, original)

    def _route(self, case: Case, purpose: Purpose) -> tuple[Route, Original]:
        with case.clock_stopped():
            route = self.setting.route(self.target, purpose)
            if purpose not in self._originals:
                originals = route.originals(self._rows, self._which)
                self._originals[purpose] = dict(zip(self._which.tolist(), originals, strict=True))
        return route, self._originals[purpose][case.index]


def _actionable(policy: CheckedPolicy) -> frozenset[int]:
    return frozenset(at for at, feature in enumerate(policy.features) if feature.is_actionable)
