"""Rules that keep a number off the points of its grid that are not values of it."""

from collections.abc import Iterator
from dataclasses import replace

from ifonly.ir import expressions as ex
from ifonly.ir.features import Change, Feature
from ifonly.ir.numbers import Interval
from ifonly.ir.origins import Origin
from ifonly.ir.rules import Require
from ifonly.readers.draft import FeatureDraft
from ifonly.readers.features.groups import ascending, gaps_between, within
from ifonly.readers.literals import number_of, read_interval


def implied_rules(feature: Feature, draft: FeatureDraft) -> Iterator[Require]:
    if not feature.is_number:
        return
    value = ex.Name(feature.name)
    if gaps_on_grid(feature, draft):
        tests = [within(value, span) for span in _buckets(draft)]
        because = "a new value must lie in a bucket"
        yield _if_changed(feature, "one_hot", tests, because, draft.place("one_hot"))
    if feature.formula is None and feature.change is not Change.NEVER:
        codes = sorted({code for code in map(number_of, feature.missing) if code is not None})
        reachable = [
            code for code in codes if _can_enter(feature, Interval(code, code, True, True))
        ]
        if reachable:
            avoids = ex.And(tuple(ex.Compare("!=", value, ex.Number(code)) for code in reachable))
            because = "a new value cannot be a code for 'no value'"
            yield _if_changed(feature, "missing", [avoids], because, draft.place("missing"))


def gaps_on_grid(feature: Feature, draft: FeatureDraft) -> list[Interval]:
    """Where a number has values that lie in none of its buckets."""
    spans = _buckets(draft)
    return [gap for gap in gaps_between(spans) if _can_enter(feature, gap)] if spans else []


def _if_changed(
    feature: Feature, key: str, one_of: list[ex.Expression], because: str, origin: Origin
) -> Require:
    name = f"{key}({feature.name})"
    condition = ex.Or((ex.Not(ex.Changed(ex.Name(feature.name))), *one_of))
    return Require(name, condition, because=because, origin=replace(origin, rule=name))


def _buckets(draft: FeatureDraft) -> list[Interval]:
    """The intervals that a value must lie in; none if a baseline takes in all the rest."""
    spans = list((draft.get("one_hot") or {}).values())
    if (baseline := draft.get("baseline")) is not None:
        written = read_interval(str(baseline), draft.origin)
        spans = [*spans, written] if written else []
    return ascending(spans, draft.origin)


def _can_enter(feature: Feature, span: Interval) -> bool:
    low, high, step = feature.minimum, feature.maximum, feature.step
    starts = [each for each in (low, span.low) if each is not None]
    if step is None or not starts:
        return True
    first = max(starts) // step * step
    return any(
        point in span and point in Interval(low, high, True, True)
        for point in (first, first + step)
    )
