"""Finding columns that are computed from others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ifonly.authoring.init.columns import Profile
from ifonly.ir.printing import name_text

_LEAST_VALUES = 10
_PROBES = 12
# The search is over pairs or triples of columns, so wide tables get fewer forms.
MOST_COLUMNS = {2: 300, 3: 40}
_FORMS: list[tuple[str, int, Callable[..., np.ndarray]]] = [
    ("{} + {}", 2, lambda a, b: a + b),
    ("{} - {}", 2, lambda a, b: a - b),
    ("{} * {}", 2, lambda a, b: a * b),
    ("{} / {}", 2, lambda a, b: a / b),
    ("100 * {} / {}", 2, lambda a, b: 100 * a / b),
    ("{} + {} + {}", 3, lambda a, b, c: a + b + c),
    ("{} - {} - {}", 3, lambda a, b, c: a - b - c),
    ("({} + {}) / {}", 3, lambda a, b, c: (a + b) / c),
]
# Results with more decimals than this were not rounded.
_FINEST_ROUNDING = Fraction(1, 10**6)


@dataclass(frozen=True)
class Formula:
    target: str
    inputs: tuple[str, ...]
    text: str
    step: Fraction | None


def find_formulas(numbers: Sequence[Profile]) -> list[Formula]:
    """A sum can be solved for any of its terms, so the last column is taken as the result."""
    varied = [each for each in numbers if len(each.distinct) > 1]
    if len(varied) < 3:
        return []
    table = np.array([each.codes for each in varied])
    found: list[Formula] = []
    for target in reversed(range(len(varied))):
        if len(varied[target].distinct) >= _LEAST_VALUES:
            # No input may be computed from the target, or formulas would go round in a circle.
            later = {each.target for each in found}
            inputs = [
                at for at, each in enumerate(varied) if at != target and each.name not in later
            ]
            with np.errstate(all="ignore"):
                found += filter(None, [next(_fitting(varied, table, target, inputs), None)])
    return found[::-1]


def _fitting(
    numbers: Sequence[Profile], table: np.ndarray, target: int, inputs: list[int]
) -> Iterator[Formula]:
    place = numbers[target].finest_place
    step = place if place >= _FINEST_ROUNDING else None
    wanted = table[target]
    margin = float(step or 0) / 2 + np.abs(wanted) * 1e-9
    known = np.flatnonzero(~np.isnan(wanted))
    # The largest results say the most, as rounding hides the least of them.
    probes = known[np.argsort(-np.abs(wanted[known]), kind="stable")[:_PROBES]]
    for text, arity, compute in _FORMS:
        if len(numbers) > MOST_COLUMNS[arity] or len(inputs) < arity:
            continue
        choices = np.array(np.meshgrid(*[inputs] * arity, indexing="ij")).reshape(arity, -1)
        for row in probes:
            misses = np.abs(compute(*table[:, row][choices]) - wanted[row]) > margin[row]
            choices = choices[:, ~misses]
        for choice in (each for each in choices.T.tolist() if len(set(each)) == arity):
            computed = compute(*table[choice])
            is_judged = np.isfinite(computed) & ~np.isnan(wanted)
            fits = (np.abs(computed - wanted) <= margin)[is_judged].all()
            if fits and is_judged.sum() >= max(_LEAST_VALUES, 0.9 * len(known)):
                names = tuple(numbers[at].name for at in choice)
                yield Formula(
                    numbers[target].name, names, text.format(*map(name_text, names)), step
                )
