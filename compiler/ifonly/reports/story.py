"""A result put into words, once, for the text, the HTML page and letters to lay out."""

from dataclasses import dataclass, field
from typing import Any

from ifonly.explaining.results import Counterfactual, Move, Result
from ifonly.reports.wording import RuleNote, Wording, counted, listed, score_text

BADGES = {
    "invalid": "Cannot be read",
    "already": "No change needed",
    "optimal": "Proved best",
    "feasible": "Works, not proved best",
    "impossible": "Proved impossible",
    "unknown": "Undecided",
}


@dataclass(frozen=True, slots=True)
class ChangeNote:
    feature: str
    label: str
    verb: str  # "raise", "lower" or "change"
    old: str
    new: str
    range: str | None = None  # "24 months or less, down to 6 months"
    rule: RuleNote | None = None  # what caused a consequence
    places: tuple[float | None, ...] = ()  # of old, new and the range's ends, for drawing

    def __str__(self) -> str:
        return f"{self.verb} {self.label} from {self.old} to {self.new}"


@dataclass(frozen=True, slots=True)
class Option:
    """One counterfactual. If it is `ordered`, its actions come in the order to take them in."""

    actions: list[ChangeNote]
    consequences: list[ChangeNote]
    ordered: bool
    avoided: list[RuleNote]
    decision: str
    score: str | None
    distance: str
    penalty: int | float


@dataclass(frozen=True, slots=True)
class Score:
    feature: str
    label: str
    score: float
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class Story:
    row: int
    id: Any
    status: str
    title: str
    badge: str
    decision: str | None
    score: str | None
    verdict: str  # what was found, and how much of it is proved
    caveat: str | None  # why a list may be incomplete
    message: str | None
    breaks: list[RuleNote] = field(default_factory=list)
    options: list[Option] = field(default_factory=list)
    obstacle: str | None = None  # introduces `blocked_by`, or says why there is none
    blocked_by: list[RuleNote] = field(default_factory=list)
    is_blocked_by_model: bool = False
    if_waived: Option | None = None
    responsibility: list[Score] | None = None
    resp: list[Score] | None = None
    reasons: list[Score] | None = None


def tell(result: Result, wording: Wording) -> Story:
    options = _options(result)
    reasons = [
        Score(each["feature"], wording.label(each["feature"]), each["score"], each.get("reason"))
        for each in result.reasons or ()
    ]
    named = "" if result.id is None else f" ({result.id})"
    return Story(
        row=result.row,
        id=result.id,
        status=result.status,
        title=f"Row {result.row}{named}",
        badge=BADGES[result.status],
        decision=None if result.label is None else _decision(result, result),
        score=_score(result, result),
        verdict=_verdict(result, options),
        caveat=_caveat(result),
        message=result.message,
        breaks=[wording.rule(name) for name in result.breaks],
        options=[_option(each, result, wording) for each in result.counterfactuals],
        obstacle=_obstacle(result, options),
        blocked_by=[wording.rule(name) for name in result.blocked_by or ()],
        is_blocked_by_model=result.blocked_by == [],
        if_waived=_option(result.if_waived, result, wording) if result.if_waived else None,
        responsibility=_ranked(result.responsibility, wording),
        resp=_ranked(result.resp, wording),
        reasons=None if result.reasons is None else reasons,
    )


def _options(result: Result) -> dict[str, Any]:
    return result.provenance.get("options") or {}


def _decision(record: Result | Counterfactual, result: Result) -> str:
    """The model's label, unless a threshold of the user's decides otherwise."""
    label, threshold, target = record.label, *map(_options(result).get, ("threshold", "target"))
    if threshold is not None and record.score is not None:
        wanted = target if isinstance(target, list) else [target]
        is_wanted = label != result.label if target is None else label in wanted
        if is_wanted != (record.score >= threshold):
            goal = f"other than {result.label}" if target is None else listed(wanted, "or")
            return f"not {goal}" if is_wanted else goal
    return f"{label:.6g}" if isinstance(label, float) and abs(label) < 1e6 else str(label)


