"""What an audit found."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import pandas as pd

from ifonly.ir.rules import CheckedPolicy
from ifonly.reports.audits.estimates import CONFIDENCE, Estimate
from ifonly.reports.audits.tallies import Summary

FIGURE_COLUMNS = ("by", "group", "rows", "measure", "item", "count", "of", "value", "low", "high")
STANDINGS = ("all", "obeying", "breaking")
_HEADLINES = ("answered", "impossible", "undecided", "size", "distance")


@dataclass(frozen=True, slots=True)
class Group:
    """A group's rows: all of them, those that obey the rules as they stand, and those that don't.

    `gap` is its share with an answer less that of the `reference`, the group with most refusals.
    """

    name: str
    all: Summary
    obeying: Summary
    breaking: Summary
    gap: Estimate | None = None
    reference: str | None = None


@dataclass(frozen=True)
class Findings:
    rows: int
    invalid: int  # these belong to no group
    problems: list[str]  # about the first few invalid rows
    overall: Group
    groups: dict[str, dict[str, Group]]  # by what, then by name
    provenance: dict[str, Any]
    policy: CheckedPolicy = field(compare=False, repr=False)
    route: str | None = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "invalid": self.invalid,
            "problems": self.problems,
            "confidence": CONFIDENCE,
            "overall": asdict(self.overall),
            "groups": {by: list(map(asdict, each.values())) for by, each in self.groups.items()},
            "provenance": self.provenance,
        }

    def to_frame(self) -> pd.DataFrame:
        """The headline figures: one line for everyone, then one for each group."""
        lines = []
        for by, group in self._everyone():
            summary = group.all
            line: dict[str, Any] = {"by": by, "group": group.name, "already": summary.already}
            line |= {"refused": summary.refused, "broke_a_rule": summary.broke_a_rule.count}
            estimates = {name: getattr(summary, name) for name in _HEADLINES}
            for name, each in (estimates | {"gap": group.gap or Estimate(0)}).items():
                line |= {name: each.value, f"{name}_low": each.low, f"{name}_high": each.high}
            lines.append(line)
        frame = pd.DataFrame(lines)
        return frame.astype(dict.fromkeys(frame.columns[5:], float))

    def figures(self) -> pd.DataFrame:
        """Every figure, one a line, as in the CSV."""
        frame = pd.DataFrame(self.figure_lines(), columns=FIGURE_COLUMNS)
        return frame.astype({"count": "Int64", "of": "Int64"})

    def figure_lines(self) -> Iterator[tuple[Any, ...]]:
        for measure, count in (("rows", self.rows), ("invalid", self.invalid)):
            yield None, self.overall.name, "all", measure, None, *_cells(count)
        for by, group in self._everyone():
            if group.gap:
                yield by, group.name, "all", "gap", group.reference, *_cells(group.gap)
            for standing in STANDINGS:
                summary = getattr(group, standing)
                for part in fields(summary):
                    figure = getattr(summary, part.name)
                    for item, each in figure.items() if type(figure) is dict else [(None, figure)]:
                        yield by, group.name, standing, part.name, item, *_cells(each)

    def _everyone(self) -> Iterator[tuple[str | None, Group]]:
        yield None, self.overall
        for by, groups in self.groups.items():
            for group in groups.values():
                yield by, group


def _cells(figure: Estimate | int | float | None) -> tuple[Any, ...]:
    if isinstance(figure, Estimate):
        return figure.count, figure.of, figure.value, figure.low, figure.high
    if isinstance(figure, int):
        return figure, None, None, None, None
    return None, None, figure, None, None
