"""How the restrictions on a property with no column bear on each other.

Sets of plain values are related exactly. Restrictions to classes are related where that is evident;
where they might clash, the clause that joins them has an unknown part.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import combinations, permutations

from rdflib import URIRef

from ifonly.readers.ontologies.elimination import Budget, Clause
from ifonly.readers.ontologies.formulas import FALSE, Atom, Unknown
from ifonly.readers.ontologies.grounding import RECORD, Grounder
from ifonly.readers.ontologies.terms import Part, Term, is_a
from ifonly.readers.ontologies.value_sets import ValueSet, union


def relate(
    atoms: Mapping[int, Atom],
    literals: set[int],
    grounder: Grounder,
    new_number: Callable[[], int],
    budget: Budget,
) -> Iterator[Clause]:
    """`atoms` are about one individual and one family of properties. `literals` are in use."""
    needed = [number for number in atoms if number in literals]
    if not needed:
        return
    budget.spend(len(atoms) * len(needed), needed[0])
    plain = {n: atom for n, atom in atoms.items() if isinstance(atom.filler, ValueSet)}
    for link in dict.fromkeys(atoms[number].name for number in needed if number in plain):
        own = {n: atom for n, atom in plain.items() if atom.name == link}
        yield from _by_regions(link, own, plain, grounder, new_number)
    for first, second in permutations(atoms, 2):
        if first in literals and -second in literals:
            yield from _implication(first, second, atoms, needed, grounder)
    for first, second in combinations(needed, 2):
        one, other = atoms[first], atoms[second]
        is_exact = first in plain and second in plain and one.name == other.name
        shared = set(grounder.hierarchy.above(one.name)) & set(grounder.hierarchy.above(other.name))
        is_single = any(grounder.is_functional(link, one.who) for link in shared)
        is_nested = _fits(one, other, grounder) or _fits(other, one, grounder)
        if is_single and not (is_exact or is_nested):
            yield _maybe({-first, -second}, one, grounder)


def _by_regions(
    link: Part,
    own: Mapping[int, Atom],
    plain: Mapping[int, Atom],
    grounder: Grounder,
    new_number: Callable[[], int],
) -> Iterator[Clause]:
    """Cuts the values into regions that no restriction tells apart, with an atom for each."""
    above = grounder.hierarchy.above(link)
    related = {n: atom for n, atom in plain.items() if atom.name in above}
    regions = [union(atom.filler for atom in own.values())]
    for atom in related.values():
        halves = (half for each in regions for half in (each & atom.filler, each & ~atom.filler))
        regions = [half for half in halves if not half.is_empty]
    numbered = {new_number(): region for region in regions}
    for number, atom in related.items():
        inside = {each for each, region in numbered.items() if region <= atom.filler}
        if number in own:
            yield Clause(frozenset({-number, *inside}), FALSE)
        is_single = number in own and grounder.is_functional(atom.name, atom.who)
        for each in numbered:
            if each in inside and atom.least == 1:
                yield Clause(frozenset({-each, number}), FALSE)
            elif each not in inside and is_single:
                yield Clause(frozenset({-each, -number}), FALSE)


def _implication(
    first: int, second: int, atoms: Mapping[int, Atom], needed: list[int], grounder: Grounder
) -> Iterator[Clause]:
    one, other = atoms[first], atoms[second]
    if other.name not in grounder.hierarchy.above(one.name):
        return
    if other.least <= one.least and _fits(one, other, grounder):
        yield Clause(frozenset({-first, second}), FALSE)
        return
    are_plain = isinstance(one.filler, ValueSet) and isinstance(other.filler, ValueSet)
    is_too_many = other.least > sum(atoms[number].least for number in needed)
    if not ((are_plain and other.least == 1) or is_too_many or _is_closure(one, other, grounder)):
        yield _maybe({-first, second}, one, grounder)


def _fits(one: Atom, other: Atom, grounder: Grounder) -> bool:
    """Whether a value that meets the first restriction evidently meets the second."""
    if isinstance(other.filler, ValueSet):
        is_within = isinstance(one.filler, ValueSet) and one.filler <= other.filler
        return is_within or other.filler == grounder.anything.present
    if isinstance(one.filler, URIRef):
        return other.filler in grounder.ontology.superclasses(one.filler)
    return one.filler == other.filler


def _is_closure(one: Atom, other: Atom, grounder: Grounder) -> bool:
    """As in `owns some Car` with `owns only (Car or Van)`."""
    if not is_a(other.filler, "not"):
        return False
    allowed = other.filler.parts[0]
    options = allowed.parts if isinstance(allowed, Term) and allowed.kind == "or" else [allowed]
    return any(_fits(one, one._replace(filler=option), grounder) for option in options)


def _maybe(literals: set[int], atom: Atom, grounder: Grounder) -> Clause:
    name = next(
        part for part in (atom.name, *getattr(atom.name, "parts", ())) if not isinstance(part, Term)
    )
    label = grounder.ontology.label(name)
    whose = (
        "which has no column" if atom.who is RECORD else "on an individual that is not the record"
    )
    unknown = Unknown(
        frozenset(literals),
        f"its effect depends on reasoning about the values of `{label}`, {whose}",
        "state what follows for the columns in an axiom of its own",
        reads_record=False,
    )
    return Clause(frozenset(literals), unknown)
