"""Features that are spelt by several 0/1 columns."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from ifonly.ir import expressions as ex
from ifonly.ir.expressions import Category
from ifonly.ir.features import Feature, Group, Indicator, Kind
from ifonly.ir.numbers import Interval, plain
from ifonly.ir.origins import Origin
from ifonly.readers.draft import FeatureDraft
from ifonly.readers.literals import find_category, is_empty, read_interval
from ifonly.readers.mistakes import listing, mistake


def group_columns(draft: FeatureDraft) -> tuple[str, ...]:
    return tuple(draft.get("one_hot") or draft.get("thermometer") or ())


def names_taken(drafts: Iterable[FeatureDraft]) -> list[str]:
    """The features' own names, and those of their groups' columns."""
    return list(dict.fromkeys(n for each in drafts for n in (each.name, *group_columns(each))))


def has_numeric_levels(draft: FeatureDraft) -> bool:
    """Whether the columns are buckets or thresholds of some number."""
    one_hot, thermometer = draft.get("one_hot"), draft.get("thermometer")
    if isinstance(one_hot, dict):
        return all(isinstance(each, Interval) for each in one_hot.values())
    return isinstance(thermometer, dict)


def with_group(feature: Feature, draft: FeatureDraft) -> Feature:
    """The feature with its indicators and, unless it is a number, its values."""
    if "thermometer" in draft.keys:
        return _with_thermometer(feature, draft)
    return (_with_buckets if has_numeric_levels(draft) else _with_one_hot)(feature, draft)


def _with_one_hot(feature: Feature, draft: FeatureDraft) -> Feature:
    columns, baseline = draft.get("one_hot"), draft.get("baseline")
    meanings = dict(columns) if isinstance(columns, dict) else {name: name for name in columns}
    values: list[Category] = []
    for key, value in (*(("one_hot", each) for each in meanings.values()), ("baseline", baseline)):
        if value is not None and find_category(value, values) is not None:
            message = f"`{value}` stands for two different values of `{feature.name}`"
            help = "give each column a category of its own, and the baseline one that has no column"
            raise mistake("duplicate-value", message, help, draft.place(key))
        values += [] if value is None else [value]
    if listed := draft.stated("order") or draft.stated("values"):
        ordered = [found for each in listed if (found := find_category(each, values)) is not None]
        if not len(ordered) == len(listed) == len(values):
            message = f"these are not the values that the columns of `{feature.name}` stand for"
            help = f"list exactly {listing(values)}; a value with no column is the `baseline`"
            raise mistake("conflicting-keys", message, help, draft.place("order", "values"))
        values = ordered
    indicators = tuple(Indicator(column, (value,)) for column, value in meanings.items())
    return replace(feature, values=tuple(values), group=Group(indicators))


def _with_buckets(feature: Feature, draft: FeatureDraft) -> Feature:
    buckets: dict[str, Interval] = draft.get("one_hot")
    spans = ascending(list(buckets.values()), draft.place("one_hot"))
    names = {span: str(span) for span in spans}
    if (baseline := draft.get("baseline")) is not None:
        origin = draft.place("baseline")
        if written := read_interval(str(baseline), origin):
            names[written] = str(written)
            spans = ascending([*spans, written], origin)
        elif not feature.is_number:
            names[_only_gap(spans, origin)] = str(baseline)
            spans = ascending(list(names), origin)
    if feature.is_number:
        return replace(feature, group=Group(tuple(Indicator(*each) for each in buckets.items())))
    indicators = tuple(Indicator(column, (names[span],)) for column, span in buckets.items())
    values = tuple(names[span] for span in spans)
    return replace(feature, values=values, group=Group(indicators, spans=tuple(spans)))


def ascending(spans: list[Interval], origin: Origin) -> list[Interval]:
    spans = sorted(spans, key=lambda s: (s.low is not None, s.low or 0, not s.includes_low))
    for lower, upper in pairwise(spans):
        if not is_empty(Interval(upper.low, lower.high, upper.includes_low, lower.includes_high)):
            help = 'let each number lie in one bucket, as in "[0, 64)" and "[64, 71)"'
            raise mistake("bad-bucket", f"the buckets {lower} and {upper} overlap", help, origin)
    return spans


def gaps_between(spans: list[Interval]) -> list[Interval]:
    """What the ascending spans leave uncovered."""
    first, last = spans[0], spans[-1]
    gaps = [
        Interval(a.high, b.low, not a.includes_high, not b.includes_low) for a, b in pairwise(spans)
    ]
    if first.low is not None:
        gaps.insert(0, Interval(None, first.low, False, not first.includes_low))
    if last.high is not None:
        gaps.append(Interval(last.high, None, not last.includes_high, False))
    return [gap for gap in gaps if not is_empty(gap)]


def _only_gap(spans: list[Interval], origin: Origin) -> Interval:
    gaps = gaps_between(spans)
    if len(gaps) != 1:
        message = "it is not clear which numbers the baseline stands for"
        help = f'give its interval, such as "{gaps[0]}"' if gaps else "remove it: none are left"
        raise mistake("bad-bucket", message, help, origin)
    return gaps[0]


def _with_thermometer(feature: Feature, draft: FeatureDraft) -> Feature:
    columns = draft.get("thermometer")
    spans: tuple[Interval, ...] = ()
    values: tuple[Category, ...] = tuple(range(len(columns) + 1))
    if isinstance(columns, dict):
        levels = sorted(columns.values())
        if repeated := [low for low, high in pairwise(levels) if low == high]:
            message = f"two columns of `{feature.name}` have the threshold {plain(repeated[0])}"
            help = "give each column a threshold of its own"
            raise mistake("duplicate-value", message, help, draft.place("thermometer"))
        columns = sorted(columns, key=columns.__getitem__)
        if feature.is_number:
            at_least = (Interval(level, None) for level in levels)
            return replace(feature, group=Group(tuple(map(Indicator, columns, at_least)), True))
        ends = pairwise([None, *levels, None])
        spans = tuple(Interval(low, high, low is not None) for low, high in ends)
        values = tuple(map(str, spans))
    if names := draft.stated("order"):
        if len(names) != len(values):
            message = f"{len(columns)} columns spell {len(values)} levels, not {len(names)}"
            help = "name every level, starting with the one in which no column is set"
            raise mistake("conflicting-keys", message, help, draft.place("order"))
        values = names
    indicators = tuple(Indicator(column, values[at + 1 :]) for at, column in enumerate(columns))
    return replace(feature, values=values, group=Group(indicators, True, spans))


def within(number: ex.Expression, span: Interval) -> ex.Expression:
    """The checked condition that a number lies in an interval."""
    tests = []
    if span.low is not None:
        tests.append(ex.Compare(">=" if span.includes_low else ">", number, ex.Number(span.low)))
    if span.high is not None:
        tests.append(ex.Compare("<=" if span.includes_high else "<", number, ex.Number(span.high)))
    tests = tests or [ex.Compare("==", number, number)]
    return tests[0] if len(tests) == 1 else ex.And(tuple(tests))


def group_kind(draft: FeatureDraft, has_own_column: bool) -> Kind:
    if has_numeric_levels(draft):
        is_number = any(draft.stated(key) is not None for key in ("min", "max", "step", "formula"))
        if draft.stated("type") is None and (has_own_column or is_number):
            return Kind.NUMBER
        return Kind.NUMBER if draft.stated("type") is Kind.NUMBER else Kind.ORDINAL
    is_ordered = "thermometer" in draft.keys or draft.stated("order")
    return Kind.ORDINAL if is_ordered or draft.stated("type") is Kind.ORDINAL else Kind.CATEGORY
