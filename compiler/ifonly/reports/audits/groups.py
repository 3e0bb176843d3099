"""Which group a row belongs to: `sex`, `age:30,45` for bands, or `sex+race` for both at once."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import pandas as pd

from ifonly.explaining.results import Result
from ifonly.ir.diagnostics import Diagnostic, OptionError, nearest
from ifonly.ir.features import Feature
from ifonly.ir.numbers import plain
from ifonly.ir.rules import CheckedPolicy
from ifonly.reports.wording import Wording

MOST_GROUPS = 1000

# Sorts as groups should be listed: (0, rank or number, ""), (1, 0, folded text) or _NOT_GIVEN.
Level = tuple[int, float, str]
Key = tuple[Level, ...]
_NOT_GIVEN: Level = (2, 0, "")


@dataclass(frozen=True)
class _Part:
    """A feature, or else a column that only passes through."""

    name: str
    feature: Feature | None
    edges: tuple[float, ...]


class Grouping:
    def __init__(self, by: str, policy: CheckedPolicy, columns: Sequence[str]) -> None:
        self.by = by
        self._wording = Wording(policy)
        known = {name: _Part(name, None, ()) for name in columns} | {
            feature.name: _Part(feature.name, feature, ()) for feature in policy.features
        }
        self._parts = [_part(text, known) for text in ([by] if by in known else by.split("+"))]
        self._names: dict[Key, str] = {}

    def key(self, result: Result, cells: Mapping[str, Any]) -> Key:
        found = [
            self._level(part, (result.original if part.feature else cells).get(part.name))
            for part in self._parts
        ]
        key, name = tuple(level for level, _ in found), ", ".join(name for _, name in found)
        # The least of several spellings, so that the order of the rows cannot matter.
        self._names[key] = min(name, self._names.get(key, name))
        if len(self._names) > MOST_GROUPS:
            _refuse(
                "too-many-groups",
                f"`{self.by}` splits the rows into more than {MOST_GROUPS:,} groups",
                "cut a number into bands by listing their edges, as in `age:30,45,60`",
            )
        return key

    def name(self, key: Key) -> str:
        return self._names[key]

    def _level(self, part: _Part, value: Any) -> tuple[Level, str]:
        if pd.isna(value) or not (text := " ".join(str(value).split())):
            return _NOT_GIVEN, "not given"
        feature = part.feature
        if feature and value in feature.values and not part.edges:
            return (0, feature.values.index(value), ""), self._wording.value(part.name, value)
        number = _number(text)
        if part.edges:
            if number is None:
                _refuse(
                    "bad-bands",
                    f"`{part.name}` holds `{text}`, which is not a number and so is in no band",
                    f"group by `{part.name}` with no edges, or empty that cell",
                )
            band = bisect_right(part.edges, number)
            return (0, band, ""), _band_name(part.edges, band)
        # A code such as `007` is text, while one chunk's 7 and another's 7.0 are the same number.
        if number is not None and (not isinstance(value, str) or text == str(plain(number))):
            is_measure = feature is not None and feature.is_number
            name = self._wording.value(part.name, number) if is_measure else str(plain(number))
            return (0 if is_measure else 1, number, ""), name
        return (1, math.inf, text.casefold()), text


def _part(text: str, known: dict[str, _Part]) -> _Part:
    name, _, edges = (text, "", "") if text in known else text.partition(":")
    by_folded = {str(each).strip().casefold(): part for each, part in known.items()}
    part = known.get(name) or by_folded.get(name.strip().casefold())
    if part is None:
        guess = nearest(name, map(str, known))
        _refuse(
            "unknown-group",
            f"there is no column or feature `{name}` to group by",
            f"did you mean `{guess}`?" if guess else f"choose among {', '.join(map(str, known))}",
        )
    if not edges:
        return part
    numbers = [number for each in edges.split(",") if (number := _number(each)) is not None]
    if len(numbers) <= edges.count(",") or numbers != sorted(set(numbers)):
        _refuse(
            "bad-bands",
            f"the edges in `{text}` are not numbers in rising order",
            f"write them like `{name}:30,45,60`, with no separator for thousands",
        )
    return _Part(part.name, part.feature, tuple(numbers))


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _band_name(edges: tuple[float, ...], band: int) -> str:
    if band == 0:
        return f"under {plain(edges[0])}"
    if band == len(edges):
        return f"{plain(edges[-1])} or more"
    return f"{plain(edges[band - 1])} to under {plain(edges[band])}"


def _refuse(code: str, message: str, help: str) -> NoReturn:
    raise OptionError(Diagnostic(code, message, help))
