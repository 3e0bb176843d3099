"""What an explanation returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self

from ifonly.ir.rules import CheckedPolicy

if TYPE_CHECKING:
    import pandas as pd

Status = Literal["invalid", "already", "optimal", "feasible", "impossible", "unknown"]


@dataclass(frozen=True, slots=True)
class Move:
    """One feature's change. A consequence names the rule, or `formula(x)`, that caused it."""

    old: Any
    new: Any
    rule: str | None = None

    def to_dict(self) -> dict[str, Any]:
        cause = {} if self.rule is None else {"rule": self.rule}
        return {"from": _for_json(self.old), "to": _for_json(self.new), **cause}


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
        ranges: Any = self.ranges and {name: list(ends) for name, ends in self.ranges.items()}
        return {
            "actions": {name: move.to_dict() for name, move in self.actions.items()},
            "consequences": {name: move.to_dict() for name, move in self.consequences.items()},
            "size": self.size,
            "penalty": self.penalty,
            "distance": self.distance,
            "label": _for_json(self.label),
            "score": self.score,
            "record": _for_json(self.record),
            "avoided": self.avoided,
            "ranges": ranges,
            "steps": self.steps,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        fields = {key: value for key, value in saved.items() if key != "size"}
        for part in ("actions", "consequences"):
            fields[part] = {
                name: Move(move["from"], move["to"], move.get("rule"))
                for name, move in saved[part].items()
            }
        if saved.get("ranges"):
            fields["ranges"] = {name: tuple(ends) for name, ends in saved["ranges"].items()}
        return cls(**fields)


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
    # Lends its labels and units to a notebook's display.
    policy: CheckedPolicy | None = field(default=None, compare=False, repr=False)

    @property
    def best(self) -> Counterfactual | None:
        return self.counterfactuals[0] if self.counterfactuals else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "row": self.row,
            "id": _for_json(self.id),
            "status": self.status,
            "label": _for_json(self.label),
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
            "original": _for_json(self.original),
            "provenance": _for_json(self.provenance),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """The inverse of `to_dict`, except that an empty cell comes back as None."""
        waived = saved.get("if_waived")
        nested: dict[str, Any] = {
            "counterfactuals": list(map(Counterfactual.from_dict, saved["counterfactuals"])),
            "if_waived": waived and Counterfactual.from_dict(waived),
        }
        return cls(**(saved | nested))

    def to_frame(self) -> "pd.DataFrame":
        """One line for each change of each counterfactual."""
        import pandas as pd

        lines = [
            (place, kind, name, move.old, move.new, move.rule, *ranges.get(name, (None, None)))
            for place, each in enumerate(self.counterfactuals)
            for ranges in [each.ranges or {}]
            for kind, moves in (("action", each.actions), ("consequence", each.consequences))
            for name, move in moves.items()
        ]
        columns = ["counterfactual", "kind", "feature", "from", "to", "rule", "low", "high"]
        return pd.DataFrame(lines, columns=columns, dtype=object).astype({"counterfactual": int})

    def _repr_html_(self) -> str:
        from ifonly.reports.notebook import results_html

        return results_html([self])


def _for_json(value: Any) -> Any:
    """JSON has no NaN, which is how a model is given an empty cell, and no dates or intervals."""
    if isinstance(value, float):
        return None if value != value else value
    if isinstance(value, dict):
        return {name: _for_json(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    return value if value is None or isinstance(value, str | int) else str(value)
