"""One row's part of the program, and how to read a record back from a stable model."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable
from fractions import Fraction

import numpy as np

from ifonly.emit.atoms import Atoms
from ifonly.emit.circuit import Circuit
from ifonly.emit.sinks import DiscardingSink
from ifonly.emit.values import Values, derived_reaches, spelling
from ifonly.lower.grids import Place

IsTrue = Callable[[int], bool]


class RowProgram:
    """Pins down what the generic program leaves open. `assumptions` must hold in every solve."""

    def __init__(self, atoms: Atoms, circuit: Circuit, codes: np.ndarray) -> None:
        self.atoms, self.circuit, self.codes = atoms, circuit, codes
        self.layout = layout = atoms.layout
        listed = codes.tolist()
        self.places = {at: grid.locate(listed[at]) for at, grid in layout.grids.items()}
        self.assumptions = original_literals(atoms, listed)
        circuit.sink.comment("Where each feature stands, and which way it can go from there.")
        for position, place in self.places.items():
            self._anchor(position, place)
            self._limit_moves(position, place)

        scratch = Circuit(DiscardingSink(circuit.true))
        self.reaches = derived_reaches(atoms, scratch, codes, self.places)
        self.values = Values(atoms, circuit, codes, self.places, self.reaches)
        for position in layout.computed:
            circuit.sink.comment(f"The value of {atoms.names[position]}.")
            self._compute(position)
        for node, open_verdicts in atoms.arithmetic:
            circuit.sink.comment(atoms.program.conditions.name(node))
            for atom, literal in zip(open_verdicts, self.values.decide(node), strict=True):
                circuit.tie(atom, literal)

    def read(self, is_true: IsTrue) -> tuple[np.ndarray, tuple[int, ...]]:
        """The codes and the actions of a stable model."""
        atoms, codes, actions = self.atoms, self.codes.copy(), []
        for position, grid in self.layout.grids.items():
            if is_true(atoms.changed[position]):
                codes[position] = grid.codes(self._read_index(position, is_true))
                if is_true(atoms.action[position]):
                    actions.append(position)
        for position in self.layout.computed:
            if is_true(atoms.changed[position]):
                codes[position] = self.values.of_feature(position).evaluate(is_true)
        return codes, tuple(actions)

    def describe(self, codes: np.ndarray, positions: Iterable[int] | None = None) -> list[int]:
        """Literals that hold for this record, and for no record that the program can tell from it.

        Formulas follow from the rest, and are left out. Changed values must lie on their grids.
        """
        atoms, layout, literals = self.atoms, self.layout, []
        for at in range(len(codes)) if positions is None else positions:
            if at in layout.formulas:
                continue
            old, new = self.codes[at], codes[at]
            if new == old or math.isnan(new):
                literals.append(-atoms.changed[at])
            elif at in self.reaches:
                index, counter = self.reaches[at].nearest(new), self.values.derived_counters[at]
                fits = self.circuit.constant(0 <= index <= counter.top)
                literals += [atoms.changed[at], fits, *spelling(counter, index)]
            elif at in layout.grids:
                index = layout.grids[at].nearest(new)
                literals.append(atoms.lowered[at] if new < old else atoms.raised[at])
                if at in layout.with_digits:
                    literals += spelling(atoms.counters[at], index)
                else:
                    literals += atoms.in_cell(at, layout.cell_of(at, index))
            else:
                literals.append(self.circuit.false)
        return literals

    def index_at_least(self, position: int, index: int) -> int:
        """Exact for a counted feature. Otherwise: whether its cell reaches that far."""
        if position in self.layout.with_digits:
            return self.circuit.at_least(self.atoms.counters[position].terms, index)
        if not 0 < index < self.layout.grids[position].size:
            return self.circuit.constant(index <= 0)
        return self.atoms.at_least[position][self.layout.cell_of(position, index)]

    def index_at_most(self, position: int, index: int) -> int:
        if position in self.layout.with_digits or index < 0:
            return -self.index_at_least(position, index + 1)
        return -self.atoms.at_least[position][self.layout.cell_of(position, index) + 1]

    def _anchor(self, position: int, place: Place) -> None:
        atoms, circuit = self.atoms, self.circuit
        if position in self.layout.with_digits:
            at_home = spelling(atoms.counters[position], place.home)
        else:
            at_home = atoms.in_cell(position, self.layout.cell_of(position, place.home))
        for literal in at_home:
            circuit.forbid(-atoms.changed[position], -literal)
        circuit.forbid(atoms.raised[position], -self.index_at_least(position, place.above))
        circuit.forbid(atoms.lowered[position], -self.index_at_most(position, place.below))

    def _limit_moves(self, position: int, place: Place) -> None:
        """A move into a cell stops at its nearest value, so it fits if any value of it does."""
        atoms, circuit, feature = self.atoms, self.circuit, self.layout.policy.features[position]
        if feature.max_increase is None and feature.max_decrease is None:
            return
        lowest, highest = self.layout.grids[position].reach(feature, self.codes[position])
        if feature.max_increase is not None:
            fits = (
                self.index_at_most(position, highest) if place.above <= highest else circuit.false
            )
            circuit.tie(
                atoms.too_far(position, True), circuit.all_of(atoms.raised[position], -fits)
            )
        if feature.max_decrease is not None:
            fits = self.index_at_least(position, lowest) if place.below >= lowest else circuit.false
            circuit.tie(
                atoms.too_far(position, False), circuit.all_of(atoms.lowered[position], -fits)
            )

    def _compute(self, position: int) -> None:
        value = self.values.of_feature(position)
        if position not in self.layout.float_cuts:
            return
        # Its cells only tell the trees about a new value. Unchanged, it rests in the first.
        circuit, changed = self.circuit, self.atoms.changed[position]
        *at_least, is_missing = self.atoms.at_least[position][1:-1]
        circuit.forbid(-changed, self.atoms.at_least[position][1])
        circuit.tie(is_missing, circuit.all_of(changed, -value.known))
        least, most = map(float, value.bounds())
        for atom, cut in zip(at_least, self.layout.float_cuts[position].tolist(), strict=True):
            if least < cut <= most:
                reached = self.values.algebra.reaches(value, *_rounds_up_to(cut))
            else:
                reached = circuit.constant(cut <= least)
            circuit.forbid(changed, value.known, atom, -reached)
            circuit.forbid(changed, value.known, -atom, reached)

    def _read_index(self, position: int, is_true: IsTrue) -> int:
        atoms, layout = self.atoms, self.layout
        if position in layout.with_digits:
            return sum(place for each, place in atoms.counters[position].terms if is_true(each))
        at_least, starts = atoms.at_least[position], layout.starts[position]
        after = bisect_left(range(len(starts)), True, lo=1, key=lambda c: not is_true(at_least[c]))
        if is_true(atoms.raised[position]):
            return max(int(starts[after - 1]), self.places[position].above)
        end = int(starts[after]) if after < len(starts) else layout.grids[position].size
        return min(end - 1, self.places[position].below)


def original_literals(atoms: Atoms, codes: list[float]) -> list[int]:
    """What is missing in the original, and which tests it passes."""
    missing = zip(atoms.was_missing, codes, strict=True)
    return [
        *(atom if math.isnan(code) else -atom for atom, code in missing),
        *(atom if test.accepts(codes[test.position]) else -atom for atom, test in atoms.tests),
    ]


def _rounds_up_to(cut: float) -> tuple[Fraction, bool]:
    """The exact bound from which a number becomes this float or more, and whether it is strict."""
    halfway = (Fraction(cut) + Fraction(math.nextafter(cut, -math.inf))) / 2
    return halfway, float(halfway) < cut
