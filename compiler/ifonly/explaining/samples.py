"""The real rows given as `within`."""

import os
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from ifonly.evaluate.batch import differs, nearest_steps
from ifonly.evaluate.records import Codec
from ifonly.ir.diagnostics import DataError, Diagnostic, OptionError
from ifonly.ir.origins import Origin
from ifonly.ir.rules import CheckedPolicy
from ifonly.models.fingerprints import fingerprint
from ifonly.models.real_rows import finest_steps
from ifonly.policy import Policy
from ifonly.search.trial.sample_route import SampleRoute
from ifonly.tables.reading import read_table

_DESCRIPTION = "asked only about the sample's records, so answers are the best among those"


@dataclass(frozen=True, eq=False)
class Sample:
    frame: pd.DataFrame
    fingerprint: str

    @classmethod
    def of(cls, given: Any) -> "Sample":
        if isinstance(given, Sample):
            return given
        frame = read_table(given) if isinstance(given, str | os.PathLike) else given
        if not isinstance(frame, pd.DataFrame):
            message = f"`within` cannot be a `{type(given).__name__}`"
            raise OptionError(
                Diagnostic("bad-option", message, "give a DataFrame, or a file's path")
            )
        return cls(frame, fingerprint(frame))


class Offer:
    """A sample as read for a policy. Its own `policy` has steps fine enough for the real values."""

    def __init__(self, sample: Sample, policy: Policy, codec: Codec) -> None:
        try:
            rows = codec.read(sample.frame)
        except DataError as error:
            origin = Origin(sample.frame.attrs.get("file"))
            raise DataError(
                *(
                    replace(each, message=f"in the sample, {each.message}", origin=origin)
                    for each in error.diagnostics
                )
            ) from None
        is_read = np.array([problem is None for problem in rows.problems], dtype=bool)
        self._records = rows.codes[is_read]
        open_ended = (each.name for each in policy.features if each.open_ended)
        self._cells = {name: rows.cells[name][is_read] for name in open_ended}
        self.note = None
        if len(unread := np.flatnonzero(~is_read)):
            self.note = (
                f"{len(unread):,} of the sample's rows cannot be read and were left out"
                f" (in row {unread[0]}, {rows.problems[unread[0]]})"
            )
        self._refined: dict[int, Fraction] = {}
        for at, finest in finest_steps(policy).items():
            step, values = policy.features[at].stride, self._records[:, at]
            while step > finest and differs(values, nearest_steps(values, step)).any():
                self._refined[at] = step = step / 10
        features = (
            replace(each, step=self._refined.get(at, each.step))
            for at, each in enumerate(policy.features)
        )
        self.policy = replace(policy, features=tuple(features))

    def route(self, policy: CheckedPolicy) -> SampleRoute:
        """`policy` is this one's, perhaps without its limits."""
        return SampleRoute(policy, self._records, self._cells, _DESCRIPTION, self._refined)
