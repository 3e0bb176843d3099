"""The statements that can matter to a record, out of an ontology of any size.

A free atom is *live* if some statement could force it to be true. All others can be false together
without breaking anything, so a statement that is then true is left out.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from rdflib import URIRef

from ifonly.readers.ontologies import formulas as fo
from ifonly.readers.ontologies.formulas import FALSE, TRUE, Atom, Formula, Free
from ifonly.readers.ontologies.graph import Unsupported, is_built_in
from ifonly.readers.ontologies.grounding import RECORD, Grounder
from ifonly.readers.ontologies.signature import CLASS_AXIOMS, EVERYTHING
from ifonly.readers.ontologies.swrl import Rules
from ifonly.readers.ontologies.terms import Axiom, Part, Term, is_a

MOST_ALTERNATIVES = 400

_ABOUT_INDIVIDUALS = ("Type", "Fact", "SameAs", "DifferentIndividuals", "HasKey", "malformed")


@dataclass(eq=False, slots=True)
class Statement:
    formula: Formula
    axiom: Axiom | None
    sides: tuple[Formula, Formula] | None = None  # if it is an equivalence


class Relevance:
    def __init__(self, grounder: Grounder, rules: Rules, axioms: Sequence[Axiom]) -> None:
        self.grounder, self.rules, self.signature = grounder, rules, grounder.signature
        self.axioms = [each for each in axioms if each.term.kind not in _ABOUT_INDIVIDUALS]
        self.kept = set(axioms)
        self.live: set[Hashable] = set()
        self.at_record: dict[Axiom, list[Statement]] = defaultdict(list)
        self._chosen: dict[Statement, None] = {}
        self._exclusions: list[tuple[list[Formula], Formula, Axiom]] = []
        self._watchers: dict[Hashable, list[tuple[Formula, Statement]]] = defaultdict(list)
        self._grounded: set[tuple[Axiom, Hashable]] = set()
        self.visited: set[Hashable] = {RECORD}
        self._pending: deque[tuple[Any, ...]] = deque()
        self._mentioning: dict[Hashable, list[Axiom]] = defaultdict(list)
        self._general = [each for each in self.axioms if self._may_bind_anyone(each)]
        self._mentions: Counter[Part] = Counter(
            name for each in axioms for name in each.names if not is_built_in(name)
        )
        for axiom in self.axioms:
            for name in axiom.names if axiom.term.kind in CLASS_AXIOMS else ():
                self._mentioning[name].append(axiom)

    def statements(self) -> list[Statement]:
        """With the atoms that are not live made false."""
        for axiom in self.axioms:
            self._ground(axiom, RECORD)
        for link, cell in self.grounder.record.cells.items():
            if self.signature.is_object_property(link):
                with suppress(Unsupported):
                    self._pending += ((self._visit, who) for who in self.grounder.cases(cell))
        # A set rule asks whether its body is entailed, which is to try its negation.
        for effect in self.rules.effects:
            self._awaken(fo.negation(effect.condition))
        while self._pending:
            action, *arguments = self._pending.popleft()
            action(*arguments)
        found = [
            Statement(self.settled(each.formula), each.axiom, each.sides and self._both(each.sides))
            for each in self._chosen
        ]
        for members, guard, axiom in self._exclusions:
            possible = [each for each in map(self.settled, members) if each is not FALSE]
            found.append(Statement(fo.implies(guard, _at_most_one(possible)), axiom))
        return [each for each in found if each.formula is not TRUE]

    def _both(self, sides: tuple[Formula, Formula]) -> tuple[Formula, Formula]:
        return self.settled(sides[0]), self.settled(sides[1])

    def key(self, atom: Atom) -> Hashable:
        """The values of related properties bear on each other, so they come to life together."""
        if atom.filler is None:
            return atom.who, atom.name
        return atom.who, self.grounder.hierarchy.family(atom.name), "values"

    def settled(self, formula: Formula) -> Formula:
        def settle(leaf: fo.Leaf) -> Formula:
            if isinstance(leaf, Free) and self.key(leaf.atom) not in self.live:
                return fo.truth(not leaf.positive)
            return leaf

        return fo.map_leaves(formula, settle)

    def _is_met(self, formula: Formula) -> bool:
        if isinstance(formula, fo.Junction):
            return (all if formula.is_all else any)(map(self._is_met, formula.parts))
        if not isinstance(formula, Free) or formula.positive:
            return False
        return self.key(formula.atom) not in self.live

    def _may_bind_anyone(self, axiom: Axiom) -> bool:
        """Whether the axiom could bind an individual that is in no named class."""
        kind, parts = axiom.term.kind, axiom.term.parts
        if kind == "Rule":
            return not self.rules.reads_record(axiom)
        if kind not in CLASS_AXIOMS:
            return kind in ("Domain", "Range")
        loose = sum(
            not _needs_a_class(part) for part in (parts[:1] if kind == "SubClassOf" else parts)
        )
        return loose > (kind == "DisjointClasses")

    def _visit(self, who: Any) -> None:
        if who in self.visited:
            return
        self.visited.add(who)
        if is_a(who, "member"):
            self._add(Statement(fo.implies(self._exists(who), Free(Atom(who, who.parts[0]))), None))
        about = self.signature.about
        for axiom in [a for alias in self.grounder.aliases(who) for a in about("Type", alias)]:
            if axiom in self.kept:
                self._ground(axiom, who)
        for axiom in self._general:
            self._ground(axiom, who)

    def _exists(self, who: Hashable) -> Formula:
        stand_in = self.grounder.denotations.stand_ins.get(who)
        return fo.has(*stand_in) if stand_in else TRUE

    def _ground(self, axiom: Axiom, who: Hashable) -> None:
        if (axiom, who) in self._grounded:
            return
        self._grounded.add((axiom, who))
        self.grounder.axiom = axiom
        guard = self._exists(who)
        for statement in self._said(axiom, who, guard):
            if guard is not TRUE:
                statement = Statement(fo.implies(guard, statement.formula), axiom)
            if who is RECORD:
                self.at_record[axiom].append(statement)
            self._add(statement)

    def _said(self, axiom: Axiom, who: Hashable, guard: Formula) -> Iterator[Statement]:
        kind, parts = axiom.term.kind, axiom.term.parts
        if kind == "DisjointUnionOf":
            parts = (parts[0], *self._distinctive(parts[1:], who))
        if kind == "Rule":
            yield Statement(self.rules.statement(axiom, who), axiom)
        elif kind == "Type":
            yield Statement(self.grounder.member(parts[1], who), axiom)
        elif kind not in CLASS_AXIOMS:
            yield Statement(self.grounder.property_axiom(axiom.term, who), axiom)
        elif not any(map(self.signature.is_datatype, parts)):
            first, *others = members = [self.grounder.member(part, who) for part in parts] or [TRUE]
            if kind == "SubClassOf":
                yield Statement(fo.implies(first, others[0]), axiom)
            elif kind != "DisjointClasses":
                second = fo.any_of(*others)
                both = fo.all_of(fo.implies(first, second), fo.implies(second, first))
                yield Statement(both, axiom, (first, second))
            if kind in ("DisjointClasses", "DisjointUnionOf"):
                members = members if kind == "DisjointClasses" else others
                # Among thousands of disjoint classes, only the few live ones need pairing.
                if len(members) > 2 and all(isinstance(part, URIRef) for part in parts):
                    self._exclusions.append((members, guard, axiom))
                else:
                    yield Statement(_at_most_one(members), axiom)

    def _distinctive(self, members: Sequence[Part], who: Any) -> list[Part]:
        """Members of a union that nothing else mentions are all alike, so two can stand for all."""
        own = who.parts[0] if is_a(who, "member") else self.grounder.record.subject
        alike = [
            each
            for each in members
            if self._mentions[each] == 1 and each != own and not self.grounder.record.binds(each)
        ]
        spare = set(alike[2:]) if len(set(members)) == len(members) else set()
        return [each for each in members if each not in spare]

    def _add(self, statement: Statement) -> None:
        for conjunct in fo.operands(statement.formula, True):
            atoms = fo.free_in(conjunct)
            self._pending += ((self._visit, f.atom.who) for f in atoms if f.atom.who is not RECORD)
            if not self._is_met(conjunct):
                self._choose(conjunct, statement)
                continue
            for free in atoms:
                if not free.positive:
                    self._watchers[self.key(free.atom)].append((conjunct, statement))

    def _choose(self, conjunct: Formula, statement: Statement) -> None:
        self._chosen[statement] = None
        self._awaken(conjunct)

    def _awaken(self, formula: Formula) -> None:
        for free in fo.free_in(formula):
            self._pending.append((self._visit, free.atom.who))
            if free.positive and (key := self.key(free.atom)) not in self.live:
                self.live.add(key)
                self._pending.append((self._spread, free.atom, key))

    def _spread(self, atom: Atom, key: Hashable) -> None:
        for axiom in self._mentioning.get(atom.name, ()) if atom.who is not RECORD else ():
            self._ground(axiom, atom.who)
        for conjunct, statement in self._watchers.pop(key, ()):
            if not self._is_met(conjunct):
                self._choose(conjunct, statement)


def _needs_a_class(part: Part) -> bool:
    if isinstance(part, Term):
        quantifier = {"and": any, "or": all}.get(part.kind)
        return bool(quantifier and quantifier(map(_needs_a_class, part.parts)))
    return part not in EVERYTHING


def _at_most_one(members: Sequence[Formula]) -> Formula:
    if len(members) > MOST_ALTERNATIVES:
        raise Unsupported(
            f"a record could be in any of more than {MOST_ALTERNATIVES} disjoint classes",
            "make them the values of a column, or leave their union out with `ignore`",
        )
    return fo.all_of(*(fo.negation(fo.all_of(a, b)) for a, b in combinations(members, 2)))
