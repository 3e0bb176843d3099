"""What each column holds."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ifonly.evaluate.columns import LARGEST_NUMBER
from ifonly.evaluate.spelling import folded, number_in, plain_cell, truth_in
from ifonly.ir.features import Kind
from ifonly.ir.numbers import exact, plain
from ifonly.readers.limits import DEFAULT_GRID

_MOST_PLACES = 22  # beyond this, a power of ten is no exact float
_FEW_VALUES = 20
_NUMBERS_PER_STRAY = 10
_NEVER_A_CATEGORY = frozenset({"?", "??", "-", "--", ".", "n/a", "#n/a", "nan", "null", "<na>"})
_MAYBE_A_CATEGORY = frozenset({"na", "none", "unknown", "missing"})
_NEGATIVE_CODES = frozenset({-7, -8, -9, -77, -88, -97, -98, -99, -999, -9999, -99999, -999999})
_POSITIVE_CODES = frozenset({999, 9999, 99999, 999999, 9999999})


@dataclass
class Profile:
    name: str
    kind: Kind | None  # None if every cell is empty
    codes: np.ndarray  # numbers, 0 or 1, or places in `values`; NaN where missing
    values: list[Any] = field(default_factory=list)
    missing: list[Any] = field(default_factory=list)
    doubtful: list[Any] = field(default_factory=list)  # may be codes, but were kept as values
    strays: list[str] = field(default_factory=list)  # texts in a column of numbers

    @cached_property
    def ranked(self) -> np.ndarray:
        return np.sort(self.codes[~np.isnan(self.codes)])

    @cached_property
    def distinct(self) -> np.ndarray:
        return self.ranked[np.diff(self.ranked, prepend=-np.inf) != 0]

    @cached_property
    def finest_place(self) -> Fraction:
        """The largest of 1, 0.1, 0.01 and so on that divides every number."""
        numbers = self.distinct
        fitting = (each for each in range(_MOST_PLACES) if (numbers.round(each) == numbers).all())
        return Fraction(1, 10 ** next(fitting, _MOST_PLACES))

    def grid(self) -> dict[str, Fraction]:
        """The `min`, `max` and `step` that cover the numbers."""
        numbers, step = self.distinct, self.finest_place
        low, high = exact(numbers[0]), exact(numbers[-1])
        while (high - low) / step >= DEFAULT_GRID:
            step *= 10
        bounds = {"min": math.floor(low / step) * step, "max": math.ceil(high / step) * step}
        return bounds | {"step": step}


def profile(name: str, column: pd.Series) -> Profile:
    places, distinct = column.factorize()
    # Columns of many numbers are the common case, and the only ones that are slow cell by cell.
    is_numeric = column.dtype in (np.int64, np.float64)
    if is_numeric and len(distinct) > _FEW_VALUES and column.abs().max() <= LARGEST_NUMBER:
        return _measures(name, column.to_numpy(dtype=float), [])
    cells = [plain_cell(each) for each in np.asarray(distinct)]
    cells = [each.strip() if isinstance(each, str) else each for each in cells]

    def spread(codes: list[Any]) -> np.ndarray:
        """An empty cell has the place -1, and so takes the last code."""
        return np.array([*codes, None], dtype=float)[places]

    numbers = [None if isinstance(cell, bool) else number_in(cell) for cell in cells]
    numbers = [each if each is not None and math.isfinite(each) else None for each in numbers]
    texts = {cell for cell, number in zip(cells, numbers, strict=True) if number is None} - {None}
    marks = {cell for cell in texts if folded(str(cell)) in _NEVER_A_CATEGORY}
    maybe = {cell for cell in texts if folded(str(cell)) in _MAYBE_A_CATEGORY}
    known = sorted({number for number in numbers if number is not None})
    if not known and texts == marks:
        return Profile(name, None, spread([None] * len(cells)))

    codes = _number_codes(known)
    is_blank = [c is None or c in marks or n in codes for c, n in zip(cells, numbers, strict=True)]
    missing = [*sorted(marks), *map(plain, codes)]
    truths = [None if blank else truth_in(c) for c, blank in zip(cells, is_blank, strict=True)]
    has_both = {True, False} <= set(truths)
    is_worded = any(isinstance(cell, str) for cell in texts - marks)
    if truths.count(None) == sum(is_blank) and (has_both or not is_worded):
        return Profile(name, Kind.BOOLEAN, spread(truths), missing=missing)
    # A few stray texts among many numbers are damaged cells, and make no category of the column.
    strays = sorted(map(str, texts - marks - maybe))
    if len(known) > _NUMBERS_PER_STRAY * len(strays) and _are_measures(cells, known):
        found = _measures(name, spread(numbers), [*sorted(marks), *sorted(maybe)])
        return replace(found, strays=strays)

    # Spellings that differ in case or spacing are one value, spelt in the commonest way.
    keys = [None if cell is None or cell in marks else folded(str(cell)) for cell in cells]
    counts = Counter(dict(enumerate(np.bincount(places[places >= 0]).tolist())))
    spellings: dict[str, str] = {}
    for place, _ in counts.most_common():
        if (key := keys[place]) is not None:
            spellings.setdefault(key, str(cells[place]))
    order = {key: rank for rank, key in enumerate(sorted(spellings))}
    ranks = spread([None if key is None else order[key] for key in keys])
    values = [spellings[key] for key in order]
    return Profile(name, Kind.CATEGORY, ranks, values, sorted(marks), sorted(maybe))


def _measures(name: str, numbers: np.ndarray, marks: list[str]) -> Profile:
    known = np.unique(numbers[~np.isnan(numbers)]).tolist()
    codes = _number_codes(known)
    kept = np.where(np.isin(numbers, codes), np.nan, numbers)
    doubtful = _doubtful_numbers([each for each in known if each not in codes])
    return Profile(name, Kind.NUMBER, kept, [], [*marks, *map(plain, codes)], doubtful)


def _are_measures(cells: list[Any], numbers: list[float]) -> bool:
    """Not codes such as `007`, nor numbers too long to compute with."""
    is_padded = any(isinstance(c, str) and c[:1] == "0" and c[1:2].isdigit() for c in cells)
    return not is_padded and max(-numbers[0], numbers[-1]) <= LARGEST_NUMBER


def _number_codes(numbers: list[float]) -> list[float]:
    """Customary codes for "no value" that lie well apart from the other, sorted numbers."""
    negative = [each for each in numbers if each < 0]
    codes = negative if set(negative) <= _NEGATIVE_CODES else []
    rest = numbers[len(codes) :]
    if len(rest) > 2 and rest[-1] in _POSITIVE_CODES and rest[-1] > 5 * rest[-2]:
        codes = [*codes, rest[-1]]
    return codes if rest else []


def _doubtful_numbers(numbers: list[float]) -> list[int | float]:
    if len(numbers) < 3:
        return []
    is_low = numbers[0] == -1 and numbers[1] >= 0
    is_high = numbers[-1] in _POSITIVE_CODES and numbers[-1] > 2 * numbers[-2]
    return [plain(numbers[0])] * is_low + [plain(numbers[-1])] * is_high
