"""Collecting and wording the mistakes in a policy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from ifonly.ir.diagnostics import Diagnostic, PolicyError, nearest
from ifonly.ir.expressions import Expression
from ifonly.ir.origins import Origin


@dataclass(frozen=True, slots=True)
class Faulty(Expression):
    """Stands where a mistake was already reported, so that what contains it reports no more."""


FAULTY = Faulty()


def mistake(code: str, message: str, help: str, origin: Origin) -> PolicyError:
    return PolicyError(Diagnostic(code, message, help, origin))


@contextmanager
def collecting(diagnostics: list[Diagnostic]) -> Iterator[None]:
    """Note a mistake and carry on after the block."""
    try:
        yield
    except PolicyError as error:
        diagnostics.extend(error.diagnostics)


def raise_errors(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Raise the errors, once each and in reading order. With none, return the warnings."""
    distinct = list(dict.fromkeys(diagnostics))
    errors = [each for each in distinct if each.severity == "error"]
    if errors:
        errors.sort(key=lambda each: (each.file or "", each.line or 0, each.column or 0))
        raise PolicyError(*errors)
    return tuple(distinct)


def listing(names: Iterable[object], most: int = 12) -> str:
    shown = [f"`{name}`" for name in islice(names, most + 1)]
    return ", ".join([*shown[:most], "..."] if len(shown) > most else shown)


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    match = nearest(name, known)
    return f"did you mean `{match}`?" if match else otherwise


def is_typed_out(origin: Origin) -> bool:
    """Whether an author typed this in the condition language, not a reader built it."""
    return origin.column is not None
