"""Judging one change that is given as two rows."""

import numpy as np

from ifonly.evaluate.batch import differs
from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec, Row, Rows, as_frame
from ifonly.evaluate.spelling import value_lookup
from ifonly.ir.diagnostics import DataError, Diagnostic
from ifonly.ir.rules import limit_name


def read_row(codec: Codec, row: Row) -> Rows:
    """Read one row. A cell that cannot be read is a DataError."""
    rows = codec.read(as_frame(row))
    if problem := rows.problems[0]:
        raise DataError(Diagnostic("invalid-row", problem, "correct the row, or the policy"))
    return rows


def unlisted_changes(codec: Codec, old: Rows, new: Rows) -> list[str]:
    """The features that went from one unlisted value to another, which their codes cannot show."""
    before, after = codec.values(old, 0), codec.values(new, 0)
    return [
        feature.name
        for position, feature in enumerate(codec.policy.features)
        if feature.open_ended
        and old.codes[0, position] == new.codes[0, position] == len(feature.values)
        and value_lookup([before[feature.name]]).find(after[feature.name]) is None
    ]


def broken_by_change(codec: Codec, evaluator: Evaluator, original: Row, changed: Row) -> list[str]:
    """The rules and limits that the change breaks.

    A formula that was left as it stood follows its inputs. One that was edited must agree with
    them, as far as the caller's own floating-point arithmetic can.
    """
    old, new = read_row(codec, original), read_row(codec, changed)
    due = evaluator.recompute(old.codes, new.codes)
    is_forged = differs(old.codes, new.codes) & ~np.isclose(due, new.codes, rtol=1e-12, atol=0)
    broken = evaluator.broken(old.codes, np.where(is_forged, new.codes, due))
    names = [name for name, rows in broken.items() if rows[0]]
    return names + [limit_name("change", name) for name in unlisted_changes(codec, old, new)]
