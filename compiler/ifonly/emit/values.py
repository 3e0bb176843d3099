"""The value of each feature and expression for one row, with the original's as constants."""

import math

import numpy as np

from ifonly.emit.algebra import ONE, Algebra, Ratio, Sum
from ifonly.emit.atoms import Atoms
from ifonly.emit.circuit import Circuit, Counter
from ifonly.emit.expressions import Expressions, connect
from ifonly.ir import expressions as ex
from ifonly.ir.numbers import exact
from ifonly.ir.rules import Set
from ifonly.lower.comparisons import as_test
from ifonly.lower.grids import Grid, Place
from ifonly.lower.rules import Surely, expand


class Values(Expressions):
    """`reaches` holds the grid on which each unbounded derived number moves for this row."""

    def __init__(
        self,
        atoms: Atoms,
        circuit: Circuit,
        codes: np.ndarray,
        places: dict[int, Place],
        reaches: dict[int, Grid],
    ) -> None:
        super().__init__(atoms.layout.policy, Algebra(circuit))
        self._atoms, self._layout = atoms, atoms.layout
        self._codes, self._places, self._reaches = codes, places, reaches
        self.derived_counters: dict[int, Counter] = {}

    def _verdicts(self, node: ex.Expression) -> tuple[int, int]:
        if any(not name.old for name in ex.names_in(node)):
            return self._atoms.counted_conditions[node]
        return self._verdicts_on_original(node)

    def _verdicts_on_original(self, node: ex.Expression) -> tuple[int, int]:
        """Constants, so that a formula's original value is one as well."""
        return connect(node, self._circuit, self._leaf_on_original)

    def _leaf_on_original(self, node: ex.Expression) -> tuple[int, int]:
        circuit = self._circuit
        if isinstance(node, Surely):
            true = self._verdicts_on_original(node.operand)[0]
            return true, -true
        if test := as_test(node, self._layout.policy):
            code = self._codes[test.position]
            true = test.accepts(code)
            return circuit.constant(true), circuit.constant(not true and not math.isnan(code))
        return self.decide(node)

    def _original(self, position: int) -> Ratio:
        code = self._codes[position]
        if position in self._layout.formulas:
            # A stored 0.333... stands for the third that the formula gives.
            value = self.of(ex.in_original(self._layout.formulas[position]))
            if value.known == self._circuit.true and float(value.top.constant) == code:
                return value
        return self.algebra.constant(None if math.isnan(code) else exact(code))

    def _current(self, position: int) -> Ratio:
        layout, original = self._layout, self.of_feature(position, old=True)
        if position in layout.formulas:
            return self._formula(position, original)
        if position in self._reaches:
            return self._derived(position)
        if position in layout.grids:
            home = self._places[position].home
            return self._on_grid(
                position, layout.grids[position], self._atoms.counters[position], home
            )
        return original

    def _on_grid(self, position: int, grid: Grid, counter: Counter, home: int) -> Ratio:
        """While unchanged, the counter rests at `home`, and an offset makes up the difference."""
        changed, original = self._atoms.changed[position], self.of_feature(position, old=True)
        total = Sum(grid.exact_code(0), {counter: grid.step})
        if original.known == self._circuit.false:
            return Ratio(total, changed)
        offset = original.top.constant - grid.exact_code(home)
        return Ratio(total.plus(Sum(parts={-changed: ONE}), offset), self._circuit.true)

    def _derived(self, position: int) -> Ratio:
        circuit, grid, changed = (
            self._circuit,
            self._reaches[position],
            self._atoms.changed[position],
        )
        counter = circuit.counter(grid.size - 1, self._atoms.names[position])
        self.derived_counters[position] = counter
        place = grid.locate(self._codes[position])
        at_home = spelling(counter, place.home)
        for literal in at_home:
            circuit.forbid(-changed, -literal)
        if place.below < place.home < place.above:
            circuit.forbid(changed, *at_home)
        return self._on_grid(position, grid, counter, place.home)

    def _formula(self, position: int, original: Ratio) -> Ratio:
        circuit, formula = self._circuit, self._layout.formulas[position]
        positions = self._layout.policy.positions
        inputs = (self._atoms.changed[positions[each.name]] for each in ex.names_in(formula))
        recomputed, value = circuit.any_of(*inputs), self.of(formula)
        same, _ = self.algebra.compare("==", value, original)
        both_missing = circuit.all_of(-value.known, -original.known)
        circuit.tie(self._atoms.changed[position], circuit.all_of(recomputed, -same, -both_missing))
        if original == self.of(ex.in_original(formula)):
            return value
        return self.algebra.either(recomputed, value, original)


def spelling(counter: Counter, number: int) -> list[int]:
    """The literals that all hold when a binary counter is that number."""
    return [literal if number & place else -literal for literal, place in counter.terms]


def derived_reaches(
    atoms: Atoms, scratch: Circuit, codes: np.ndarray, places: dict[int, Place]
) -> dict[int, Grid]:
    """For each unbounded derived number, a grid that holds all that `set` rules can give it.

    A consequence is computed from earlier ones only, so as many rounds as there are such numbers
    reach every value, even where the rules form a cycle. Rules written to `scratch` are dropped.
    """
    layout = atoms.layout
    features = {
        at: layout.policy.features[at] for at in layout.computed if at not in layout.formulas
    }
    reaches = {}
    for at, feature in features.items():
        start = 0 if math.isnan(codes[at]) else round(exact(codes[at]) / feature.stride)
        reaches[at] = Grid(start, 1, feature.stride)
    assignments = [
        (layout.policy.positions[each.feature], each.value)
        for rule in layout.policy.rules
        if isinstance(rule, Set)
        for each in rule.assignments
        if layout.policy.positions[each.feature] in features
    ]
    for _ in features:
        values = Values(atoms, scratch, codes, places, dict(reaches))
        for at, value in assignments:
            grid, (least, most) = reaches[at], values.of(expand(value, layout.policy)).bounds()
            first, last = min(grid.floor(least), 0), max(grid.ceiling(most), grid.size - 1)
            reaches[at] = Grid(grid.first + first, last - first + 1, grid.step)
    return reaches
