"""A row's part of the program when the new record is given too, and only has to be judged.

Nearly all of it is then known, so it takes assumptions and next to no rules.
"""

import numpy as np

from ifonly.emit.algebra import Ratio
from ifonly.emit.atoms import Atoms
from ifonly.emit.circuit import Circuit
from ifonly.emit.row import original_literals
from ifonly.emit.values import Values
from ifonly.evaluate.batch import differs
from ifonly.ir.numbers import exact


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


def needs_rules(atoms: Atoms) -> bool:
    """Whether some arithmetic reads what only the solver works out."""
    return bool(atoms.layout.formulas or atoms.counted_conditions)


def record_literals(
    atoms: Atoms, circuit: Circuit, old: np.ndarray, new: np.ndarray, actions: tuple[int, ...]
) -> list[int]:
    """Assumptions under which there is a stable model if those actions may lead to that record."""
    layout, before, after = atoms.layout, old.tolist(), new.tolist()
    changed = np.flatnonzero(differs(old, new)).tolist()
    moved = {at: after[at] for at in changed if at not in layout.formulas}
    literals = original_literals(atoms, before)
    for at, (is_changed, is_action) in enumerate(zip(atoms.changed, atoms.action, strict=True)):
        literals.append(is_action if at in actions else -is_action)
        if at not in layout.formulas:
            literals.append(is_changed if at in moved else -is_changed)
    for at in moved.keys() & layout.grids.keys():
        literals += _move_literals(atoms, circuit, at, before[at], after[at])

    values = _KnownValues(atoms, circuit, old, moved)
    for at in layout.formulas:
        values.of_feature(at)
    for node, open_verdicts in atoms.arithmetic:
        for atom, literal in zip(open_verdicts, values.decide(node), strict=True):
            if abs(literal) == circuit.true:
                literals.append(atom if literal > 0 else -atom)
            else:
                circuit.tie(atom, literal)
    return literals


def _move_literals(atoms: Atoms, circuit: Circuit, at: int, old: float, new: float) -> list[int]:
    grid, feature = atoms.layout.grids[at], atoms.layout.policy.features[at]
    if new != new or not 0 <= (index := grid.nearest(new)) < grid.size or grid.codes(index) != new:
        return [circuit.false]
    literals = [atoms.lowered[at] if new < old else atoms.raised[at]]
    lowest, highest = grid.reach(feature, old)
    if not lowest <= index <= highest:
        literals.append(atoms.too_far(at, upward=index > highest))
    return literals + atoms.in_cell(at, atoms.layout.cell_of(at, index))
