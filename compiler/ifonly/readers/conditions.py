"""The text of a condition, read into an unchecked expression."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.ir.origins import NOWHERE, Origin
from ifonly.readers import limits
from ifonly.readers.condition_errors import ABSENT_FUNCTIONS, Locate, syntax_error, too_complex
from ifonly.readers.literals import read_number
from ifonly.readers.mistakes import listing, mistake, suggestion

_SIGNS: dict[str, Any] = {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "×": "*", "÷": "/"}
_OF_ONE = {
    "old": ex.Old,
    "delta": ex.Delta,
    "changed": ex.Changed,
    "missing": ex.Missing,
    "rank": ex.Rank,
}
FUNCTIONS = (*_OF_ONE, "count", "abs", "min", "max")
_LONGEST_RUN = 16


@dataclass(frozen=True, slots=True)
class SetValue(ex.Expression):
    """The value in a `set`. Only its feature can tell whether it is a category or an expression."""

    text: str
    expression: ex.Expression | Diagnostic


def parse_condition(
    text: str, origin: Origin = NOWHERE, locate: Locate | None = None
) -> ex.Expression:
    """Read a condition or a sum. `locate` places a span of the text in its file."""
    locate = locate or _locator(text, origin)
    if len(text) > limits.CONDITION_CHARACTERS:
        raise too_complex(locate(0, 1))
    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        raise syntax_error(text, error, locate) from None
    return _Builder(locate).build(tree, 0)


def parse_set_value(text: str, origin: Origin, locate: Locate | None = None) -> SetValue:
    try:
        return SetValue(text, parse_condition(text, origin, locate), origin=origin)
    except PolicyError as error:
        return SetValue(text, error.diagnostics[0], origin=origin)


@cache
def _parser() -> Lark:
    grammar = files("ifonly.readers").joinpath("conditions.lark").read_text(encoding="utf-8")
    return Lark(grammar, start="iff", parser="lalr", lexer="basic")


def _locator(text: str, origin: Origin) -> Locate:
    """Spans within the origin's line if the text is on it, and otherwise within the text."""
    source = origin.source or ""
    offset = source.find(text, (origin.column or 1) - 1)
    if offset < 0 or not text:
        source, offset = re.sub(r"\s", " ", text), 0
    return lambda start, end: replace(
        origin, column=offset + start + 1, length=max(end - start, 1), source=source
    )


def _span(node: Any) -> tuple[int, int]:
    first = last = node
    while isinstance(first, Tree):
        first = first.children[0]
    while isinstance(last, Tree):
        last = last.children[-1]
    return first.start_pos, last.end_pos


