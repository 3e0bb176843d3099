"""The policy's program alone, asked whether a record that was found elsewhere is admissible."""

import numpy as np

from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.layout import Layout, Original
from ifonly.search.engine import Engine
from ifonly.search.questions import Candidate


class Judge:
    def __init__(self, policy: CheckedPolicy) -> None:
        # A limit on the size of a move is exact only where the program knows the very value.
        limited = (
            at
            for at, each in enumerate(policy.features)
            if each.max_increase is not None or each.max_decrease is not None
        )
        self._engine = Engine(Layout(policy, counted=limited))

    def admits(self, old: np.ndarray, candidate: Candidate) -> bool:
        """Whether some stable model is this record, with these actions."""
        row = self._engine.open_row(Original(old))
        action = row.atoms.action
        actions = (action[at] if at in candidate.actions else -action[at] for at in row.places)
        return self._engine.solver.admits(
            [*row.assumptions, *row.describe(candidate.codes), *actions]
        )
