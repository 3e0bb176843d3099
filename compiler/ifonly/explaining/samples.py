"""The real rows given as `within`."""

import os
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ifonly.ir.diagnostics import Diagnostic, OptionError
from ifonly.models.fingerprints import fingerprint
from ifonly.tables.reading import read_table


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