def _score(record: Result | Counterfactual, result: Result) -> str | None:
    if record.score is None:
        return None
    threshold = _options(result).get("threshold")
    if threshold is None:
        return score_text(record.score)
    return f"{score_text(record.score, threshold)}, threshold {threshold:g}"


def _option(found: Counterfactual, result: Result, wording: Wording) -> Option:
    def note(name: str, move: Move) -> ChangeNote:
        ends = (found.ranges or {}).get(name)
        return ChangeNote(
            feature=name,
            label=wording.label(name),
            verb=wording.verb(name, move.old, move.new),
            old=wording.value(name, move.old),
            new=wording.value(name, move.new),
            range=wording.range(name, move.new, *ends) if ends else None,
            rule=wording.rule(move.rule) if move.rule else None,
            places=tuple(wording.place(name, each) for each in (move.old, move.new, *(ends or ()))),
        )

    return Option(
        actions=[note(name, found.actions[name]) for name in found.steps or found.actions],
        consequences=[note(name, move) for name, move in found.consequences.items()],
        ordered=len(found.steps or ()) > 1,
        avoided=[wording.rule(name) for name in found.avoided],
        decision=_decision(found, result),
        score=_score(found, result),
        distance=f"{found.distance:.4f}".rstrip("0").rstrip("."),
        penalty=found.penalty,
    )


def scope_of(options: dict[str, Any]) -> str:
    """The options that narrow what a proof is about."""
    narrowings: list[Any] = [
        options.get("max_size") is not None
        and f" with at most {counted(options['max_size'], 'change')}",
        options.get("within") and " among the sample's records",
        options.get("stepwise") and " one allowed step at a time",
        options.get("rules") and " under the conditions given for this person",
    ]
    return ",".join(filter(None, narrowings))


def _verdict(result: Result, options: dict[str, Any]) -> str:
    bound = result.size_at_least
    needed = f" Any answer needs at least {counted(bound, 'change')}." if bound else ""
    scope = scope_of(options)
    match result.status:
        case "invalid":
            return "This row cannot be read."
        case "already":
            return "This row already has the wanted outcome, so nothing needs to change."
        case "impossible":
            return f"Proved impossible: nothing that the rules allow reaches the target{scope}."
        case "unknown":
            return f"Undecided: no answer was found, and none was ruled out.{needed}"
    subject = "the first option" if len(result.counterfactuals) > 1 else "this"
    if result.status == "feasible":
        return f"Not proved best: {subject} works, but a better answer may exist.{needed}"
    measure = "the least distance" if options.get("minimize") == "distance" else "fewest changes"
    return f"Proved optimal: {subject} is the best answer that the rules allow{scope} ({measure})."


def _caveat(result: Result) -> str | None:
    if result.complete or result.status in ("invalid", "already"):
        return None
    scored = any(each is not None for each in (result.responsibility, result.resp, result.reasons))
    if not scored and not result.counterfactuals:
        return None
    scores = ", and the scores are lower bounds" if scored else ""
    return f"The search was cut short, so there may be other options{scores}."


def _obstacle(result: Result, options: dict[str, Any]) -> str | None:
    if result.status != "impossible":
        return None
    if result.blocked_by is None:
        return "Which rules stand in the way was not worked out."
    if result.blocked_by:
        return "In the way" if len(result.blocked_by) == 1 else "In the way, together"
    return (
        "Waiving rules would not help: the model itself accepts no change "
        f"within the features' ranges{scope_of(options)}."
    )


def _ranked(scores: dict[str, float] | None, wording: Wording) -> list[Score] | None:
    if scores is None:
        return None
    strongest = sorted(scores.items(), key=lambda pair: -pair[1])
    return [Score(name, wording.label(name), score) for name, score in strongest if score > 0]
