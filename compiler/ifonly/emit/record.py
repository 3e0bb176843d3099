"""A row's part of the program when the new record is given too, and only has to be judged.

Nearly all of it is then known, so it takes assumptions and next to no rules.
"""

import math

import numpy as np

from ifonly.emit.algebra import Ratio
from ifonly.emit.atoms import Atoms
from ifonly.emit.circuit import Circuit
from ifonly.emit.row import original_literals
from ifonly.emit.values import Values
from ifonly.evaluate.batch import differs
from ifonly.ir import expressions as ex
from ifonly.ir.numbers import exact

_VERDICTS_KEPT = 4096


class _KnownValues(Values):
    def __init__(self, atoms: Atoms, circuit: Circuit, old: np.ndarray, moved: dict[int, float]):
        super().__init__(atoms, circuit, old, {}, {})
        self._moved = moved

    def _current(self, position: int) -> Ratio:
        if position in self._layout.formulas:
            return super()._current(position)
        if position in self._moved:
            return self.algebra.constant(exact(self._moved[position]))
        return self.of_feature(position, old=True)


class RecordProgram:
    def __init__(self, atoms: Atoms) -> None:
        self.atoms, self._layout = atoms, atoms.layout
        # Whether some arithmetic reads what only the solver works out.
        self.needs_rules = bool(self._layout.formulas or atoms.counted_conditions)
        positions = self._layout.policy.positions
        self._reads = [
            [(positions[name.name], name.old) for name in ex.names_in(node)]
            for node, _ in atoms.arithmetic
        ]
        self._verdicts: dict[tuple, tuple[int, int]] = {}

    def literals(
        self, circuit: Circuit, old: np.ndarray, new: np.ndarray, actions: tuple[int, ...]
    ) -> list[int]:
        """Assumptions that have a stable model if those actions may lead to that record."""
        atoms, layout, before, after = self.atoms, self._layout, old.tolist(), new.tolist()
        changed = np.flatnonzero(differs(old, new)).tolist()
        moved = {at: after[at] for at in changed if at not in layout.formulas}
        if any(map(math.isnan, moved.values())):  # only a formula can become missing
            return [circuit.false]
        literals = original_literals(atoms, before)
        for at, (changes, acts) in enumerate(zip(atoms.changed, atoms.action, strict=True)):
            literals.append(acts if at in actions else -acts)
            if at not in layout.formulas:
                literals.append(changes if at in moved else -changes)
        for at in moved.keys() & layout.grids.keys():
            literals += self._move(circuit, at, before[at], after[at])

        values = _KnownValues(atoms, circuit, old, moved)
        for at in layout.formulas:
            values.of_feature(at)
        # Exact arithmetic is slow, and rows often have the same values for one comparison.
        if self.needs_rules or len(self._verdicts) > _VERDICTS_KEPT:
            self._verdicts.clear()
        for (node, open_verdicts), reads in zip(atoms.arithmetic, self._reads, strict=True):
            key = (open_verdicts, *(before[at] if is_old else after[at] for at, is_old in reads))
            if key not in self._verdicts:
                self._verdicts[key] = values.decide(node)
            for atom, literal in zip(open_verdicts, self._verdicts[key], strict=True):
                if abs(literal) == circuit.true:
                    literals.append(atom if literal > 0 else -atom)
                else:
                    circuit.tie(atom, literal)
        return literals

    def _move(self, circuit: Circuit, at: int, old: float, new: float) -> list[int]:
        atoms, grid = self.atoms, self._layout.grids[at]
        index = grid.nearest(new)
        if not 0 <= index < grid.size or grid.codes(index) != new:
            return [circuit.false]
        literals = [atoms.lowered[at] if new < old else atoms.raised[at]]
        lowest, highest = grid.reach(self._layout.policy.features[at], old)
        if not lowest <= index <= highest:
            literals.append(atoms.too_far(at, upward=index > highest))
        return literals + atoms.in_cell(at, self._layout.cell_of(at, index))
