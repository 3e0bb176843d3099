"""What became of every term and axiom."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

from rdflib.term import Node

from ifonly.ir.diagnostics import Diagnostic, nearest
from ifonly.ir.printing import name_text
from ifonly.readers.draft import Binding
from ifonly.readers.mistakes import listing
from ifonly.readers.ontologies import formulas as fo
from ifonly.readers.ontologies.binding import Binder
from ifonly.readers.ontologies.compiling import Compiler
from ifonly.readers.ontologies.concepts import Concepts
from ifonly.readers.ontologies.graph import IFONLY, local_name
from ifonly.readers.ontologies.grounding import RECORD
from ifonly.readers.ontologies.record import Drafter
from ifonly.readers.ontologies.terms import Axiom, parts_of

SILENT = "says nothing about the record"


@dataclass
class Account:
    binder: Binder
    drafter: Drafter
    compiler: Compiler
    concepts: Concepts
    skipped: Mapping[Axiom, str]

    def __post_init__(self) -> None:
        self.ontology, self.record = self.binder.ontology, self.compiler.record
        self.rules: dict[Axiom, list[str]] = {}
        for rule, axiom in self.compiler.rules:
            self.rules.setdefault(axiom, []).append(rule.name)

    def terms(self) -> list[Binding]:
        """The subject, then the bound terms, then the rest."""
        binder, subject = self.binder, self.record.subject
        others = sorted({*binder.properties, *binder.signature.classes}, key=self._place)
        terms = dict.fromkeys([subject, *sorted(binder.columns, key=self._place), *others])
        return [
            Binding(self.ontology.label(term), self._term(term), True, self.ontology.origin(term))
            for term in terms
        ]

    def _place(self, term: Node) -> tuple:
        is_class = self.binder.is_class(term)
        return is_class, term not in self.concepts.names, self.ontology.label(term), str(term)

    def _term(self, term: Node) -> str:
        if term == self.record.subject:
            return "the record's class"
        if column := self.binder.columns.get(term):
            is_group = column in self.drafter.groups.values()
            return f"the group `{column}`" if is_group else f"column `{column}`"
        outcome = "no column"
        if self.binder.is_ignored(term):
            outcome = "ignored"
        elif term in self.concepts.names:
            outcome = f"concept `{self.concepts.names[term]}`"
        elif "concept" in self.binder.vocabulary.keys.get(term, ()):
            outcome = f"concept `{self.ontology.label(term)}`"
        elif self.compiler.swrl.is_computed(term):
            outcome = "no column; rules give it values"
        reason = self.binder.passed_over.get(term)
        return f"{outcome} ({reason})" if reason else outcome

    def axiom(self, axiom: Axiom) -> Binding:
        return Binding(axiom.text, self._outcome(axiom), False, axiom.origin)

    def _outcome(self, axiom: Axiom) -> str:
        if axiom in self.skipped:
            return self.skipped[axiom]
        uses = []
        if axiom in self.rules:
            uses.append(f"rule {listing(self.rules[axiom])}")
        if axiom in self.drafter.groups:
            uses.append(f"the group `{self.drafter.groups[axiom]}`")
        if axiom in self.drafter.domains.sources:
            uses.append(f"the domain of `{self.drafter.domains.sources[axiom]}`")
        if served := self.compiler.serves.get(axiom):
            uses.append(f"part of rule {listing(sorted(served), 5)}")
        if not uses and (served := self.concepts.serves.get(axiom)):
            uses.append(f"part of concept {listing(sorted(served), 5)}")
        return "; ".join(uses) or self._why_silent(axiom)

    def _why_silent(self, axiom: Axiom) -> str:
        kind, names, signature = axiom.term.kind, axiom.names, self.binder.signature
        if kind == "EquivalentTo" and any(
            name in signature.definitions for name in axiom.term.parts
        ):
            return "defines a datatype"
        if kind == "Rule" and any(map(self.compiler.swrl.is_computed, names)):
            computed = [a.parts[0] for a in axiom.term.parts[1].parts if a.kind == "PropertyAtom"]
            if any(self._has_values(link) for link in computed):
                return f"computes {listing(map(self.ontology.label, computed))}, with no column"
        if kind == "Fact" and axiom.term.parts[0] in self.compiler.relevance.visited:
            return "a fact about one of a column's values"
        if kind in ("Type", "Fact", "SameAs", "DifferentIndividuals"):
            return f"{SILENT}: it is about a named individual"
        if not any(map(self.record.binds, names)):
            return SILENT
        if self._is_turned_back(axiom):
            return "part of each rule that requires such a link"
        if unreached := self.unreached(axiom):
            return f"{SILENT}: nothing puts the record in {listing(unreached, 3)}"
        absent = [n for n in names if n in signature.properties and not self.record.binds(n)]
        if absent:
            return f"{SILENT}: {listing(map(self.ontology.label, absent), 3)} has no column"
        return "forbids nothing that the columns can hold"

    def _is_turned_back(self, axiom: Axiom) -> bool:
        turned_back = self.compiler.grounder.turned_back
        return bool(turned_back) and not turned_back.isdisjoint(parts_of(axiom.term))

    def _has_values(self, link: Node) -> bool:
        return not self.record.binds(link) and bool(self.compiler.swrl.computed(link, RECORD))

    def unreached(self, axiom: Axiom) -> list[str]:
        """The classes that the axiom waits for in vain."""
        if self._is_turned_back(axiom):
            return []
        relevance = self.compiler.relevance
        statements = [each for each in relevance.at_record.get(axiom, ()) if not each.sides]
        atoms = [f.atom for each in statements for f in fo.free_in(each.formula) if not f.positive]
        names = [
            a.name for a in atoms if a.who is RECORD and relevance.key(a) not in relevance.live
        ]
        return list(
            dict.fromkeys(
                self.ontology.label(n) for n in names if n in self.binder.signature.classes
            )
        )

    def warnings(self, is_subject_inferred: bool) -> Iterator[Diagnostic]:
        yield from self._strange_values()
        yield from self._near_misses()
        yield from self._rules_on_subclasses()
        if is_subject_inferred:
            yield from islice(self._narrower_subjects(), 1)

    def _strange_values(self) -> Iterator[Diagnostic]:
        for link, cell in self.record.cells.items():
            if cell.strangers:
                known = (
                    f"its values are {listing(cell.values)}" if cell.values else "it holds numbers"
                )
                yield Diagnostic(
                    "unknown-value",
                    f"the ontology speaks of {listing(cell.strangers)}, "
                    f"which `{cell.name}` can never be",
                    f"{known}; check the spelling, or list all the values",
                    self.ontology.origin(link),
                    "warning",
                )

    def _near_misses(self) -> Iterator[Diagnostic]:
        spare = sorted(set(self.drafter.table.columns or ()) - set(self.binder.columns.values()))
        unbound = [each for each in self.binder.properties if each not in self.binder.columns]
        for link in unbound if len(unbound) * len(spare) < 20_000 else ():
            column = nearest(local_name(link), spare)
            is_close = (
                column
                and SequenceMatcher(None, column.lower(), local_name(link).lower()).ratio() > 0.8
            )
            if is_close and not self.binder.is_ignored(link):
                yield Diagnostic(
                    "unbound-term",
                    f"`{self.ontology.label(link)}` has no column, though `{column}` is like it",
                    f'if they are the same, annotate the term with `ifonly:column "{column}"`',
                    self.ontology.origin(link),
                    "warning",
                )

    def _rules_on_subclasses(self) -> Iterator[Diagnostic]:
        everyone = self.ontology.superclasses(self.record.subject)
        for term, condition in self.ontology.pairs(IFONLY.rule):
            name = self.concepts.names.get(term)
            if name is None or term in everyone or self.record.binds(term):
                continue
            if not any(each in str(condition) for each in (name, local_name(term))):
                yield Diagnostic(
                    "rule-binds-everyone",
                    f"this rule binds every record, and not only those in `{name}`",
                    f"start it with `{name_text(name)} =>`, or move it to the record's class",
                    self.ontology.origin(term, IFONLY.rule, condition),
                    "warning",
                )

    def _narrower_subjects(self) -> Iterator[Diagnostic]:
        """An inferred subject may be wider than the class that the author wrote the axioms for."""
        subject = self.ontology.label(self.record.subject)
        for axiom in self.compiler.axioms:
            is_inclusion = axiom.term.kind in ("SubClassOf", "Rule")
            if not (is_inclusion and any(name in self.record.cells for name in axiom.names)):
                continue
            if unreached := self.unreached(axiom):
                yield Diagnostic(
                    "idle-axiom",
                    f"this axiom has no effect: a record is taken to be in `{subject}`, "
                    f"and nothing puts it in `{unreached[0]}`",
                    "name the record's class with `subject:` in YAML, "
                    "or annotate it with `ifonly:subject true`",
                    axiom.origin,
                    "warning",
                )
