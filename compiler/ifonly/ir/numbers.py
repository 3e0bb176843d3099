"""Exact numbers. A float stands for its shortest decimal, so 0.1 is one tenth."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction


def exact(number: float | int | Fraction) -> Fraction:
    if isinstance(number, int | Fraction):
        return Fraction(number)
    number = float(number)
    return Fraction(int(number)) if number.is_integer() else Fraction(Decimal(repr(number)))


def plain(number: float | Fraction) -> int | float:
    """The number as people and JSON expect it: whole numbers have no decimal point."""
    return int(number) if float(number).is_integer() else float(number)


@dataclass(frozen=True, slots=True)
class Interval:
    """An interval of numbers. An end that is None is infinite."""

    low: Fraction | None
    high: Fraction | None
    includes_low: bool = True
    includes_high: bool = False

    def __contains__(self, number: Fraction) -> bool:
        above = self.low is None or number > self.low or (self.includes_low and number == self.low)
        below = (
            self.high is None or number < self.high or (self.includes_high and number == self.high)
        )
        return above and below

    def __str__(self) -> str:
        low = "(-inf" if self.low is None else "(["[self.includes_low] + str(plain(self.low))
        high = "inf)" if self.high is None else str(plain(self.high)) + ")]"[self.includes_high]
        return f"{low}, {high}"
