"""Expressions written back in the condition language."""

import re
from decimal import Decimal
from fractions import Fraction

from ifonly.ir import expressions as ex

KEYWORDS = frozenset({"and", "or", "not", "in", "true", "false"})
_IFF, _IMPLIES, _OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _ATOM = range(9)


def to_text(node: ex.Expression) -> str:
    """Text that reads back with the same meaning. `Listed` alone has no such spelling."""
    return _within(node, _IFF)


def name_text(name: str) -> str:
    is_bare = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in KEYWORDS
    return name if is_bare else f"`{name}`"


def value_text(value: ex.Category | Fraction) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    if not isinstance(value, Fraction):
        return repr(value)
    decimal = Decimal(value.numerator) / Decimal(value.denominator)
    return f"{decimal:f}" if decimal == value else f"({value.numerator} / {value.denominator})"


def _within(node: ex.Expression, loosest: int) -> str:
    text, binding = _written(node)
    return text if binding >= loosest else f"({text})"


def _call(function: str, node: ex.Expression) -> tuple[str, int]:
    return f"{function}({', '.join(map(to_text, ex.children(node)))})", _ATOM


def _written(node: ex.Expression) -> tuple[str, int]:
    match node:
        case ex.Number(value) | ex.Truth(value) | ex.Text(value):
            return value_text(value), _ATOM
        case ex.Name(name, old):
            return f"old({name_text(name)})" if old else name_text(name), _ATOM
        case ex.Arithmetic("-", ex.Name(name, False), ex.Name(other, True)) if name == other:
            return f"delta({name_text(name)})", _ATOM
        case ex.Arithmetic(operator, left, right):
            binding = _SUM if operator in "+-" else _PRODUCT
            return f"{_within(left, binding)} {operator} {_within(right, binding + 1)}", binding
        case ex.Call(function):
            return _call(function, node)
        case ex.Compare(operator, left, right):
            return f"{_within(left, _SUM)} {operator} {_within(right, _SUM)}", _COMPARE
        case ex.Same(left, right):
            return f"{to_text(left)} == {to_text(right)}", _COMPARE
        case ex.In(operand, (only,)):
            return f"{_within(operand, _SUM)} == {value_text(only)}", _COMPARE
        case ex.In(operand, values):
            return f"{_within(operand, _SUM)} in [{', '.join(map(value_text, values))}]", _COMPARE
        case ex.Not(operand):
            return f"not {_within(operand, _SUM)}", _NOT
        case ex.And(operands):
            return " and ".join(_within(each, _NOT) for each in operands) or "true", _AND
        case ex.Or(operands):
            return " or ".join(_within(each, _AND) for each in operands) or "false", _OR
        case ex.Implies(left, right):
            return f"{_within(left, _OR)} => {_within(right, _IMPLIES)}", _IMPLIES
        case ex.Iff(left, right):
            return f"{_within(left, _IMPLIES)} <=> {_within(right, _IMPLIES)}", _IFF
    # Every other node is a function of its own name, such as `changed` or `count`.
    return _call(type(node).__name__.lower(), node)
