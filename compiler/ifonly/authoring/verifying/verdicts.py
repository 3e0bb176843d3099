"""What `verify` says of one counterfactual."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from ifonly.explaining.results import Move
from ifonly.reports.text import indented, safe_lines
from ifonly.reports.wording import Wording, counted, listed, score_text


@dataclass(frozen=True, slots=True)
class Verdict:
    row: int
    id: Any
    rank: int = 1  # among the counterfactuals of its row
    admissible: bool | None = None
    accepted: bool | None = None  # None with no model
    already: bool | None = None  # whether the original itself has the target by now
    changes: dict[str, Move] = field(default_factory=dict)
    broken: list[str] = field(default_factory=list)
    uncaused: list[str] = field(default_factory=list)  # consequences that no longer follow
    unchecked: list[str] = field(default_factory=list)  # changed, but unknown to policy and model
    label: Any = None
    score: float | None = None
    target: str | None = None
    threshold: float | None = None
    message: str | None = None

    @property
    def status(self) -> Literal["holds", "fails", "invalid"]:
        if self.admissible is False or self.accepted is False:
            return "fails"
        return "invalid" if self.message else "holds"

    def to_dict(self) -> dict[str, Any]:
        values = {part.name: getattr(self, part.name) for part in fields(self)}
        changes = {name: move.to_dict() for name, move in self.changes.items()}
        return (
            {"row": self.row, "id": self.id, "status": self.status} | values | {"changes": changes}
        )


def verdict_text(verdict: Verdict, wording: Wording) -> str:
    named = "" if verdict.id is None else f" ({verdict.id})"
    heading = f"Row {verdict.row}{named}, counterfactual {verdict.rank}: {verdict.status}"
    return safe_lines([heading, *indented(list(_reasons(verdict, wording)))])


def _reasons(verdict: Verdict, wording: Wording) -> Iterator[str]:
    value = wording.value
    for name, move in verdict.changes.items():
        yield f"- {wording.label(name)}: {value(name, move.old)} to {value(name, move.new)}"
    for name in verdict.broken:
        yield f"It breaks {wording.rule(name)}."
    for name in verdict.uncaused:
        yield f"The change of {wording.label(name)} no longer follows from the actions."
    if verdict.accepted is False:
        threshold = verdict.threshold
        score = verdict.score is not None and score_text(verdict.score, threshold or 0.5)
        decision = f"{verdict.label} (score {score})" if score else verdict.label
        least = "" if threshold is None else f", with a score of at least {threshold}"
        yield f"The model says {decision}, but the target is {verdict.target}{least}."
    if verdict.already:
        yield "The original has the target already."
    if verdict.unchecked:
        yield f"Not checked, as the policy does not know it: {listed(verdict.unchecked)}."
    if verdict.message:
        yield verdict.message


def tally_text(verdicts: Sequence[Verdict], has_model: bool) -> str:
    counts = {
        "hold": sum(each.status == "holds" for each in verdicts),
        "not admissible": sum(each.admissible is False for each in verdicts),
        "not accepted": sum(each.accepted is False for each in verdicts),
        "could not be judged": sum(each.status == "invalid" for each in verdicts),
    }
    parts = [f"{count:,} {words}" for words, count in counts.items() if count or words == "hold"]
    caveat = "" if has_model else " Only the rules were checked, as no model was given."
    return f"{counted(len(verdicts), 'counterfactual')}: {', '.join(parts)}.{caveat}"
