"""The whole program: the generic part, the policy, the model, and then one row at a time."""

from ifonly.emit.atoms import Atoms
from ifonly.emit.circuit import Circuit
from ifonly.emit.linear import LinearRules
from ifonly.emit.policy import PolicyProgram
from ifonly.emit.row import RowProgram
from ifonly.emit.scores import ScoredModel
from ifonly.emit.sinks import Sink
from ifonly.emit.trees import TreeRules
from ifonly.lower.layout import Original
from ifonly.models.forms import ScoreGoal


class Program:
    """Writes the model to a sink that already holds the generic program and the policy."""

    def __init__(self, policy: PolicyProgram, sink: Sink) -> None:
        self.sink, self.atoms = sink, Atoms(policy, sink)
        self._model: ScoredModel | None = None
        layout = policy.layout
        if isinstance(layout.goal, ScoreGoal) and layout.splits:
            self._model = TreeRules(self.atoms, Circuit(sink), layout.goal, layout.splits)
        elif isinstance(layout.goal, ScoreGoal) and layout.terms:
            self._model = LinearRules(self.atoms, Circuit(sink), layout.goal, layout.terms)

    def add_row(self, original: Original, guard: int | None = None) -> RowProgram:
        row = RowProgram(self.atoms, Circuit(self.sink, guard), original.codes)
        if self._model:
            assert original.readings is not None
            self._model.attach(row, original.readings)
        return row
