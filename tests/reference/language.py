"""Conditions as nested tuples, such as `("<", ("name", "age"), number(80))`.

A value is a fraction, a boolean, a category's label or an ordinal's rank. None is unknown.
"""

import math
import operator
from fractions import Fraction

COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
STRICT_FUNCTIONS = COMPARISONS | {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda top, bottom: Fraction(top) / bottom if bottom else None,
    "abs": abs,
    "min": min,
    "max": max,
    "rank": lambda rank: rank,
    "in": lambda value, *listed: value in listed,
    "not in": lambda value, *listed: value not in listed,
    "not": operator.not_,
    "<=>": operator.eq,
}
CONNECTIVES = {"not", "and", "or", "=>", "<=>", "concept"}
INFIX = {*COMPARISONS, "+", "-", "*", "/", "and", "or", "=>", "<=>"}


def number(value):
    """A literal. The value must be a finite decimal."""
    value = Fraction(value)
    return ("literal", value, str(plain(value)))


def plain(value):
    return int(value) if value.denominator == 1 else float(value)


def round_half_up(value, step):
    return math.floor(value / step + Fraction(1, 2)) * step


def parts(node):
    """The expressions directly below a node."""
    if node[0] in ("literal", "name", "column"):
        return ()
    return tuple(part for part in node[1:] if isinstance(part, tuple))


def walk(node, into_old=True):
    yield node
    if into_old or node[0] != "old":
        for part in parts(node):
            yield from walk(part, into_old)


def reads(node):
    """The features whose new values matter."""
    return {part[1] for part in walk(node, into_old=False) if part[0] in ("name", "column")}


def divisors(node):
    return [part[2] for part in walk(node) if part[0] == "/"]


def value_of(node, old, new, hidden=frozenset()):
    """The value on a record. Anything but a connective is unknown if it reads a hidden feature."""
    kind = node[0]
    if hidden and kind not in CONNECTIVES and reads(node) & hidden:
        return None
    if kind == "literal":
        return node[1]
    if kind == "name":
        return new[node[1]]
    if kind == "column":  # ("column", feature, column, the values for which it is set)
        return None if new[node[1]] is None else new[node[1]] in node[3]
    if kind == "old":
        return value_of(node[1], old, old)
    if kind == "delta":
        return value_of(("-", node[1], ("old", node[1])), old, new)
    if kind == "changed":
        return new[node[1][1]] != old[node[1][1]]
    if kind == "=>":
        return value_of(("or", ("not", node[1]), node[2]), old, new, hidden)

    values = [value_of(part, old, new, hidden) for part in parts(node)]
    is_unknown = any(value is None for value in values)
    if kind == "concept":
        return values[0]
    if kind == "missing":
        return is_unknown
    if kind == "count":
        return values.count(True)
    if kind == "and":
        return False if False in values else None if is_unknown else True
    if kind == "or":
        return True if True in values else None if is_unknown else False
    return None if is_unknown else STRICT_FUNCTIONS[kind](*values)


def text_of(node):
    """The node in the policy language, with every bracket written out."""
    kind = node[0]
    if kind in ("literal", "column"):
        return node[2]
    if kind in ("name", "concept"):
        return node[1]
    if kind == "and" and _is_chain(node):
        (first, low, middle), (second, _, high) = node[1:]
        return f"{_operand(low)} {first} {_operand(middle)} {second} {_operand(high)}"
    if kind in INFIX:
        return f" {kind} ".join(map(_operand, node[1:]))
    if kind == "not":
        return f"not {_operand(node[1])}"
    if kind in ("in", "not in"):
        return f"{_operand(node[1])} {kind} [{', '.join(map(text_of, node[2:]))}]"
    return f"{kind}({', '.join(map(text_of, node[1:]))})"


def _is_chain(node):
    is_pair = len(node) == 3 and all(part[0] in ("<", "<=") for part in node[1:])
    return is_pair and node[1][2] == node[2][1]


def _operand(node):
    text = text_of(node)
    needs_brackets = node[0] in INFIX or node[0] in ("not", "in", "not in") or text[0] == "-"
    return f"({text})" if needs_brackets else text
