"""The route for a model that is part of the program: clingo answers every question."""

import time
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ifonly.emit.objectives import best_first, fewest_waivers, minimise
from ifonly.emit.row import IsTrue
from ifonly.evaluate.records import Rows
from ifonly.ir import expressions as ex
from ifonly.lower.layout import Layout, Original
from ifonly.search.engine import Engine
from ifonly.search.questions import Candidate, Case, Found, Obstacle, Wanted


class CompiledRoute:
    description = "compiled into the program, so answers are proved"

    def __init__(self, layout: Layout) -> None:
        self.layout, self.engine = layout, Engine(layout)

    def originals(self, rows: Rows, which: np.ndarray) -> list[Original]:
        return self.layout.originals(rows, which)

    def finder(self, case: Case, original: Original) -> "CompiledFinder":
        return CompiledFinder(self.engine, case, original)


class CompiledFinder:
    def __init__(self, engine: Engine, case: Case, original: Original) -> None:
        with case.clock_stopped():
            engine.prepare()
        self._engine, self._case, self._layout = engine, case, engine.layout
        self.row = engine.open_row(original)
        self._objective: str | None = None
        self._obstructed: dict[tuple[str, ...] | None, list[int]] = {}
        self.least_size = self._layout.least_size

    def find(self, wanted: Wanted) -> Found:
        self._aim_at(wanted)
        started = time.monotonic()
        while True:
            found = self._solve(wanted, started)
            if (candidate := found.candidate) is None:
                return found
            if not found.proved and wanted.give_up_after and wanted.settle_after is None:
                # The answer came just as we gave up on finding one, which is no reason to stop.
                wanted = replace(wanted, give_up_after=None)
                if not self._case.is_overdue():
                    continue
            if (in_the_way := self._case.obstacle(candidate, wanted.waiving or ())) is not None:
                self._rule_out(candidate, in_the_way, wanted)
            elif self._case.confirm(candidate.codes):
                return found
            else:
                # Scores are rounded in the target's favour, so a near miss can get this far.
                self.row.circuit.forbid(*self.row.describe(candidate.codes, self._decisive()))

    def _rule_out(self, candidate: Candidate, obstacle: Obstacle, wanted: Wanted) -> None:
        """Another waiver might clear the obstacle, so it only holds under this one."""
        action, features = self.row.atoms.action, obstacle.features
        roles = [action[at] if at in candidate.actions else -action[at] for at in features]
        values = [] if obstacle.at_any_values else self.row.describe(candidate.codes, features)
        plan = self.row.circuit.all_of(*roles, *values)
        self._obstructed.setdefault(wanted.waiving, []).append(-plan)

    def _aim_at(self, wanted: Wanted) -> None:
        if wanted.order is None or wanted.order == self._objective:
            return
        self._engine.solver.drop_objective()
        if wanted.order == "waivers":
            minimise(self.row, fewest_waivers(self.row))
        else:
            minimise(self.row, best_first(self.row, wanted.order))
        self._objective = wanted.order

    def _solve(self, wanted: Wanted, started: float) -> Found:
        readings: list[tuple] = []

        def on_model(is_true: IsTrue) -> bool:
            atoms = self.row.atoms
            penalty = sum((weight for each, weight in atoms.avoided if is_true(each)), Fraction(0))
            broken = atoms.broken.items() if self._layout.waivable else ()
            waived = tuple(name for name, each in broken if is_true(each))
            readings[:] = [(*self.row.read(is_true), penalty, waived)]
            return wanted.order is not None

        def should_stop() -> bool:
            patience = wanted.settle_after if readings else wanted.give_up_after
            is_impatient = patience is not None and time.monotonic() - started >= patience
            return is_impatient or self._case.is_overdue()

        bound = [] if wanted.max_size is None else [-self._engine.size_exceeds(wanted.max_size)]
        finished = self._engine.solver.solve(
            [*self.row.assumptions, *self._restrictions(wanted), *bound],
            on_model,
            should_stop=should_stop,
            optimise=wanted.order is not None,
        )
        if not readings:
            return Found(None, finished)
        codes, actions, penalty, waived = readings[0]
        units = sum(
            self._layout.scales[at].between(self.row.codes[at], codes[at]) for at in actions
        )
        candidate = Candidate(codes, actions, penalty, units, waived)
        return Found(candidate, finished or wanted.order is None)

    def _restrictions(self, wanted: Wanted) -> list[int]:
        row, circuit, action = self.row, self.row.circuit, self.row.atoms.action
        literals = [-circuit.all_of(*(action[at] for at in each)) for each in wanted.not_covering]
        literals += (-circuit.all_of(*row.describe(each.codes)) for each in wanted.except_records)
        literals += self._obstructed.get(wanted.waiving, ())
        if wanted.among is not None:
            literals += (-action[at] for at in self._layout.grids if at not in wanted.among)
        if wanted.one_of is not None:
            literals.append(circuit.any_of(*(action[at] for at in wanted.one_of)))
        if self._layout.waivable and wanted.waiving is None:
            literals.append(circuit.any_of(*row.atoms.broken.values()))
        elif self._layout.waivable and wanted.waiving is not None:
            literals += (-b for name, b in row.atoms.broken.items() if name not in wanted.waiving)
        return literals

    def _decisive(self) -> set[int] | None:
        """The features that the model reads, itself or through formulas. None means all."""
        layout = self._layout
        if (model := layout.splits or layout.terms) is None:
            return None
        positions, waiting = set(), list(model.features)
        while waiting:
            positions.add(position := waiting.pop())
            read = ex.names_in(layout.formulas.get(position, ex.TRUE))
            waiting += {layout.policy.positions[each.name] for each in read} - positions
        return positions
