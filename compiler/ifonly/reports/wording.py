"""A policy's features, values and rules in the words of the person who reads the advice."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ifonly.ir.features import Change, Feature
from ifonly.ir.numbers import Interval, plain
from ifonly.ir.printing import to_text
from ifonly.ir.rules import CheckedPolicy

_LEADING_UNITS = frozenset("$€£¥₹")
_COUNTED_UNITS = frozenset({"years", "months", "weeks", "days", "hours", "pounds", "dollars"})
_LIMIT = re.compile(r"(change|max_increase|max_decrease|fill|domain|formula)\((.+)\)", re.DOTALL)
_DIRECTIONS = {
    Change.NEVER: "cannot change",
    Change.INCREASE: "can only go up",
    Change.DECREASE: "can only go down",
    Change.DERIVED: "changes only as a rule sets it",
    Change.ANY: "may change freely",
}


@dataclass(frozen=True, slots=True)
class RuleNote:
    """A rule or a limit, with its author's `because` or, for a limit, what it says."""

    name: str
    because: str | None = None

    def __str__(self) -> str:
        return f"{self.name} ({self.because})" if self.because else self.name


class Wording:
    def __init__(self, policy: CheckedPolicy) -> None:
        self._features = {feature.name: feature for feature in policy.features}
        self._rules = {rule.name: rule for rule in policy.rules}

    def label(self, name: str) -> str:
        feature = self._features.get(name)
        return (feature and feature.label) or name

    def value(self, name: str, value: Any) -> str:
        feature = self._features.get(name)
        if value is None or value != value:
            return "not given"
        if isinstance(value, bool):
            return "yes" if value else "no"
        if feature and feature.group and feature.group.spans and value in feature.values:
            return _span(feature, feature.group.spans[feature.values.index(value)])
        if feature and feature.is_number and not isinstance(value, str):
            return _with_unit(feature, _digits(feature, value))
        return str(value)

    def verb(self, name: str, old: Any, new: Any) -> str:
        """The word for a move: raise, lower or change."""
        feature = self._features.get(name)
        if feature is None or old is None or isinstance(old, bool) or not feature.is_ordered:
            return "change"
        try:
            return "raise" if feature.code_of(new) > feature.code_of(old) else "lower"
        except ValueError:
            return "change"

    def range(self, name: str, new: float, low: float, high: float) -> str:
        """The values that would do as well as `new`."""
        chosen, lowest, highest = (self.value(name, each) for each in (new, low, high))
        if low == high:
            return f"exactly {chosen}"
        if new == high:
            return f"{chosen} or less, down to {lowest}"
        if new == low:
            return f"{chosen} or more, up to {highest}"
        return f"anything from {lowest} to {highest}"

    def place(self, name: str, value: Any) -> float | None:
        """Where a number lies in its feature's range, from 0 to 1."""
        feature = self._features.get(name)
        if feature is None or feature.minimum is None or feature.maximum is None:
            return None
        width = float(feature.maximum - feature.minimum)
        if not width or not isinstance(value, int | float):
            return None
        return min(max((value - float(feature.minimum)) / width, 0.0), 1.0)

    def rule(self, name: str) -> RuleNote:
        if name in self._rules:
            return RuleNote(name, self._rules[name].because)
        limit = _LIMIT.fullmatch(name)
        if limit and limit[2] in self._features:
            feature = self._features[limit[2]]
            if limit[1] == "formula" and feature.formula is not None:
                return RuleNote(name, f"computed as {to_text(feature.formula)}")
            return RuleNote(name, f"{self.label(feature.name)} {_limit(limit[1], feature)}")
        return RuleNote(name)


def _limit(limit: str, feature: Feature) -> str:
    if limit == "change":
        return _DIRECTIONS[feature.change]
    if limit == "fill":
        return "cannot be filled in"
    most = feature.max_increase if limit == "max_increase" else feature.max_decrease
    if limit.startswith("max_") and most is not None:
        amount = (
            _with_unit(feature, _digits(feature, plain(most)))
            if feature.is_number
            else counted(int(most), "level")
        )
        return f"can go {'up' if limit == 'max_increase' else 'down'} by at most {amount}"
    return "must take one of its allowed values"


def _digits(feature: Feature, number: float) -> str:
    if feature.formula is not None and feature.step is None:
        number = round(number, 2) if abs(number) >= 100 else float(f"{number:.4g}")
    # A feature whose values stay under 10,000 may be a year, which takes no separator.
    is_large = max(abs(number), abs(float(feature.maximum or 0))) >= 10_000
    return format(Decimal(repr(plain(number))), ",f" if is_large else "f")


def _with_unit(feature: Feature, digits: str) -> str:
    unit = feature.unit
    if not unit:
        return digits
    if unit in _LEADING_UNITS:
        return f"-{unit}{digits[1:]}" if digits.startswith("-") else unit + digits
    if digits == "1" and unit in _COUNTED_UNITS:
        unit = unit.removesuffix("s")
    return digits + unit if unit == "%" else f"{digits} {unit}"


def _span(feature: Feature, span: Interval) -> str:
    low, high = (
        None if end is None else _with_unit(feature, _digits(feature, plain(end)))
        for end in (span.low, span.high)
    )
    if low is not None and low == high:
        return low
    above = low and (f"at least {low}" if span.includes_low else f"over {low}")
    below = high and (f"at most {high}" if span.includes_high else f"under {high}")
    return " and ".join(filter(None, (above, below))) or "any value"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], joint: str = "and") -> str:
    *others, last = [str(item) for item in items] or [""]
    return f"{', '.join(others)} {joint} {last}" if others else last


def sentence_case(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the case of later letters alone."""
    return text[:1].upper() + text[1:]


def score_text(score: float, threshold: float = 0.5) -> str:
    """Two decimals, or as many as it takes to show on which side of the threshold it lies."""
    places = 2
    while places < 8 and score != threshold and round(score, places) == threshold:
        places += 1
    return f"{score:.{places}f}"
