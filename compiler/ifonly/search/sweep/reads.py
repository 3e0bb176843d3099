"""Which columns each rule and each computed feature depends on."""

from collections.abc import Iterable

import numpy as np

from ifonly.ir import expressions as ex
from ifonly.lower.layout import Layout


class Reads:
    """A set of columns is a boolean array of shape (columns, 1)."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._sources = {at: [formula] for at, formula in layout.formulas.items()}
        self.derived = [at for at in layout.computed if at not in layout.formulas]
        self._sources |= {at: [] for at in self.derived}
        # Whether the columns leave each computed feature only one value to take.
        self.leaves_no_choice = True
        for rule in layout.policy.rules:
            for each in getattr(rule, "assignments", ()):
                if (at := layout.policy.positions[each.feature]) in self.derived:
                    self._sources[at] += (rule.condition, each.value)
                    self.leaves_no_choice &= not rule.spares_existing
        behind = {at: self._features(sources) for at, sources in self._sources.items()}
        self.leaves_no_choice &= not any(at in read for at, read in behind.items())

        self.by_feature = {at: self._columns(read) for at, read in behind.items()}
        self.by_rule = {
            rule.name: self._columns(self._features(rule.conditions)) for rule in layout.rules
        }
        self.any_rule = self._union(self.by_rule.values())
        priced = (rule.name for rule in layout.rules if rule.demands or rule.avoided)
        self.pricing = self._union(self.by_rule[name] for name in priced)
        self.deriving = self._union(self.by_feature[at] for at in self.derived)

    def _features(self, expressions: list[ex.Expression]) -> set[int]:
        """Those whose new values are read, also by way of computed features."""
        read: set[int] = set()
        waiting = list(expressions)
        while waiting:
            names = (name.name for name in ex.names_in(waiting.pop()) if not name.old)
            new = {self._layout.policy.positions[name] for name in names} - read
            waiting += (source for at in new for source in self._sources.get(at, ()))
            read |= new
        return read

    def _columns(self, positions: set[int]) -> np.ndarray:
        return np.array([[at in positions] for at in self._layout.grids])

    def _union(self, sets: Iterable[np.ndarray]) -> np.ndarray:
        return np.any([self._columns(set()), *sets], axis=0)
