"""Into and out of pandas, whose cost for each column would outweigh a whole explanation."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ifonly.ir.diagnostics import DataError, Diagnostic

try:
    from pandas.api.internals import create_dataframe_from_blocks
except ImportError:  # pandas 2
    create_dataframe_from_blocks = None

# Up to here, reading cell by cell is faster than asking pandas for each column.
_FEW_ROWS = 64

Row: TypeAlias = Mapping[Any, Any] | pd.Series | pd.DataFrame


def as_frame(row: Row) -> pd.DataFrame:
    """A dict, a Series or a frame of one row, as a frame of one row."""
    if isinstance(row, pd.DataFrame):
        if len(row) != 1:
            raise DataError(
                Diagnostic(
                    "not-a-row",
                    f"expected one row, but the frame has {len(row)}",
                    "pass one row, such as `frame.iloc[0]`, or use `explain_many`",
                )
            )
        return row
    table = Table(row)
    cells = np.empty((1, len(table.headers)), dtype=object)
    for place in range(len(table.headers)):
        cells[0, place] = table.column(place)[0]
    return pd.DataFrame(cells, columns=pd.Index(table.headers, dtype=object), dtype=object)


def headers_of(rows: Row) -> Sequence[Any]:
    return rows.columns.tolist() if isinstance(rows, pd.DataFrame) else Table(rows).headers


class Table:
    """The columns of a frame or a single row, by place: lists if short, and else Series."""

    def __init__(self, source: Row) -> None:
        self._columns: list[Any] | None = None
        self._source: Any = source
        if isinstance(source, tuple) and hasattr(source, "_asdict"):  # from `itertuples`
            source = source._asdict()
        if isinstance(source, pd.DataFrame):
            self.headers, self.length = tuple(source.columns.tolist()), len(source)
            if self.length <= _FEW_ROWS:
                self._columns = source.to_numpy(dtype=object).T.tolist()
                for place, dtype in enumerate(source.dtypes.tolist()):
                    if dtype.kind == "f" and dtype.itemsize < 8:
                        self._columns[place] = list(source.iloc[:, place].array)
        elif isinstance(source, pd.Series):
            self.headers, self.length = tuple(source.index.tolist()), 1
            self._columns = [[cell] for cell in source.to_numpy()]
        elif isinstance(source, Mapping):
            self.headers, self.length = tuple(source), 1
            self._columns = [[cell] for cell in source.values()]
        else:
            raise DataError(
                Diagnostic(
                    "not-a-row",
                    f"a value of type `{type(source).__name__}` has no column names",
                    "pass a dict, a Series or a DataFrame",
                )
            )

    def column(self, place: int) -> Any:
        if self._columns is None:
            return self._source.iloc[:, place]
        return self._columns[place]


def frame_of(columns: pd.Index, arrays: Sequence[np.ndarray], length: int) -> pd.DataFrame:
    """A frame of the arrays, each with its own type."""
    if create_dataframe_from_blocks is None:
        return pd.DataFrame(dict(zip(columns, arrays, strict=True)), index=pd.RangeIndex(length))
    places: dict[np.dtype, list[int]] = {}
    for place, array in enumerate(arrays):
        places.setdefault(array.dtype, []).append(place)
    blocks = [
        (
            np.concatenate([arrays[each] for each in block]).reshape(len(block), length),
            np.array(block),
        )
        for block in places.values()
    ]
    # A view, so that a model which renames the columns does not rename ours.
    return create_dataframe_from_blocks(blocks, pd.RangeIndex(length), columns.view())
