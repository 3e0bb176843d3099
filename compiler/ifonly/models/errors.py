"""Errors about models."""

from ifonly.ir.diagnostics import Diagnostic, ModelError
from ifonly.ir.origins import NOWHERE, Origin

_LONGEST_CAUSE = 400


def model_error(code: str, message: str, help: str, origin: Origin = NOWHERE) -> ModelError:
    return ModelError(Diagnostic(code, message, help, origin))


def cause_of(error: BaseException) -> str:
    """Another library's exception in one line, without the native stack trace that some append."""
    text = " ".join(str(error).partition("Stack trace:")[0].split())
    if len(text) > _LONGEST_CAUSE:
        text = text[:_LONGEST_CAUSE] + "..."
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
