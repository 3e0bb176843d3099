"""SWRL rules, joined against the record and the named individuals."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rdflib import Literal, URIRef

from ifonly.readers.ontologies import formulas as fo
from ifonly.readers.ontologies.cells import Cell
from ifonly.readers.ontologies.formulas import FALSE, TRUE, Formula
from ifonly.readers.ontologies.graph import SQWRL, SWRLB, Unsupported, local_name
from ifonly.readers.ontologies.grounding import RECORD, UNCOMPUTED, Derivation, Grounder
from ifonly.readers.ontologies.links import inverse
from ifonly.readers.ontologies.literals import literal_value
from ifonly.readers.ontologies.operands import (
    COMPARISONS,
    FUNCTIONS,
    TEXT_TESTS,
    Operand,
    compare,
    compute,
    is_individual,
    text_test,
)
from ifonly.readers.ontologies.signature import one_of
from ifonly.readers.ontologies.terms import Axiom, Part, Term, is_a, parts_of

MOST_CASES = 5_000

_SUPPORTED = ", ".join([*COMPARISONS, *FUNCTIONS, "booleanNot", *TEXT_TESTS])
_OTHERS = Unsupported(
    "it relates the record to other individuals, and a row describes only one",
    "give what it needs of them a column of its own",
)


@dataclass(frozen=True)
class Match:
    """One way to satisfy a rule's body."""

    condition: Formula
    bound: dict[Term, Operand]

    def value(self, argument: Part) -> Operand | None:
        if isinstance(argument, Term):
            return self.bound.get(argument)
        return literal_value(argument) if isinstance(argument, Literal) else argument

    def given(self, condition: Formula) -> "Match":
        return replace(self, condition=fo.all_of(self.condition, condition))

    def with_value(self, argument: Part, value: Operand) -> "Match":
        if (known := self.value(argument)) is not None:
            return self.given(compare("==", known, value))
        assert isinstance(argument, Term)
        return replace(self, bound=self.bound | {argument: value})


@dataclass(frozen=True)
class Effect:
    """A head that gives a value to a column."""

    axiom: Axiom
    condition: Formula
    cell: Cell
    value: Operand
    outcome: Formula  # the column has that value


def is_query(rule: Term) -> bool:
    return any(isinstance(part, URIRef) and part.startswith(SQWRL) for part in parts_of(rule))


