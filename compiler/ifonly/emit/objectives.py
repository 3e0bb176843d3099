"""What makes one counterfactual better than another, as levels for the solver to minimise."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from ifonly.emit.row import RowProgram

Order = Literal["size", "distance"]
Terms = list[tuple[int, int]]
Level = tuple[str, Terms]
_BITS_A_LEVEL = 24


def best_first(row: RowProgram, order: Order) -> list[Level]:
    """The levels, most important first. The last ones leave no two records tied."""
    atoms, layout = row.atoms, row.layout
    actions = [atoms.action[at] for at in layout.grids]
    unit = math.lcm(*(weight.denominator for _, weight in atoms.avoided))
    size = ("Size: the number of actions.", [(each, 1) for each in actions])
    penalty = ("Penalty.", [(each, int(weight * unit)) for each, weight in atoms.avoided])
    row.circuit.sink.comment("How far each action goes.")
    distance = ("Distance.", [each for at in layout.grids for each in _distance(row, at)])
    levels = [size, penalty, distance] if order == "size" else [penalty, distance, size]
    levels += _prefer_earlier("Ties: act on earlier features.", actions)
    for at in sorted([*layout.grids, *row.reaches]):
        levels.append((f"Ties: the lower {atoms.names[at]}.", _height(row, at)))
    return levels


def fewest_waivers(row: RowProgram) -> list[Level]:
    broken = [each for each in row.atoms.broken.values() if each != row.circuit.false]
    count = ("The number of rules and limits waived.", [(each, 1) for each in broken])
    return [count, *_prefer_earlier("Ties: waive earlier rules, and rules before limits.", broken)]


def minimise(row: RowProgram, levels: Sequence[Level]) -> None:
    for number, (title, terms) in enumerate(levels):
        if terms:
            row.circuit.sink.comment(title)
            row.circuit.minimize(len(levels) - number, terms)


def _prefer_earlier(title: str, literals: list[int]) -> Iterator[Level]:
    for start in range(0, len(literals), _BITS_A_LEVEL):
        chunk = literals[start : start + _BITS_A_LEVEL]
        yield title, [(-each, 2**place) for place, each in enumerate(reversed(chunk))]


def _height(row: RowProgram, position: int) -> Terms:
    """Rises with the feature's value. An original sits between the moves within its own cell."""
    atoms = row.atoms
    if position in row.reaches:
        counter, grid = row.values.derived_counters[position], row.reaches[position]
        place = grid.locate(row.codes[position])
        unchanged = int(place.home == place.below) - int(place.home == place.above)
        return [
            *((each, 3 * w) for each, w in counter.terms),
            (-atoms.changed[position], unchanged),
        ]
    if position in row.layout.with_digits:
        steps = atoms.counters[position].terms
    else:
        steps = [(each, 1) for each in atoms.at_least[position][1:-1]]
    direction = [(atoms.raised[position], 2), (-atoms.changed[position], 1)]
    return [*((each, 3 * weight) for each, weight in steps), *direction]


def _distance(row: RowProgram, position: int) -> Terms:
    atoms, layout, circuit = row.atoms, row.layout, row.circuit
    scale, place, old = layout.scales[position], row.places[position], row.codes[position]
    action = atoms.action[position]
    if not scale.is_graded or math.isnan(old):
        return [(action, scale.flat)]
    if position in layout.with_digits:
        return _distance_in_digits(row, position)
    terms: Terms = []
    at_least, (down, up) = atoms.at_least[position], layout.moves(position, place)
    # Each further cell adds what it costs beyond the cell before.
    further_up = at_least[len(at_least) - len(up) : -1]
    further_down = [-each for each in at_least[1 : len(down)][::-1]]
    for indices, literals in (
        (up, [atoms.raised[position], *further_up]),
        (down, [atoms.lowered[position], *further_down]),
    ):
        extra = np.diff(scale.units(old, place, indices), prepend=0).tolist()
        terms += zip(literals, extra, strict=False)
    if position in layout.settable:
        return [(circuit.all_of(action, each), units) for each, units in terms]
    return terms


def _distance_in_digits(row: RowProgram, position: int) -> Terms:
    """A second counter holds the number of steps after the first."""
    atoms, circuit, place = row.atoms, row.circuit, row.places[position]
    scale, index = row.layout.scales[position], atoms.counters[position]
    further = circuit.counter(max(index.top - place.above, place.below, 0), "steps")
    for literal, _ in further.terms:
        circuit.forbid(literal, -atoms.action[position])
    terms = [
        (each, units) for (each, _), units in zip(further.terms, scale.digit_weights, strict=False)
    ]
    for direction, sign, start in (
        (atoms.raised[position], 1, place.above),
        (atoms.lowered[position], -1, place.below),
    ):
        if 0 <= start <= index.top:
            acted = circuit.all_of(atoms.action[position], direction)
            start_again = [*index.terms, *((each, -sign * w) for each, w in further.terms)]
            circuit.forbid(acted, -circuit.at_least(start_again, start))
            circuit.forbid(acted, circuit.at_least(start_again, start + 1))
            terms.append((acted, scale.first_step(row.codes[position], start)))
    return terms
