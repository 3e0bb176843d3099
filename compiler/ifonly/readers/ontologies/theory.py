"""What the statements demand of the columns, and what they entail, with no free atom left."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from math import prod

from ifonly.readers.ontologies import formulas as fo
from ifonly.readers.ontologies.elimination import Budget, Claim, Clause, TooHard, eliminate
from ifonly.readers.ontologies.formulas import FALSE, TRUE, Atom, Finding, Formula, Free
from ifonly.readers.ontologies.graph import Unsupported, reachable
from ifonly.readers.ontologies.horn import derive, is_small, needs_first
from ifonly.readers.ontologies.relevance import Relevance, Statement
from ifonly.readers.ontologies.terms import Axiom
from ifonly.readers.ontologies.unnamed_values import relate

_MOST_PRODUCTS = 16

_Disjunction = tuple[frozenset[int], Formula]


class Theory:
    def __init__(self, relevance: Relevance) -> None:
        self.relevance = relevance
        self.atoms: list[Atom | None] = [None]  # by number; None for those that we made up
        self.numbers: dict[Atom, int] = {}
        self.definitions: dict[Atom, Finding] = {}
        self.clauses: list[Clause] = []
        statements = relevance.statements()
        defining = self._define(statements)
        for statement in statements:
            if statement not in defining:
                found = self.written_out(statement.formula)
                support = found.support | ({statement.axiom} if statement.axiom else set())
                is_named = any(isinstance(side, Free) for side in statement.sides or ())
                claim = Claim.INCLUSION if statement.axiom and not is_named else Claim.DEFINITION
                self.clauses += self._clauses(found.formula, statement.axiom, claim, support)
        self._holding: dict[Hashable, list[int]] = defaultdict(list)
        for place, clause in enumerate(self.clauses):
            for literal in clause.literals:
                self._holding[self._link(literal)].append(place)

    def _define(self, statements: list[Statement]) -> set[Statement]:
        """Takes equivalences as definitions of their free class, where that makes no cycle."""
        candidates: dict[Atom, tuple[Formula, Statement]] = {}
        equivalences = [each for each in statements if each.sides]
        for statement in sorted(equivalences, key=_indirectness):
            assert statement.sides
            for name, meaning in (statement.sides, statement.sides[::-1]):
                if not (isinstance(name, Free) and name.positive):
                    continue
                if name.atom.filler is None and name.atom not in candidates:
                    candidates[name.atom] = meaning, statement
                    break
        needs = {
            atom: [each.atom for each in fo.free_in(meaning) if each.atom in candidates]
            for atom, (meaning, _) in candidates.items()
        }
        defining = set()
        for atom in needs_first(needs):
            meaning, statement = candidates[atom]
            found = self.written_out(meaning)
            if is_small(found.formula) and statement.axiom:
                self.definitions[atom] = Finding(found.formula, found.support | {statement.axiom})
                defining.add(statement)
        return defining

    def written_out(self, formula: Formula) -> Finding:
        return _substituted(formula, self.definitions)

    def _new_number(self, atom: Atom | None = None) -> int:
        self.atoms.append(atom)
        return len(self.atoms) - 1

    def _clauses(
        self, formula: Formula, owner: Axiom | None, claim: Claim, support: frozenset[Axiom]
    ) -> Iterator[Clause]:
        extra: list[_Disjunction] = []
        for literals, rest in self._disjunctions(formula, extra):
            is_choice = claim is Claim.INCLUSION and sum(each > 0 for each in literals) > 1
            yield Clause(literals, rest, owner, Claim.CHOICE if is_choice else claim, support)
        for literals, rest in extra:
            yield Clause(literals, rest, owner, claim, support)

    def _disjunctions(self, formula: Formula, extra: list[_Disjunction]) -> list[_Disjunction]:
        """Only free atoms are multiplied out. What is over the columns stays in one piece."""
        if isinstance(formula, Free):
            if formula.atom not in self.numbers:
                self.numbers[formula.atom] = self._new_number(formula.atom)
            number = self.numbers[formula.atom]
            return [(frozenset({number if formula.positive else -number}), FALSE)]
        if not isinstance(formula, fo.Junction) or not fo.free_in(formula):
            return [] if formula is TRUE else [(frozenset(), formula)]
        options = [self._disjunctions(part, extra) for part in formula.parts]
        if formula.is_all:
            found = [each for option in options for each in option]
            fixed = fo.all_of(*(rest for literals, rest in found if not literals))
            return [each for each in found if each[0]] + self._disjunctions(fixed, extra)
        if sum(len(each) > 1 for each in options) > 1 and prod(map(len, options)) > _MOST_PRODUCTS:
            options = [self._abbreviated(option, extra) for option in options]
        found = []
        for chosen in product(*options):
            literals = frozenset().union(*(each for each, _ in chosen))
            rest = fo.any_of(*(each for _, each in chosen))
            if rest is not TRUE and not any(-each in literals for each in literals):
                found.append((literals, rest))
        return found

    def _abbreviated(
        self, option: list[_Disjunction], extra: list[_Disjunction]
    ) -> list[_Disjunction]:
        if len(option) < 2:
            return option
        number = self._new_number()
        extra += [(literals | {-number}, rest) for literals, rest in option]
        return [(frozenset({number}), FALSE)]

    def _is_about_values(self, number: int) -> bool:
        atom = self.atoms[abs(number)]
        return atom is not None and atom.filler is not None

    def _link(self, literal: int) -> Hashable:
        """A clause matters to those that hold the link of the opposite literal."""
        atom = self.atoms[abs(literal)]
        return (
            (self.relevance.key(atom), literal > 0) if atom and atom.filler is not None else literal
        )

    def _project(self, clauses: Iterable[Clause], budget: Budget) -> list[Clause]:
        try:
            left = eliminate(clauses, self._is_about_values, budget)
            literals = {literal for clause in left for literal in clause.literals}
            families: dict[Hashable, dict[int, Atom]] = defaultdict(dict)
            for number in sorted(set(map(abs, literals))):
                if atom := self.atoms[number]:
                    families[self.relevance.key(atom)][number] = atom
            for atoms in families.values():
                left += relate(atoms, literals, self.relevance.grounder, self._new_number, budget)
            return eliminate(left, lambda _: False, budget) if literals else left
        except TooHard as fault:
            atom = self.atoms[fault.args[0]]
            label = self.relevance.grounder.ontology.label
            place = f" at `{label(atom.name)}`" if atom and not hasattr(atom.name, "parts") else ""
            raise _too_hard(place) from None

    def demands(self) -> dict[Axiom | None, Finding]:
        """What the columns must satisfy, under the axiom that does the forbidding."""
        found: dict[Axiom | None, Finding] = {}
        for clause in self._project(self.clauses, Budget()):
            owner = clause.owner or min(clause.support, key=lambda each: each.number, default=None)
            for part in fo.operands(clause.rest, True):
                if fo.is_surely_false(fo.negation(part := fo.simplified(part))):
                    continue
                before = found.get(owner, Finding(TRUE, frozenset()))
                found[owner] = Finding(
                    fo.all_of(before.formula, part), before.support | clause.support
                )
        return found

    def entailed(self, formula: Formula, budget: Budget) -> Finding:
        """When a record that is consistent with the ontology entails the formula."""
        found = self.written_out(self.relevance.settled(formula))
        atoms = fo.free_in(found.formula)
        if not atoms:
            return found
        if not all(map(self.is_derived, atoms)):
            return self._refuted(found, budget)
        derived = {each.atom: self._horn[self.numbers[each.atom]] for each in atoms}
        known = _substituted(found.formula, derived)
        return Finding(fo.simplified(known.formula), known.support | found.support)

    def open_in(self, formula: Formula) -> list[Free]:
        return fo.free_in(self.written_out(self.relevance.settled(formula)).formula)

    def is_derived(self, free: Free) -> bool:
        """Whether only plain inclusions lead to it, so that no choice of cases bears on it."""
        return free.positive and self.numbers.get(free.atom) in self._horn

    @cached_property
    def _horn(self) -> dict[int, Finding]:
        return derive(self.clauses, range(1, len(self.atoms)), self._is_about_values)

    def _refuted(self, found: Finding, budget: Budget) -> Finding:
        """Where the formula's negation contradicts the clauses that bear on it."""
        if budget.steps < 0:
            raise _too_hard("")
        question = list(
            self._clauses(fo.negation(found.formula), None, Claim.QUESTION, found.support)
        )

        def partners(link: Hashable) -> Iterator[Hashable]:
            for place in self._holding.get(link, ()):
                budget.steps -= 1
                for literal in self.clauses[place].literals:
                    if self._link(literal) != link or self._is_about_values(literal):
                        yield from self._opposites(literal)

        start = (
            link for c in question for each in sorted(c.literals) for link in self._opposites(each)
        )
        places = {
            place for link in reachable(start, partners) for place in self._holding.get(link, ())
        }
        cone = (
            replace(self.clauses[p], owner=None, claim=Claim.DEFINITION) for p in sorted(places)
        )
        left = [c for c in self._project([*question, *cone], budget) if c.claim is Claim.QUESTION]
        refuted = fo.negation(fo.all_of(*(each.rest for each in left)))
        return Finding(fo.simplified(refuted), frozenset().union(*(each.support for each in left)))

    def _opposites(self, literal: int) -> list[Hashable]:
        # Two demands for a value can clash as well, if the property may have only one.
        is_demand = literal > 0 and self._is_about_values(literal)
        return [self._link(-literal), *([self._link(literal)] if is_demand else [])]


def _indirectness(statement: Statement) -> int:
    """Definitions by columns alone come first, and mere synonyms last."""
    assert statement.sides
    if all(isinstance(side, Free) for side in statement.sides):
        return 2
    return int(all(fo.free_in(side) for side in statement.sides))


def _substituted(formula: Formula, meanings: Mapping[Atom, Finding | None]) -> Finding:
    support: set[Axiom] = set()

    def expand(leaf: fo.Leaf) -> Formula:
        if not (isinstance(leaf, Free) and (found := meanings.get(leaf.atom))):
            return leaf
        support.update(found.support)
        return found.formula if leaf.positive else fo.negation(found.formula)

    return Finding(fo.map_leaves(formula, expand), frozenset(support))


def _too_hard(place: str) -> Unsupported:
    return Unsupported(
        f"reasoning by cases over the classes with no column went past its limit{place}",
        "define those classes by the columns with EquivalentTo, or give them columns",
    )
