"""What `diff` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from ifonly.authoring.witnesses import Cited, Witness, spelt
from ifonly.reports.text import indented, safe_lines
from ifonly.reports.wording import counted, listed

Verdict = Literal["equivalent", "stricter", "looser", "neither", "undecided"]
_MOST_SHOWN = 10
_HEADLINES = {
    "equivalent": "Equivalent: both policies admit the same changes.",
    "stricter": "Stricter: the new policy forbids some changes, and admits no new one.",
    "looser": "Looser: the new policy admits more changes, and forbids no new one.",
    "neither": "Neither: each policy admits a change that the other forbids.",
    "undecided": "Undecided: time ran out. What is listed below is so, but there may be more.",
}


@dataclass(frozen=True, slots=True)
class Disputed:
    """A change that one policy admits, with what it breaks in the other."""

    witness: Witness
    breaks: tuple[Cited, ...]

    def to_dict(self) -> dict[str, Any]:
        breaks = [each.to_dict() for each in self.breaks]
        return {"witness": self.witness.to_dict(), "breaks": breaks}


@dataclass(frozen=True, slots=True)
class Difference:
    """Something besides admissibility that can alter an answer."""

    kind: Literal["cost", "penalty", "consequence", "formula", "feature", "order", "others"]
    message: str
    feature: str | None = None
    old: Any = None
    new: Any = None
    rules: tuple[Cited, ...] = ()
    witness: Witness | None = None

    def to_dict(self) -> dict[str, Any]:
        keys = ("kind", "message", "feature", "old", "new")
        return {key: getattr(self, key) for key in keys} | {
            "rules": [each.to_dict() for each in self.rules],
            "witness": self.witness and self.witness.to_dict(),
        }


@dataclass(frozen=True, slots=True)
class RowChange:
    """A row's outcome under each policy: its status, and its best number of actions."""

    row: int
    id: Any
    old_status: str
    new_status: str
    old_size: int | None
    new_size: int | None

    def to_dict(self) -> dict[str, Any]:
        old = {"status": self.old_status, "size": self.old_size}
        new = {"status": self.new_status, "size": self.new_size}
        return {"row": self.row, "id": self.id, "old": old, "new": new}

    def __str__(self) -> str:
        return str(self.row) if self.id is None else f"{self.row} ({spelt(self.id)})"


@dataclass(frozen=True, slots=True)
class Recourse:
    rows: int
    groups: dict[str, list[RowChange]]  # by the keys of HEADINGS

    HEADINGS = (
        ("loses", "Lose recourse"),
        ("gains", "Gain recourse"),
        ("harder", "Need more actions"),
        ("easier", "Need fewer actions"),
        ("unsettled", "Unreadable or out of time under a policy"),
    )

    def to_dict(self) -> dict[str, Any]:
        groups = {key: [each.to_dict() for each in rows] for key, rows in self.groups.items()}
        return {"rows": self.rows, **groups}

    def lines(self) -> Iterator[str]:
        for key, heading in self.HEADINGS:
            rows = self.groups[key]
            if rows or key in ("loses", "gains"):
                some = ", ".join(
                    [*map(str, rows[:_MOST_SHOWN]), *["..."] * (len(rows) > _MOST_SHOWN)]
                )
                which = f": {some}" if rows else ""
                yield f"{heading}, {len(rows):,} of {counted(self.rows, 'row')}{which}"


@dataclass(frozen=True, slots=True)
class PolicyDiff:
    """The verdict is about the new policy, and about which records are admissible."""

    verdict: Verdict
    only_old: tuple[Disputed, ...]  # changes that only the old policy admits
    only_new: tuple[Disputed, ...]
    differences: tuple[Difference, ...]
    undecided: tuple[str, ...]  # the questions on which time ran out
    scope: str
    recourse: Recourse | None = None

    @property
    def is_same(self) -> bool:
        """Whether both policies are proved to give every row in scope the same answers."""
        return self.verdict == "equivalent" and not self.differences and not self.undecided

    def to_dict(self) -> dict[str, Any]:
        lists = ("only_old", "only_new", "differences")
        return {
            "verdict": self.verdict,
            **{key: [each.to_dict() for each in getattr(self, key)] for key in lists},
            "undecided": list(self.undecided),
            "scope": self.scope,
            "recourse": self.recourse and self.recourse.to_dict(),
        }

    def __str__(self) -> str:
        sections = {
            "No longer admitted": _disputes(self.only_old),
            "Newly admitted": _disputes(self.only_new),
            "Other differences": _differences(self.differences),
            "Time ran out on": self.undecided[:_MOST_SHOWN],
            "Recourse": self.recourse.lines() if self.recourse else (),
        }
        lines = [_HEADLINES[self.verdict]]
        for heading, section in sections.items():
            if body := list(section):
                lines += ["", f"{heading}:", *indented(body)]
        return safe_lines([*lines, "", self.scope])


def _disputes(disputes: tuple[Disputed, ...]) -> Iterator[str]:
    for each in disputes[:_MOST_SHOWN]:
        yield f"- {each.witness}"
        yield from (f"  against {cited}" for cited in each.breaks)
    if len(disputes) > _MOST_SHOWN:
        yield f"- and {len(disputes) - _MOST_SHOWN} more, which `--format json` lists"


def _differences(differences: tuple[Difference, ...]) -> Iterator[str]:
    for each in differences:
        yield f"- {each.message}"
        if each.witness:
            yield f"  example: {each.witness}"
        if each.rules:
            yield f"  see {listed(each.rules)}"