class Rules:
    def __init__(self, grounder: Grounder, axioms: Sequence[Axiom]) -> None:
        self.grounder, self.record, self.signature = grounder, grounder.record, grounder.signature
        self.effects: list[Effect] = []
        self._computing: dict[Part, list[tuple[Axiom, Term]]] = defaultdict(list)
        for axiom in axioms:
            for atom in axiom.term.parts[1].parts if axiom.term.kind == "Rule" else ():
                if atom.kind == "PropertyAtom":
                    self._computing[atom.parts[0]].append((axiom, atom))
        grounder.computed = self.computed

    def is_computed(self, link: Part) -> bool:
        return link in self._computing

    def reads_record(self, axiom: Axiom) -> bool:
        return any(map(self.record.binds, axiom.names))

    def computed(self, link: Part, who: Hashable) -> list[Derivation]:
        found: list[Derivation] = []
        for axiom, atom in self._computing.get(link, ()):
            for match in self.matches(axiom, who, atom.parts[1]):
                if match.value(atom.parts[1]) == who:
                    try:
                        found.append((match.condition, self._known_value(match, atom.parts[2])))
                    except Unsupported as fault:
                        unknown = self._unknown(axiom, who, fault)
                        found.append((fo.all_of(match.condition, unknown), UNCOMPUTED))
        return found

    def statement(self, axiom: Axiom, who: Hashable) -> Formula:
        """What the rule demands or classifies. Heads on columns go to `effects` instead."""
        head = axiom.term.parts[1].parts
        if not head:
            return fo.all_of(*(fo.negation(each.condition) for each in self.matches(axiom, who)))
        demands = []
        for atom in head:
            is_computed = atom.kind == "PropertyAtom" and not self.record.binds(atom.parts[0])
            subject = atom.parts[1] if atom.kind in ("ClassAtom", "PropertyAtom") else None
            for match in () if is_computed else self.matches(axiom, who, subject):
                try:
                    demanded = self._head(axiom, atom, match)
                except Unsupported as fault:
                    demanded = self._unknown(axiom, who, fault)
                demands.append(fo.implies(match.condition, demanded))
        return fo.all_of(*demands)

    def _head(self, axiom: Axiom, atom: Term, match: Match) -> Formula:
        name, *arguments = atom.parts
        if atom.kind not in ("ClassAtom", "PropertyAtom"):
            tested = self._step(atom, replace(match, condition=TRUE))
            if tested is None:
                raise self._unbound(atom)
            return fo.any_of(*(each.condition for each in tested))
        subject = self._known_value(match, arguments[0])
        if atom.kind == "PropertyAtom":
            if subject is RECORD:
                cell, value = self.record.cells[name], self._known_value(match, arguments[1])
                outcome = fo.all_of(fo.has(cell, cell.present), compare("==", cell, value))
                self.effects.append(Effect(axiom, match.condition, cell, value, outcome))
            return TRUE
        outcome = self.grounder.value_in(subject, name)
        is_column = subject is RECORD and name in self.record.members
        if is_column and isinstance(outcome, fo.Has) and len(outcome.values.listed) == 1:
            only: Any = next(iter(outcome.values.listed))
            self.effects.append(Effect(axiom, match.condition, outcome.cell, only, outcome))
            return TRUE
        return outcome

    def _known_value(self, match: Match, argument: Part) -> Operand:
        if (value := match.value(argument)) is None:
            raise self._unbound(argument)
        return value

    @staticmethod
    def _unbound(part: Part) -> Unsupported:
        names = ", ".join(
            "?" + local_name(p.parts[0]) for p in parts_of(part) if is_a(p, "variable")
        )
        fix = "bind every variable in the body: by a property, or as a built-in's first argument"
        return Unsupported(f"nothing gives a value to one of {names}", fix)

    def _unknown(self, axiom: Axiom, who: Hashable, fault: Unsupported) -> Formula:
        reads_record = who is RECORD and self.reads_record(axiom)
        return fo.Unknown((axiom, who, fault.reason), fault.reason, fault.help, axiom, reads_record)

    def matches(self, axiom: Axiom, who: Any, subject: Part | None = None) -> list[Match]:
        """The ways to satisfy the body, with the variable that the rule is about as `who`."""
        body = axiom.term.parts[0].parts
        root = self._root(body, subject)
        found: list[Match] = []
        waiting = [(Match(TRUE, {root: who} if root else {}), list(body))]
        blamed, self.grounder.axiom = self.grounder.axiom, axiom
        for _ in range(MOST_CASES * (len(body) + 1)):
            if not waiting:
                break
            match, atoms = waiting.pop()
            if match.condition is FALSE:
                continue
            if not atoms:
                found.append(match)
                continue
            following, rest, fault = self._advance(match, atoms)
            if fault:
                found.append(match.given(self._unknown(axiom, who, fault)))
            waiting += [(each, rest) for each in reversed(following)]
        self.grounder.axiom = blamed
        if waiting:
            fault = Unsupported(f"it has more than {MOST_CASES:,} cases", "split it")
            return [Match(self._unknown(axiom, who, fault), {root: who} if root else {})]
        return found

    def _root(self, body: Sequence[Term], subject: Part | None) -> Term | None:
        atoms = [
            a
            for a in body
            if a.kind in ("ClassAtom", "PropertyAtom") and is_a(a.parts[1], "variable")
        ]
        values = {atom.parts[2] for atom in atoms if atom.kind == "PropertyAtom"}

        def likelihood(atom: Term) -> tuple[bool, ...]:
            name, variable = atom.parts[:2]
            is_ours = name == self.record.subject or any(map(self.record.binds, parts_of(name)))
            return is_ours, variable not in values, variable == subject

        ours = [atom.parts[1] for atom in atoms if likelihood(atom)[0]]
        if is_a(subject, "variable") and subject in ours:
            return subject
        if atoms:
            return max(atoms, key=likelihood).parts[1]
        return subject if isinstance(subject, Term) else None

    def _advance(
        self, match: Match, atoms: list[Term]
    ) -> tuple[list[Match], list[Term], Unsupported | None]:
        """Takes the first atom that has what it needs, since they may be written in any order."""
        faults = []
        for atom in atoms:
            try:
                if (following := self._step(atom, match)) is not None:
                    return following, [each for each in atoms if each is not atom], None
            except Unsupported as fault:
                faults.append(fault)
        if any(atom.kind in ("ClassAtom", "PropertyAtom") for atom in atoms):
            faults.append(_OTHERS)
        return [], [], faults[0] if faults else self._unbound(atoms[0])

    def _step(self, atom: Term, match: Match) -> list[Match] | None:
        """None if the atom must wait for a variable."""
        match atom.kind, atom.parts:
            case "ClassAtom" | "RangeAtom", (filler, argument):
                value = match.value(argument)
                return (
                    None if value is None else [match.given(self.grounder.value_in(value, filler))]
                )
            case "PropertyAtom", (link, subject, target):
                if match.value(subject) is not None:
                    return list(self._property(link, match.value(subject), target, match))
                if isinstance(target, Term) and is_individual(owner := match.value(target)):
                    return list(self._property(inverse(link), owner, subject, match))
                return None
            case "sameAs" | "differentFrom", (first, second):
                name = "equal" if atom.kind == "sameAs" else "notEqual"
                return self._built_in(name, [first, second], match)
            case "BuiltIn", (name, *arguments):
                short = local_name(name) if name.startswith(SWRLB) else f"<{name}>"
                return self._built_in(short, arguments, match)
        raise Unsupported(*atom.parts[:2])

    def _property(self, link: Part, owner: Any, target: Part, match: Match) -> Iterator[Match]:
        grounder = self.grounder
        if not isinstance(target, Term) and is_individual(owner):
            yield match.given(grounder.at_least(1, link, one_of(target), owner))
            return
        for guard, value in grounder.derivations(link, owner):
            yield match.given(guard).with_value(target, value)
        if is_individual(owner) and not (owner is RECORD and self.record.binds(link)):
            # A restriction such as `Gold SubClassOf limit value 5000` gives a value too.
            fillers: list[Any] = self.signature.fillers.get(link, [])
            for named in dict.fromkeys(m for f in fillers if is_a(f, "oneOf") for m in f.parts):
                has_it = grounder.at_least(1, link, one_of(named), owner)
                yield match.given(has_it).with_value(target, self._known_value(match, named))

    def _built_in(self, name: str, arguments: list[Part], match: Match) -> list[Match] | None:
        if name not in (*COMPARISONS, *FUNCTIONS, *TEXT_TESTS, "booleanNot"):
            raise Unsupported(f"the built-in `{name}` is not supported", f"use one of {_SUPPORTED}")
        if len(arguments) != 2 and not (name in FUNCTIONS and arguments):
            raise Unsupported(f"`{name}` has the wrong number of arguments")
        values: list[Any] = [match.value(each) for each in arguments]
        absent = [place for place, value in enumerate(values) if value is None]
        if name in FUNCTIONS and absent in ([], [0]):
            return [match.with_value(arguments[0], compute(name, values[1:]))]
        if name == "equal" and len(absent) == 1:
            return [match.with_value(arguments[absent[0]], values[1 - absent[0]])]
        if name == "booleanNot" and absent in ([], [0]):
            cases = (match.given(compare("==", values[1], each)) for each in (False, True))
            return [case.with_value(arguments[0], not was) for was, case in enumerate(cases)]
        if absent:
            return None
        if name in COMPARISONS:
            return [match.given(compare(COMPARISONS[name], *values))]
        return [match.given(text_test(name, *values))]
