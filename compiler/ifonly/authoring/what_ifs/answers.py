"""What `why-not` returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from ifonly.authoring.witnesses import Cited, values_text
from ifonly.explaining.results import Move
from ifonly.reports.text import indented, safe_lines
from ifonly.reports.wording import Wording, counted, score_text


@dataclass(frozen=True, slots=True)
class Breach:
    """A rule or a limit, with the values that it reads."""

    rule: Cited
    values: dict[str, Move]
    was_broken: bool = False  # by the row as it stands

    def to_dict(self) -> dict[str, Any]:
        values = {name: move.to_dict() for name, move in self.values.items()}
        return self.rule.to_dict() | {"values": values, "was_broken": self.was_broken}

    def lines(self) -> Iterator[str]:
        old, new = (
            {x: getattr(move, y) for x, move in self.values.items()} for y in ("old", "new")
        )
        yield f"- {self.rule}"
        yield f"  with {values_text(old, new, self.values) or 'any values'}"
        if self.was_broken:
            yield "  The row breaks it as it stands, too."


@dataclass(frozen=True, slots=True)
class Decision:
    label: Any
    score: float | None
    accepted: bool
    target: str
    threshold: float | None

    def to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self.__slots__}

    def __str__(self) -> str:
        if self.score is None:
            return str(self.label)
        bar = "" if self.threshold is None else f", threshold {self.threshold:g}"
        return f"{self.label} (score {score_text(self.score, self.threshold or 0.5)}{bar})"


@dataclass(frozen=True, slots=True)
class Remedy:
    """The best counterfactual that has the proposed values. Statuses are those of a result."""

    status: Literal["optimal", "feasible", "impossible", "unknown"]
    actions: dict[str, Move] = field(default_factory=dict)  # beyond the proposed ones
    consequences: dict[str, Move] = field(default_factory=dict)
    decision: Decision | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "actions": _moves(self.actions),
            "consequences": _moves(self.consequences),
            "decision": self.decision and self.decision.to_dict(),
        }


@dataclass(frozen=True, slots=True)
class WhatIf:
    id: Any
    changes: dict[str, Move]
    consequences: dict[str, Move]
    broken: list[Breach]
    avoided: list[Breach]
    decision: Decision | None  # None with no model
    remedy: Remedy | None  # None if the change works as it is
    wording: Wording = field(compare=False, repr=False)

    @property
    def admissible(self) -> bool:
        return not self.broken

    @property
    def works(self) -> bool:
        return self.admissible and (self.decision is None or self.decision.accepted)

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "works": self.works,
            "admissible": self.admissible,
            "changes": _moves(self.changes),
            "consequences": _moves(self.consequences),
            "broken": [each.to_dict() for each in self.broken],
            "avoided": [each.to_dict() for each in self.avoided],
            "decision": self.decision and self.decision.to_dict(),
            "remedy": self.remedy and self.remedy.to_dict(),
        }

    def text(self, subject: str) -> str:
        """The answer for a person to read, about a row that is called `subject`."""
        if self.works:
            verdict = "this is allowed" if self.decision is None else "this works"
        else:
            verdict = "this is not enough" if self.admissible else "this is not allowed"
        named = "" if self.id is None else f" ({self.id})"
        return safe_lines([f"{subject}{named}: {verdict}", *indented(list(self._body()))])

    def __str__(self) -> str:
        return self.text("The row")

    def _body(self) -> Iterator[str]:
        yield from self._section("The change", self.changes)
        yield from self._section("What follows", self.consequences)
        for heading, breaches in (("It breaks", self.broken), ("It goes against", self.avoided)):
            if breaches:
                yield f"{heading}:"
                yield from indented([line for each in breaches for line in each.lines()])
        if decision := self.decision:
            target = (
                "which is the target"
                if decision.accepted
                else f"and the target is {decision.target}"
            )
            yield f"The model {'says' if self.admissible else 'would say'} {decision}, {target}."
        if self.remedy:
            yield from self._remedy(self.remedy)

    def _remedy(self, remedy: Remedy) -> Iterator[str]:
        aim = "make it allowed" if self.decision is None else "make it work"
        if remedy.status == "impossible":
            yield f"No further change would {aim}. That is proved."
        elif remedy.status == "unknown":
            yield f"No further change was found that would {aim}, though one may exist."
        else:
            further = counted(len(remedy.actions), "further change")
            yield from self._section(f"{further} would {aim}", remedy.actions)
            if not remedy.actions:
                yield f"No further action is needed to {aim}, as rules may also set it otherwise."
            yield from self._section("What then follows", remedy.consequences)
            if remedy.decision:
                yield f"The model then says {remedy.decision}."
            if remedy.status == "feasible":
                yield "There may be a smaller change: time ran out."

    def _section(self, heading: str, moves: dict[str, Move]) -> Iterator[str]:
        if moves:
            yield f"{heading}:"
        for name, move in moves.items():
            old, new = (self.wording.value(name, each) for each in (move.old, move.new))
            change = f"stays {old}" if move.old == move.new else f"from {old} to {new}"
            cause = f", by {self.wording.rule(move.rule)}" if move.rule else ""
            yield f"  - {self.wording.label(name)} {change}{cause}"


def _moves(moves: dict[str, Move]) -> dict[str, Any]:
    return {name: move.to_dict() for name, move in moves.items()}
