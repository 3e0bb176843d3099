"""What an explanation returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["invalid", "already", "optimal", "feasible", "impossible", "unknown"]


@dataclass(frozen=True, slots=True)
class Move:
    """One feature's change. A consequence names the rule, or `formula(x)`, that caused it."""

    old: Any
    new: Any
    rule: str | None = None

    def to_dict(self) -> dict[str, Any]:
        cause = {} if self.rule is None else {"rule": self.rule}
        return {"from": self.old, "to": self.new, **cause}


@dataclass(frozen=True, slots=True)
class Counterfactual:
    actions: dict[str, Move]
    consequences: dict[str, Move]
    penalty: int | float
    distance: float
    label: Any
    score: float | None
    record: dict[str, Any]  # the model's own columns, ready for `predict`
    avoided: list[str] = field(default_factory=list)  # the `avoid` rules behind the penalty
    # For each numeric action, the least and greatest value that work with the others held.
    ranges: dict[str, tuple[float, float]] | None = None
    steps: list[str] | None = None  # an order of the actions in which every step is admissible

    @property
    def size(self) -> int:
        return len(self.actions)

    def to_dict(self) -> dict[str, Any]:
        ranges = self.ranges and {name: list(ends) for name, ends in self.ranges.items()}
        return {
            "actions": {name: move.to_dict() for name, move in self.actions.items()},
            "consequences": {name: move.to_dict() for name, move in self.consequences.items()},
            "size": self.size,
            "penalty": self.penalty,
            "distance": self.distance,
            "label": self.label,
            "score": self.score,
            "record": _without_nan(self.record),
            "avoided": self.avoided,
            "ranges": ranges,
            "steps": self.steps,
        }


@dataclass(frozen=True, slots=True)
class Result:
    row: int
    id: Any
    status: Status
    label: Any = None
    score: float | None = None
    breaks: list[str] = field(default_factory=list)
    size_at_least: int | None = None
    complete: bool = True
    counterfactuals: list[Counterfactual] = field(default_factory=list)
    responsibility: dict[str, float] | None = None
    resp: dict[str, float] | None = None
    reasons: list[dict[str, Any]] | None = None  # feature, score and reason, strongest first
    blocked_by: list[str] | None = None
    if_waived: Counterfactual | None = None  # what would work without the rules in `blocked_by`
    message: str | None = None
    original: dict[str, Any] = field(default_factory=dict)  # the row, by feature
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def best(self) -> Counterfactual | None:
        return self.counterfactuals[0] if self.counterfactuals else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "row": self.row,
            "id": self.id,
            "status": self.status,
            "label": self.label,
            "score": self.score,
            "breaks": self.breaks,
            "size_at_least": self.size_at_least,
            "complete": self.complete,
            "counterfactuals": [each.to_dict() for each in self.counterfactuals],
            "responsibility": self.responsibility,
            "resp": self.resp,
            "reasons": self.reasons,
            "blocked_by": self.blocked_by,
            "if_waived": self.if_waived and self.if_waived.to_dict(),
            "message": self.message,
            "original": _without_nan(self.original),
            "provenance": self.provenance,
        }


def _without_nan(record: dict[str, Any]) -> dict[str, Any]:
    """JSON has no NaN, which is how a model is given an empty cell."""
    return {name: None if value != value else value for name, value in record.items()}
