"""One column's cells: read into codes, and spelt again as the model knows them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ifonly.evaluate.spelling import number_in, plain_cell, truth_in, value_lookup, words_like
from ifonly.ir.diagnostics import nearest, printable
from ifonly.ir.features import Column, Feature
from ifonly.ir.numbers import plain

# Floats hold every whole number up to here, with room for sums.
LARGEST_NUMBER = 1e15
_MOST_REMEMBERED = 10_000
_MOST_SHOWN = 8


class BadCell(Exception):
    """Its text finishes the sentence "column `x` holds `y`, which ..."."""


class ReadColumn(NamedTuple):
    codes: np.ndarray
    cells: np.ndarray
    problems: dict[int, str]  # by row


def cell_array(cells: Sequence[Any], *, keep_objects: bool = False) -> np.ndarray:
    """The cells in an array of the narrowest type that changes none of them."""
    types = set(map(type, cells))
    if not keep_objects and types <= {bool, int, float}:
        typed = np.array(cells)
        if typed.dtype.kind in "bif":
            return typed
    return np.fromiter(cells, dtype=object, count=len(cells))


def shown(cell: Any) -> str:
    text = str(plain(cell) if isinstance(cell, float) and abs(cell) <= LARGEST_NUMBER else cell)
    return f"`{printable(text if len(text) <= 60 else text[:57] + '...')}`"


class ColumnCodec:
    """What all kinds of column share: empty cells, missing codes and the model's spelling."""

    def __init__(self, name: str, feature: Feature, model: Column | None) -> None:
        self.name = name
        self.feature = feature
        self._is_numeric = model.numeric if model else None
        categories = model.categories if model and model.categories else ()
        self._trained = value_lookup(each for each in categories if plain_cell(each) is not None)
        self._has_text = any(isinstance(each, str) for each in (*categories, *feature.values))
        self._missing = value_lookup(feature.missing)
        self._remembered: dict[tuple[type, Any], tuple[float, Any, str | None]] = {}
        self.domain = np.zeros(1)  # the cells of the feature's values, if it has a list of them

    @property
    def is_text(self) -> bool:
        """Whether the model expects objects, even of a column whose cells are all empty."""
        return self.domain.dtype == object or (self.feature.open_ended and self._has_text)

    def read(self, cells: "list[Any] | pd.Series") -> ReadColumn:
        if isinstance(cells, list):
            return self._read_each(cells)
        try:
            places, distinct = cells.factorize(use_na_sentinel=False)
        except TypeError:  # a cell holds a list, say
            return self._read_each(list(cells))
        codes, spelt, faults = self._read_each(list(np.asarray(distinct)))
        bad_rows = np.isin(places, list(faults)).nonzero()[0].tolist() if faults else []
        problems = {row: faults[places[row]] for row in bad_rows}
        return ReadColumn(codes[places], spelt[places], problems)

    def spell(self, codes: np.ndarray) -> np.ndarray:
        """The cells for codes of the domain. A missing value is an empty cell."""
        is_missing = np.isnan(codes)
        if not is_missing.any():
            return self.domain[codes.astype(np.intp)]
        return np.append(self.domain, math.nan)[np.where(is_missing, -1, codes).astype(np.intp)]

    def as_trained(self, value: Any) -> Any:
        place = self._trained.find(value)
        if place is not None:
            return plain_cell(self._trained.known[place])
        if self._is_numeric and isinstance(value, str) and (number := number_in(value)) is not None:
            return number
        return value

    def _interpret(self, cell: Any) -> tuple[float, Any]:
        """The code and the model's cell for a cell that is not missing. Raises BadCell."""
        raise NotImplementedError

    def _read_each(self, cells: list[Any]) -> ReadColumn:
        entries = [self._recall(cell) for cell in cells]
        codes, spelt, faults = zip(*entries, strict=True) if entries else ((), (), ())
        problems = {row: text for row, text in enumerate(faults) if text} if any(faults) else {}
        array = cell_array(spelt, keep_objects=self.is_text)
        return ReadColumn(np.array(codes, dtype=float), array, problems)

    def _recall(self, cell: Any) -> tuple[float, Any, str | None]:
        try:
            return self._remembered[type(cell), cell]
        except TypeError:
            return self._read_cell(cell)
        except KeyError:
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            entry = self._remembered[type(cell), cell] = self._read_cell(cell)
            return entry

    def _read_cell(self, raw: Any) -> tuple[float, Any, str | None]:
        cell = plain_cell(raw)
        if cell is None:
            return math.nan, math.nan, None
        place = None if self._is_listed(cell) else self._missing.find(cell)
        if place is not None:
            code = self.as_trained(self._missing.known[place])
            # A model of numbers cannot have been given `?`: it knows that cell as an empty one.
            return math.nan, math.nan if self._is_numeric and isinstance(code, str) else code, None
        try:
            return *self._interpret(cell), None
        except BadCell as fault:
            # The stand-in keeps the column's type as the other rows have it.
            stand_in = self.domain[:1].tolist()[0] if len(self.domain) else 0
            return math.nan, stand_in, f"column `{self.name}` holds {shown(cell)}, which {fault}"

    def _is_listed(self, cell: Any) -> bool:
        return isinstance(cell, str) and cell in self.feature.values


