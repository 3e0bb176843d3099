"""What the cells of a column mean. It is decided once for a file, so every chunk reads alike."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

# What a format hands over: text as it was typed, or a number that the file stores as one.
Cell = str | int | float

_EXPONENT = r"(?:[eE][+-]?[0-9]{1,3})?"
_SPACERS = " '’\xa0\u202f\u2009"
_WHOLE = re.compile(r"-?[1-9][0-9]{0,14}|0")
# Past this a float no longer holds every whole number, so the digits are a name, not an amount.
_LARGEST_EXACT = 2**53


def _number_pattern(mark: str, grouper: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?P<by>[{grouper}{_SPACERS}])[0-9]{{3}}(?:(?P=by)[0-9]{{3}})*"
    whole = rf"(?:0|[1-9][0-9]{{0,30}}|{grouped})"
    return re.compile(rf"[+-]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}")


_PATTERNS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("", "", "," + _SPACERS),
    ",": str.maketrans(",", ".", "." + _SPACERS),
}
_TO_ASCII = str.maketrans("０１２３４５６７８９．，＋－−", "0123456789.,+--")


def tidy(text: str) -> str:
    """Text without the padding that exports add, and with its accents in one standard form."""
    text = text.strip().rstrip("\0")
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def number_in(cell: Cell, mark: str) -> float | None:
    """The number in a tidy cell, if `mark` is the decimal mark. `007` is no number but a name."""
    if isinstance(cell, str):
        if _WHOLE.fullmatch(cell):
            return float(cell)
        cell = cell if cell.isascii() else cell.translate(_TO_ASCII)
        if not _PATTERNS[mark].fullmatch(cell):
            return None
        cell = cell.translate(_TO_PYTHON[mark])
        cell = int(cell) if cell.lstrip("+-").isdigit() else float(cell)
    if isinstance(cell, int):
        return float(cell) if abs(cell) <= _LARGEST_EXACT else None
    return cell if math.isfinite(cell) else None


def is_number(cell: Cell) -> bool:
    return number_in(cell, ".") is not None or number_in(cell, ",") is not None


@dataclass(frozen=True, slots=True)
class Sighting:
    line: int
    text: str


@dataclass(slots=True)
class Survey:
    """What has been seen in one column so far."""

    has_empty: bool = False
    has_number: bool = False
    has_truth: bool = False
    has_text: bool = False
    # The first cell that is a number under only one decimal mark, by that mark.
    needs: dict[str, Sighting] = field(default_factory=dict)
    # The first cell, like 1.234, that is a different number under each.
    ambiguous: Sighting | None = None
    fractional_under: set[str] = field(default_factory=set)

    def add(self, cells: Sequence[Cell], lines: Iterable[int]) -> None:
        first_lines: dict[Cell, int] = {}
        for cell, line in zip(cells, lines, strict=True):
            first_lines.setdefault(cell, line)
        for cell, line in first_lines.items():
            if isinstance(cell, str) and _WHOLE.fullmatch(cell):
                self.has_number = True
            else:
                self._add_one(tidy(cell) if isinstance(cell, str) else cell, line)

    def _add_one(self, cell: Cell, line: int) -> None:
        if cell == "":
            self.has_empty = True
            return
        readings = {mark: n for mark in ".," if (n := number_in(cell, mark)) is not None}
        if not readings:
            is_truth = str(cell).lower() in ("true", "false")
            self.has_truth |= is_truth
            self.has_text |= not is_truth
            return
        self.has_number = True
        for mark, number in readings.items():
            if not number.is_integer() or abs(number) > _LARGEST_EXACT:
                self.fractional_under.add(mark)
        if len(readings) == 1:
            self.needs.setdefault(next(iter(readings)), Sighting(line, str(cell)))
        elif readings["."] != readings[","]:
            self.ambiguous = self.ambiguous or Sighting(line, str(cell))

    def reading(self, mark: str) -> "Reading":
        has_text = self.has_text or bool(self.needs.keys() - {mark})
        if has_text or (self.has_truth and self.has_number):
            return Reading(object, mark)
        if self.has_truth:
            return Reading(object if self.has_empty else bool, truths=True)
        is_whole = not self.has_empty and mark not in self.fractional_under
        return Reading(np.int64 if is_whole else np.float64, mark)


@dataclass(frozen=True, slots=True)
class Reading:
    """How a column's cells become values. With no decimal mark, text stays as it was written."""

    dtype: type
    mark: str | None = None
    truths: bool = False

    def values(self, cells: Sequence[Cell]) -> np.ndarray:
        meanings = {cell: self._value(cell) for cell in set(cells)}
        return np.array(list(map(meanings.__getitem__, cells)), dtype=self.dtype)

    def _value(self, cell: Cell) -> Cell:
        cell = tidy(cell) if isinstance(cell, str) else cell
        if cell == "":
            return math.nan
        if self.truths:
            return str(cell).lower() == "true"
        number = number_in(cell, self.mark) if self.mark else None
        if number is not None and self.dtype is not object:
            return number
        # One `n/a` makes a column text. Its numbers are then respelt as Python reads them, or
        # the next reader would take the thousand in `1.200` for a little over one.
        if number is not None and isinstance(cell, str) and not _reads_as(cell, number):
            cell = number
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _reads_as(text: str, number: float) -> bool:
    try:
        return float(text) == number
    except ValueError:
        return False
