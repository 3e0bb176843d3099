"""Who gains or loses recourse when one policy replaces another."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from ifonly.authoring.diffing.differences import Recourse, RowChange
from ifonly.explaining.explainer import Explainer
from ifonly.explaining.results import Result


def compare_recourse(
    old: Explainer, new: Explainer, rows: pd.DataFrame | Iterable[pd.DataFrame], **options: Any
) -> Recourse:
    # The rows are read once for each policy, which an iterator would not allow.
    frames = rows if isinstance(rows, pd.DataFrame) or iter(rows) is not rows else list(rows)
    before = list(map(_outcome, old.explain_many(frames, blocked_by=False, **options)))
    groups: dict[str, list[RowChange]] = {key: [] for key, _ in Recourse.HEADINGS}
    results = new.explain_many(frames, blocked_by=False, **options)
    for (status, size, least), result in zip(before, results, strict=True):
        new_status, new_size, new_least = _outcome(result)
        if key := _group((status, size, least), (new_status, new_size, new_least)):
            groups[key].append(RowChange(result.row, result.id, status, new_status, size, new_size))
    return Recourse(len(before), groups)


_Outcome = tuple[str, int | None, int]


def _outcome(result: Result) -> _Outcome:
    """The status, the size found and the size proved."""
    size = result.best.size if result.best else None
    return (
        result.status,
        size,
        size if size and result.status == "optimal" else result.size_at_least or 0,
    )


def _group(old: _Outcome, new: _Outcome) -> str | None:
    (old_status, old_size, old_least), (new_status, new_size, new_least) = old, new
    if old_size is not None and new_size is not None:
        if new_least > old_size:
            return "harder"
        if old_least > new_size:
            return "easier"
        return None if (old_size, new_size) == (old_least, new_least) else "unsettled"
    if old_size is not None and new_status == "impossible":
        return "loses"
    if new_size is not None and old_status == "impossible":
        return "gains"
    return None if old_status == new_status in ("already", "impossible") else "unsettled"
