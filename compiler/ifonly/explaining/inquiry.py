"""Putting the user's questions about one row to the search."""

import time
from dataclasses import dataclass, field

import numpy as np

from ifonly.emit.circuit import OutOfRange
from ifonly.evaluate.records import Rows
from ifonly.explaining.options import Options
from ifonly.explaining.setting import Purpose, Setting
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.layout import Original
from ifonly.models.targets import Target
from ifonly.search.best import find_best, find_blockers
from ifonly.search.explanations import list_counterfactuals
from ifonly.search.questions import Case, Finder, Outcome, Wanted
from ifonly.search.responsibility import Responsibility, find_responsibility


@dataclass(slots=True)
class Findings:
    """What the search says of a row. The user's model has yet to confirm `trusted`."""

    outcome: Outcome
    blockers: Outcome | None = None
    responsibility: Responsibility | None = None
    reasons: Responsibility | None = None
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
        self._originals: dict[Purpose, dict[int, Original]] = {}

    def search(self, index: int, seconds: float, trusting: bool) -> Findings:
        def reaches_target(codes: np.ndarray) -> np.ndarray:
            which = np.full(len(codes), index)
            return self.target.reached(self.setting.predict(self._rows, which, codes))

        case = Case(self._rows, index, reaches_target, time.monotonic() + seconds, trusting)
        try:
            findings = self._ask(case)
        except OutOfRange as error:
            findings = Findings(Outcome([], False, 0, complete=False), message=str(error))
        findings.trusted, findings.seconds_left = case.trusted, case.deadline - time.monotonic()
        return findings

    def _ask(self, case: Case) -> Findings:
        options, wanted = self.options, Wanted(max_size=self.options.max_size)
        finder = self._finder(case, "listing" if options.find == "all" else "advice")
        if options.find == "best":
            outcome = find_best(finder, options.minimize, wanted)
        else:
            outcome = list_counterfactuals(
                finder, options.find, options.minimize, wanted, options.limit
            )
        findings = Findings(outcome)
        is_impossible = outcome.proved and not outcome.candidates
        if options.responsibility and is_impossible:
            findings.responsibility = Responsibility({}, True)
        elif options.responsibility:
            actionable = _actionable(self.setting.policy)
            findings.responsibility = find_responsibility(finder, actionable, options.max_size)
        if options.blocked_by and is_impossible:
            findings.blockers = find_blockers(
                self._finder(case, "waivers"), options.minimize, wanted
            )
        if options.reasons:
            actionable = _actionable(self.setting.unlimited_policy)
            findings.reasons = find_responsibility(self._finder(case, "reasons"), actionable, None)
        return findings

    def _finder(self, case: Case, purpose: Purpose) -> Finder:
        with case.clock_stopped():
            route = self.setting.route(self.target, purpose)
            if purpose not in self._originals:
                originals = route.originals(self._rows, self._which)
                self._originals[purpose] = dict(zip(self._which.tolist(), originals, strict=True))
        return route.finder(case, self._originals[purpose][case.index])


def _actionable(policy: CheckedPolicy) -> frozenset[int]:
    return frozenset(at for at, feature in enumerate(policy.features) if feature.is_actionable)
