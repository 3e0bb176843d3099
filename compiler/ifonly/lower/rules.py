"""Every kind of rule, rewritten as plain conditions that say when it is broken or applies."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from ifonly.ir import expressions as ex
from ifonly.ir.features import Change, Feature, Kind
from ifonly.ir.rules import Assignment, Avoid, CheckedPolicy, Limit, Rule, Set, limit_name


@dataclass(frozen=True, slots=True)
class Surely(ex.Expression):
    """True when the operand is true, and false otherwise: never unknown."""

    operand: ex.Expression


@dataclass(frozen=True, slots=True)
class Rounded(ex.Expression):
    """The nearest multiple of `step`, halves up."""

    operand: ex.Expression
    step: Fraction


@dataclass(frozen=True, slots=True)
class Demand:
    """One assignment of a `set` rule."""

    feature: str
    applies: ex.Expression
    unmet: ex.Expression  # the feature lacks the value


@dataclass(frozen=True, slots=True)
class LoweredRule:
    name: str
    source: Rule | Feature
    broken: ex.Expression  # broken when this is true
    demands: tuple[Demand, ...] = ()
    avoided: ex.Expression | None = None
    weight: Fraction = Fraction(0)
    can_be_waived: bool = True

    @property
    def conditions(self) -> list[ex.Expression]:
        demanded = (part for each in self.demands for part in (each.applies, each.unmet))
        return [self.broken, *demanded, *filter(None, [self.avoided])]


def is_computed(feature: Feature) -> bool:
    """Whether it can change but has no fixed grid: a formula, or an unbounded derived number."""
    unbounded = feature.change is Change.DERIVED and feature.is_number and not feature.has_domain
    return unbounded or feature.formula is not None


def lower_rules(policy: CheckedPolicy) -> list[LoweredRule]:
    """The policy's rules, then the limits of computed features. Other limits are generic."""
    rules = [_lower_rule(rule, policy) for rule in policy.rules]
    for feature in filter(is_computed, policy.features):
        rules += limits_as_rules(feature, policy)
    return rules


def lower_formulas(policy: CheckedPolicy) -> dict[int, ex.Expression]:
    """What each formula comes to, rounding included, by position."""
    formulas = {}
    for position, feature in enumerate(policy.features):
        if feature.formula is not None:
            value = expand(feature.formula, policy)
            formulas[position] = Rounded(value, feature.step) if feature.step else value
    return formulas


def expand(node: ex.Expression, policy: CheckedPolicy) -> ex.Expression:
    """The expression with `Same` and `Listed` spelt out as tests of single features."""
    match node:
        case ex.Same(left, right):
            right_values = policy.feature(right.name).values
            matches = (
                ex.And((ex.In(left, (value,)), ex.In(right, (value,))))
                for value in policy.feature(left.name).values
                if value in right_values
            )
            # An empty `In` is false, or unknown for a missing value, as the whole must then be.
            return ex.Or((ex.In(left, ()), ex.In(right, ()), *matches))
        case ex.Listed(names, combinations):
            holds = cache(lambda name, value: _holds(name, value, policy))
            rows = (tuple(map(holds, names, row)) for row in sorted(combinations, key=repr))
            return Surely(ex.Or(tuple(map(ex.And, rows))))
    return ex.map_children(node, lambda child: expand(child, policy))


def _holds(
    name: ex.Name, value: ex.Category | Fraction | None, policy: CheckedPolicy
) -> ex.Expression:
    kind = policy.feature(name.name).kind
    if value is None:
        return ex.Missing(name)
    if kind is Kind.BOOLEAN:
        return name if value else ex.Not(name)
    if kind is Kind.NUMBER:
        return ex.Compare("==", name, ex.Number(Fraction(value)))
    return ex.In(name, (value,))


def _lower_rule(rule: Rule, policy: CheckedPolicy) -> LoweredRule:
    demands: list[Demand] = []
    breaches: list[ex.Expression] = []
    if isinstance(rule, Set):
        for assignment in rule.assignments:
            feature = policy.feature(assignment.feature)
            applies = expand(ex.And((rule.condition, _is_known(assignment, feature))), policy)
            misses = _misses(assignment, feature)
            demands.append(Demand(feature.name, applies, expand(ex.Or(tuple(misses)), policy)))
            breaches += (ex.And((applies, miss)) for miss in misses)
    elif not isinstance(rule, Avoid):
        breaches.append(ex.Not(rule.condition))
    broken = expand(ex.Or((*breaches, *_new_zero_divisors(*rule.expressions))), policy)
    if rule.spares_existing:
        broken = ex.And((broken, _not_true(ex.in_original(broken))))
    if isinstance(rule, Avoid):
        return LoweredRule(rule.name, rule, broken, (), expand(rule.condition, policy), rule.weight)
    return LoweredRule(rule.name, rule, broken, tuple(demands))


