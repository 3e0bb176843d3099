"""Which features must be searched together, because rules or formulas link them."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.outcomes import Outcomes
from ifonly.ir import expressions as ex
from ifonly.ir.rules import CheckedPolicy, Rule, Set
from ifonly.lower.layout import Layout

_LINKS_KEPT = 64


class Link:
    """Some features, with the rules that bind them and read no other that can change."""

    def __init__(
        self,
        layout: Layout,
        positions: frozenset[int],
        rules: tuple[Rule, ...],
        waived: tuple[str, ...],
    ) -> None:
        policy, self.waived = layout.policy, waived
        self.columns = np.array([c for c, at in enumerate(layout.grids) if at in positions], int)
        self.computed = [at for at in layout.computed if at in positions]
        self.evaluator = Evaluator(CheckedPolicy(policy.features, rules))
        self.outcomes = Outcomes(self.evaluator)
        sources = {each.name for each in rules}
        limited = [policy.features[at] for at in self.computed]
        self.rules = [r for r in layout.rules if r.name in sources or r.source in limited]
        unit = math.lcm(*(rule.weight.denominator for rule in layout.rules))
        self.weights = {rule.name: int(rule.weight * unit) for rule in self.rules if rule.avoided}


class Links:
    """Most rules never get in the way, so only `set` rules and formulas link from the start."""

    def __init__(self, layout: Layout, waived: tuple[str, ...]) -> None:
        self._layout, self._waived, policy = layout, waived, layout.policy
        self._reads = {}
        for rule in policy.rules:
            targets = [ex.Name(each.feature) for each in getattr(rule, "assignments", ())]
            if read := self._changeable([*rule.expressions, *targets]):
                self._reads[rule.name] = read
        self._formulas = [self._changeable([f]) | {at} for at, f in layout.formulas.items()]
        self.always = frozenset(
            rule.name for rule in policy.rules if isinstance(rule, Set) and rule.name in self._reads
        )
        self.under = lru_cache(_LINKS_KEPT)(self._under)
        self._link = lru_cache(_LINKS_KEPT)(self._build)

    def can_heed(self, name: str) -> bool:
        """Whether it is a rule that reads something changeable."""
        return name in self._reads

    def _under(self, heeded: frozenset[str]) -> list[Link]:
        groups: list[frozenset[int]] = []
        for read in (*self._formulas, *(self._reads[name] for name in sorted(heeded))):
            joined = read.union(*(each for each in groups if each & read))
            groups = [*(each for each in groups if not each & read), joined]
        return [
            self._link(each, frozenset(name for name in heeded if self._reads[name] & each))
            for each in groups
        ]

    def _build(self, positions: frozenset[int], names: frozenset[str]) -> Link:
        rules = tuple(rule for rule in self._layout.policy.rules if rule.name in names)
        return Link(self._layout, positions, rules, self._waived)

    def _changeable(self, nodes: Iterable[ex.Expression]) -> frozenset[int]:
        layout = self._layout
        names = (each.name for node in nodes for each in ex.names_in(node) if not each.old)
        read = (layout.policy.positions[name] for name in names)
        return frozenset(at for at in read if at in layout.grids or at in layout.computed)
