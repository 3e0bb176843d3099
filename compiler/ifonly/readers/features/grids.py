"""The values that a number may be moved to."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from ifonly.ir.diagnostics import Diagnostic
from ifonly.ir.features import Change, Feature
from ifonly.ir.numbers import plain
from ifonly.readers import limits
from ifonly.readers.draft import FeatureDraft
from ifonly.readers.literals import finest_place
from ifonly.readers.mistakes import mistake

if TYPE_CHECKING:
    from ifonly.readers.sample import Profile


def with_grid(feature: Feature, draft: FeatureDraft, profile: "Profile | None") -> Feature:
    """The number with its bounds and step: as stated, or else from the data."""
    low, high, step = (draft.get(key) for key in ("min", "max", "step"))
    stated = [bound for bound in (low, high) if bound is not None]
    if feature.formula is not None:
        return _checked(replace(feature, minimum=low, maximum=high, step=step), draft)
    seen = profile.bounds if profile and len(profile.numbers) else None
    if seen and max(map(abs, seen)) > limits.MAGNITUDE:
        seen = None
    if seen and feature.change is not Change.DERIVED:
        low, high = seen[0] if low is None else low, seen[1] if high is None else high
    ends = (low, high) if low is not None and high is not None else seen
    if step is None and (seen or stated):
        written = min(finest_place(stated), Fraction(1, 10**draft.decimal_places))
        step = profile.finest_place if profile and seen else written
        step = _coarsened(step, ends[0], ends[1]) if ends else step
    elif ends and step is not None and draft.keys["step"].is_guess:
        step = _coarsened(step, ends[0], ends[1])
    feature = replace(feature, minimum=low, maximum=high, step=step)
    if not stated and feature.has_domain and not feature.multiples:
        # All of the data lies between two neighbouring multiples.
        low, high = math.floor(low / step) * step, math.ceil(high / step) * step
        feature = replace(feature, minimum=low, maximum=high)
    return _checked(feature, draft)


def check_unit_range(feature: Feature, draft: FeatureDraft) -> Iterator[Diagnostic]:
    """A share from 0 to 1 gets a step of 1, and proofs over those two values would mislead."""
    is_unit = (draft.stated("min"), draft.stated("max"), feature.step) == (0, 1, 1)
    if is_unit and "step" not in draft.keys and feature.change is not Change.NEVER:
        yield Diagnostic(
            "two-valued-number",
            f"`{feature.name}` can only be moved to 0 or 1, and to nothing between them",
            "for a share, add `step: 0.01`; for yes or no, write `type: boolean` or `step: 1`",
            draft.place("max"),
            "warning",
        )


def _coarsened(
    step: Fraction, low: Fraction, high: Fraction, most: int = limits.DEFAULT_GRID
) -> Fraction:
    while _count(step, low, high) > most or not _survives_floats(step, low, high):
        step *= 10
    return step


def _count(step: Fraction, low: Fraction, high: Fraction) -> int:
    return math.floor(high / step) - math.ceil(low / step) + 1


def _survives_floats(step: Fraction, *bounds: Fraction) -> bool:
    largest = max(map(abs, (step, *bounds)))
    return step.denominator == 1 or largest / finest_place([step]) <= limits.MAGNITUDE


def _checked(feature: Feature, draft: FeatureDraft) -> Feature:
    name, low, high, step = feature.name, feature.minimum, feature.maximum, feature.step
    bounds = [bound for bound in (low, high) if bound is not None]
    if step is not None and not _survives_floats(step, *bounds):
        message = f"the values of `{name}` would need more than {limits.DIGITS} digits"
        raise mistake("grid-too-large", message, "use a larger `step`", draft.place("step", "min"))
    if low is None or high is None:
        return feature
    span = f"from {plain(low)} to {plain(high)}"
    if low > high:
        is_stated = "min" in draft.keys and "max" in draft.keys
        help = "swap `min` and `max`" if is_stated else "one end comes from the data: state both"
        message = f"`{name}` has no values, as it runs {span}"
        raise mistake("empty-domain", message, help, draft.place("min", "max"))
    if step is None:
        return feature
    count = _count(step, low, high)
    if count < 1:
        message = f"`{name}` has no values, as no multiple of {plain(step)} lies {span}"
        raise mistake("empty-domain", message, "give a smaller `step`", draft.place("step", "min"))
    if count > limits.GRID + 1:
        enough = plain(_coarsened(step, low, high, limits.GRID + 1))
        message = f"`{name}` has {count:,} values, and the limit is {limits.GRID:,}"
        help = f"narrow its range, or use `step: {enough}` or more"
        raise mistake("grid-too-large", message, help, draft.place("step"))
    return feature
