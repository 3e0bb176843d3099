"""What `check` returns."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from ifonly.authoring.witnesses import Cited, Witness
from ifonly.ir.diagnostics import Diagnostic, printable
from ifonly.reports.wording import counted

_MOST_CITED = 12


@dataclass(frozen=True, slots=True)
class Finding(Diagnostic):
    rules: tuple[Cited, ...] = ()  # the rules and limits that it is about, its own first
    feature: str | None = None
    values: tuple[Any, ...] = ()  # of that feature
    witness: Witness | None = None
    count: int | None = None  # of rows in the data
    rows: tuple[tuple[int, str], ...] = ()  # the first few of them, each with what it holds

    @classmethod
    def of(cls, diagnostic: Diagnostic) -> Self:
        return cls(**{part.name: getattr(diagnostic, part.name) for part in fields(Diagnostic)})

    def to_dict(self) -> dict[str, Any]:
        return Diagnostic.to_dict(self) | {
            "rules": [each.to_dict() for each in self.rules],
            "feature": self.feature,
            "values": list(self.values),
            "witness": self.witness and self.witness.to_dict(),
            "count": self.count,
            "rows": [{"row": row, "holds": text} for row, text in self.rows],
        }

    def __str__(self) -> str:
        others = [each for each in self.rules if each.origin != self.origin]
        details = [f"with: {each}" for each in others[:_MOST_CITED]]
        details += [f"with: {len(others) - _MOST_CITED} more"] * (len(others) > _MOST_CITED)
        details += [f"example: {self.witness}"] * (self.witness is not None)
        details += (f"row {row}: {text}" for row, text in self.rows)
        details += [f"help: {self.help}"] * bool(self.help)
        heading = Diagnostic.__str__(replace(self, help=""))
        return "\n".join([heading, *(f"  {printable(line)}" for line in details)])


@dataclass(frozen=True, slots=True)
class CheckReport:
    findings: tuple[Finding, ...]  # errors, then warnings, then notes
    features: int
    rules: int
    scope: str  # the originals that the proofs cover

    @property
    def errors(self) -> list[Finding]:
        return [each for each in self.findings if each.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [each for each in self.findings if each.severity == "warning"]

    @property
    def summary(self) -> Finding:
        size = f"{counted(self.features, 'feature')} and {counted(self.rules, 'rule')}"
        found = f"{counted(len(self.errors), 'error')}, {counted(len(self.warnings), 'warning')}"
        return Finding("checked", f"Checked {size}: {found}.", self.scope, severity="note")

    def passed(self, strict: bool = False) -> bool:
        return not self.errors and not (strict and self.warnings)

    def to_dict(self) -> dict[str, Any]:
        findings = [each.to_dict() for each in self.findings]
        return {"passed": self.passed(), "findings": findings, "scope": self.scope}

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __str__(self) -> str:
        ending = f"{self.summary.message}\n{printable(self.scope)}"
        return "\n\n".join([*map(str, self.findings), ending])
