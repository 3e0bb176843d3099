"""Jinja's sandbox, with limits on the work and the memory that one letter may take."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from types import FrameType
from typing import Any

from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

MOST_CHARACTERS = 1_000_000  # in a template, in a letter, and in any text made on the way
MOST_STEPS = 1_000_000
_MOST_POWER = 100
_MOST_BITS = 10_000
# These make as much text, or as many items, as a number among their arguments says.
_PADDING = ("center", "ljust", "rjust", "zfill", "expandtabs", "indent", "batch", "slice")
_HUGE_FIELD = re.compile(r"(?:%|\{[^{}]*:)[^\s%{}]*?[0-9]{7}")
_SIZED = (str, list, tuple)


def _refuse_if(is_huge: bool, what: str) -> None:
    if is_huge:
        raise SecurityError(f"the result of `{what}` would be too large")


class _Generator(CodeGenerator):
    """Jinja has no hook for `~`, with which a loop can double a text again and again."""

    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        self.write("environment.bounded('~', ")
        super().visit_Concat(node, frame)
        self.write(")")


class Sandbox(ImmutableSandboxedEnvironment):
    code_generator_class = _Generator
    intercepted_binops = frozenset({"*", "**", "+", "%"})

    def __init__(self, filters: dict[str, Callable[..., Any]], **options: Any) -> None:
        super().__init__(**options)
        del self.globals["lipsum"]
        self.filters = {
            name: self._guarded(name, each) for name, each in (self.filters | filters).items()
        }

    def bounded(self, what: str, value: Any) -> Any:
        _refuse_if(isinstance(value, _SIZED) and len(value) > MOST_CHARACTERS, what)
        _refuse_if(isinstance(value, int) and value.bit_length() > _MOST_BITS, what)
        return value

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**":
            _refuse_if(abs(right) > _MOST_POWER or abs(left) > MOST_CHARACTERS, operator)
        elif operator == "*":
            items, repeats = (left, right) if isinstance(left, _SIZED) else (right, left)
            _refuse_if(isinstance(items, _SIZED) and len(items) * repeats > MOST_CHARACTERS, "*")
        elif operator == "%":
            _check_arguments("format", [left])
        return self.bounded(operator, super().call_binop(context, operator, left, right))

    def call(self, context: Context, function: Any, /, *given: Any, **named: Any) -> Any:
        name = getattr(function, "__name__", "a call")
        owner = getattr(getattr(function, "__wrapped__", function), "__self__", None)
        _check_arguments(name, [owner, *given, *named.values()])
        return self.bounded(name, super().call(context, function, *given, **named))

    def _guarded(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def guarded(*given: Any, **named: Any) -> Any:
            _check_arguments(name, [*given, *named.values()])
            return self.bounded(name, function(*given, **named))

        return guarded


def _check_arguments(name: str, arguments: list[Any]) -> None:
    if name in _PADDING:
        # The first number may be the value itself, such as an amount to be centred.
        widths = [each for each in arguments[1:] if isinstance(each, int)]
        _refuse_if(max(widths, default=0) > MOST_CHARACTERS, name)
    elif name == "format" and isinstance(arguments[0], str):
        _refuse_if(bool(_HUGE_FIELD.search(arguments[0])), name)


@contextmanager
def limited_steps() -> Iterator[None]:
    """Stops a template that runs too long. Counting its lines gives every machine one outcome."""
    steps = 0

    def count(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal steps
        if frame.f_code.co_filename != "<template>":
            return None
        if (steps := steps + 1) > MOST_STEPS:
            raise SecurityError(f"the letter takes more than {MOST_STEPS:,} steps")
        return count

    earlier = sys.gettrace()
    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(earlier)
