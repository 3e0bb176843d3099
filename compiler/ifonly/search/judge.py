"""The policy's program alone, asked whether a record that was found elsewhere is admissible."""

import numpy as np

from ifonly.emit.circuit import Circuit
from ifonly.emit.record import RecordProgram
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.layout import Layout
from ifonly.search.engine import Engine
from ifonly.search.questions import Candidate


class Judge:
    def __init__(self, policy: CheckedPolicy) -> None:
        self._engine = Engine(Layout(policy))
        self._record: RecordProgram | None = None

    def admits(self, old: np.ndarray, candidate: Candidate) -> bool:
        """Whether some stable model is this record, with these actions."""
        engine = self._engine
        engine.prepare()
        if self._record is None or self._record.atoms is not engine.program.atoms:
            self._record = RecordProgram(engine.program.atoms)
        guard = [engine.next_guard()] if self._record.needs_rules else []
        circuit = Circuit(engine.solver, *guard)
        literals = self._record.literals(circuit, old, candidate.codes, candidate.actions)
        return engine.solver.admits(guard + literals)
