"""What to tell an author whose condition does not parse."""

import re
from collections.abc import Callable

from lark import UnexpectedInput, UnexpectedToken

from ifonly.ir.diagnostics import PolicyError
from ifonly.ir.origins import Origin
from ifonly.readers import limits
from ifonly.readers.mistakes import mistake

Locate = Callable[[int, int], Origin]

_NO_IF = "write `a => b`, or give the rule the keys `if` and `then`"
# Habits from other languages: a pattern that covers the place where parsing stopped, and its fix.
_HABITS = (
    (r"&&?", "write `and`"),
    (r"\|\|?", "write `or`"),
    (r"<->|<==>", "write `<=>` for 'exactly when'"),
    (r"--?>|==>|\bimplies\b", "write `=>` for 'implies'"),
    (r"<>|!==|/=", "write `!=`"),
    (r"=<", "write `<=`"),
    (r"\bis\s+(not\s+)?(null|none|missing)\b", "write `missing(x)` or `not missing(x)`"),
    (r"===|(?<![<>=!])=(?![=>])|\bis\b", "write `==` to compare, or `!=`"),
    (r"!(?!=)|~", "write `not`"),
    (r"\*\*|\^", "there are no powers; multiply instead, as in `x * x`"),
    (r"[0-9.]+\s*%", "write a share as a decimal, such as 0.35"),
    (r"[0-9]+(,[0-9]+)+", "write numbers with no commas and a decimal point, as in 12500.5"),
    (r"\bin\s*[({]", 'put the values in square brackets, as in `x in ["a", "b"]`'),
    (r"\bbetween\b", "write a range as a chain, such as `18 <= age <= 65`"),
    (r"\b(if|then)\b", _NO_IF),
    (r"\bxor\b", "write `a != b` for 'one or the other'"),
    (r"\w+\.(old|new)\b", "write `old(x)` for the original value, and `x` for the new one"),
    (r"[0-9]+\.\.[0-9]+", "write a range as a chain, such as `18 <= age <= 65`"),
    (r"[$€£]", "write an amount as a bare number"),
    (r"%|\bmod\b", "there are no remainders; give the feature a `step`, or list its values"),
)
# Functions that people look for. The nearest name would often mean something else.
ABSENT_FUNCTIONS = {
    "unchanged": "write `not changed(x)`",
    "new": "a bare name is already the new value",
    "sum": "add with `+`, or use `count` for conditions",
    "round": "to round, make it a `formula` feature with a `step`",
}
_QUOTING = (
    'put a category in quotes, as in "self employed", and a name that has spaces or signs '
    "in backticks, as in `net pay`; join conditions with `and` or `or`"
)


def too_complex(origin: Origin) -> PolicyError:
    return mistake(
        "too-complex",
        "this condition is too long or too deeply nested",
        f"split it into several rules: with its concepts written out, a condition may have "
        f"{limits.EXPRESSION_NODES:,} parts, nested {limits.EXPRESSION_DEPTH} deep",
        origin,
    )


def syntax_error(text: str, error: UnexpectedInput, locate: Locate) -> PolicyError:
    start, end, message, help = _diagnose(text, error)
    return mistake("condition-syntax", message, help, locate(start, end))


def _diagnose(text: str, error: UnexpectedInput) -> tuple[int, int, str, str]:
    if not text.strip():
        return 0, 0, "the condition is empty", "write one, such as `age >= 18`"
    token = error.token if isinstance(error, UnexpectedToken) else None
    start = error.pos_in_stream or 0
    if token is not None and token.type == "$END":
        if (opening := _unclosed_bracket(text)) is not None:
            closing = ")" if text[opening] == "(" else "]"
            return opening, opening + 1, f"this `{text[opening]}` is not closed", f"add `{closing}`"
        end = len(text.rstrip())
        return start, end, f"the condition stops after `{text[start:end]}`", "finish it"
    if token is None and text[start] in "\"'`“‘":
        help = "close it; if the text holds ` #`, put the whole condition in single quotes"
        return start, len(text), "this quote is not closed", help
    word = re.match(r"[\w.]+|.", text[start:], re.DOTALL)
    end = start + len(token or (word.group() if word else ""))
    nearby = max(start - 40, 0)
    for pattern, help in _HABITS:
        for habit in re.compile(pattern, re.IGNORECASE).finditer(text, nearby, start + 40):
            if habit.start() <= start < habit.end():
                return *habit.span(), f"a condition cannot have `{habit.group()}` here", help
    if opening_if := re.match(r"\s*(if)\s", text, re.IGNORECASE):
        return *opening_if.span(1), f"a condition cannot have `{opening_if[1]}` here", _NO_IF
    found = text[start:end]
    help = _QUOTING
    if token is not None and token.type not in ("NAME", "NUMBER", "TEXT", "QUOTED_NAME"):
        help = "look for a missing value, operator or bracket just before it"
    return start, end, f"`{found}` is not expected here", help


def _unclosed_bracket(text: str) -> int | None:
    opened: list[int] = []
    for part in re.finditer(r"""["'`].*?["'`]|[][()]""", text):
        if part.group() in ("(", "["):
            opened.append(part.start())
        elif part.group() in (")", "]") and opened:
            opened.pop()
    return opened[-1] if opened else None