def _checked_number(cell: Any) -> float:
    number = number_in(cell)
    if number is None or math.isnan(number):
        has_digits = isinstance(cell, str) and any(map(str.isdigit, cell))
        raise BadCell(
            "is not a plain number: write it as 1234.5, with no separator or unit"
            if has_digits
            else "is not a number: if it means that there is no value, list it under `missing`"
        )
    if abs(number) > LARGEST_NUMBER:
        raise BadCell(f"is too large: numbers may be up to {LARGEST_NUMBER:.0e} in size")
    return number + 0.0


class NumberColumn(ColumnCodec):
    def __init__(self, name: str, feature: Feature, model: Column | None) -> None:
        super().__init__(name, feature, model)
        if self._trained.known:  # the model takes these numbers for categories
            self.domain = cell_array([plain_cell(each) for each in self._trained.known])

    def read(self, cells: "list[Any] | pd.Series") -> ReadColumn:
        if isinstance(cells, list) or cells.dtype not in (np.int64, np.float64):
            return super().read(cells)
        numbers = cells.to_numpy(dtype=float) + 0.0
        if self._trained.known or (np.abs(numbers) > LARGEST_NUMBER).any():
            return super().read(cells)
        codes = [code for code in map(number_in, self.feature.missing) if code is not None]
        return ReadColumn(np.where(np.isin(numbers, codes), np.nan, numbers), numbers, {})

    def spell(self, codes: np.ndarray) -> np.ndarray:
        if not self._trained.known:
            return codes
        distinct, places = np.unique(codes, return_inverse=True)
        return cell_array([self.as_trained(each) for each in distinct.tolist()])[places]

    def _interpret(self, cell: Any) -> tuple[float, Any]:
        number = _checked_number(cell)
        return number, self.as_trained(number)

    def as_trained(self, value: Any) -> Any:
        is_plain = not self._trained.known and not isinstance(value, str)
        return float(value) if is_plain else super().as_trained(value)


class CategoryColumn(ColumnCodec):
    def __init__(self, name: str, feature: Feature, model: Column | None) -> None:
        super().__init__(name, feature, model)
        self._values = value_lookup(feature.values)
        self._spelt = [self.as_trained(value) for value in feature.values]
        self.domain = cell_array(self._spelt)

    def _interpret(self, cell: Any) -> tuple[float, Any]:
        place = self._values.find(cell)
        if place is not None:
            return place, self._spelt[place]
        if not self.feature.open_ended:
            raise BadCell(f"is not one of its values: {self._hint(cell)}")
        if self._is_numeric and self._trained.find(cell) is None:
            truth = truth_in(cell)
            return len(self._spelt), _checked_number(cell if truth is None else truth)
        return len(self._spelt), self.as_trained(cell.strip() if isinstance(cell, str) else cell)

    def _hint(self, cell: Any) -> str:
        values = self.feature.values
        if isinstance(cell, str) and (guess := nearest(cell[:200], map(str, values))):
            return f"did you mean {shown(guess)}?"
        rest = f" and {len(values) - _MOST_SHOWN} more" if len(values) > _MOST_SHOWN else ""
        return f"the policy knows {', '.join(map(shown, values[:_MOST_SHOWN]))}{rest}"


class BooleanColumn(ColumnCodec):
    """A boolean feature's column, or one of a group's."""

    def __init__(
        self, name: str, feature: Feature, model: Column | None, *, is_indicator: bool = False
    ) -> None:
        super().__init__(name, feature, model)
        stated = None if is_indicator else feature.spelling
        self._stated = value_lookup(stated or ())
        trained = {self._truth(each): plain_cell(each) for each in self._trained.known}
        trained.pop(None, None)
        # With nothing else to go by, a function gets `yes` from a row that says `yes`.
        self.echoes_rows = not (trained or stated or self._is_numeric or is_indicator)
        usual = (0, 1) if self._is_numeric or is_indicator else stated or (False, True)
        if len(trained) == 1:
            usual = words_like(*trained.values()) or usual
        self._pair = [trained.get(truth, usual[truth]) for truth in (False, True)]
        self.domain = cell_array(self._pair)

    def spell_like(self, codes: np.ndarray, originals: np.ndarray) -> np.ndarray:
        """The cells for the codes, each in the words of its original."""
        places, distinct = pd.factorize(originals, use_na_sentinel=False)
        pairs = [[*(words_like(each) or self._pair), math.nan] for each in distinct]
        return np.array(pairs, dtype=object)[places, np.fmin(codes, 2).astype(np.intp)]

    def _truth(self, cell: Any) -> bool | None:
        place = self._stated.find(cell)
        return truth_in(cell) if place is None else bool(place)

    def _interpret(self, cell: Any) -> tuple[float, Any]:
        truth = self._truth(cell)
        if truth is None:
            raise BadCell("is neither true nor false: write true/false, 1/0 or yes/no")
        return truth, ((self.echoes_rows and words_like(cell)) or self._pair)[truth]
