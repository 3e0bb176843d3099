"""Arguments that the author's tools share."""

from numbers import Real
from typing import Any

from ifonly.ir.diagnostics import Diagnostic, OptionError
from ifonly.policy import Policy, load_policy


def loaded_policy(source: Any) -> Policy:
    return source if isinstance(source, Policy) else load_policy(source)


def check_time_limit(seconds: Any) -> None:
    if seconds is not None and not (isinstance(seconds, Real) and float(seconds) > 0):
        message = f"`time_limit` cannot be `{seconds}`"
        raise OptionError(Diagnostic("bad-option", message, "give a positive number of seconds"))
