"""What `data` says about each column."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import pandas as pd

from ifonly.evaluate.headers import find_columns
from ifonly.evaluate.records import Codec
from ifonly.evaluate.spelling import folded, number_in, plain_cell, value_lookup
from ifonly.ir.expressions import Category
from ifonly.ir.features import Feature
from ifonly.ir.numbers import exact, plain
from ifonly.ir.rules import CheckedPolicy
from ifonly.readers import limits
from ifonly.readers.literals import truth_of

# In codes as short as `Aa` and `AA`, case may carry meaning.
_LONGEST_CODE = 3


@dataclass(frozen=True, eq=False)
class Profile:
    """A column's distinct values, without the missing ones."""

    numbers: np.ndarray  # ascending
    words: tuple[Category, ...] = ()  # those that are not numbers
    cells: tuple[Category, ...] = ()  # all of them as spelt, unless they are plain numbers
    is_ordered: bool = False  # an ordered pandas categorical
    is_categorical: bool = False

    @property
    def is_empty(self) -> bool:
        return not self.words and not len(self.numbers)

    @property
    def categories(self) -> tuple[Category, ...]:
        return self.cells or tuple(map(plain, self.numbers.tolist()))

    @property
    def is_boolean(self) -> bool:
        few = len(self.numbers) + len(self.words) <= 12
        return few and all(truth_of(each) is not None for each in self.categories)

    @property
    def bounds(self) -> tuple[Fraction, Fraction]:
        return exact(self.numbers[0]), exact(self.numbers[-1])

    @property
    def finest_place(self) -> Fraction:
        for places in range(limits.DIGITS):
            if (np.round(self.numbers, places) == self.numbers).all():
                return Fraction(1, 10**places)
        return Fraction(1, 10**limits.DECIMAL_PLACES)


class Sample:
    """The table behind `data`. Each column is profiled once, when first asked for."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.columns = tuple(map(str, frame.columns))
        self._profiles: dict[tuple, Profile] = {}
        self._combinations: dict[tuple[Feature, ...], frozenset] = {}

    def places(self, names: Sequence[str]) -> dict[str, int]:
        return find_columns(names, self.columns)

    def profile(self, place: int, missing: tuple[Category, ...], any_case: bool = True) -> Profile:
        key = place, missing, any_case
        if key not in self._profiles:
            self._profiles[key] = _profile(self.frame.iloc[:, place], missing, any_case)
        return self._profiles[key]

    def combinations(self, features: tuple[Feature, ...]) -> frozenset:
        """The values that the features take together, in the rows where they can be read."""
        if features not in self._combinations:
            stored = CheckedPolicy(tuple(replace(each, formula=None) for each in features))
            rows = Codec(stored).read(self.frame)
            readable = rows.codes[[problem is None for problem in rows.problems]]
            distinct = pd.DataFrame(readable).drop_duplicates()
            columns = (_values(each, distinct[at]) for at, each in enumerate(features))
            self._combinations[features] = frozenset(zip(*columns, strict=True))
        return self._combinations[features]


def _values(feature: Feature, codes: pd.Series) -> list:
    places, distinct = codes.factorize()
    values = [exact(code) if feature.is_number else feature.value_of(code) for code in distinct]
    values.append(None)  # a missing value has the place -1
    return [values[place] for place in places.tolist()]


def _profile(column: pd.Series, missing: tuple[Category, ...], any_case: bool) -> Profile:
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if column.dtype.kind in "iuf":
        numbers = np.unique(column.dropna().to_numpy())
        # Widening a float32 would turn its 0.1 into 0.10000000149.
        is_narrow = numbers.dtype.kind == "f" and numbers.itemsize < 8
        numbers = (numbers.astype(str) if is_narrow else numbers).astype(float)
        codes = [code for code in map(number_in, missing) if code is not None]
        return Profile(numbers[np.isfinite(numbers) & ~np.isin(numbers, codes)])
    is_missing = value_lookup(missing)
    counts: Counter[Category] = Counter()
    try:
        tally = column.value_counts(sort=False)
    except TypeError:  # a cell holds a list, say
        tally = column.dropna().map(str).value_counts(sort=False)
    for raw, count in tally.items():
        cell = plain_cell(raw)
        if cell is not None and (not missing or is_missing.find(cell) is None):
            counts[cell if isinstance(cell, bool | str | int | float) else str(cell)] += count
    cells = _one_spelling_each(counts, any_case)
    is_ordered = is_categorical and bool(column.cat.ordered)
    read = {cell: _quantity(cell) for cell in cells}
    if not is_ordered:
        cells.sort(key=lambda cell: (read[cell] is None, read[cell] or 0, str(cell)))
    return Profile(
        np.unique([number for number in read.values() if number is not None]),
        tuple(cell for cell in cells if read[cell] is None),
        tuple(cells),
        is_ordered,
        is_categorical,
    )


def _quantity(cell: Category) -> float | None:
    """The number in a cell, unless it is a truth value or a code such as 007."""
    if isinstance(cell, bool) or (isinstance(cell, str) and re.match(r"\s*0[0-9]", cell)):
        return None
    number = number_in(cell)
    return number if number is not None and np.isfinite(number) else None


def _one_spelling_each(counts: Counter[Category], any_case: bool) -> list[Category]:
    """`Own` and `own ` are one category, spelt as it most often is."""
    spellings: dict[str, list[Category]] = {}
    for cell in counts:
        text = str(cell).strip()
        key = folded(text) if any_case and len(text) > _LONGEST_CODE else text
        spellings.setdefault(key, []).append(cell)
    return [min(each, key=lambda cell: (-counts[cell], str(cell))) for each in spellings.values()]
