"""Rules that the data never breaks, although chance alone would have broken them often."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

import numpy as np

from ifonly.authoring.init.columns import Profile
from ifonly.authoring.init.names import rule_name
from ifonly.ir.features import Kind
from ifonly.ir.numbers import exact
from ifonly.ir.printing import name_text, value_text

# How many rows would break a rule if its columns were independent, for it to be suggested.
EVIDENCE = 10
MOST_OF_A_KIND = 15
_MOST_VALUES = 50
_MOST_PAIRED_VALUES = 1000
_LEAST_SHARE_EXCLUDED = 0.2
_FIRST_ROWS = 256
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Suggestion:
    name: str
    kind: str  # one-to-one, ordering or implication
    columns: tuple[str, ...]
    condition: str | None  # None for one-to-one columns, which become an `observed` rule
    evidence: str
    strength: float = 0


def one_to_one(profiles: Sequence[Profile]) -> Iterator[Suggestion]:
    """Such columns split the rows alike, which shows in their order of first appearance."""
    first_with: dict[bytes, Profile] = {}
    for each in profiles:
        _, first, places = np.unique(each.codes, return_index=True, return_inverse=True)
        size = len(each.distinct)
        if 1 < size <= _MOST_PAIRED_VALUES and len(places) >= max(3 * size, 2 * EVIDENCE):
            other = first_with.setdefault(first[places].tobytes(), each)
            if other is not each:
                pair = other.name, each.name
                evidence = f"their {size} values pair off one to one"
                yield Suggestion(rule_name(*pair, "agree"), "one-to-one", pair, None, evidence)


def orderings(numbers: Sequence[Profile]) -> Iterator[Suggestion]:
    for low, high in permutations(numbers, 2):
        lows, highs = low.ranked, high.ranked
        if lows[-1] <= highs[0] or (low.codes[:_FIRST_ROWS] > high.codes[:_FIRST_ROWS]).any():
            continue
        if (low.codes > high.codes).any() or not (low.codes < high.codes).any():
            continue
        rows = int((low.codes <= high.codes).sum())
        chance = np.searchsorted(highs, lows).mean() / len(highs)
        if rows * chance >= EVIDENCE:
            yield Suggestion(
                rule_name(low.name, "within", high.name),
                "ordering",
                (low.name, high.name),
                f"{name_text(low.name)} <= {name_text(high.name)}",
                f"true of all {rows:,} rows",
                rows * chance,
            )


def implications(profiles: Sequence[Profile], owners: dict[str, str]) -> Iterator[Suggestion]:
    """`owners` gives the group of a 0/1 column: a group already binds its own columns."""
    numbers = [each for each in profiles if each.kind is Kind.NUMBER]
    discrete = [
        each
        for each in profiles
        if each.kind is not Kind.NUMBER and 1 < len(each.distinct) <= _MOST_VALUES
    ]
    if not discrete:
        return
    starts = np.cumsum([0, *(len(_values(each)) for each in discrete)])
    together = _counts_together(discrete, starts)
    for one, other in combinations(range(len(discrete)), 2):
        first, second = discrete[one], discrete[other]
        counts = together[starts[one] : starts[one + 1], starts[other] : starts[other + 1]]
        if not counts.all() and owners.get(first.name, one) != owners.get(second.name, other):
            both_ways = _exclusions(first, second, counts), _exclusions(second, first, counts.T)
            yield from min(filter(None, both_ways), key=len, default=[])
    for each in discrete:
        yield from _bounds(each, numbers)


def _values(profile: Profile) -> list[Any]:
    return [False, True] if profile.kind is Kind.BOOLEAN else profile.values


def _counts_together(discrete: Sequence[Profile], starts: np.ndarray) -> np.ndarray:
    """How many rows have each two values, for all columns in one product."""
    together = np.zeros((starts[-1], starts[-1]))
    for first in range(0, len(discrete[0].codes), _ROWS_AT_ONCE):
        codes = np.array([each.codes[first : first + _ROWS_AT_ONCE] for each in discrete])
        columns, rows = np.nonzero(~np.isnan(codes))
        bits = np.zeros((codes.shape[1], starts[-1]), dtype=np.float32)
        bits[rows, starts[columns] + codes[columns, rows].astype(int)] = 1
        together += bits.T @ bits
    return together


def _holds(profile: Profile, places: Sequence[int]) -> str:
    name, values = name_text(profile.name), _values(profile)
    if profile.kind is Kind.BOOLEAN:
        return name if places[0] else f"not {name}"
    is_negated = len(places) > len(values) / 2
    shown = [value_text(value) for at, value in enumerate(values) if (at in places) != is_negated]
    if len(shown) == 1:
        return f"{name} {'!=' if is_negated else '=='} {shown[0]}"
    return f"{name} {'not in' if is_negated else 'in'} [{', '.join(shown)}]"


def _implication(
    cause: Profile, place: int, effect: Profile, then: str, rows: float, strength: float
) -> Suggestion:
    premise = _holds(cause, [place])
    subject = premise if cause.kind is Kind.BOOLEAN else cause.values[place]
    return Suggestion(
        rule_name(subject, "limits", effect.name),
        "implication",
        (cause.name, effect.name),
        f"{premise} => {then}",
        f"true of all {rows:,.0f} rows that it applies to",
        strength,
    )


def _exclusions(cause: Profile, effect: Profile, counts: np.ndarray) -> list[Suggestion]:
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    found = []
    for place, (seen, chance) in enumerate(zip(counts, expected, strict=True)):
        is_excluded = (seen == 0) & (chance >= EVIDENCE)
        if is_excluded.any():
            # With a single value seen, to name it says more than to rule out the common others.
            kept = np.flatnonzero(seen if np.count_nonzero(seen) == 1 else ~is_excluded)
            then = _holds(effect, kept.tolist())
            strength = chance[is_excluded].sum()
            found.append(_implication(cause, place, effect, then, seen.sum(), strength))
    return found


def _bounds(cause: Profile, numbers: Sequence[Profile]) -> Iterator[Suggestion]:
    for place in range(len(_values(cause))):
        rows = np.flatnonzero(cause.codes == place)
        for number in numbers if len(rows) >= 2 * EVIDENCE else ():
            # More rows can only widen the range, so the first few settle nearly every pair.
            if next(_narrow_ends(number, rows[:_FIRST_ROWS]), None) is None:
                continue
            for sign, bound, count, chance in _narrow_ends(number, rows):
                if chance * count >= EVIDENCE:
                    outward = math.floor if sign == ">=" else math.ceil
                    limit = outward(exact(bound) / number.finest_place) * number.finest_place
                    then = f"{name_text(number.name)} {sign} {value_text(limit)}"
                    yield _implication(cause, place, number, then, count, chance * count)


def _narrow_ends(number: Profile, rows: np.ndarray) -> Iterator[tuple[str, float, int, float]]:
    """Each end of these rows' range that a good share of all rows lies beyond, with that share."""
    seen = number.codes[rows]
    if len(seen := seen[~np.isnan(seen)]):
        low, high, ranked = seen.min(), seen.max(), number.ranked
        below = ranked.searchsorted(low) / len(ranked)
        above = 1 - ranked.searchsorted(high, "right") / len(ranked)
        for sign, bound, share in ((">=", low, below), ("<=", high, above)):
            if share >= _LEAST_SHARE_EXCLUDED:
                yield sign, bound, len(seen), share
