"""Running an author's cases against the policy, with no model and no solver."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from ifonly.authoring.cases.omissions import needed_features
from ifonly.authoring.cases.reading import Case, read_cases
from ifonly.authoring.pairs import moves_between, read_pairs
from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec
from ifonly.ir.diagnostics import Diagnostic
from ifonly.ir.origins import Origin
from ifonly.policy import Policy
from ifonly.readers.literals import NUMBER
from ifonly.readers.mistakes import collecting, listing, mistake, raise_errors
from ifonly.readers.yaml_files.shapes import Entry
from ifonly.reports.text import indented, safe_lines
from ifonly.reports.wording import Wording, counted, listed


@dataclass(frozen=True, slots=True)
class Outcome:
    name: str
    origin: Origin
    failures: list[str]
    broken: list[str]
    consequences: dict[str, Any]
    exercised: list[str]  # the rules that the case expects something of

    @property
    def passed(self) -> bool:
        return not self.failures

    def to_dict(self) -> dict[str, Any]:
        keys = ("name", "passed", "failures", "broken", "consequences", "exercised")
        place = {"file": self.origin.file, "line": self.origin.line}
        return {key: getattr(self, key) for key in keys} | place


@dataclass(frozen=True, slots=True)
class CaseReport:
    outcomes: list[Outcome]
    unexercised: dict[str, Origin]

    @property
    def passed(self) -> bool:
        """False when there are no cases, as nothing was then shown."""
        return bool(self.outcomes) and all(each.passed for each in self.outcomes)

    def to_dict(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "cases": [each.to_dict() for each in self.outcomes],
            "unexercised": [
                {"rule": name, "file": origin.file, "line": origin.line}
                for name, origin in self.unexercised.items()
            ],
        }

    def __str__(self) -> str:
        if not self.outcomes:
            fix = "add some under `tests:`, in the policy or in a file named after it"
            return str(Diagnostic("no-cases", "there are no cases to run", fix))
        lines = []
        for each in self.outcomes:
            lines += [f"ok    {each.name}" if each.passed else f"FAIL  {each.name} ({each.origin})"]
            lines += [f"      {failure}" for failure in each.failures]
        if self.unexercised:
            rules = [f"{name} ({origin})" for name, origin in self.unexercised.items()]
            lines += ["", "No case exercises:", *indented(rules)]
        failed = sum(not each.passed for each in self.outcomes)
        total = len(self.outcomes)
        lines += ["", f"{counted(total, 'case')}: {total - failed:,} passed, {failed:,} failed"]
        return safe_lines(lines)


def run_tests(policy: Policy) -> CaseReport:
    """Runs the cases under `tests:`. Raises PolicyError if any of them is ill-formed."""
    bench = _Bench(policy)
    mistakes: list[Diagnostic] = []
    outcomes = []
    for case in read_cases(policy):
        with collecting(mistakes):
            outcomes.append(bench.run(case))
    raise_errors(mistakes)
    exercised = {name for each in outcomes for name in each.exercised}
    unexercised = {rule.name: rule.origin for rule in policy.rules if rule.name not in exercised}
    return CaseReport(outcomes, unexercised)


class _Bench:
    def __init__(self, policy: Policy) -> None:
        self._policy, self._codec = policy, Codec(policy)
        self._evaluator, self._wording = Evaluator(policy), Wording(policy)
        self._blank = {each.name: None for each in policy.features if each.formula is None}

    def run(self, case: Case) -> Outcome:
        evaluator, policy = self._evaluator, self._policy
        original = self._blank | self._cells(case.original)
        pairs = read_pairs(self._codec, original, original | self._cells(case.actions))
        old = pairs.before.codes
        new = evaluator.follow(old, pairs.codes, case.actions.keys())
        moves = moves_between(policy, old[0], new[0])
        follows = {name: value for name, value in moves.items() if name not in case.actions}
        self._check_complete(case, old, new, list(moves))

        broken = [name for name, rows in evaluator.broken(old, new).items() if rows[0]]
        avoided = [name for name, rows in evaluator.avoided(old, new).items() if rows[0]]
        failures = [*self._judge_rules(case, broken, avoided)]
        exercised = [*case.forbidden_by, *(case.avoided or ())]
        if case.consequences is not None:
            failures += self._judge_consequences(case.consequences, follows, new[0])
            exercised += (evaluator.causes(old[0], new[0], case.actions.keys()) or {}).values()
        exercised = list(dict.fromkeys(exercised))
        return Outcome(case.name, case.origin, failures, broken, follows, exercised)

    def _cells(self, entries: dict[str, Entry]) -> dict[str, str]:
        """The values as a row's cells. One that its feature cannot hold is a mistake."""
        cells = {name: entry.value for name, entry in entries.items()}
        if self._problem(cells):
            fix = "write a value that the feature can hold, or null for a missing one"
            raise_errors(
                Diagnostic("bad-case", problem, fix, entry.origin)
                for name, entry in entries.items()
                if (problem := self._problem({name: entry.value}))
            )
        return cells

    def _problem(self, cells: dict[str, str]) -> str | None:
        return self._codec.read(self._blank | cells).problems[0]

    def _check_complete(
        self, case: Case, old: np.ndarray, new: np.ndarray, changed: list[str]
    ) -> None:
        needs = [("the change", [name for name in case.actions if name not in case.original])]
        # To show that a named rule forbids a change, the other rules need not be known.
        if not case.forbidden_by or case.consequences is not None or case.avoided is not None:
            found = needed_features(self._evaluator, old, new, case.original, changed)
            needs += [(f"`{rule}`", names) for rule, names in found]
        lacking = list(dict.fromkeys(name for _, names in needs for name in names))
        if lacking:
            raise mistake(
                "incomplete-case",
                f"{listed(what for what, names in needs if names)} cannot be judged "
                f"without the original {listing(lacking)}",
                "add to `from`; write null for a value that is meant to be missing",
                case.origin,
            )

    def _judge_rules(self, case: Case, broken: list[str], avoided: list[str]) -> Iterator[str]:
        breaks = f"it breaks {listed(map(self._wording.rule, broken))}" if broken else None
        unbroken = [name for name in case.forbidden_by if name not in broken]
        if case.allowed and breaks:
            yield f"expected the change to be allowed, but {breaks}"
        elif unbroken:
            actual = f"instead {breaks}" if breaks else "it is allowed"
            yield f"expected {listed(unbroken)} to forbid the change, but {actual}"
        elif not case.allowed and not breaks:
            yield "expected the change to be forbidden, but it is allowed"
        if case.avoided is not None and set(case.avoided) != set(avoided):
            wanted, actual = (listed(names) or "none" for names in (case.avoided, avoided))
            yield f"expected these `avoid` rules to apply: {wanted}; those that do: {actual}"

    def _judge_consequences(
        self, expected: dict[str, Entry], follows: dict[str, Any], new: np.ndarray
    ) -> Iterator[str]:
        value = self._wording.value
        wanted = self._codec.read(self._blank | self._cells(expected)).codes[0]
        for name, entry in expected.items():
            position = self._policy.positions[name]
            feature, code = self._policy.features[position], new[position]
            wish = f"expected {name} to become {entry.value or 'missing'}"
            is_unrounded = feature.formula is not None and feature.step is None
            margin = _half_last_place(entry.value) if is_unrounded else 0
            if name not in follows:
                actual = value(name, feature.value_of(code))
                yield f"{wish}, but that does not follow: it is {actual}"
            elif not np.isclose(code, wanted[position], rtol=0, atol=margin, equal_nan=True):
                yield f"{wish}, but it becomes {value(name, follows[name])}"
        for name, actual in follows.items():
            if name not in expected and self._policy.feature(name).formula is None:
                yield f"{name} also becomes {value(name, actual)}, which was not expected"


def _half_last_place(text: str) -> float:
    """So that `0.333` can stand for a third. A whole number stands for itself."""
    exponent = Decimal(text.replace("−", "-")).as_tuple().exponent if NUMBER.fullmatch(text) else 0
    return 10.0**exponent / 2 if isinstance(exponent, int) and exponent < 0 else 0
