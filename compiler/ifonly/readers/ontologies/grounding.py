"""What class expressions and axioms say about one individual.

The record's columns are closed: a bound property has the cell's value and no other. Everything
else is open, and becomes a free atom.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations, product
from typing import Any

from rdflib import OWL, Literal, URIRef
from rdflib.term import Node

from ifonly.ir import expressions as ex
from ifonly.readers.ontologies import formulas as fo
from ifonly.readers.ontologies.cells import AnyCell, Cell
from ifonly.readers.ontologies.formulas import FALSE, TRUE, Atom, Formula, Free, Unknown
from ifonly.readers.ontologies.graph import Unsupported, reachable
from ifonly.readers.ontologies.links import Denotations, Hierarchy, inclusions, inverse
from ifonly.readers.ontologies.literals import literal_value
from ifonly.readers.ontologies.operands import Operand, compare, number_in_set
from ifonly.readers.ontologies.record import Record
from ifonly.readers.ontologies.signature import EVERYTHING, RESTRICTIONS, Signature, filler_of
from ifonly.readers.ontologies.terms import Axiom, Part, Term, is_a, parts_of
from ifonly.readers.ontologies.value_sets import ValueSet

RECORD = Term("record", ())
# The result of a rule that cannot be compiled. Its condition has the unknown part.
UNCOMPUTED = Term("uncomputed", ())
_NOTHING = OWL.Nothing

# A value of a property, and the condition under which the individual has it.
Derivation = tuple[Formula, Operand]


class Grounder:
    def __init__(self, signature: Signature, record: Record, axioms: Sequence[Axiom]) -> None:
        self.signature, self.record, self.ontology = signature, record, signature.ontology
        self.hierarchy = Hierarchy(axioms)
        self.denotations = Denotations(signature)
        self.anything = AnyCell(self.ontology)
        self.axiom: Axiom | None = None  # the one to blame for what cannot be compiled
        # The values that SWRL rules give to a property with no column.
        self.computed: Callable[[Part, Hashable], list[Derivation]] = lambda link, who: []
        self.turned_back: set[Term] = set()  # restrictions that bind whoever links to their class
        self._derivations: dict[tuple[Part, Hashable], list[Derivation] | None] = {}
        self._unfolding: set[tuple[Part, Hashable]] = set()

    def unknown(self, part: Hashable, fault: Unsupported, reads_record: bool = True) -> Formula:
        return Unknown(part, fault.reason, fault.help, self.axiom, reads_record)

    def member(self, part: Part, who: Hashable) -> Formula:
        if not isinstance(part, Term):
            if part in EVERYTHING or part == _NOTHING:
                return fo.truth(part != _NOTHING)
            if who is RECORD and part == self.record.subject:
                return TRUE
            if who is RECORD and part in self.record.members:
                return self.record.members[part]
            return Free(Atom(who, part))
        try:
            return self._constructed(part, who)
        except Unsupported as fault:
            reads_record = who is RECORD and any(map(self.record.binds, parts_of(part)))
            return self.unknown((part, who), fault, reads_record)

    def _constructed(self, term: Term, who: Hashable) -> Formula:
        match term.kind, term.parts:
            case "and" | "or", parts:
                return fo.junction(term.kind == "and", [self.member(part, who) for part in parts])
            case "not", (inner,):
                return fo.negation(self.member(inner, who))
            case "oneOf", members:
                return fo.truth(any(alias in members for alias in self.aliases(who)))
            case "Self", (link,):
                return FALSE if self._cell(link, who) else Free(Atom(who, term))
            case kind, (link, *rest) if kind in RESTRICTIONS:
                filler = filler_of(term)
                if kind == "only":
                    return self._only(link, filler, who)
                least = 1 if kind in ("some", "value") else 0 if kind == "max" else rest[1]
                enough = self.at_least(least, link, filler, who)
                if kind not in ("max", "exactly"):
                    return enough
                return fo.all_of(enough, fo.negation(self.at_least(rest[1] + 1, link, filler, who)))
            case "malformed", (reason, help, *_):
                raise Unsupported(reason, help)
        raise Unsupported("a data range or a property stands where a class is needed")

    def aliases(self, who: Any) -> list[Any]:
        return self.ontology.aliases(who) if isinstance(who, Node) else [who]

    def _cell(self, link: Part, who: Hashable) -> Cell | None:
        return self.record.cells.get(link) if who is RECORD and isinstance(link, Node) else None

    def _only(self, link: Part, filler: Part, who: Hashable) -> Formula:
        if cell := self._cell(link, who):
            return fo.any_of(fo.has(cell, ~cell.present), self.value_in(cell, filler))
        outside = filler.parts[0] if isinstance(filler, Term) and filler.kind == "not" else None
        return fo.negation(self.at_least(1, link, outside or Term("not", (filler,)), who))

    def at_least(self, count: int, link: Part, filler: Part, who: Hashable) -> Formula:
        is_single = self.is_functional(link, who)
        if count == 0 or (count > 1 and is_single):
            return fo.truth(count == 0)
        if cell := self._cell(link, who):
            return self.value_in(cell, filler)
        derived = self.derivations(link, who)
        fitting = [
            (fo.all_of(guard, self.value_in(value, filler)), value) for guard, value in derived
        ]
        if count > 1 and len(fitting) > 12:
            raise Unsupported("it counts too many values of a property with no column")
        known = (
            fo.all_of(
                *(fits for fits, _ in chosen),
                *(fo.negation(compare("==", a[1], b[1])) for a, b in combinations(chosen, 2)),
            )
            for chosen in combinations(fitting, count)
        )
        room = fo.negation(fo.any_of(*(guard for guard, _ in derived))) if is_single else TRUE
        return fo.any_of(*known, fo.all_of(room, self._unnamed(count, link, filler, who)))

    def _unnamed(self, count: int, link: Part, filler: Part, who: Hashable) -> Formula:
        """There are values that nothing names. What that would imply is made part of it."""
        above = self.hierarchy.above(link)
        described = self._described(filler, above)
        if isinstance(described, ValueSet) and described.is_empty:
            return FALSE
        implied: list[Formula] = [Free(Atom(who, link, described, count))]
        if (link, who) in self._unfolding:
            return implied[0]
        if isinstance(described, ValueSet) and described.is_single:
            for rival in (
                rival for each in above for rival in self.hierarchy.disjoint.get(each, ())
            ):
                known = self.derivations(rival, who)
                implied += [fo.implies(g, fo.negation(self.value_in(v, filler))) for g, v in known]
                implied.append(Free(Atom(who, rival, described), positive=False))
        self._unfolding.add((link, who))
        kinds = [kind for each in above for kind in self.signature.stated("Domain", each)]
        kinds += [kind for each in above for kind in self.signature.stated("Range", inverse(each))]
        kinds += self._demanded_back(link, filler)
        try:
            cells = filter(None, (self._cell(each, who) for each in above))
            within = [self.value_in(cell, filler) for cell in cells]
            return fo.all_of(*implied, *within, *(self.member(kind, who) for kind in kinds))
        finally:
            self._unfolding.discard((link, who))

    def _demanded_back(self, link: Part, filler: Part) -> Iterator[Part]:
        """As `Frailty SubClassOf conditionOf only Unfit` does of one whose condition it is."""
        stated, back = self.signature.stated, self.hierarchy.above(inverse(link))

        def wider(part: Part) -> Sequence[Part]:
            if isinstance(part, Term):
                return part.parts if part.kind == "and" else ()
            return [*stated("SubClassOf", part), *stated("EquivalentTo", part)]

        ranges = [kind for each in self.hierarchy.above(link) for kind in stated("Range", each)]
        for part in reachable([filler, *ranges], wider):
            if is_a(part, "only") and part.parts[0] in back:
                self.turned_back.add(part)
                yield filler_of(part)

    def _described(self, filler: Part, above: list[Part]) -> Part | ValueSet:
        """The filler as a set of values within the ranges, where it can be one."""
        ranges = [each for link in above for each in self.signature.stated("Range", link)]
        if not self.signature.is_plain(filler):
            return filler
        try:
            whole = Term("and", (filler, *filter(self.signature.is_plain, ranges)))
            return self.signature.values(self.anything, whole)
        except Unsupported:
            return filler

    def is_functional(self, link: Part, who: Hashable) -> bool:
        about = self.signature.about
        return any(
            self._cell(each, who)
            or about("Functional", each)
            or about("InverseFunctional", inverse(each))
            for each in self.hierarchy.above(link)
        )

    def value_in(self, value: Operand, filler: Part) -> Formula:
        if value is UNCOMPUTED:
            return TRUE
        if isinstance(value, Node | Term):
            return FALSE if self.signature.is_datatype(filler) else self.member(filler, value)
        if isinstance(value, Cell):
            if self.signature.is_plain(filler):
                return fo.has(value, self.signature.values(value, filler))
            cases = self.cases(value).items()
            each = (fo.implies(fo.has(value, at), self.member(filler, who)) for who, at in cases)
            return fo.all_of(fo.has(value, value.present), *each)
        values = self.signature.values(self.anything, filler)
        if isinstance(value, ex.Expression):
            return number_in_set(value, values)
        return fo.truth(self.anything.among([value]) <= values)

    def cases(self, cell: Cell) -> dict[Hashable, ValueSet]:
        link = next(link for link, each in self.record.cells.items() if each is cell)
        return self.denotations.cases(link, cell)

    def derivations(self, link: Part, owner: Any) -> list[Derivation]:
        """The values that a column, a fact or a rule gives to the owner's property."""
        if isinstance(owner, Cell):
            return [
                (fo.all_of(fo.has(owner, at), guard), value)
                for who, at in self.cases(owner).items()
                for guard, value in self.derivations(link, who)
            ]
        if cell := self._cell(link, owner):
            return [(fo.has(cell, cell.present), cell)]
        if (link, owner) not in self._derivations:
            self._derivations[link, owner] = None

            def below(each: Part) -> list[Part]:
                return [] if self._cell(each, owner) else self.hierarchy.children.get(each, [])

            try:
                found = [d for each in reachable([link], below) for d in self._direct(each, owner)]
            except Unsupported:
                del self._derivations[link, owner]
                raise
            self._derivations[link, owner] = list(dict.fromkeys(found))
        if (known := self._derivations[link, owner]) is None:
            raise Unsupported("rules compute a property with no column from itself")
        return known

    def _direct(self, link: Part, who: Any) -> Iterator[Derivation]:
        if self._cell(link, who):
            yield from self.derivations(link, who)
            return
        cell = self._cell(inverse(link), RECORD)
        if cell and who is not RECORD and (at := self.cases(cell).get(who)):
            yield fo.has(cell, at), RECORD
        for value in self._facts(link, who) if isinstance(who, Node) else ():
            yield TRUE, literal_value(value) if isinstance(value, Literal) else value
        yield from self.computed(link, who)
        for axiom in self.signature.about("SubPropertyChain", link):
            if link not in axiom.term.parts[1:]:
                yield from self._along(axiom.term.parts[1:], who)

    def _facts(self, link: Part, who: Node) -> list[Node]:
        def step(node: Node) -> list[Node]:
            if isinstance(link, URIRef):
                return self.ontology.objects(node, link)
            name = inverse(link)
            return self.ontology.subjects(name, node) if isinstance(name, URIRef) else []

        found = [value for alias in self.aliases(who) for value in step(alias)]
        about = self.signature.about
        is_transitive = about("Transitive", link) or about("Transitive", inverse(link))
        return reachable(found, step) if is_transitive else found

    def _along(self, links: Sequence[Part], who: Hashable) -> list[Derivation]:
        reached: list[tuple[Formula, Any]] = [(TRUE, who)]
        for link in links:
            reached = [
                (fo.all_of(guard, further), value)
                for guard, owner in reached
                for further, value in self.derivations(link, owner)
            ]
        return reached

    def property_axiom(self, term: Term, who: Hashable) -> Formula:
        """What an axiom about properties demands of the individual's known values."""
        try:
            return fo.all_of(*self._demands(term, who))
        except Unsupported as fault:
            reads_record = who is RECORD and any(map(self.record.binds, parts_of(term)))
            return self.unknown((term, who), fault, reads_record)

    def _demands(self, term: Term, who: Hashable) -> Iterator[Formula]:
        def values(link: Part) -> list[Derivation]:
            return self.derivations(link, who)

        def pairwise(comparison: Callable[..., Formula], a: Derivation, b: Derivation) -> Formula:
            return fo.implies(fo.all_of(a[0], b[0]), comparison(a[1], b[1]))

        def same(first: Operand, second: Operand) -> Formula:
            return compare("==", first, second)

        filling = [
            (values(lower), upper) for lower, upper in inclusions(term) if self._cell(upper, who)
        ]
        match term.kind, term.parts:
            case "Domain", (link, kind):
                yield from (fo.implies(g, self.member(kind, who)) for g, _ in values(link))
            case "Range", (link, filler):
                yield from (fo.implies(g, self.value_in(v, filler)) for g, v in values(link))
            case "Functional", (link,) if who is RECORD:
                yield from (pairwise(same, a, b) for a, b in combinations(values(link), 2))
            case "DisjointProperties", links if who is RECORD:
                for first, second in combinations(map(values, links), 2):
                    for a, b in product(first, second):
                        yield pairwise(lambda x, y: fo.negation(same(x, y)), a, b)
            case "SubPropertyChain", (whole, *links) if self._cell(whole, who):
                filling = [(self._along(links, who), whole)]
            case "Reflexive", (link,) if self._cell(link, who):
                raise Unsupported("it makes the record a value of its own column")
        for derived, upper in filling:
            if cell := self._cell(upper, who):
                yield from (fo.implies(guard, same(value, cell)) for guard, value in derived)
