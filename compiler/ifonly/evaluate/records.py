"""Between the cells of a table, the codes of records, and the frame that a model is given."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ifonly.evaluate.batch import differs
from ifonly.evaluate.columns import BooleanColumn, CategoryColumn, ColumnCodec, NumberColumn
from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.frames import Row, Table, frame_of
from ifonly.evaluate.frames import as_frame as as_frame
from ifonly.evaluate.groups import GroupCodec
from ifonly.evaluate.headers import find_columns, missing_column
from ifonly.evaluate.spelling import plain_cell
from ifonly.ir.diagnostics import DataError
from ifonly.ir.features import Column, Feature, Kind
from ifonly.ir.numbers import plain
from ifonly.ir.rules import CheckedPolicy


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows that have been read. The codes and cells of a row with a problem mean nothing."""

    codes: np.ndarray  # (rows, features)
    problems: list[str | None]
    cells: dict[str, np.ndarray]  # by column, spelt as the model knows them
    ids: list[Any]  # None, where there is no id

    def __len__(self) -> int:
        return len(self.codes)


class Codec:
    """Reads rows for a policy, and writes records for a model with these columns."""

    def __init__(self, policy: CheckedPolicy, columns: Sequence[Column] = ()) -> None:
        self.policy = policy
        self.columns = tuple(each.name for each in columns) or policy.columns
        self._index = pd.Index(self.columns)
        self._id_column: str | None = getattr(policy, "id_column", None)
        self._groups = {each.name: GroupCodec(each) for each in policy.features if each.group}
        model = {each.name: each for each in columns}
        self._codecs: dict[str, ColumnCodec] = {}
        for feature in policy.features:
            self._codecs[feature.name] = _own_codec(feature, model.get(feature.name))
            for name in self._groups[feature.name].columns if feature.group else ():
                self._codecs[name] = BooleanColumn(
                    name, feature, model.get(name), is_indicator=True
                )
        # The model's columns that the policy does not know reach the model as they are.
        self._unlisted = [name for name in self.columns if name not in self._codecs]
        for name in self._unlisted:
            feature = Feature(name, Kind.CATEGORY, open_ended=True)
            self._codecs[name] = CategoryColumn(name, feature, model[name])
        self._last_headers: tuple[tuple[Hashable, ...], dict[str, int]] | None = None

    def read(self, frame: Row) -> Rows:
        """Read a frame, or one row as a dict or a Series. An absent column is a DataError."""
        table = Table(frame)
        places = self._places(table.headers)
        cells: dict[str, np.ndarray] = {}
        faults: dict[int, list[str]] = {}

        def note(problems: dict[int, str]) -> None:
            for row, problem in problems.items():
                faults.setdefault(row, []).append(problem)

        def read_column(name: str) -> np.ndarray:
            column_codes, cells[name], problems = self._codecs[name].read(
                table.column(places[name])
            )
            if problems:
                note(problems)
            return column_codes

        def of_sound_rows(problems: dict[int, str]) -> dict[int, str]:
            return {row: problem for row, problem in problems.items() if row not in faults}

        features = self.policy.features
        codes = np.full((table.length, len(features)), np.nan)
        computed = []
        for position, feature in enumerate(features):
            if feature.name in places:
                codes[:, position] = read_column(feature.name)
            elif feature.formula is not None:
                computed.append(feature.name)
            else:
                group = self._groups[feature.name]
                bits = np.column_stack([read_column(name) for name in group.columns])
                codes[:, position], problems = group.read(bits)
                note(of_sound_rows(problems))
        if computed:
            codes = self._evaluator.compute(codes, computed)
        for name in dict.fromkeys([*computed, *self._groups]):
            feature, column = self.policy.feature(name), codes[:, self.policy.positions[name]]
            if feature.is_number and feature.group:
                group = self._groups[name]
                if given := [at for at, each in enumerate(group.columns) if each in places]:
                    bits = np.column_stack([read_column(group.columns[at]) for at in given])
                    note(of_sound_rows(group.disagreements(column, bits, given)))
            if any(each not in cells for each in feature.columns):
                cells.update(self.cells(feature, column) | cells)
        for name in self._unlisted:
            read_column(name)

        messages: list[str | None] = [None] * table.length
        for row, found in faults.items():
            messages[row] = "; ".join(found)
        return Rows(codes, messages, cells, self._ids(table, places))

    def cells(self, feature: Feature | str, codes: np.ndarray) -> dict[str, np.ndarray]:
        """The cells that spell these codes, for each of the feature's columns."""
        feature = self.policy.feature(feature) if isinstance(feature, str) else feature
        codes = np.array(codes, dtype=float)
        cells = {}
        if feature.is_number or not feature.group:
            cells[feature.name] = self._codecs[feature.name].spell(codes)
        if feature.group:
            group = self._groups[feature.name]
            for name, bits in zip(group.columns, group.bits(codes).T, strict=True):
                cells[name] = self._codecs[name].spell(bits)
        return cells

    def frame(self, rows: Rows, which: np.ndarray, codes: np.ndarray | None = None) -> pd.DataFrame:
        """The model's columns for the originals `which`, moved to the codes if there are any."""
        which = np.asarray(which, dtype=np.intp)
        return frame_of(self._index, self._arrays(rows, which, codes), len(which))

    def record(self, rows: Rows, index: int, codes: np.ndarray | None = None) -> dict[str, Any]:
        """One row of `frame`, as plain Python values."""
        arrays = self._arrays(rows, np.array([index]), codes)
        cells = (array.item() for array in arrays)
        return {
            name: plain(cell) if isinstance(cell, float) else cell
            for name, cell in zip(self.columns, cells, strict=True)
        }

    def values(self, rows: Rows, index: int, codes: np.ndarray | None = None) -> dict[str, Any]:
        """A row, or a record made from it, by feature and spelt as in the policy."""
        record = (rows.codes[index] if codes is None else np.ravel(codes)).tolist()
        values = {}
        for feature, code in zip(self.policy.features, record, strict=True):
            if feature.open_ended and code >= len(feature.values):
                cell = plain_cell(rows.cells[feature.name][index])
                values[feature.name] = plain(cell) if isinstance(cell, float) else cell
            else:
                values[feature.name] = feature.value_of(code)
        return values

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_evaluator"}

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(CheckedPolicy(self.policy.features))

    def _arrays(self, rows: Rows, which: np.ndarray, codes: np.ndarray | None) -> list[np.ndarray]:
        arrays = {name: rows.cells[name].take(which) for name in self.columns}
        if codes is not None:
            codes = np.atleast_2d(codes)
            changed = differs(rows.codes.take(which, axis=0), codes)
            for position in np.flatnonzero(changed.any(axis=0)).tolist():
                feature, moved = self.policy.features[position], changed[:, position].nonzero()[0]
                new = codes[moved, position]
                for name, cells in self.cells(feature, new).items():
                    if name in arrays:
                        arrays[name] = self._with_cells(name, arrays[name], moved, new, cells)
        return [self._narrowed(name, array) for name, array in arrays.items()]

    def _with_cells(
        self, name: str, array: np.ndarray, moved: np.ndarray, codes: np.ndarray, cells: np.ndarray
    ) -> np.ndarray:
        codec = self._codecs[name]
        if isinstance(codec, BooleanColumn) and codec.echoes_rows and array.dtype == object:
            cells = codec.spell_like(codes, array[moved])
        if cells.dtype != array.dtype:
            array = array.astype(np.result_type(array, cells))
        array[moved] = cells
        return array

    def _narrowed(self, name: str, array: np.ndarray) -> np.ndarray:
        """The array in the column's own type, unless one of its own cells needs a wider one.

        An empty cell in some other row must not change what the model is given for this one.
        """
        codec = self._codecs[name]
        usual = codec.domain.dtype
        if array.dtype == usual or codec.feature.open_ended:
            return array
        if array.dtype == object and any(isinstance(cell, str) for cell in array):
            return array
        if usual.kind == "O":
            return array.astype(object)
        numbers = array.astype(float)
        with np.errstate(invalid="ignore"):
            narrow = numbers.astype(usual)
        return narrow if (narrow == numbers).all() else numbers

    def _places(self, headers: tuple[Hashable, ...]) -> dict[str, int]:
        """Where each column to be read is."""
        if self._last_headers and self._last_headers[0] == headers:
            return self._last_headers[1]
        wanted = [*self._codecs, *filter(None, [self._id_column])]
        places = find_columns(list(dict.fromkeys(wanted)), headers)
        absent = [name for name in self._unlisted if name not in places]
        for feature in self.policy.features:
            if feature.formula is not None:
                continue
            if feature.is_number or not feature.group:
                absent += [] if feature.name in places else [feature.name]
            elif all(name in places for name in feature.columns):
                places.pop(feature.name, None)
            elif feature.name not in places or any(name in places for name in feature.columns):
                # A group may also be given by its value, in one column of the feature's name.
                absent += [name for name in feature.columns if name not in places]
        if absent:
            spare = [header for at, header in enumerate(headers) if at not in places.values()]
            raise DataError(*(missing_column(name, spare) for name in absent))
        self._last_headers = headers, places
        return places

    def _ids(self, table: Table, places: dict[str, int]) -> list[Any]:
        if self._id_column not in places:
            return [None] * table.length
        return [plain_cell(cell) for cell in table.column(places[self._id_column])]


def _own_codec(feature: Feature, model: Column | None) -> ColumnCodec:
    kinds = {Kind.NUMBER: NumberColumn, Kind.BOOLEAN: BooleanColumn}
    return kinds.get(feature.kind, CategoryColumn)(feature.name, feature, model)
