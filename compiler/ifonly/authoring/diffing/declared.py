"""Differences that show in the features' keys, with no solver."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from ifonly.authoring.diffing.differences import Difference
from ifonly.authoring.witnesses import spelt
from ifonly.ir.features import Feature
from ifonly.ir.numbers import plain
from ifonly.ir.printing import to_text
from ifonly.policy import Policy
from ifonly.readers.mistakes import listing
from ifonly.reports.wording import listed


def listing_differences(old: Policy, new: Policy) -> Iterator[Difference]:
    """What only one of the policies speaks of, as they were written."""
    for which, one, other in (("old", old, new), ("new", new, old)):
        for name in one.positions:
            if name not in other.positions:
                yield Difference("feature", f"only the {which} policy lists `{name}`", name)
    if old.others is not new.others:
        before, after = (f"`{each.others}`" if each.others else "absent" for each in (old, new))
        message = f"`others` was {before}, and is {after}"
        yield Difference("others", message, old=old.others, new=new.others)


def feature_differences(old: Policy, new: Policy) -> Iterator[Difference]:
    """Needs aligned policies."""
    pairs = [(x, new.feature(x.name)) for x in old.features if x.name in new.positions]
    for before, after in pairs:
        yield from _reading(before, after)
        if before.is_actionable and after.is_actionable:
            yield from _cost(before, after)
    movable = {
        before.name for before, after in pairs if before.is_actionable and after.is_actionable
    }
    first, second = ([name for name in each.positions if name in movable] for each in (old, new))
    if first != second:
        message = f"ties go by the order {listing(second)}, where they went by {listing(first)}"
        yield Difference("order", message, old=first, new=second)


def _reading(old: Feature, new: Feature) -> Iterator[Difference]:
    """How a row is read, and what the model is given."""
    name = new.name
    if old.formula and new.formula and (old.formula, old.step) != (new.formula, new.step):
        before, after = (
            to_text(formula) + (f", in steps of {plain(step)}" if step else "")
            for formula, step in ((old.formula, old.step), (new.formula, new.step))
        )
        yield Difference("formula", f"`{name}` was {before}, and is {after}", name, before, after)
    if {*old.missing} != {*new.missing}:
        before, after = (listed(map(spelt, each.missing)) or "none" for each in (old, new))
        message = f"the missing codes of `{name}` were {before}, and are {after}"
        yield Difference("feature", message, name, list(old.missing), list(new.missing))
    if {*(old.group.indicators if old.group else ())} != {
        *(new.group.indicators if new.group else ())
    }:
        yield Difference("feature", f"the 0/1 columns of `{name}` differ", name)
    for which, one, other in (("old", old, new), ("new", new, old)):
        extra = [spelt(each) for each in one.values if each not in other.values]
        extra += ["an unlisted value"] * one.open_ended
        if extra and not other.open_ended:
            message = f"only the {which} policy reads rows whose `{name}` is {listed(extra, 'or')}"
            yield Difference("feature", message, name, list(old.values), list(new.values))


def _cost(old: Feature, new: Feature) -> Iterator[Difference]:
    shared = [each for each in old.values if each in new.values]
    if len(shared) > 1 and _distances(old, shared) != _distances(new, shared):
        is_same = False
    else:
        is_same = not old.is_number or old.distance_per_code == new.distance_per_code
    if not is_same or (old.fill and new.fill and old.cost != new.cost):
        before, after = _price(old), _price(new)
        message = f"`{new.name}` cost {before}, and costs {after}"
        if before == after:
            message = (
                f"the order of the values of `{new.name}` differs, and with it their distances"
            )
        was, now = (plain(each.distance_per_code or each.cost) for each in (old, new))
        yield Difference("cost", message, new.name, was, now)


def _distances(feature: Feature, values: list) -> list[Fraction]:
    """Between neighbours, and from the first value: on a line, those settle all the rest."""
    codes = [feature.code_of(each) for each in values]
    pairs = [*pairwise(codes), *((codes[0], each) for each in codes[1:])]
    return [feature.distance(*pair) for pair in pairs]


def _price(feature: Feature) -> str:
    rate, cost = feature.distance_per_code, plain(feature.cost)
    if not rate:
        return f"{cost} a change"
    return f"{cost} for a move of {plain(feature.cost / rate)}" + " levels" * (
        not feature.is_number
    )
