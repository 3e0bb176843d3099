"""Results as CSV: a line for each counterfactual, or one for a row that has none."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

from ifonly.explaining.results import Counterfactual, Move, Result
from ifonly.ir.diagnostics import printable
from ifonly.ir.rules import CheckedPolicy

_LEADING = (
    *("row", "id", "status", "label", "score", "rank", "size", "penalty", "distance"),
    *("new_label", "new_score", "actions", "consequences", "avoided", "steps"),
    *("size_at_least", "complete", "breaks", "blocked_by", "reasons", "message"),
)
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
# Where commas do not separate, a spreadsheet splits the line at semicolons, quoted or not.
_FORMULA_START = re.compile(r"""(^|;)(?=[\s"]*[=+\-@＝＋－＠])""")


def write_csv(
    results: Iterable[Result],
    policy: CheckedPolicy,
    file: TextIO,
    options: Mapping[str, Any] | None = None,
) -> None:
    """`options` are those of `explain`: scores and ranges get columns only if asked for."""
    columns = _columns(policy, options or {})
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(csv_cell, columns))
    for result in results:
        for line in _lines(result):
            writer.writerow(csv_cell(line.get(column)) for column in columns)


def csv_cell(value: Any) -> str:
    """A value as a cell that no spreadsheet will run, and no terminal obey."""
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    text = printable(str(value))
    if isinstance(value, int | float) or _PLAIN_NUMBER.fullmatch(text):
        return text
    return _FORMULA_START.sub(r"\1'", text)


def _columns(policy: CheckedPolicy, options: Mapping[str, Any]) -> list[str]:
    columns = list(_LEADING)
    for feature in policy.features:
        columns += [f"from:{feature.name}", f"to:{feature.name}"]
        if options.get("ranges") and feature.is_number and feature.is_actionable:
            columns += [f"least:{feature.name}", f"most:{feature.name}"]
    for score in ("responsibility", "resp"):
        if options.get(score):
            columns += [f"{score}:{feature.name}" for feature in policy.features]
    return columns


def _lines(result: Result) -> Iterator[dict[str, Any]]:
    shared = {
        "row": result.row,
        "id": result.id,
        "status": result.status,
        "label": result.label,
        "score": result.score,
        "size_at_least": result.size_at_least,
        "complete": result.complete,
        "breaks": _joined(result.breaks),
        "blocked_by": "(none)" if result.blocked_by == [] else _joined(result.blocked_by),
        "reasons": _joined(each["reason"] or each["feature"] for each in result.reasons or ()),
        "message": result.message,
        **_prefixed("from", result.original),
        **_prefixed("responsibility", result.responsibility),
        **_prefixed("resp", result.resp),
    }
    if not result.counterfactuals:
        yield shared
    for rank, counterfactual in enumerate(result.counterfactuals, 1):
        yield shared | {"rank": rank} | _advice(counterfactual)


def _advice(counterfactual: Counterfactual) -> dict[str, Any]:
    moves = counterfactual.actions | counterfactual.consequences
    ranges = counterfactual.ranges or {}
    return {
        "size": counterfactual.size,
        "penalty": counterfactual.penalty,
        "distance": counterfactual.distance,
        "new_label": counterfactual.label,
        "new_score": counterfactual.score,
        "actions": _joined(map(_move_text, counterfactual.actions.items())),
        "consequences": _joined(map(_move_text, counterfactual.consequences.items())),
        "avoided": _joined(counterfactual.avoided),
        "steps": _joined(counterfactual.steps),
        **{f"to:{name}": move.new for name, move in moves.items()},
        **{f"least:{name}": least for name, (least, _) in ranges.items()},
        **{f"most:{name}": most for name, (_, most) in ranges.items()},
    }


def _move_text(item: tuple[str, Move]) -> str:
    name, move = item
    old, new = (
        "(missing)" if value is None else csv_cell(value) if isinstance(value, bool) else value
        for value in (move.old, move.new)
    )
    return f"{name}: {old} -> {new}" + (f" ({move.rule})" if move.rule else "")


def _joined(parts: Iterable[Any] | None) -> str:
    return " | ".join(map(str, parts or ()))


def _prefixed(prefix: str, values: Mapping[str, Any] | None) -> dict[str, Any]:
    return {f"{prefix}:{name}": value for name, value in (values or {}).items()}
