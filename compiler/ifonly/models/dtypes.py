"""The pandas types that a black box was written for, which only the policy's `data` can show."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

if TYPE_CHECKING:
    from ifonly.policy import Policy

_TIMES = ("datetime", "timedelta", "period")


@dataclass(frozen=True)
class Dtypes:
    """Records hold only numbers, truth values and text. This makes them categoricals and dates."""

    of_data: dict[str, Any] = field(default_factory=dict)
    untyped: tuple[str, ...] = ()  # the cells of these are the rows' own objects

    @classmethod
    def of(cls, policy: "Policy") -> Self:
        columns = () if policy.data is None else policy.data.items()
        of_data = {}
        for name, cells in columns:
            is_time = cells.dtype.kind in "mM" or isinstance(cells.dtype, pd.PeriodDtype)
            if is_time or isinstance(cells.dtype, pd.CategoricalDtype):
                of_data[str(name)] = cells.dtype
        return cls(of_data, tuple(each.name for each in policy.features if each.open_ended))

    def without(self, columns: Collection[str]) -> Self:
        """For a model that has itself shown how it takes these columns."""
        kept = {name: dtype for name, dtype in self.of_data.items() if name not in columns}
        return replace(self, of_data=kept)

    def is_time(self, column: str) -> bool:
        return column in self.of_data and not isinstance(self.of_data[column], pd.CategoricalDtype)

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A copy, so that a model which edits its argument cannot change our records."""
        typed = frame.copy()
        for name in frame.columns:
            dtype = self.of_data.get(name)
            if isinstance(dtype, pd.CategoricalDtype):
                typed[name] = _categorical(frame[name], dtype)
            elif dtype is not None:
                typed[name] = frame[name].astype(object).astype(dtype)
            elif name in self.untyped and pd.api.types.infer_dtype(frame[name]) in _TIMES:
                typed[name] = frame[name].infer_objects()
        return typed


def _categorical(cells: pd.Series, dtype: pd.CategoricalDtype) -> pd.Categorical:
    """The data's categories keep their codes, and any other value is added after them."""
    known = dtype.categories.tolist()
    places, distinct = cells.factorize()
    # A record has the text of a category that is neither text nor a number, such as an interval.
    codes = {str(each): code for code, each in enumerate(known)}
    codes |= {each: code for code, each in enumerate(known)}
    if unseen := [each for each in distinct.tolist() if each not in codes]:
        codes |= {each: code for code, each in enumerate(unseen, len(known))}
        dtype = pd.CategoricalDtype([*known, *unseen], dtype.ordered)
    recoded = pd.Index([*(codes[each] for each in distinct.tolist()), -1])
    return pd.Categorical.from_codes(recoded[places], dtype=dtype)
