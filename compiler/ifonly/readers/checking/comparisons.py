"""Comparisons between checked operands, reduced to the forms that the IR allows."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import PolicyError, nearest
from ifonly.ir.expressions import Category, Comparison
from ifonly.ir.features import Feature, Kind
from ifonly.ir.numbers import Interval, plain
from ifonly.ir.origins import Origin
from ifonly.ir.printing import to_text, value_text
from ifonly.readers.checking.scope import Scope
from ifonly.readers.features.kinds import article
from ifonly.readers.literals import category_key, find_category, number_of, read_interval, truth_of
from ifonly.readers.mistakes import is_typed_out, listing, mistake

Constant = ex.Number | ex.Text | ex.Truth
_TESTS: dict[str, Callable[..., bool]] = {
    "==": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MIRRORED: dict[str, Comparison] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def compare(
    scope: Scope, node: ex.Compare, left: ex.Expression, right: ex.Expression
) -> ex.Expression:
    """`node` is the comparison as written, and `left` and `right` are its sides, checked."""
    sign, origin, places = node.operator, node.origin, (node.left.origin, node.right.origin)
    is_turned = isinstance(left, ex.Text) or (
        scope.categorical(right) and not scope.categorical(left)
    )
    if is_turned:
        sign, left, right, places = _MIRRORED.get(sign, sign), right, left, places[::-1]
    if not isinstance(right, Constant) and not _share_order(scope, left, right):
        amounts = [as_amount(scope, side) for side in (left, right)]
        if not any(map(scope.categorical, amounts)):
            left, right = amounts
    feature = scope.categorical(left)
    if feature is None:
        return _compare_numbers(scope, ex.Compare(sign, left, right, origin=origin), places[1])
    assert isinstance(left, ex.Name)
    if sign not in ("==", "!=") and not feature.is_ordered:
        raise unordered(feature, f"be compared with `{sign}`", origin)
    test: ex.Expression
    if isinstance(right, Constant):
        values = matching(scope, feature, "==" if sign == "!=" else sign, right.value, places[1])
        test = ex.In(left, values, origin=origin)
    elif isinstance(right, ex.Name) and (other := scope.categorical(right)):
        if sign not in ("==", "!="):
            return _compare_ranks(feature, other, ex.Compare(sign, left, right, origin=origin))
        check_comparable(feature, other, origin)
        test = ex.Same(left, right, origin=origin)
    else:
        raise not_a_number(feature, places[0])
    return ex.Not(test, origin=origin) if sign == "!=" else test


def _share_order(scope: Scope, left: ex.Expression, right: ex.Expression) -> bool:
    one, other = scope.categorical(left), scope.categorical(right)
    return one is not None and other is not None and one.values == other.values


def as_amount(scope: Scope, node: ex.Expression) -> ex.Expression:
    """An ordinal whose values are numbers, such as terms of 6, 12 or 24 months, as that number."""
    feature = scope.categorical(node)
    amounts = ascending_amounts(feature) if feature and feature.is_ordered else None
    if not amounts:
        return node
    rank, gaps = ex.Rank(node, origin=node.origin), [high - low for low, high in pairwise(amounts)]
    terms: list[tuple[Fraction, ex.Expression]] = [(gaps[0] if gaps else Fraction(1), rank)]
    if len(set(gaps)) > 1:
        terms = [
            (gap, ex.Compare(">", rank, ex.Number(Fraction(at)))) for at, gap in enumerate(gaps)
        ]
    parts = [term if gap == 1 else ex.Arithmetic("*", ex.Number(gap), term) for gap, term in terms]
    parts += [ex.Number(amounts[0])] if amounts[0] else []
    while len(parts) > 1:  # in pairs, which keeps the sum shallow
        sums = [ex.Arithmetic("+", *pair) for pair in zip(parts[::2], parts[1::2], strict=False)]
        parts = [*sums, *parts[2 * len(sums) :]]
    return replace(parts[0], origin=node.origin)


def _compare_numbers(scope: Scope, node: ex.Compare, right_place: Origin) -> ex.Expression:
    left, right = node.left, node.right
    if isinstance(right, ex.Text):
        truth = truth_spelt(scope, left, right.value)
        if truth is None:
            raise _text_beside_number(scope, left, right, right_place)
        node = replace(node, right=(right := ex.Truth(truth, origin=right.origin)))
    if node.operator in ("==", "!="):
        for one, other in ((left, right), (right, left)):
            if isinstance(other, ex.Truth) and scope.kind_of(one) is Kind.BOOLEAN:
                is_plain = other.value == (node.operator == "==")
                return one if is_plain else ex.Not(one, origin=node.origin)
            if isinstance(other, ex.Truth) and is_typed_out(node.origin):
                message = f"`{to_text(one)[:200]}` is a number, which is neither true nor false"
                raise mistake("type-mismatch", message, "compare it with a number", other.origin)
            if isinstance(one, ex.Name) and isinstance(other, ex.Number):
                _check_not_missing_code(scope.features[one.name], other.value, node.origin)
    return node


def truth_spelt(scope: Scope, condition: ex.Expression, value: Category | Fraction) -> bool | None:
    """What a value such as "yes" means beside a checked condition. None beside anything else."""
    if scope.kind_of(condition) is not Kind.BOOLEAN:
        return None
    spelling = scope.features[condition.name].spelling if isinstance(condition, ex.Name) else None
    if spelling and (found := find_category(value, spelling)) is not None:
        return bool(spelling.index(found))
    return truth_of(value)


def _text_beside_number(
    scope: Scope, left: ex.Expression, text: ex.Text, at: Origin
) -> PolicyError:
    if isinstance(left, ex.Text):
        help = "quotes make a category; write a feature's name bare, or in backticks"
        return mistake("type-mismatch", "this compares two quoted texts", help, at)
    kind = scope.kind_of(left)
    help = "write `true` or `false`" if kind is Kind.BOOLEAN else "write a number, with no quotes"
    message = f"`{to_text(left)}` is {article(kind)}, and {to_text(text)} is text"
    return mistake("type-mismatch", message, help, at)


def _compare_ranks(feature: Feature, other: Feature, node: ex.Compare) -> ex.Expression:
    if not other.is_ordered:
        raise unordered(other, f"be compared with `{node.operator}`", node.origin)
    if list(map(category_key, feature.values)) != list(map(category_key, other.values)):
        message = f"`{feature.name}` and `{other.name}` have different orders"
        help = "give both the same `order`, or compare their places with `rank(...)`"
        raise mistake("type-mismatch", message, help, node.origin)
    return ex.map_children(node, lambda side: ex.Rank(side, origin=side.origin))


def check_comparable(one: Feature, other: Feature, origin: Origin) -> None:
    """Raise unless the codes of two categories can show whether they hold the same value."""
    if one.name == other.name:
        return
    for first, second in ((one, other), (other, one)):
        if first.open_ended and (second.open_ended or not set(second.values) <= set(first.values)):
            message = f"`{first.name}` is compared with `{second.name}`, but lists no values"
            help = "give it `values` or `type: number`, or give `data` to take them from"
            raise mistake("no-domain", message, help, origin)
    if is_typed_out(origin) and not set(one.values) & set(other.values):
        message = f"`{one.name}` and `{other.name}` have no value in common"
        raise mistake("type-mismatch", message, "check the two names, and their values", origin)


def matching(
    scope: Scope, feature: Feature, sign: str, value: Category | Fraction, origin: Origin
) -> tuple[Category, ...]:
    """The values of a category or ordinal that stand in this relation to a constant."""
    test = _TESTS[sign]
    spans = feature.group.spans if feature.group else ()
    if spans and isinstance(value, Fraction):
        pairs = zip(feature.values, spans, strict=True)
        return tuple(
            each for each, span in pairs if _all_or_none(feature, span, sign, value, origin)
        )
    if sign != "==" and isinstance(value, Fraction) and (amounts := ascending_amounts(feature)):
        return tuple(
            v for v, amount in zip(feature.values, amounts, strict=True) if test(amount, value)
        )
    rank = feature.values.index(category(scope, feature, value, origin))
    return tuple(each for at, each in enumerate(feature.values) if test(at, rank))


def ascending_amounts(feature: Feature) -> list[Fraction] | None:
    """An ordinal's values as numbers, if they are numbers in their natural order."""
    amounts = [number for each in feature.values if (number := number_of(each)) is not None]
    is_ascending = all(low < high for low, high in pairwise(amounts))
    return amounts if is_ascending and len(amounts) == len(feature.values) else None


