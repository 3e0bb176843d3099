"""The things that a SWRL variable can stand for, and what the built-ins make of them."""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

from rdflib.term import Node

from ifonly.ir import expressions as ex
from ifonly.ir.features import Kind
from ifonly.readers.literals import category_key
from ifonly.readers.ontologies import formulas as fo
from ifonly.readers.ontologies.cells import Cell, compile_pattern
from ifonly.readers.ontologies.graph import Unsupported
from ifonly.readers.ontologies.literals import Value, number_in
from ifonly.readers.ontologies.terms import Term
from ifonly.readers.ontologies.value_sets import ValueSet, numbers_that_are

# A constant, a named or unnamed individual, a column's value, or a number computed from columns.
Operand = Value | Node | Term | Cell | ex.Expression

LARGEST_SUM = 2_000
HIGHEST_POWER = 4

COMPARISONS = {
    "equal": "==",
    "notEqual": "!=",
    "lessThan": "<",
    "lessThanOrEqual": "<=",
    "greaterThan": ">",
    "greaterThanOrEqual": ">=",
}
TEXT_TESTS: dict[str, Callable[[str, str], Any]] = {
    "stringEqualIgnoreCase": lambda text, other: text.casefold() == other.casefold(),
    "contains": operator.contains,
    "containsIgnoreCase": lambda text, other: other.casefold() in text.casefold(),
    "startsWith": str.startswith,
    "endsWith": str.endswith,
    "matches": lambda text, pattern: compile_pattern(pattern).search(text),
}
FUNCTIONS = ("add", "subtract", "multiply", "divide", "unaryPlus", "unaryMinus", "abs", "pow")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def is_individual(operand: Operand | None) -> bool:
    return isinstance(operand, Node | Term)


def as_number(operand: Operand) -> ex.Expression:
    if isinstance(operand, Cell):
        return operand.number
    if isinstance(operand, ex.Expression):
        return operand
    return ex.Number(_fixed_number(operand))


def _fixed_number(operand: Operand) -> Fraction:
    if isinstance(operand, Fraction | bool):
        return Fraction(operand)
    if is_individual(operand) or (number := number_in(str(operand))) is None:
        raise Unsupported(f'it needs a number where it has "{operand}"')
    return number


def compare(sign: Any, left: Operand, right: Operand) -> fo.Formula:
    """Every cell among the operands is taken to have a value."""
    is_equality = sign in ("==", "!=")
    if isinstance(right, Cell) and not isinstance(left, Cell | ex.Expression):
        return compare(_MIRRORED[sign], right, left)
    if isinstance(left, Cell) and not isinstance(right, Cell | ex.Expression):
        if not is_equality:
            return fo.has(left, left.compared(sign, _fixed_number(right)))
        equal = left.among([] if isinstance(right, Term) else [right])
        return fo.has(left, equal if sign == "==" else left.present & ~equal)
    if isinstance(left, Cell) and isinstance(right, Cell) and is_equality:
        test = ex.TRUE if left is right else left.equals(right)
        if isinstance(test, ex.Truth):
            return fo.truth(test.value == (sign == "=="))
        return fo.Test(test if sign == "==" else ex.Not(test))
    if not any(isinstance(each, Cell | ex.Expression) for each in (left, right)):
        if is_equality:
            return fo.truth((type(left) is type(right) and left == right) == (sign == "=="))
        return fo.truth(
            numbers_that_are(sign, _fixed_number(right)).has_number(_fixed_number(left))
        )
    return fo.Test(ex.Compare(sign, as_number(left), as_number(right)))


def number_in_set(number: ex.Expression, values: ValueSet) -> fo.Formula:
    found = []
    for span in values.intervals():
        ends = (
            (span.low, ">=" if span.includes_low else ">"),
            (span.high, "<=" if span.includes_high else "<"),
        )
        found.append(fo.all_of(*(compare(s, number, end) for end, s in ends if end is not None)))
    return fo.any_of(*found)


def text_test(name: str, text: Operand, other: Operand) -> fo.Formula:
    if isinstance(other, str) and isinstance(text, str):
        return fo.truth(bool(TEXT_TESTS[name](text, other)))
    if isinstance(other, str) and isinstance(text, Cell) and text.kind is not Kind.NUMBER:
        return fo.has(text, text.where(lambda value: TEXT_TESTS[name](category_key(value), other)))
    raise Unsupported(f"`{name}` needs a category and then a fixed text")


def compute(name: str, operands: Sequence[Operand]) -> Operand:
    numbers = [as_number(each) for each in operands]
    match name, numbers:
        case "add" | "multiply", [_, *_]:
            sign: Any = "+" if name == "add" else "*"
            result = reduce(lambda left, right: _apply(sign, left, right), numbers)
        case "subtract" | "divide", [left, right]:
            result = _apply("-" if name == "subtract" else "/", left, right)
        case "unaryPlus", [only]:
            result = only
        case "unaryMinus", [only]:
            result = _apply("-", ex.Number(Fraction(0)), only)
        case "abs", [ex.Number(number)]:
            result = ex.Number(abs(number))
        case "abs", [only]:
            result = ex.Call("abs", (only,))
        case "pow", [base, ex.Number(power)] if power in range(1, HIGHEST_POWER + 1):
            return compute("multiply", [base] * int(power))
        case "pow", _:
            raise Unsupported(f"`pow` needs a fixed whole exponent from 1 to {HIGHEST_POWER}")
        case _:
            raise Unsupported(f"`{name}` has the wrong number of arguments", "the result is first")
    if sum(1 for _ in ex.walk(result)) > LARGEST_SUM:
        raise Unsupported(f"its arithmetic has more than {LARGEST_SUM:,} parts when written out")
    return result.value if isinstance(result, ex.Number) else result


_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def _apply(sign: Any, left: ex.Expression, right: ex.Expression) -> ex.Expression:
    if sign == "/" and right == ex.Number(Fraction(0)):
        raise Unsupported("it divides by zero")
    if not (isinstance(left, ex.Number) and isinstance(right, ex.Number)):
        return ex.Arithmetic(sign, left, right)
    result = _OPERATIONS[sign](left.value, right.value)
    if max(abs(result.numerator), result.denominator).bit_length() > 1_000:
        raise Unsupported("it computes a number that is too large")
    return ex.Number(result)
