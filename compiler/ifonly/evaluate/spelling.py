"""Recognising a value however it was typed."""

import math
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|[+-]?inf(?:inity)?")
_WORD_PAIRS = (("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"))
_TRUTH_OF_WORD = {word: bool(place) for pair in _WORD_PAIRS for place, word in enumerate(pair)}


def plain_cell(cell: Any) -> Any:
    """The cell as a plain Python value, with None for every kind of empty cell."""
    if isinstance(cell, np.float32 | np.float16):
        # Widening would turn the 0.1 that the user sees into 0.10000000149.
        cell = float(str(cell))
    elif isinstance(cell, np.datetime64 | np.timedelta64):
        # `item` would give a count of nanoseconds.
        cell = pd.Timestamp(cell) if isinstance(cell, np.datetime64) else pd.Timedelta(cell)
    elif isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, str):
        return cell if cell.strip() else None
    if cell is pd.NA or cell is pd.NaT or (isinstance(cell, float) and math.isnan(cell)):
        return None
    return cell


def folded(text: str) -> str:
    """The text without differences of case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def number_in(cell: Any) -> float | None:
    if isinstance(cell, str):
        text = cell.strip().lower().replace("−", "-")
        return float(text) if _NUMBER.fullmatch(text) else None
    if not isinstance(cell, Real | Decimal):
        return None
    try:
        return float(cell)
    except OverflowError:
        return math.inf


def truth_in(cell: Any) -> bool | None:
    if isinstance(cell, str) and folded(cell) in _TRUTH_OF_WORD:
        return _TRUTH_OF_WORD[folded(cell)]
    number = number_in(cell)
    return bool(number) if number in (0, 1) else None


def words_like(cell: Any) -> tuple[str, str] | None:
    """The words for false and true in the style of a cell such as `Yes`.

    `true` and `false` are left out: every reader of tables takes those for booleans.
    """
    word = cell.strip() if isinstance(cell, str) else ""
    for no, yes in _WORD_PAIRS[1:]:
        if word.lower() in (no, yes):
            style = str.upper if word.isupper() else str.title if word.istitle() else str.lower
            return style(no), style(yes)
    return None


def _as_written(value: Any) -> Hashable:
    return value if isinstance(value, Hashable) else None


def _stripped(value: Any) -> Hashable:
    return value.strip() if isinstance(value, str) else None


def _any_case(value: Any) -> Hashable:
    return folded(str(value))


class Lookup:
    """Finds a value among known ones: as written if possible, and else ever more loosely.

    A loose spelling that fits two known values, as `a` fits `A` and ` a`, finds neither.
    """

    def __init__(self, known: Iterable[Any], *loosest: Callable[[Any], Hashable]) -> None:
        self.known = list(known)
        self._levels: list[tuple[Callable[[Any], Hashable], dict[Hashable, int | None]]] = []
        for key_of in (_as_written, _stripped, _any_case, *loosest):
            places: dict[Hashable, int | None] = {}
            for place, key in enumerate(map(key_of, self.known)):
                if key is not None:
                    places[key] = None if key in places else place
            self._levels.append((key_of, places))

    def find(self, value: Any) -> int | None:
        for key_of, places in self._levels if self.known else ():
            key = key_of(value)
            if key in places:
                return places[key]
        return None


def value_lookup(values: Iterable[Any]) -> Lookup:
    """Also takes `1`, `1.0` and `01` for one value."""
    return Lookup(values, number_in)