def _all_or_none(feature: Feature, span: Interval, sign: str, bound: Fraction, at: Origin) -> bool:
    """Whether the comparison holds for the whole bucket. Raises if it holds for just a part."""
    samples = [bound] if bound in span else []
    if span.low is None or span.low < bound:
        samples.append(bound - 1)
    if span.high is None or span.high > bound:
        samples.append(bound + 1)
    outcomes = {_TESTS[sign](sample, bound) for sample in samples}
    if len(outcomes) == 1:
        return outcomes.pop()
    edges = []
    if span.low is not None:
        edges.append(f"{feature.name} {'>=' if span.includes_low else '>'} {plain(span.low)}")
    if span.high is not None:
        edges.append(f"{feature.name} {'<=' if span.includes_high else '<'} {plain(span.high)}")
    raise mistake(
        "cuts-bucket",
        f"`{sign} {plain(bound)}` cuts through the bucket {span} of `{feature.name}`",
        f"compare at an edge ({listing(edges)}); or, if rows have a numeric column "
        f"`{feature.name}` too, give the feature `min` and `max`",
        at,
    )


def own_category(scope: Scope, feature: Feature, value: Category | Fraction) -> Category | None:
    if isinstance(value, str) and feature.group and feature.group.spans:
        span = read_interval(value, feature.origin) if value not in feature.values else None
        if span in feature.group.spans:
            return feature.values[feature.group.spans.index(span)]
    found = find_category(value, feature.values, any_case=feature.name in scope.spelt_by_data)
    if found is None and isinstance(value, bool) and is_yes_or_no(feature):
        return next(each for each in feature.values if truth_of(each) is value)
    return found


