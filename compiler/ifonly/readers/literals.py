"""Numbers, intervals and categories, as people write them."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

from ifonly.ir.expressions import Category
from ifonly.ir.numbers import Interval, exact, plain
from ifonly.ir.origins import Origin
from ifonly.readers import limits
from ifonly.readers.mistakes import mistake

NUMBER = re.compile(r"[-+−]?(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,15})?")
_END = rf"\s*({NUMBER.pattern}|[-+−]?(?:\.?inf(?:inity)?|∞))\s*"
_INTERVAL = re.compile(rf"\s*([\[(]){_END},{_END}([\])])\s*", re.IGNORECASE)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_number(text: str, origin: Origin) -> Fraction:
    """The exact value of text that matches `NUMBER`."""
    exponent = text.lower().partition("e")[2]
    # An exponent alone could ask for a number with a billion digits.
    if len(text) <= 100 and len(exponent) <= 4:
        number = Fraction(Decimal(text.replace("−", "-")))
        if is_within_limits(number):
            return number
    raise number_too_large(origin)


def is_within_limits(number: Fraction) -> bool:
    size, parts = abs(number.numerator), number.denominator
    return size <= limits.MAGNITUDE * parts and parts <= 10**limits.DECIMAL_PLACES


def number_too_large(origin: Origin) -> Exception:
    return mistake(
        "number-too-large",
        "this number is too large or too fine to work with",
        f"numbers may reach 1e{limits.DIGITS} and have {limits.DECIMAL_PLACES} decimal places; "
        "measure in another unit",
        origin,
    )


def read_interval(text: str, origin: Origin) -> Interval | None:
    """The interval that text such as `[0, 64)` spells, or None if it is other text."""
    if not (match := _INTERVAL.fullmatch(text)):
        return None
    opening, first, last, closing = match.groups()
    low, high = (read_number(e, origin) if NUMBER.fullmatch(e) else None for e in (first, last))
    interval = Interval(
        low, high, low is not None and opening == "[", high is not None and closing == "]"
    )
    backwards = (low is None and first[0] not in "-−") or (high is None and last[0] in "-−")
    if backwards or is_empty(interval):
        raise mistake(
            "bad-bucket",
            f"the interval {text.strip()} holds no number",
            'write the lower end first, as in "[0, 64)" or "(-inf, 0)"',
            origin,
        )
    return interval


def is_empty(interval: Interval) -> bool:
    if interval.low is None or interval.high is None:
        return False
    return interval.low >= interval.high and interval.low not in interval


def bare_category(text: str) -> Category:
    """Unquoted text as a category: a number only if written as one, so `010` stays text."""
    return plain(Fraction(text)) if _PLAIN_NUMBER.fullmatch(text) else text


def category_key(value: Category | Fraction) -> str:
    """What stays the same when a category passes through a file: 2, 2.0 and "2" are one."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        value = bare_category(value.strip())
    return value if isinstance(value, str) else str(plain(value))


def find_category(
    value: Category | Fraction, among: Iterable[Category], any_case: bool = False
) -> Category | None:
    among = tuple(among)
    if isinstance(value, str) and value in among:
        return value
    key = category_key(value)
    found = [each for each in among if category_key(each) == key]
    if not found and (any_case or isinstance(value, bool)):
        found = [each for each in among if category_key(each).casefold() == key.casefold()]
    return found[0] if len(found) == 1 else None


def truth_of(value: Category | Fraction) -> bool | None:
    """What true/false, yes/no or 1/0 stands for; None for anything else."""
    return _TRUTHS.get(category_key(value).lower())


def number_of(value: Category | Fraction) -> Fraction | None:
    """The number that a category is, if it is one."""
    if isinstance(value, str):
        value = bare_category(value.strip())
    return None if isinstance(value, bool | str) or not math.isfinite(value) else exact(value)


def finest_place(numbers: Iterable[Fraction]) -> Fraction:
    """The largest of 1, 0.1, 0.01 and so on that divides them all."""
    parts = math.lcm(*(number.denominator for number in numbers))
    places = next((n for n in range(limits.DECIMAL_PLACES) if 10**n % parts == 0), None)
    return Fraction(1, 10 ** (limits.DECIMAL_PLACES if places is None else places))
