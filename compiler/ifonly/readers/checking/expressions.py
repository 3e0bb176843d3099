"""Checking one expression: names are resolved, types confirmed, and shorthand written out."""

import operator
import re
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.ir.features import Feature, Kind
from ifonly.ir.numbers import Interval
from ifonly.ir.origins import Origin
from ifonly.ir.printing import to_text
from ifonly.readers import limits
from ifonly.readers.checking import comparisons
from ifonly.readers.checking.scope import Scope
from ifonly.readers.checking.sizes import Sizes
from ifonly.readers.condition_errors import too_complex
from ifonly.readers.features.groups import within
from ifonly.readers.features.kinds import article
from ifonly.readers.literals import category_key, is_within_limits, number_of, number_too_large
from ifonly.readers.mistakes import FAULTY, Faulty, is_typed_out, mistake

_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class _Reported(Exception):
    """A part had a mistake, so there is nothing more to say of the whole."""


def _sound(*parts: ex.Expression) -> tuple[ex.Expression, ...]:
    if any(part is FAULTY for part in parts):
        raise _Reported
    return parts


class Checker:
    """Each method gives a checked expression, or `FAULTY` once the mistake is in `diagnostics`."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.diagnostics: list[Diagnostic] = []
        self.sizes = Sizes()
        self._concepts: dict[str, ex.Expression] = {}
        self._open_concepts: list[str] = []
        self._depth = 0

    def value(self, node: ex.Expression) -> ex.Expression:
        """An expression of any type."""
        self._depth += 1
        try:
            if self._depth > limits.EXPRESSION_DEPTH + 1:
                raise too_complex(node.origin)
            checked = _METHODS[type(node)](self, node)
            self.sizes.measure(checked, node.origin)
            return checked
        except PolicyError as error:
            return self.report(error)
        except _Reported:
            return FAULTY
        finally:
            self._depth -= 1

    def report(self, error: PolicyError) -> ex.Expression:
        self.diagnostics += error.diagnostics
        return FAULTY

    def condition(self, node: ex.Expression) -> ex.Expression:
        return self.as_condition(self.value(node), node.origin)

    def number(self, node: ex.Expression) -> ex.Expression:
        return self.as_number(self.value(node), node.origin)

    def as_condition(self, checked: ex.Expression, origin: Origin) -> ex.Expression:
        kind = self.scope.kind_of(checked)
        if kind is Kind.BOOLEAN:
            return checked
        feature = self.scope.categorical(checked)
        if feature and comparisons.is_yes_or_no(feature):
            yes = comparisons.category(self.scope, feature, True, origin)
            return ex.In(checked, (yes,), origin=origin)
        text = to_text(checked)[:200]
        message = f"`{text}` is {article(kind)}, but a condition is needed here"
        example = (
            to_text(ex.In(checked, feature.values[:1] or ("a",))) if feature else f"{text} > 0"
        )
        help = f"compare it with something, as in `{example}`"
        if isinstance(checked, ex.Text):
            help = "compare a feature with it; for the name of a feature, use backticks"
        return self.report(mistake("type-mismatch", message, help, origin))

    def as_number(self, checked: ex.Expression, origin: Origin) -> ex.Expression:
        checked = comparisons.as_amount(self.scope, checked)
        if feature := self.scope.categorical(checked):
            if comparisons.is_yes_or_no(feature):
                return self.as_condition(checked, origin)
            return self.report(comparisons.not_a_number(feature, origin))
        if isinstance(checked, ex.Text):
            message = f"{to_text(checked)} is text, but a number is needed here"
            help = "write a number bare, and the name of a feature bare or in backticks"
            return self.report(mistake("type-mismatch", message, help, origin))
        return checked

    def _constant(self, node: ex.Expression) -> ex.Expression:
        if isinstance(node, ex.Number) and not is_within_limits(node.value):
            raise number_too_large(node.origin)
        return FAULTY if isinstance(node, Faulty) else node

    def _name(self, node: ex.Name, beside: Feature | None = None) -> ex.Expression:
        scope, name = self.scope, node.name
        if name in scope.features:
            return node
        if name in scope.indicators:
            feature, indicator = scope.indicators[name]
            whole = replace(node, name=feature.name)
            if isinstance(indicator.when, Interval):
                return replace(within(whole, indicator.when), origin=node.origin)
            return ex.In(whole, indicator.when, origin=node.origin)
        if name in scope.concepts:
            (concept,) = _sound(self._concept(node))
            self.sizes.charge(concept, node.origin)
            return self._original(concept, node.origin) if node.old else concept
        if name in scope.faulty or scope.is_partial:
            raise _Reported
        raise PolicyError(scope.unknown(name, node.origin, beside))

    def _concept(self, use: ex.Name) -> ex.Expression:
        name, concept = use.name, self.scope.concepts[use.name]
        if concept.expression is None:
            assert concept.refusal is not None
            origin = use.origin if use.origin.file else concept.refusal.origin
            raise PolicyError(replace(concept.refusal, origin=origin))
        if name in self._open_concepts:
            raise circular("concept", self._open_concepts, name, use.origin)
        if name not in self._concepts:
            self._open_concepts.append(name)
            self._concepts[name] = self.value(concept.expression)
            self._open_concepts.pop()
        return self._concepts[name]

    def _original(self, checked: ex.Expression, origin: Origin) -> ex.Expression:
        self.sizes.charge(checked, origin)
        return ex.in_original(checked)

    def _old(self, node: ex.Old) -> ex.Expression:
        (operand,) = _sound(self.value(node.operand))
        return replace(self._original(operand, node.origin), origin=node.origin)

    def _delta(self, node: ex.Delta) -> ex.Expression:
        operand = self.value(node.operand)
        feature = self.scope.categorical(operand)
        if feature and _moves_by_ranks(feature):
            operand = ex.Rank(operand, origin=node.origin)
        (operand,) = _sound(self.as_number(operand, node.operand.origin))
        return ex.Arithmetic("-", operand, self._original(operand, node.origin), origin=node.origin)

    def _rank(self, node: ex.Rank) -> ex.Expression:
        (operand,) = _sound(self.value(node.operand))
        feature = self.scope.categorical(operand)
        if feature is None:
            if self.scope.kind_of(operand) is Kind.BOOLEAN:
                return ex.Arithmetic("+", operand, ex.Number(Fraction(0)), origin=node.origin)
            help = "give `rank` a feature that has an `order`; a number needs no `rank`"
            raise mistake("type-mismatch", "this is not an ordinal", help, node.operand.origin)
        if not feature.is_ordered:
            raise comparisons.unordered(feature, "have a rank", node.operand.origin)
        return ex.Rank(operand, origin=node.origin)

    def _arithmetic(self, node: ex.Arithmetic) -> ex.Expression:
        left, right = _sound(self.number(node.left), self.number(node.right))
        if node.operator == "/" and right == ex.Number(Fraction(0)):
            help = "divide by something else"
            raise mistake("division-by-zero", "this divisor is always 0", help, node.right.origin)
        if isinstance(left, ex.Number) and isinstance(right, ex.Number):
            result = _OPERATIONS[node.operator](left.value, right.value)
            return self._constant(ex.Number(result, origin=node.origin))
        return ex.Arithmetic(node.operator, left, right, origin=node.origin)

    def _call(self, node: ex.Call) -> ex.Expression:
        return replace(node, operands=_sound(*[self.number(each) for each in node.operands]))

    def _connective(self, node: ex.Expression) -> ex.Expression:
        if isinstance(node, ex.Implies):
            *_, conclusion = ex.children(node)
            if isinstance(conclusion, ex.Number):
                message = "`=>` means 'implies', and a number cannot follow it"
                raise mistake("type-mismatch", message, "write `>=` for 'at least'", node.origin)
        checked = ex.map_children(node, self.condition)
        _sound(*ex.children(checked))
        return checked

    def _compare(self, node: ex.Compare) -> ex.Expression:
        left = self.beside(node.left, node.right)
        right = self.beside(node.right, node.left)
        return comparisons.compare(self.scope, node, *_sound(left, right))

    def beside(self, node: ex.Expression, other: ex.Expression) -> ex.Expression:
        """Like `value`, but an unknown name may be a category of `other` that lacks its quotes."""
        other = other.operand if isinstance(other, ex.Old) else other
        if not (isinstance(node, ex.Name) and isinstance(other, ex.Name)):
            return self.value(node)
        try:
            return self._name(node, self.scope.features.get(other.name))
        except PolicyError as error:
            return self.report(error)
        except _Reported:
            return FAULTY

    def _same(self, node: ex.Same) -> ex.Expression:
        return self._compare(ex.Compare("==", node.left, node.right, origin=node.origin))

    def _in(self, node: ex.In) -> ex.Expression:
        (operand,) = _sound(self.value(node.operand))
        self.sizes.charge(operand, node.origin, times=len(node.values))
        tests = []
        for value in node.values:
            constant = _literal(value, node.origin)
            written = ex.Compare("==", node.operand, constant, origin=node.origin)
            try:
                tests.append(comparisons.compare(self.scope, written, operand, constant))
            except PolicyError as error:
                found = (replace(d, origin=_item_place(d.origin, value)) for d in error.diagnostics)
                tests.append(self.report(PolicyError(*found)))
        _sound(*tests)
        if feature := self.scope.categorical(operand):
            values = (value for test in tests if isinstance(test, ex.In) for value in test.values)
            return ex.In(operand, comparisons.in_order(feature, values), origin=node.origin)
        if not tests:  # false, but unknown for a missing value like any other comparison
            (operand,) = _sound(self.as_number(operand, node.operand.origin))
            return ex.Compare("<", operand, operand, origin=node.origin)
        return tests[0] if len(tests) == 1 else ex.Or(tuple(tests), origin=node.origin)

    def _changed(self, node: ex.Changed) -> ex.Expression:
        new = self._varying(node.operand, "changed")
        if isinstance(new, ex.Name):
            return ex.FALSE if new.old else ex.Changed(new, origin=node.origin)
        old = self._original(new, node.origin)
        differs = ex.Compare(">", ex.Count((ex.Compare("!=", new, old),)), ex.Number(Fraction(0)))
        appears = ex.Not(ex.Iff(ex.Missing(new), ex.Missing(old)))
        return ex.Or((differs, appears), origin=node.origin)

    def _missing(self, node: ex.Missing) -> ex.Expression:
        return ex.Missing(self._varying(node.operand, "missing"), origin=node.origin)

    def _varying(self, node: ex.Expression, function: str) -> ex.Expression:
        (checked,) = _sound(self.value(node))
        if isinstance(checked, ex.Text):
            message = f"`{function}` needs a feature, and {to_text(checked)} is text"
            raise mistake(
                "type-mismatch", message, "write the name bare, or in backticks", node.origin
            )
        return checked

    def _listed(self, node: ex.Listed) -> ex.Expression:
        _sound(*map(self.value, node.operands))
        return node


_METHODS: dict[type, Callable[[Checker, Any], ex.Expression]] = {
    **dict.fromkeys((ex.Number, ex.Truth, ex.Text, Faulty), Checker._constant),
    **dict.fromkeys((ex.Not, ex.And, ex.Or, ex.Implies, ex.Iff, ex.Count), Checker._connective),
    ex.Name: Checker._name,
    ex.Old: Checker._old,
    ex.Delta: Checker._delta,
    ex.Rank: Checker._rank,
    ex.Arithmetic: Checker._arithmetic,
    ex.Call: Checker._call,
    ex.Compare: Checker._compare,
    ex.Same: Checker._same,
    ex.In: Checker._in,
    ex.Changed: Checker._changed,
    ex.Missing: Checker._missing,
    ex.Listed: Checker._listed,
}


def circular(what: str, path: list[str], name: str, origin: Origin) -> PolicyError:
    circle = " -> ".join([*path[path.index(name) :], name])
    message = f"the {what} `{name}` is defined by itself: {circle}"
    return mistake("circular-definition", message, "define one of these without the others", origin)


def _moves_by_ranks(feature: Feature) -> bool:
    """Whether the difference between two values of a feature can only mean that of their ranks."""
    if not feature.is_ordered or (feature.group and feature.group.spans):
        return False
    return any(number_of(each) is None for each in feature.values)


def _literal(value: ex.Category | Fraction, origin: Origin) -> ex.Expression:
    if isinstance(value, bool):
        return ex.Truth(value, origin=origin)
    number = None if isinstance(value, str) else number_of(value)
    return (
        ex.Text(str(value), origin=origin) if number is None else ex.Number(number, origin=origin)
    )


def _item_place(whole: Origin, value: ex.Category | Fraction) -> Origin:
    """The span of one value within `x in [...]`."""
    if not (is_typed_out(whole) and whole.source and whole.column):
        return whole
    text = re.escape(value if isinstance(value, str) else category_key(value))
    pattern = rf"[\"'“‘]{text}[\"'”’]" if isinstance(value, str) else rf"(?<![\w.-]){text}(?![\w.])"
    start = whole.column - 1
    item = re.compile(pattern).search(whole.source, start, start + whole.length)
    return replace(whole, column=item.start() + 1, length=len(item[0])) if item else whole
