"""Every record that some actions can lead to. Rules may leave more than one way to settle."""

from collections.abc import Collection
from itertools import combinations

import numpy as np

from ifonly.evaluate.batch import Batch, differs
from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.interpreter import NO_SUCH_VALUE, Interpreter
from ifonly.evaluate.rules import Demand, Formula, RuleCheck, formulas_in_order
from ifonly.ir.features import Change

# Records, each with the number of the one that it grew from.
_Branches = tuple[np.ndarray, np.ndarray]


class Outcomes:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, policy = evaluator, evaluator.policy
        interpreter = Interpreter(policy)
        self._formulas = {each.position: each for each in formulas_in_order(interpreter)}
        self._demands: dict[int, list[Demand]] = {}
        reads = {at: set(each.inputs) for at, each in self._formulas.items()}
        for rule in policy.rules:
            check = RuleCheck(interpreter, rule)
            for demand, value in zip(check.demands, rule.expressions[1:], strict=True):
                if demand.feature.has_domain or demand.feature.change is Change.DERIVED:
                    self._demands.setdefault(demand.position, []).append(demand)
                    for part in (rule.condition, value):
                        read = interpreter.positions_read(part)
                        reads.setdefault(demand.position, set()).update(read)
        self._stages = _stages(reads)

    def of(
        self, old: np.ndarray, new: np.ndarray, held: np.ndarray, waived: Collection[str] = ()
    ) -> _Branches:
        """For each row of `new`, the admissible records that keep its `held` features as they are,
        while all else follows by rule. Returns which row each came from, and the records."""
        old = np.broadcast_to(old, new.shape)
        sources, records = np.arange(len(new)), np.array(new, dtype=float)
        if not len(new):
            return sources, records
        for stage in self._stages:
            if len(stage) > 1:
                sources, records = self._settle_cycle(stage, old, held, (sources, records))
            elif formula := self._formulas.get(stage[0]):
                records[:, stage[0]] = formula.due(Batch(old[sources], records))
            else:
                sources, records = self._settle(stage[0], old, held, (sources, records), waived)
        is_sound = self._evaluator.admissible(old[sources], records, waived)
        sources, records = sources[is_sound], records[is_sound]
        if self._demands and len(records):
            is_sound = self._evaluator.justified(old[sources], records, held[sources])
            sources, records = sources[is_sound], records[is_sound]
        return sources, records

    def _settle(
        self, at: int, old: np.ndarray, held: np.ndarray, given: _Branches, waived: Collection[str]
    ) -> _Branches:
        """All that the feature's rules read is final. One that does not bind may be followed."""
        sources, records = given
        batch, is_free = Batch(old[sources], records), ~held[sources, at]
        forced, optional = records[:, at].copy(), []
        for demand in self._demands[at]:
            codes, applies = _asked(demand, batch)
            binds = ~demand.rule.spared(batch) & (demand.rule.name not in waived)
            forced = np.where(applies & is_free & binds, codes, forced)
            optional.append((codes, applies & is_free & ~binds))
        records[:, at] = forced
        others = [_with(given, at, codes, may & (codes != forced)) for codes, may in optional]
        return _distinct([given, *others]) if any(len(each) for each, _ in others) else given

    def _settle_cycle(
        self, stage: list[int], old: np.ndarray, held: np.ndarray, given: _Branches
    ) -> _Branches:
        """A consequence rests on earlier ones only, so some order of single writes reaches it."""
        formulas = [formula for at, formula in self._formulas.items() if at in stage]
        demands = [demand for at in stage for demand in self._demands.get(at, ())]
        found, frontier = [given], given
        while len(frontier[0]):
            sources, records = frontier
            before, grown = old[sources], []
            is_free = ~held[sources] & ~differs(before, records)
            # A formula that later writes bring back to its old value is known from the start.
            for count in range(len(formulas) + 1):
                for current in combinations(formulas, count):
                    batch = _recomputed(before, records, current)
                    for demand in demands:
                        (codes, applies), at = _asked(demand, batch), demand.position
                        is_new = applies & is_free[:, at] & (codes != before[:, at])
                        grown.append(_with(frontier, at, codes, is_new))
            found.append(frontier := _distinct(grown))
        sources, records = _distinct(found)
        return sources, _recomputed(old[sources], records, formulas).new


def _recomputed(old: np.ndarray, records: np.ndarray, formulas: Collection[Formula]) -> Batch:
    batch = Batch(old, records.copy())
    for formula in formulas:
        batch.write(formula.position, formula.due(batch))
    return batch


def _asked(demand: Demand, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    codes = batch.spread(demand.codes(batch))
    return codes, ~np.isnan(codes) if demand.feature.is_number else codes > NO_SUCH_VALUE


def _with(given: _Branches, at: int, codes: np.ndarray, rows: np.ndarray) -> _Branches:
    records = given[1][rows]
    records[:, at] = codes[rows]
    return given[0][rows], records


def _distinct(parts: list[_Branches]) -> _Branches:
    sources, records = (np.concatenate(each) for each in zip(*parts, strict=True))
    _, kept = np.unique(record_keys(np.column_stack([sources, records])), return_index=True)
    return sources[kept], records[kept]


def record_keys(records: np.ndarray) -> np.ndarray:
    """A string of bytes for each record, the same for equal records."""
    alike = np.ascontiguousarray(np.where(np.isnan(records), np.inf, records + 0.0))
    return alike.view(f"V{alike.itemsize * alike.shape[1]}").ravel()


def _stages(reads: dict[int, set[int]]) -> list[list[int]]:
    """The features that follow from others, each after all it reads, and each cycle together."""
    upstream = {}
    for start in reads:
        seen, waiting = {start}, [start]
        while waiting:
            further = (reads[waiting.pop()] & reads.keys()) - seen
            seen |= further
            waiting += further
        upstream[start] = frozenset(seen)
    stages: dict[frozenset[int], list[int]] = {}
    for at in sorted(reads, key=lambda each: len(upstream[each])):
        stages.setdefault(upstream[at], []).append(at)
    return list(stages.values())
