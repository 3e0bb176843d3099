"""The values that a question about every row ranges over, for one policy or for two."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ifonly.ir import expressions as ex
from ifonly.ir.features import Change, Feature
from ifonly.ir.numbers import exact, plain
from ifonly.ir.rules import CheckedPolicy, Set
from ifonly.lower.comparisons import as_test, numbers_inside, sort_comparisons
from ifonly.lower.grids import Grid
from ifonly.lower.rules import lower_formulas, lower_rules

UNLISTED = "(any other value)"
_MOST_PLACES = 9
_MOST_STEPS = 10**13  # so that every value is its own float
_HEADROOM = 10


@dataclass(frozen=True, slots=True)
class Span:
    """A number has a `grid`, and any other feature has `values`."""

    name: str
    values: tuple[ex.Category, ...] = ()
    grid: Grid | None = None
    never_original: tuple[ex.Category | Fraction, ...] = ()  # no readable row holds these
    may_be_missing: bool = False
    is_fixed: bool = False  # nothing could move it, even if its limits were waived
    has_own_grid: bool = True  # False where the policy gives too little, and we chose
    is_assumed: bool = False  # what holds on our grid may fail for other numbers

    def __str__(self) -> str:
        assert self.grid is not None
        low, high = (plain(self.grid.exact_code(end)) for end in (0, self.grid.size - 1))
        return f"`{self.name}` from {low} to {high} in steps of {plain(self.grid.step)}"


def find_spans(policies: Sequence[CheckedPolicy], empty: Collection[str] = ()) -> dict[str, Span]:
    """A span for each feature but the formulas. `empty` names those with empty cells in the data.

    A name must be a number in all the policies or in none, and likewise a formula.
    """
    namesakes = defaultdict(list)
    for policy in policies:
        for feature in policy.features:
            if feature.formula is None:
                namesakes[feature.name].append(feature)
    tested = {name for policy in policies for name in tested_for_missing(policy)}
    is_loose = any(x.is_number and not x.has_domain for xs in namesakes.values() for x in xs)
    uses = _Uses(policies if is_loose else ())
    spans = {}
    for name, features in namesakes.items():
        declared = any(each.missing or each.fill for each in features)
        may_be_missing = declared or name in tested or name in empty
        is_fixed = not any(each.has_domain or each.change is Change.DERIVED for each in features)
        if not features[0].is_number:
            spans[name] = _listed_span(features, may_be_missing, is_fixed)
            continue
        has_own_grid = all(each.has_domain for each in features)
        codes = (code for each in features for code in each.missing if not isinstance(code, str))
        spans[name] = Span(
            name,
            grid=_common_grid(features) if has_own_grid else uses.grid_for(features),
            never_original=tuple(map(exact, codes)),
            may_be_missing=may_be_missing,
            is_fixed=is_fixed,
            has_own_grid=has_own_grid,
            is_assumed=not has_own_grid and name in uses.inexact,
        )
    return spans


def tested_for_missing(policy: CheckedPolicy) -> set[str]:
    """The features of which a rule or a formula asks whether they are missing."""
    nodes = [each for rule in policy.rules for each in rule.expressions]
    nodes += (each.formula for each in policy.features if each.formula is not None)
    tests = (part for node in nodes for part in ex.walk(node) if isinstance(part, ex.Missing))
    return inputs_of(tests, policy)


def inputs_of(nodes: Iterable[ex.Expression], policy: CheckedPolicy) -> set[str]:
    """The features that the expressions read, themselves or through formulas."""
    names, waiting = set(), list(nodes)
    while waiting:
        for each in ex.names_in(waiting.pop()):
            if each.name not in names:
                names.add(each.name)
                waiting += filter(None, [policy.feature(each.name).formula])
    return names


def _listed_span(features: list[Feature], may_be_missing: bool, is_fixed: bool) -> Span:
    values = [value for each in features for value in each.values]
    values += [UNLISTED] * any(each.open_ended for each in features)
    closed = [set(each.values) for each in features if not each.open_ended]
    distinct = tuple(dict.fromkeys(values))
    unreadable = tuple(value for value in distinct if any(value not in each for each in closed))
    return Span(features[0].name, distinct, None, unreadable, may_be_missing, is_fixed)


def _common_grid(features: list[Feature]) -> Grid:
    """The coarsest grid that holds the grid of each."""
    step = _common_step([each.stride for each in features])
    ends = [each.multiples[end] * each.stride / step for each in features for end in (0, -1)]
    return Grid(int(min(ends)), int(max(ends) - min(ends)) + 1, step)


def _common_step(steps: list[Fraction]) -> Fraction:
    denominator = math.lcm(*(each.denominator for each in steps))
    return Fraction(math.gcd(*(int(each * denominator) for each in steps)), denominator)


class _Uses:
    """How large and how fine the numbers are that each feature is compared with.

    A number that is only compared with constants gets a value on and between all of them, so its
    grid stands for every number. Any other is `inexact`.
    """

    def __init__(self, policies: Sequence[CheckedPolicy]) -> None:
        self.inexact: set[str] = set()
        self._numbers: dict[str, set[Fraction]] = defaultdict(set)
        for policy in policies:
            formulas = lower_formulas(policy)
            conditions = [each for rule in lower_rules(policy) for each in rule.conditions]
            conditions += (ex.Missing(ex.Count((each,))) for each in formulas.values())
            for node in sort_comparisons(conditions, policy):
                self._note(node, policy)
            for rule in policy.rules:
                for each in rule.assignments if isinstance(rule, Set) else ():
                    if policy.feature(each.feature).is_number:
                        self._numbers[each.feature].add(_size(each.value, policy))

    def grid_for(self, features: list[Feature]) -> Grid:
        name = features[0].name
        stated = [end for each in features for end in (each.minimum, each.maximum) if end]
        numbers = [Fraction(1), *self._numbers[name], *stated]
        steps = [each.step for each in features if each.step]
        if len(steps) < len(features):
            places = max(map(_decimal_places, numbers))
            if places > _MOST_PLACES:
                self.inexact.add(name)
            places = max(each for each in map(_decimal_places, numbers) if each <= _MOST_PLACES)
            steps.append(Fraction(1, 10 ** (places + 1)))
        step = _common_step(steps)
        reach = _HEADROOM * 10 ** len(str(math.ceil(max(map(abs, numbers)))))
        if reach > step * _MOST_STEPS:
            self.inexact.add(name)
        most = min(math.ceil(reach / step), _MOST_STEPS)
        first = min(-most if x.minimum is None else math.ceil(x.minimum / step) for x in features)
        last = max(most if x.maximum is None else math.floor(x.maximum / step) for x in features)
        return Grid(first, max(last - first, 0) + 1, step)

    def _note(self, node: ex.Expression, policy: CheckedPolicy) -> None:
        if test := as_test(node, policy):
            self._numbers[policy.features[test.position].name].add(test.bound)
            return
        names = inputs_of(numbers_inside(node, policy), policy)
        numbers = {_size(node, policy), *_constants(node)}
        numbers.update(policy.feature(name).stride for name in names)
        self.inexact |= names
        for name in names:
            self._numbers[name] |= numbers


def _constants(node: ex.Expression) -> Iterator[Fraction]:
    return (part.value for part in ex.walk(node) if isinstance(part, ex.Number))


def _size(node: ex.Expression, policy: CheckedPolicy) -> Fraction:
    """Roughly the largest number in the arithmetic, if what has no bounds were 1."""
    sizes = [_size(child, policy) for child in ex.children(node)]
    match node:
        case ex.Number(value):
            return Fraction(math.ceil(abs(value)))
        case ex.Name(name):
            feature = policy.feature(name)
            if feature.formula is not None:
                return _size(feature.formula, policy)
            ends = (abs(end) for end in (feature.minimum, feature.maximum) if end is not None)
            return Fraction(math.ceil(max([Fraction(len(feature.values) or 1), *ends])))
        case ex.Arithmetic("*"):
            return max(sizes[0] * sizes[1], *sizes)
        case ex.Arithmetic("+" | "-"):
            return sizes[0] + sizes[1]
    return max(sizes, default=Fraction(1))


def _decimal_places(number: Fraction) -> int:
    fitting = (each for each in range(_MOST_PLACES + 1) if 10**each % number.denominator == 0)
    return next(fitting, _MOST_PLACES + 1)
