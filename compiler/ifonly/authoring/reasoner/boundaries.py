"""Records on either side of each threshold, where a wrong compilation would show."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from random import Random
from typing import Any

from ifonly.ir.features import Feature
from ifonly.ir.numbers import plain

MOST_RECORDS = 240
_STARTS = 12
_CLIMBS = 6

Record = dict[str, Any]
# For each record: the rules that it breaks, and anything else that tells records apart.
Judge = Callable[[list[Record]], Sequence[tuple[frozenset[str], Hashable]]]


def boundary_values(feature: Feature, thresholds: Iterable[Fraction]) -> list[Any]:
    if not feature.is_number:
        return [*feature.values, *(["(another value)"] if feature.open_ended else []), None]
    edges = {*thresholds, *(e for e in (feature.minimum, feature.maximum) if e is not None)}
    step = feature.step or Fraction(1, 100)
    numbers = {edge + side * step for edge in edges or [Fraction(1)] for side in (-1, 0, 1)}
    values = [plain(number) for number in sorted(numbers) if abs(number) < 10**14]
    return [*(each for each in values if each not in feature.missing), None]


def boundary_records(values: Mapping[str, list[Any]], judge: Judge) -> list[Record]:
    """Records that break little, and neighbours that differ from one in a single value.

    Starting from admissible records matters: one broken rule would hide what the others say.
    """
    random = Random(0)

    def neighbours(record: Record) -> list[Record]:
        return [record | {name: value} for name, options in values.items() for value in options]

    def best(records: list[Record], count: int) -> list[Record]:
        faults = [len(broken) for broken, _ in judge(records)]
        order = sorted(range(len(records)), key=lambda at: (faults[at], random.random()))
        return [records[at] for at in order[:count]]

    drawn = [{n: random.choice(v[:-1] or v) for n, v in values.items()} for _ in range(400)]
    starts = best(drawn, _STARTS)
    for _ in range(_CLIMBS):
        verdicts = zip(starts, judge(starts), strict=True)
        starts = [
            best(neighbours(each), 1)[0] if broken else each for each, (broken, _) in verdicts
        ]
    # Those that flip a verdict come first, one for each way of doing so, then one for each value.
    flips: dict[Hashable, Record] = {}
    others: dict[Hashable, Record] = {}
    for start, before in zip(starts, judge(starts), strict=True):
        nearby = neighbours(start)
        for record, after in zip(nearby, judge(nearby), strict=True):
            move = tuple((name, value) for name, value in record.items() if value != start[name])
            if after != before:
                flips.setdefault((move, after[0] ^ before[0]), record)
            others.setdefault(move, record)
    found = [
        *starts,
        *_some(random, flips, MOST_RECORDS // 2),
        *_some(random, others, MOST_RECORDS),
    ]
    return list({tuple(each.values()): each for each in found}.values())[:MOST_RECORDS]


def _some(random: Random, records: dict[Hashable, Record], count: int) -> list[Record]:
    return random.sample(list(records.values()), min(count, len(records)))
