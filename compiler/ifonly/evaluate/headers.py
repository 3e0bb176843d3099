"""Finding the policy's columns among a table's."""

import re
from collections.abc import Hashable, Sequence

from ifonly.evaluate.spelling import folded
from ifonly.ir.diagnostics import DataError, Diagnostic, nearest


def _words(header: Hashable) -> str:
    return re.sub(r"[\s_-]+", " ", folded(str(header)))


def find_columns(wanted: Sequence[str], headers: Sequence[Hashable]) -> dict[str, int]:
    """The place of each wanted column that is there.

    A header that is spelt exactly wins. Otherwise case and spacing do not matter, and `_` and `-`
    count as spaces.
    """
    found: dict[str, int] = {}
    for key_of in (str, lambda name: folded(str(name)), _words):
        taken = set(found.values())
        places: dict[str, list[int]] = {}
        for place, header in enumerate(headers):
            if place not in taken:
                places.setdefault(key_of(header), []).append(place)
        names: dict[str, list[str]] = {}
        for name in wanted:
            if name not in found:
                names.setdefault(key_of(name), []).append(name)
        for key, (name, *rivals) in names.items():
            if len(places.get(key, ())) > 1:
                raise DataError(_ambiguous(name, [headers[place] for place in places[key]]))
            if key in places and not rivals:
                found[name] = places[key][0]
    return found


def missing_column(name: str, spare: Sequence[Hashable]) -> Diagnostic:
    guess = nearest(name, map(str, spare))
    return Diagnostic(
        "missing-column",
        f"the rows have no column `{name}`",
        f"if `{guess}` is that column, rename it" if guess else "add it to the rows",
    )


def _ambiguous(name: str, headers: list[Hashable]) -> Diagnostic:
    return Diagnostic(
        "ambiguous-column",
        f"the rows have {len(headers)} columns that could be `{name}`: "
        + ", ".join(f"`{each}`" for each in headers),
        "keep one, and remove or rename the rest",
    )