def category(scope: Scope, feature: Feature, value: Category | Fraction, at: Origin) -> Category:
    """The feature's own spelling of a value."""
    if (found := own_category(scope, feature, value)) is not None:
        return found
    _check_not_missing_code(feature, value, at)
    help = f"its values are {listing(feature.values)}"
    if match := nearest(category_key(value), map(str, feature.values)):
        help = f"did you mean {value_text(find_category(match, feature.values) or match)}?"
    elif feature.open_ended:
        help = f"list all the values of `{feature.name}` under `values`"
    elif feature.name in scope.spelt_by_data:
        help = f"the data has {listing(feature.values)}; to allow more, list all under `values`"
    message = f"`{feature.name}` has no value {value_text(value)}"
    raise mistake("unknown-category", message, help, at)


def _check_not_missing_code(feature: Feature, value: Category | Fraction, at: Origin) -> None:
    if feature.missing and is_typed_out(at) and find_category(value, feature.missing) is not None:
        message = (
            f"{value_text(value)} means that `{feature.name}` has no value, so never equals it"
        )
        help = f"write `{to_text(ex.Missing(ex.Name(feature.name)))}`"
        raise mistake("unknown-category", message, help, at)


def is_yes_or_no(feature: Feature) -> bool:
    return len(feature.values) == 2 and set(map(truth_of, feature.values)) == {False, True}


def in_order(feature: Feature, values: Iterable[object]) -> tuple[Category, ...]:
    wanted = set(values)
    return tuple(each for each in feature.values if each in wanted)


def _is_mostly_numbers(feature: Feature) -> bool:
    return sum(number_of(each) is None for each in feature.values) * 2 < len(feature.values)


def unordered(feature: Feature, verb: str, origin: Origin) -> PolicyError:
    help = f"list the values of `{feature.name}` from lowest to highest under `order`"
    if _is_mostly_numbers(feature):
        help += "; or make it a number, with any text in its column listed under `missing`"
    message = f"`{feature.name}` cannot {verb}, because its values have no order"
    return mistake("unordered-feature", message, help, origin)


def not_a_number(feature: Feature, origin: Origin) -> PolicyError:
    name = ex.Name(feature.name)
    help = f"compare it with one of its values, as in `{to_text(ex.In(name, feature.values[:1]))}`"
    if feature.group and feature.group.spans:
        help = f"compare it with the edge of a bucket, or use `{to_text(ex.Rank(name))}`"
    elif feature.is_ordered:
        help = f"write `{to_text(ex.Rank(name))}` for its place in the order, counted from 0"
    elif feature.open_ended or _is_mostly_numbers(feature):
        help = "if it is a number, give it `type: number`, and list any text in it under `missing`"
    message = f"`{feature.name}` is {article(feature.kind)}, but a number is needed here"
    return mistake("type-mismatch", message, help, origin)