def _not_true(condition: ex.Expression) -> ex.Expression:
    return ex.Not(Surely(condition))


def _is_known(assignment: Assignment, feature: Feature) -> ex.Expression:
    value = assignment.value
    if isinstance(value, ex.Text | ex.Number | ex.Truth):
        return ex.TRUE
    if feature.kind is Kind.BOOLEAN:
        # `a or b` is known as soon as `a` is true, whether or not `b` is justified.
        return ex.Or((value, ex.Not(value)))
    return ex.Not(ex.Missing(value))


def _misses(assignment: Assignment, feature: Feature) -> list[ex.Expression]:
    """The ways for the feature to lack the value that is assigned to it."""
    target, value = ex.Name(feature.name), assignment.value
    if isinstance(value, ex.Truth) and feature.kind is Kind.BOOLEAN:
        return [_not_true(target if value.value else ex.Not(target))]
    if feature.kind is Kind.BOOLEAN:
        return [_not_true(ex.Iff(target, value))]
    if isinstance(value, ex.Text):
        return [_not_true(ex.In(target, (value.value,)))]
    if not feature.is_number:
        assert isinstance(value, ex.Name)
        return [_not_true(ex.Same(target, value))]
    if feature.step is None:
        return [_not_true(ex.Compare("==", target, value))]
    gap = ex.Arithmetic("-", value, ex.Name(feature.name, old=True))
    half = feature.step / 2
    near = ex.And((ex.Compare("<", gap, ex.Number(half)), ex.Compare(">", gap, ex.Number(-half))))
    return [
        ex.And((near, ex.Changed(target))),
        ex.And(
            (_not_true(near), _not_true(ex.Compare("==", target, Rounded(value, feature.step))))
        ),
    ]


def _new_zero_divisors(*expressions: ex.Expression) -> Iterator[ex.Expression]:
    for expression in expressions:
        for divisor in ex.divisors_in(expression):
            if not isinstance(divisor, ex.Number):
                is_zero = ex.Compare("==", divisor, ex.Number(Fraction(0)))
                yield ex.And((is_zero, _not_true(ex.in_original(is_zero))))


def limits_as_rules(feature: Feature, policy: CheckedPolicy) -> Iterator[LoweredRule]:
    """The feature's bounds, its direction and the size of its moves."""
    value, old = ex.Name(feature.name), ex.Name(feature.name, old=True)
    sides = (ex.Rank(value), ex.Rank(old)) if feature.kind is Kind.ORDINAL else (value, old)
    move = ex.Arithmetic("-", *sides)
    direction = {Change.INCREASE: "<", Change.DECREASE: ">"}.get(feature.change)
    most_down = None if feature.max_decrease is None else -feature.max_decrease
    bounds: list[tuple] = [
        ("domain", "<", value, feature.minimum),
        ("domain", ">", value, feature.maximum),
        ("max_increase", ">", move, feature.max_increase),
        ("max_decrease", "<", move, most_down),
        ("change", direction, move, Fraction(0) if direction else None),
    ]
    breaches: dict[Limit, list[ex.Expression]] = {}
    for limit, operator, side, bound in bounds:
        if bound is not None:
            beyond = ex.Compare(operator, side, ex.Number(bound))
            breaches.setdefault(limit, []).append(ex.And((ex.Changed(value), beyond)))
    if feature.change is Change.NEVER:
        breaches["change"] = [ex.Changed(value)]
    if feature.formula and (zeros := list(_new_zero_divisors(expand(feature.formula, policy)))):
        breaches["formula"] = zeros
    for limit, ways in breaches.items():
        name, waivable = limit_name(limit, feature.name), limit not in ("domain", "formula")
        yield LoweredRule(name, feature, ex.Or(tuple(ways)), can_be_waived=waivable)
