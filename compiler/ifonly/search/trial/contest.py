"""Keeps the best of the records that are put forward for one question."""

import math
from fractions import Fraction
from itertools import groupby

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.outcomes import record_keys
from ifonly.ir.rules import Avoid
from ifonly.search.questions import Candidate, Case, Order, Wanted
from ifonly.search.trial.moves import Trials, some
from ifonly.search.trial.oracle import Oracle


class Contest:
    def __init__(self, evaluator: Evaluator, case: Case, wanted: Wanted) -> None:
        self._evaluator, self._case, self.wanted = evaluator, case, wanted
        self._old = case.rows.codes[case.index]
        self.order: Order = "distance" if wanted.order == "distance" else "size"
        self.waived = wanted.waiving or ()
        features = evaluator.policy.features
        self._tie_breakers = [at for at, each in enumerate(features) if each.formula is None]
        rules = evaluator.policy.rules
        self._weights = {rule.name: rule.weight for rule in rules if isinstance(rule, Avoid)}
        self.best: Candidate | None = None
        self.is_exact = True  # no record was passed over for want of time

    @property
    def is_decided(self) -> bool:
        return self.best is not None and self.wanted.order is None

    def takes_any(self, size: int) -> bool:
        """Whether every counterfactual of that size would beat the best so far."""
        return self.best is None or (self.order == "size" and size < self.best.size)

    def budget(self, size: int) -> float:
        """The most distance that a record of that size can have, and still match the best."""
        best = self.best
        return math.inf if best is None or best.penalty or self.takes_any(size) else best.units

    def qualifying(self, actions: np.ndarray) -> np.ndarray:
        """Which of these masks of actions the question allows."""
        wanted, fits = self.wanted, np.ones(len(actions), dtype=bool)
        if wanted.max_size is not None:
            fits &= actions.sum(axis=1) <= wanted.max_size
        if wanted.among is not None:
            fits &= ~np.delete(actions, list(wanted.among), axis=1).any(axis=1)
        if wanted.one_of is not None:
            fits &= actions[:, list(wanted.one_of)].any(axis=1)
        for covered in wanted.not_covering:
            fits &= ~actions[:, list(covered)].all(axis=1)
        return fits

    def enter(self, entries: Trials, oracle: Oracle) -> None:
        """The records are admissible. Those that could win are put to the model, cheapest first."""
        entries = some(entries, self.qualifying(entries.actions))
        if self.wanted.except_records:
            listed = record_keys(np.array([each.codes for each in self.wanted.except_records]))
            entries = some(entries, ~np.isin(record_keys(entries.records), listed))
        if not len(entries.records):
            return
        sizes = entries.actions.sum(axis=1)
        penalties = self._evaluator.penalty(self._old, entries.records)
        by_size = self.order == "size"
        costs = np.array(
            [sizes, penalties, entries.units] if by_size else [penalties, entries.units, sizes]
        )
        rows = self._in_the_running(costs, np.arange(len(sizes)))
        if len(rows) > oracle.batch:
            rows = rows[np.lexsort(costs[::-1, rows])]
        while len(rows) and not self.is_decided:
            asked, rows = np.split(rows, [oracle.batch])
            if len(hits := asked[oracle.reach(entries.records[asked])]):
                self._judge(entries, costs, hits[np.lexsort(costs[::-1, hits])].tolist())
                rows = self._in_the_running(costs, rows)

    def _in_the_running(self, costs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if self.best is None:
            return rows
        gaps = costs[:, rows] - np.array(self.best.cost(self.order)[:3], dtype=float)[:, None]
        return rows[gaps[(gaps != 0).argmax(axis=0), np.arange(len(rows))] <= 0]

    def _judge(self, entries: Trials, costs: np.ndarray, ranked: list[int]) -> None:
        """The first that nothing obstructs replaces the best, if it is better."""
        for _, equals in groupby(ranked, key=lambda row: costs[:, row].tolist()):
            for row in sorted(
                equals, key=lambda row: self._ties(*(each[row] for each in entries[:2]))
            ):
                candidate = self._candidate(entries, row)
                if self.best and self._rank(self.best) <= self._rank(candidate):
                    return
                if self._case.obstacle(candidate, self.waived) is None:
                    self.best = candidate
                    return
                if self._case.is_overdue():
                    self.is_exact = False
                    return

    def _ties(self, codes: np.ndarray, actions: np.ndarray) -> tuple:
        return np.flatnonzero(actions).tolist(), self._heights(codes)

    def _rank(self, candidate: Candidate) -> tuple:
        return candidate.cost(self.order), self._heights(candidate.codes)

    def _heights(self, codes: np.ndarray) -> list[float]:
        return [-math.inf if code != code else code for code in codes[self._tie_breakers].tolist()]

    def _candidate(self, entries: Trials, row: int) -> Candidate:
        codes = entries.records[row].copy()
        avoided = self._evaluator.avoided(self._old, codes).items()
        penalty = sum((self._weights[name] for name, applies in avoided if applies[0]), Fraction(0))
        actions = tuple(np.flatnonzero(entries.actions[row]).tolist())
        return Candidate(codes, actions, penalty, int(entries.units[row]), self.waived)