class _Builder:
    """Turns a parse tree into expressions, with a method for each rule of the grammar."""

    def __init__(self, locate: Locate) -> None:
        self.locate = locate
        self.nodes = 0

    def build(self, node: Any, depth: int) -> ex.Expression:
        origin = self.locate(*_span(node))
        self.nodes += 1
        if depth > limits.EXPRESSION_DEPTH or self.nodes > limits.EXPRESSION_NODES:
            raise too_complex(self.locate(0, 1))
        if isinstance(node, Token):
            return _leaf(node, origin)
        return getattr(self, node.data)(node.children, origin, depth + 1)

    def each(self, parts: Sequence[Any], depth: int) -> tuple[ex.Expression, ...]:
        return tuple([self.build(part, depth) for part in parts])

    def iff(self, parts: list, origin: Origin, depth: int) -> ex.Expression:
        result, *others = self.each(parts, depth + len(parts) - 2)
        for other in others:
            result = ex.Iff(result, other, origin=origin)
        return result

    def implies(self, parts: list, origin: Origin, depth: int) -> ex.Expression:
        *premises, result = self.each(parts, depth + len(parts) - 2)
        for premise in reversed(premises):
            result = ex.Implies(premise, result, origin=origin)
        return result

    def any_of(self, parts: list, origin: Origin, depth: int) -> ex.Expression:
        return ex.Or(self.each(parts, depth), origin=origin)

    def all_of(self, parts: list, origin: Origin, depth: int) -> ex.Expression:
        return ex.And(self.each(parts, depth), origin=origin)

    def negation(self, parts: list, origin: Origin, depth: int) -> ex.Expression:
        return ex.Not(self.build(parts[1], depth), origin=origin)

    def comparison(self, parts: list, origin: Origin, depth: int) -> ex.Expression:
        if len(parts) == 3:
            left, right = self.each(parts[::2], depth)
            return ex.Compare(_sign(parts[1]), left, right, origin=origin)
        links = [Tree("comparison", parts[at : at + 3]) for at in range(0, len(parts) - 1, 2)]
        return ex.And(self.each(links, depth), origin=origin)

    def membership(self, parts: list, origin: Origin, depth: int) -> ex.Expression:
        is_negated = parts[1].type == "NOT"
        items = self.each(parts[2 + is_negated : -1], depth)
        values = [i.value for i in items if isinstance(i, ex.Number | ex.Text | ex.Truth)]
        test: ex.Expression
        if len(values) == len(items):
            test = ex.In(self.build(parts[0], depth), tuple(values), origin=origin)
        else:
            tests = [ex.Compare("==", self.build(parts[0], depth), i, origin=origin) for i in items]
            test = ex.Or(tuple(tests), origin=origin)
        return ex.Not(test, origin=origin) if is_negated else test

    def sum(self, parts: list, origin: Origin, depth: int) -> ex.Expression:
        if len(parts) <= 2 * _LONGEST_RUN:
            return self.product(parts, origin, depth)
        # A scorecard's long sum is halved, which keeps the expression shallow.
        middle = len(parts) // 2 | 1
        left, sign, right = parts[:middle], parts[middle], parts[middle + 1 :]
        if _sign(sign) == "-":
            right[1::2] = ["-" if _sign(each) == "+" else "+" for each in right[1::2]]
        return self.product([Tree("sum", left), sign, Tree("sum", right)], origin, depth)

    def product(self, parts: list, origin: Origin, depth: int) -> ex.Expression:
        result, *others = self.each(parts[::2], depth + len(parts) // 2 - 1)
        start = _span(parts[0])[0]
        for sign, part, other in zip(parts[1::2], parts[2::2], others, strict=True):
            so_far = self.locate(start, _span(part)[1])
            result = ex.Arithmetic(_sign(sign), result, other, origin=so_far)
        return result

    def signed(self, parts: list, origin: Origin, depth: int) -> ex.Expression:
        sign, operand = _sign(parts[0]), self.build(parts[1], depth)
        if isinstance(operand, ex.Number):
            return ex.Number(-operand.value if sign == "-" else operand.value, origin=origin)
        return ex.Arithmetic(sign, ex.Number(Fraction(0), origin=origin), operand, origin=origin)

    def bracketed(self, parts: list, origin: Origin, depth: int) -> ex.Expression:
        return self.build(parts[1], depth)

    def call(self, parts: list, origin: Origin, depth: int) -> ex.Expression:
        function = parts[0].lower()
        if function not in FUNCTIONS:
            raise mistake(
                "unknown-function",
                f"there is no function called `{parts[0]}`",
                ABSENT_FUNCTIONS.get(function)
                or suggestion(function, FUNCTIONS, f"the functions are {listing(FUNCTIONS)}"),
                self.locate(*_span(parts[0])),
            )
        operands = self.each(parts[2:-1], depth)
        _check_operand_count(function, len(operands), origin)
        if function in _OF_ONE:
            of_one: Callable[..., ex.Expression] = _OF_ONE[function]
            return of_one(operands[0], origin=origin)
        if function == "count":
            return ex.Count(operands, origin=origin)
        return ex.Call(function, operands, origin=origin)


def _check_operand_count(function: str, count: int, origin: Origin) -> None:
    if function in ("min", "max"):
        fits, wanted, example = count >= 2, "two or more values", "a, b"
    elif function == "count":
        fits, wanted, example = count >= 1, "one or more conditions", "a > 0, b > 0"
    else:
        fits, wanted, example = count == 1, "one value", "a"
    if not fits:
        message = f"`{function}` takes {wanted}, but has {count} here"
        raise mistake("operand-count", message, f"write it like `{function}({example})`", origin)


def _sign(token: str) -> Any:
    return _SIGNS.get(token, str(token))


def _leaf(token: Token, origin: Origin) -> ex.Expression:
    text = str(token)
    match token.type:
        case "NUMBER" if re.match(r"0[0-9]", text):
            raise mistake(
                "condition-syntax",
                f"the number `{text}` starts with a zero",
                f'write numbers without commas, as in 1000, and a code in quotes, as in "{text}"',
                origin,
            )
        case "NUMBER":
            return ex.Number(read_number(text, origin), origin=origin)
        case "TEXT":
            return ex.Text(re.sub(r"""\\([\\"'])""", r"\1", text[1:-1]), origin=origin)
        case "TRUTH":
            return ex.Truth(text.lower() == "true", origin=origin)
    return ex.Name(text.strip("`"), origin=origin)
