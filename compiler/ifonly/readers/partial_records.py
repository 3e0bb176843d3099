"""A change given as only the columns that differ, completed from its original."""

from typing import Any

from ifonly.evaluate.headers import find_columns
from ifonly.evaluate.records import as_frame
from ifonly.ir.diagnostics import DataError, Diagnostic
from ifonly.ir.rules import CheckedPolicy
from ifonly.readers.mistakes import suggestion


def completed(policy: CheckedPolicy, original: Any, changed: Any) -> dict[str, Any]:
    names = list(
        dict.fromkeys(name for each in policy.features for name in (each.name, *each.columns))
    )
    before, after = _cells(original), _cells(changed)
    cells, changes = _named(before, names), _named(after, names)
    if len(changes) < len(cells):
        _check_no_slip(after.keys() - before.keys(), names)
    for feature in policy.features:
        # These follow from what is given, so the original's cells would be stale.
        indicators = [each.column for each in feature.group.indicators] if feature.group else []
        is_computed = feature.formula is not None
        for column in indicators if feature.name in changes or is_computed else ():
            cells.pop(column, None)
        if not feature.is_number and changes.keys() & set(indicators):
            cells.pop(feature.name, None)
    return cells | changes


def _cells(record: Any) -> dict[str, Any]:
    if isinstance(record, dict):
        return {str(name): cell for name, cell in record.items()}
    frame = as_frame(record)
    return {str(name): frame.iloc[0, at] for at, name in enumerate(frame.columns)}


def _named(cells: dict[str, Any], names: list[str]) -> dict[str, Any]:
    values = list(cells.values())
    return {name: values[at] for name, at in find_columns(names, list(cells)).items()}


def _check_no_slip(new_columns: set[str], names: list[str]) -> None:
    """A misspelt column would otherwise read as no change at all."""
    for name in sorted(new_columns):
        if not find_columns(names, [name]):
            message = f"the changed record has a column `{name}`, which the original lacks"
            raise DataError(
                Diagnostic("invalid-row", message, suggestion(name, names, "remove it"))
            )
