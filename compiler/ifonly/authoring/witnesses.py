"""Records that show a claim to be true, and the places of the rules that a claim is about."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ifonly.emit.any_row.records import Value
from ifonly.evaluate.evaluator import Evaluator
from ifonly.ir.features import Feature
from ifonly.ir.numbers import plain
from ifonly.ir.origins import NOWHERE, Origin
from ifonly.ir.printing import value_text
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.spans import UNLISTED, Span, inputs_of
from ifonly.policy import Policy
from ifonly.reports.wording import Wording, listed
from ifonly.search.proving import Example


@dataclass(frozen=True, slots=True)
class Witness:
    """An original and a change of it, whole and by feature. Only `shown` matter to the claim."""

    original: dict[str, Any]
    changed: dict[str, Any]
    shown: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"original": self.original, "changed": self.changed, "shown": list(self.shown)}

    def __str__(self) -> str:
        return values_text(self.original, self.changed, self.shown) or "any record"


@dataclass(frozen=True, slots=True)
class Cited:
    """A rule or a limit, where it was written, and its `because` or what the limit says."""

    name: str
    origin: Origin
    because: str | None

    def to_dict(self) -> dict[str, Any]:
        place = {"file": self.origin.file, "line": self.origin.line}
        return {"name": self.name, **place, "because": self.because}

    def __str__(self) -> str:
        place = Origin(self.origin.file, self.origin.line)
        text = f"`{self.name}` ({place})" if place.file else f"`{self.name}`"
        return f"{text}: {self.because}" if self.because else text


class Citations:
    """What to show of each of a policy's rules and limits."""

    def __init__(self, policy: Policy) -> None:
        self._policy, self._wording = policy, Wording(policy)
        self._rules = {rule.name: rule for rule in policy.rules}
        self.drafts = {each.name: each for each in policy.draft.features}

    def cite(self, name: str) -> Cited:
        because = self._wording.rule(name).because
        if name in self._rules:
            return Cited(name, self._rules[name].origin, because)
        limit, feature = _limit_and_feature(name)
        keys = ("min", "max", "values", "order") if limit == "domain" else (limit,)
        draft = self.drafts.get(feature)
        others = self._policy.draft.settings.get("others")
        origin = draft.place(*keys) if draft else others.origin if others else NOWHERE
        return Cited(name, origin, because)

    def features_of(self, names: Iterable[str]) -> list[str]:
        """The features that these rules and limits are about, in the policy's order."""
        policy, read = self._policy, set()
        for name in names:
            if rule := self._rules.get(name):
                read |= inputs_of(rule.expressions, policy)
                read.update(each.feature for each in getattr(rule, "assignments", ()))
            else:
                feature = policy.feature(_limit_and_feature(name)[1])
                read |= {feature.name, *inputs_of(filter(None, [feature.formula]), policy)}
        return sorted(read, key=policy.positions.__getitem__)


class Speller:
    """Turns the prover's examples into one policy's records."""

    def __init__(self, policy: CheckedPolicy) -> None:
        self._policy = policy
        self._formulas = [each.name for each in policy.features if each.formula is not None]

    def codes(self, example: Example) -> tuple[np.ndarray, np.ndarray]:
        """The original and the changed record, each as a matrix of one row."""
        features = self._policy.features
        old, new = (
            np.array([[_code(each, side.get(each.name)) for each in features]])
            for side in (example.old, example.new)
        )
        for position, feature in enumerate(features):
            # All unlisted values share a code, so a move between two of them gets a further one.
            moved = example.old.get(feature.name) != example.new.get(feature.name)
            new[0, position] += moved and old[0, position] == new[0, position]
        if not self._formulas:
            return old, new
        old = self._evaluator.compute(old, self._formulas)
        return old, self._evaluator.recompute(old, new)

    def witness(self, example: Example, shown: Iterable[str]) -> Witness:
        sides = [
            {name: _plain(x) for name, x in side.items()} for side in (example.old, example.new)
        ]
        for side, codes in zip(sides, self.codes(example) if self._formulas else (), strict=False):
            for name in self._formulas:
                code = codes[0, self._policy.positions[name]]
                side[name] = self._policy.feature(name).value_of(float(code))
        return Witness(sides[0], sides[1], tuple(dict.fromkeys(shown)))

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(CheckedPolicy(self._policy.features))


def values_text(old: Mapping[str, Any], new: Mapping[str, Any], names: Iterable[str]) -> str:
    """Such as `gender "M", age 79 -> 81`."""
    moves = ((name, dict.fromkeys(map(spelt, (old[name], new[name])))) for name in names)
    return ", ".join(f"{name} {' -> '.join(values)}" for name, values in moves)


def spelt(value: Any) -> str:
    if value is None:
        return "missing"
    return UNLISTED if value == UNLISTED else value_text(value)


def scope_text(spans: Collection[Span]) -> str:
    """The originals that the proofs hold for."""
    text = "Proofs cover every original whose numbers lie on their grids and within their bounds"
    if missing := [f"`{span.name}`" for span in spans if span.may_be_missing]:
        some = listed(missing) if len(missing) <= 5 else f"{len(missing)} of the features"
        text += f", with or without a value for {some}"
    else:
        text += ", and that lacks no value"
    assumed = [span for span in spans if span.is_assumed]
    return f"{text}. For want of a domain, they take {listed(assumed)}." if assumed else f"{text}."


def _limit_and_feature(name: str) -> tuple[str, str]:
    limit, _, feature = name.removesuffix(")").partition("(")
    return limit, feature


def _code(feature: Feature, value: Value) -> float:
    if value is None or feature.is_number or value in feature.values:
        return feature.code_of(value)
    return float(len(feature.values))


def _plain(value: Value) -> Any:
    return plain(value) if isinstance(value, Fraction) else value
