"""Originals beside records that someone else changed, which may have changed anything."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ifonly.evaluate.batch import differs
from ifonly.evaluate.frames import Row
from ifonly.evaluate.records import Codec, Rows
from ifonly.evaluate.spelling import value_lookup
from ifonly.ir.rules import CheckedPolicy


@dataclass(frozen=True)
class Pairs:
    before: Rows
    after: Rows
    codes: np.ndarray  # of `after`, for the evaluator


def read_pairs(codec: Codec, originals: Row, changed: Row) -> Pairs:
    """All unlisted categories share a code, so a move between two of them gets a further one."""
    before, after = codec.read(originals), codec.read(changed)
    codes = after.codes.copy()
    for position, feature in enumerate(codec.policy.features):
        if feature.open_ended:
            old, new = before.cells[feature.name], after.cells[feature.name]
            is_unlisted = (before.codes[:, position] == len(feature.values)) & (
                codes[:, position] == len(feature.values)
            )
            for row in np.flatnonzero(is_unlisted & (old != new)):
                codes[row, position] += value_lookup([old[row]]).find(new[row]) is None
    return Pairs(before, after, codes)


def moves_between(policy: CheckedPolicy, old: np.ndarray, new: np.ndarray) -> dict[str, Any]:
    """The new value of each feature that differs between two records."""
    features = ((policy.features[place], new[place]) for place in differs(old, new).nonzero()[0])
    return {feature.name: feature.value_of(float(code)) for feature, code in features}
