"""Finding 0/1 columns that spell one feature."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, takewhile

import numpy as np

from ifonly.authoring.init.columns import Profile
from ifonly.authoring.init.names import word_spans, words
from ifonly.ir.features import Kind

# How many rows would break the pattern if the columns were independent, for it to be believed.
_EVIDENCE = 3
_ROWS_WITHOUT_NAMES = 20
_MOST_WITHOUT_NAMES = 50
_GENERIC_WORDS = frozenset({"is", "has", "had", "was", "no", "not", "flag", "f", "x"})
_JOINING_WORDS = frozenset({"is", "for", "of", "eq", "geq", "ge", "gte", "gt", "at", "least"})


@dataclass(frozen=True)
class FoundGroup:
    name: str
    columns: list[Profile]  # for a thermometer, the most often set first
    values: list[str]  # what is left of each column's name
    is_thermometer: bool
    has_baseline: bool


def find_groups(profiles: Sequence[Profile]) -> list[FoundGroup]:
    free = {each.name: each for each in profiles if each.kind is Kind.BOOLEAN}
    groups: list[FoundGroup] = []
    # Taking out `loan_term_*` may leave a clean group of `loan_*`, so go round until none is new.
    before = None
    while before != len(free):
        before = len(free)
        for prefix, family in _families(list(free.values())):
            if all(each.name in free for each in family) and (group := _as_group(prefix, family)):
                groups.append(group)
                for each in family:
                    del free[each.name]
    return groups + list(_neighbours([each if each.name in free else None for each in profiles]))


def _families(profiles: list[Profile]) -> list[tuple[tuple[str, ...], list[Profile]]]:
    """Columns whose names start with the same words, shortest starts first."""
    families: dict[tuple[str, ...], list[Profile]] = defaultdict(list)
    for each in profiles:
        parts = words(each.name)
        for length in range(1, len(parts) + 1):
            families[tuple(parts[:length])].append(each)
    shared = [(prefix, family) for prefix, family in families.items() if len(family) > 1]
    return sorted(shared, key=lambda pair: len(pair[0]))


def _bits(family: Sequence[Profile]) -> np.ndarray | None:
    """The rows that have the columns. None if some row has only a part of them."""
    bits = np.column_stack([each.codes for each in family])
    is_empty = np.isnan(bits)
    return None if (is_empty != is_empty[:, :1]).any() else bits[~is_empty[:, 0]]


def _as_group(prefix: tuple[str, ...], family: list[Profile]) -> FoundGroup | None:
    bits = _bits(family)
    if bits is None or not bits.any():
        return None
    totals, shares = bits.sum(axis=1), bits.mean(axis=0)
    if (totals == 1).all():
        return _named(family, is_thermometer=False, has_baseline=False)
    if set(prefix) <= _GENERIC_WORDS:
        return None
    if totals.max() == 1:
        clashes = len(bits) * sum(one * other for one, other in combinations(shares, 2))
        is_shown = clashes >= _EVIDENCE or len(family) > 2
        return _named(family, is_thermometer=False, has_baseline=True) if is_shown else None
    order = np.argsort(-shares, kind="stable")
    if (np.diff(bits[:, order], axis=1) > 0).any() or np.ptp(shares) == 0:
        return None
    group = _named([family[place] for place in order], is_thermometer=True, has_baseline=False)
    clashes = len(bits) * sum((1 - lower) * higher for lower, higher in pairwise(shares[order]))
    has_levels = all(any(map(str.isdigit, value)) for value in group.values)
    return group if clashes >= _EVIDENCE or has_levels else None


def _neighbours(profiles: list[Profile | None]) -> Iterator[FoundGroup]:
    """Adjacent columns with unrelated names, of which every row sets exactly one."""
    start = 0
    while start < len(profiles):
        family: list[Profile] = []
        total = np.zeros(1)
        for each in profiles[start : start + _MOST_WITHOUT_NAMES]:
            if each is None or len(each.codes) < _ROWS_WITHOUT_NAMES or not each.codes.any():
                break
            family.append(each)
            total = total + each.codes
            if not total.max() <= 1 or total.min() == 1:
                break
        is_group = len(family) > 1 and bool((total == 1).all())
        if is_group:
            names = [each.name for each in family]
            yield FoundGroup("_or_".join(names[:3]), family, names, False, False)
        start += len(family) if is_group else 1


def _named(family: list[Profile], is_thermometer: bool, has_baseline: bool) -> FoundGroup:
    names = [each.name for each in family]
    alike = takewhile(lambda each: len(set(each)) == 1, zip(*map(words, names), strict=False))
    shared = [each[0] for each in alike]
    # What follows the shared words may start with a sign, as in `income_<=50K`.
    values = [name[word_spans(name)[len(shared) - 1][1] :] for name in names]
    if {value[:1] for value in values} <= set("_-=:. "):
        values = [value[1:] for value in values]
    if not all(values) or len({value.casefold() for value in values}) < len(values):
        values = names
    while len(shared) > 1 and shared[-1] in _JOINING_WORDS:
        shared.pop()
    name = names[0][: word_spans(names[0])[len(shared) - 1][1]]
    return FoundGroup(name, family, [each.strip() for each in values], is_thermometer, has_baseline)
