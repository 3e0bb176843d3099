"""The policy's program alone, asked whether a record that was found elsewhere is admissible."""

import numpy as np

from ifonly.emit.circuit import Circuit
from ifonly.emit.record import needs_rules, record_literals
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.layout import Layout
from ifonly.search.engine import Engine
from ifonly.search.questions import Candidate


class Judge:
    def __init__(self, policy: CheckedPolicy) -> None:
        self._engine = Engine(Layout(policy))

    def admits(self, old: np.ndarray, candidate: Candidate) -> bool:
        """Whether some stable model is this record, with these actions."""
        engine = self._engine
        engine.prepare()
        atoms = engine.program.atoms
        guard = [engine.next_guard()] if needs_rules(atoms) else []
        circuit = Circuit(engine.solver, *guard)
        literals = record_literals(atoms, circuit, old, candidate.codes, candidate.actions)
        return engine.solver.admits(guard + literals)
