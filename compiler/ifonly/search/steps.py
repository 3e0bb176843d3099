"""Stepwise plans: an order of the actions in which every record on the way is admissible."""

from collections.abc import Collection

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.outcomes import Outcomes
from ifonly.ir import expressions as ex
from ifonly.ir.rules import CheckedPolicy, Set
from ifonly.lower.distances import measure_features
from ifonly.search.questions import Candidate, Features, Obstacle
from ifonly.search.trial.moves import Moves, combine

_MOST_FIRST_STEPS = 200_000


class Steps:
    """Each record on the way is judged against the original, with what follows from it."""

    def __init__(self, evaluator: Evaluator, outcomes: Outcomes) -> None:
        self._evaluator, self._outcomes = evaluator, outcomes
        self._groups = _linked_features(evaluator.policy)
        self._scales = measure_features(evaluator.policy)
        self._row = b""
        self._can_start: dict[tuple[int, frozenset[str]], bool] = {}  # for that row

    def order(
        self, old: np.ndarray, new: np.ndarray, actions: Collection[int], waived: Collection[str]
    ) -> list[int] | None:
        """The first order that works, taking earlier features first."""
        dead_ends: set[Features] = set()

        def finish(taken: list[int]) -> list[int] | None:
            left = [at for at in actions if at not in taken]
            if len(left) <= 1:
                return taken + left
            held = np.zeros((len(left), len(old)), dtype=bool)
            held[:, taken], held[range(len(left)), left] = True, True
            sources, _ = self._outcomes.of(old, np.where(held, new, old), held, waived)
            for source in np.unique(sources).tolist():
                further = [*taken, left[source]]
                if frozenset(further) not in dead_ends and (order := finish(further)):
                    return order
                dead_ends.add(frozenset(further))
            return None

        return finish([])

    def obstacle(
        self, old: np.ndarray, candidate: Candidate, waived: Collection[str]
    ) -> Obstacle | None:
        """None if there is an order. Otherwise the changes that alone rule one out."""
        # From a sound original, features that share no rule cannot get in each other's way.
        is_sound = self._evaluator.admissible(old, old, waived)[0]
        for group in self._groups if is_sound else [frozenset(range(len(old)))]:
            actions = [at for at in candidate.actions if at in group]
            if self.order(old, candidate.codes, actions, waived) is None:
                return Obstacle(group, not any(self._may_start(old, at, waived) for at in actions))
        return None

    def _may_start(self, old: np.ndarray, at: int, waived: Collection[str]) -> bool:
        """False if the feature can never move first, which spares trying it value by value."""
        if self._row != old.tobytes():
            self._row, self._can_start = old.tobytes(), {}
        if (key := (at, frozenset(waived))) not in self._can_start:
            feature = self._evaluator.policy.features[at]
            moves = Moves(at, feature, self._scales[at], old[at], waived)
            self._can_start[key] = len(moves) > _MOST_FIRST_STEPS or any(
                len(self._outcomes.of(old, part.records, part.actions, waived)[0])
                for part in combine(old, [moves.within()])
            )
        return self._can_start[key]


def _linked_features(policy: CheckedPolicy) -> list[Features]:
    """The groups of features that rules and formulas tie together."""
    ties: list[tuple[ex.Expression, ...]] = [
        (ex.Name(each.name), each.formula) for each in policy.features if each.formula
    ]
    for rule in policy.rules:
        assigned = rule.assignments if isinstance(rule, Set) else ()
        ties.append((*rule.expressions, *(ex.Name(each.feature) for each in assigned)))
    groups: list[Features] = []
    for tie in ties:
        read = frozenset(policy.positions[n.name] for n in ex.names_in(ex.And(tie)) if not n.old)
        touching = [group for group in groups if group & read]
        groups = [group for group in groups if not group & read] + [read.union(*touching)]
    return groups
