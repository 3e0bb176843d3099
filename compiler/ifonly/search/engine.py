"""A grounded program that serves row after row."""

from ifonly.emit.circuit import Circuit
from ifonly.emit.policy import PolicyProgram, generic_program
from ifonly.emit.program import Program
from ifonly.emit.row import RowProgram
from ifonly.lower.layout import Layout, Original
from ifonly.solve.solver import Solver

# Finished rows leave dead atoms behind, which slow each solve and take memory. Past this many
# statements, plus a multiple of the model's own, grounding afresh is the cheaper course.
_SPARE_STATEMENTS = 20_000
_MODEL_MULTIPLE = 2


class Engine:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._policy: PolicyProgram | None = None
        self._guard: int | None = None
        self._worn_out_at = -1

    def prepare(self) -> None:
        """Ground the program, unless that is done and it is still in good shape."""
        if self._worn_out_at >= 0 and self.solver.statements < self._worn_out_at:
            return
        self._worn_out_at, self._guard = -1, None  # in case Ctrl-C leaves this half done
        self._policy = self._policy or PolicyProgram(self.layout)
        self.solver: Solver = Solver(generic_program() + self._policy.text)
        self.program = Program(self._policy, self.solver)
        self._exceeds: dict[int, int] = {}
        self._worn_out_at = _SPARE_STATEMENTS + (1 + _MODEL_MULTIPLE) * self.solver.statements

    def open_row(self, original: Original) -> RowProgram:
        """Switch off the row before, and add this one."""
        self.prepare()
        guard = self.next_guard()
        row = self.program.add_row(original, guard)
        row.assumptions.insert(0, guard)
        return row

    def next_guard(self) -> int:
        """The atom on which the next row's rules depend. That of the row before is released."""
        self.solver.drop_objective()
        if self._guard is not None:
            self.solver.release(self._guard)
        self._guard = self.solver.switch()
        return self._guard

    def size_exceeds(self, size: int) -> int:
        """The literal is shared by all rows, so that what the solver learns about it lasts."""
        if size not in self._exceeds:
            actions = [(each, 1) for each in self.program.atoms.action]
            self._exceeds[size] = Circuit(self.solver).at_least(actions, size + 1)
        return self._exceeds[size]
