"""Mistakes in what a user gave us, in a form that people and programs can both read."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Literal

from ifonly.ir.origins import NOWHERE, Origin


@dataclass(frozen=True, slots=True)
class Diagnostic:
    code: str
    message: str
    help: str
    origin: Origin = NOWHERE
    severity: Literal["error", "warning", "note"] = "error"

    @property
    def file(self) -> str | None:
        return self.origin.file

    @property
    def line(self) -> int | None:
        return self.origin.line

    @property
    def column(self) -> int | None:
        return self.origin.column

    def to_dict(self) -> dict[str, Any]:
        keys = ("severity", "code", "file", "line", "column", "message", "help")
        return {key: getattr(self, key) for key in keys} | {"rule": self.origin.rule}

    def __str__(self) -> str:
        origin = self.origin
        lines = [f"{self.severity}[{self.code}]: {self.message}"]
        place = [str(origin), f"in rule `{origin.rule}`" if origin.rule else ""]
        if any(place):
            lines.append("  --> " + ", ".join(filter(None, place)))
        if origin.source:
            gutter = str(origin.line or " ")
            lines.append(f"{gutter} | {origin.source}")
            if origin.column:
                caret = " " * (origin.column - 1) + "^" * max(origin.length, 1)
                lines.append(f"{' ' * len(gutter)} | {caret}")
        if self.help:
            lines.append(f"  help: {self.help}")
        return "\n".join(printable(line) for line in lines)


class IfonlyError(Exception):
    """Input that cannot be used. The command line prints it and exits with 2."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


class PolicyError(IfonlyError):
    """Mistakes of syntax, names or types in a policy or an ontology."""


class ModelError(IfonlyError):
    """A model that cannot be loaded, does not fit the policy, or fails when called."""


class DataError(IfonlyError):
    """A table that cannot be read."""


class OptionError(IfonlyError, ValueError):
    """An argument with a value that makes no sense."""


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is most likely a slip for."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = get_close_matches(name.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def printable(text: str) -> str:
    """One line of text with control characters spelt out, so that it cannot drive a terminal."""
    if text.isprintable():
        return text
    spaced = text.replace("\t", " ").replace("\xa0", " ")
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in spaced)
