"""Finding what rules that set columns imply only by cases.

Such a rule applies where its body is entailed. In OWL it says more: if a record must be in `A` or
in `B`, and each has a rule, then one of the two binds, though neither is sure to.
"""

from collections.abc import Iterable, Sequence

from ifonly.readers.mistakes import listing
from ifonly.readers.ontologies import formulas as fo
from ifonly.readers.ontologies.elimination import Budget
from ifonly.readers.ontologies.formulas import FALSE, Formula
from ifonly.readers.ontologies.swrl import Effect
from ifonly.readers.ontologies.terms import parts_of
from ifonly.readers.ontologies.theory import Theory

# Giving up refuses the ontology, so this search is longer than those that only tidy a rule.
_SPLITS = 10_000


class Cases:
    def __init__(
        self, theory: Theory, applying: dict[Effect, Formula], demands: Iterable[Formula]
    ) -> None:
        """`applying` says when the body of each effect is entailed."""
        self.theory, self.applying = theory, applying
        self.demanded = fo.all_of(*demands)
        self.open = {each: atoms for each in applying if (atoms := theory.open_in(each.condition))}

    def needed_for(self, goal: Formula, budget: Budget) -> list[Effect]:
        """A minimal set of effects by whose cases alone some admissible record entails the goal."""
        if not (needed := self._contested(goal)):
            return []
        directly = self.theory.entailed(goal, budget).formula
        if not self._adds(needed, goal, directly, budget):
            return []
        for effect in list(needed):
            fewer = [each for each in needed if each != effect]
            if self._adds(fewer, goal, directly, budget):
                needed = fewer
        return needed

    def _contested(self, goal: Formula) -> list[Effect]:
        asked = self.theory.open_in(goal) if self.open else []
        if goal is not FALSE and not asked:
            return []
        # A body with `not A` is itself a way into `A`, beside the inclusions.
        if not all(free.positive for atoms in (asked, *self.open.values()) for free in atoms):
            return list(self.open)
        if asked and all(map(self.theory.is_derived, asked)):
            return []
        return [e for e, atoms in self.open.items() if not all(map(self.theory.is_derived, atoms))]

    def _adds(
        self, effects: Sequence[Effect], goal: Formula, directly: Formula, budget: Budget
    ) -> bool:
        if len({goal, *(each.condition for each in effects)} - {FALSE}) < 2:
            return False
        breaches = (fo.all_of(each.condition, fo.negation(each.outcome)) for each in effects)
        by_cases = self.theory.entailed(fo.any_of(goal, *breaches), budget).formula
        gap = fo.all_of(by_cases, fo.negation(directly), self._obeyed(effects))
        # The other rules seldom matter, and make the search longer.
        admissible = fo.all_of(gap, self.demanded, self._obeyed(self.applying))
        return not any(fo.is_surely_false(each, _SPLITS) for each in (gap, admissible))

    def _obeyed(self, effects: Iterable[Effect]) -> Formula:
        return fo.all_of(*(fo.implies(self.applying[each], each.outcome) for each in effects))

    def names(self, effects: Sequence[Effect]) -> str:
        """The classes and properties that the bodies leave open."""
        signature = self.theory.relevance.signature
        terms = (
            p for each in effects for free in self.open[each] for p in parts_of(free.atom.name)
        )
        named = (t for t in terms if t in signature.classes or t in signature.properties)
        return listing(sorted(set(map(signature.ontology.label, named))))
