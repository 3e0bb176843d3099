"""Which term is which column, and which class a record belongs to."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from rdflib import OWL, RDF, Literal, URIRef
from rdflib.term import Node

from ifonly.ir.diagnostics import Diagnostic
from ifonly.ir.origins import Origin
from ifonly.readers.draft import Draft
from ifonly.readers.features.groups import group_columns
from ifonly.readers.mistakes import listing, mistake, suggestion
from ifonly.readers.ontologies.cells import folded
from ifonly.readers.ontologies.graph import IFONLY, Ontology, local_name
from ifonly.readers.ontologies.literals import is_true
from ifonly.readers.ontologies.signature import Signature
from ifonly.readers.ontologies.terms import Term, is_a, parts_of
from ifonly.readers.ontologies.vocabulary import Vocabulary

_LEADING_VERB = re.compile(r"(?i:has|is)[\s_-]+(?=\w)|(?:[Hh]as|[Ii]s)(?=[A-Z0-9])")
_NAME_THE_SUBJECT = (
    "write `subject: Name` in YAML, or annotate the class with `ifonly:subject true`"
)


def spellings(name: str) -> set[str]:
    """`hasAge` is also `age`, but `island` is not `land`."""
    verb = _LEADING_VERB.match(name)
    return {folded(name), folded(name[verb.end() :] if verb else name)} - {""}


def is_called(ontology: Ontology, term: Node, name: str) -> bool:
    """Whether an author means the term by this IRI, prefixed name, local name or label."""
    name = name.strip().strip("<>'")
    short = name.partition(":")[2] if re.fullmatch(r"[\w-]*:[^/:#]+", name) else name
    return name == str(term) or short == local_name(term) or name in ontology.labels(term)


@dataclass
class Binder:
    signature: Signature
    vocabulary: Vocabulary
    stated: Draft
    could_be_boolean: Callable[[str], bool]
    is_ignored: Callable[[Node], bool]
    columns: dict[Node, str] = field(default_factory=dict)
    passed_over: dict[Node, str] = field(default_factory=dict)  # a class, and why it has no column
    named_after_themselves: set[Node] = field(default_factory=set)  # for want of a known column
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.ontology = self.signature.ontology
        self.listed = sorted(self.vocabulary.features(), key=str)
        self.properties = sorted(self.signature.properties, key=str)
        keys = self.vocabulary.keys
        classes = (each for each in self.signature.classes if "concept" not in keys.get(each, ()))
        self.classes = sorted(classes, key=str)
        # An annotated name that is not declared can only be meant as a column.
        known = self.signature.classes | self.signature.properties
        self.properties += [term for term in self.listed if term not in known]

    def bind(self, columns: Sequence[str], subject: Node | None) -> None:
        self._bind_as_told()
        names = [n for each in self.stated.features for n in (each.name, *group_columns(each))]
        # The data's `Age` is the policy's `age`, and not a second column.
        spelt = {folded(name) for name in names}
        names += [name for name in columns if folded(name) not in spelt]
        by_spelling: dict[str, list[str]] = {}
        for name in dict.fromkeys(names):
            for spelling in spellings(name) if name not in self.columns.values() else ():
                by_spelling.setdefault(spelling, []).append(name)
        self._bind_by_name(self.properties, by_spelling)
        self._bind_by_name([each for each in self.classes if each != subject], by_spelling)
        for term in self.listed:
            is_placed = term in self.columns or term in self.passed_over
            if not (is_placed or term == subject or self.is_ignored(term)):
                self._assign_own_name(term)

    def _bind_as_told(self) -> None:
        for feature in self.stated.features:
            if name := feature.get("term"):
                terms = [*self.properties, *self.classes]
                if term := self._only_one(name, terms, feature.place("term")):
                    self._assign(term, feature.name)
        for term in self.listed:
            column = self.vocabulary.text([term], "column")
            if column and term not in self.columns and not self.is_ignored(term):
                self._assign(term, column)

    def _only_one(self, name: str, terms: Sequence[Node], origin: Origin) -> Node | None:
        found = list(dict.fromkeys(t for t in terms if is_called(self.ontology, t, name)))
        if len(found) == 1:
            return found[0]
        if found:
            message = f"`{name}` could be any of " + listing(f"<{term}>" for term in found)
            self.diagnostics.append(
                Diagnostic("ambiguous-binding", message, "give the IRI", origin)
            )
        else:
            fix = suggestion(name, map(local_name, terms), "give its IRI, local name or label")
            message = f"the ontology has no such term as `{name}`"
            self.diagnostics.append(Diagnostic("unknown-term", message, fix, origin))
        return None

    def _bind_by_name(self, terms: Iterable[Node], by_spelling: dict[str, list[str]]) -> None:
        taken = dict(zip(self.columns.values(), self.columns, strict=True))
        for term in terms:
            if term in self.columns:
                continue
            keys = sorted(self._spellings(term))
            found = list(dict.fromkeys(name for key in keys for name in by_spelling.get(key, ())))
            if not found or self.is_ignored(term):
                continue
            if len(found) > 1:
                self._report_ambiguity(term, f"fits the columns {listing(found)}")
            elif found[0] in taken:
                owner = self.ontology.label(taken[found[0]])
                self.passed_over[term] = f"`{found[0]}` belongs to `{owner}`"
                if term in self.listed:
                    problem = f"is annotated as a feature, but {self.passed_over[term]}"
                    self._report_ambiguity(term, problem)
            elif not (term in self.listed or self._could_hold(term, found[0])):
                self.passed_over[term] = f"`{found[0]}` does not hold true and false"
            else:
                self._assign(term, found[0])

    def _could_hold(self, term: Node, column: str) -> bool:
        return not self.is_class(term) or self.could_be_boolean(column)

    def is_class(self, term: Node) -> bool:
        return term in self.signature.classes and term not in self.signature.properties

    def _assign(self, term: Node, column: str) -> None:
        rival = next((other for other, name in self.columns.items() if name == column), term)
        if rival == term:
            self.columns[term] = column
        elif not self._are_equivalent(term, rival):
            self._report_ambiguity(term, f"fits the column `{column}`, and so does <{rival}>")

    def _assign_own_name(self, term: Node) -> None:
        self.named_after_themselves.add(term)
        self._assign(term, self.ontology.name(term))

    def _are_equivalent(self, first: Node, second: Node) -> bool:
        """Then one column serves both, by way of that axiom."""
        links = (OWL.equivalentProperty, OWL.equivalentClass)
        pairs = ((first, second), (second, first))
        return any((a, link, b) in self.ontology for link in links for a, b in pairs)

    def _report_ambiguity(self, term: Node, problem: str) -> None:
        self.diagnostics.append(
            Diagnostic(
                "ambiguous-binding",
                f"`{self.ontology.label(term)}` {problem}",
                "say which goes with which: annotate the term with `ifonly:column`, "
                "or give the feature a `term` in YAML",
                self.ontology.origin(term),
            )
        )

    def awaited(self, subject: Node) -> dict[str, str | None]:
        """How a column would be spelt that binds a term which has none yet."""
        terms = (each for each in (*self.properties, *self.classes) if each != subject)
        unbound = (t for t in terms if t not in self.columns or t in self.named_after_themselves)
        return {key: self.columns.get(term) for term in unbound for key in self._spellings(term)}

    def columns_called(self, name: str) -> set[str]:
        """The columns of the terms that the name could stand for."""
        return {each for t, each in self.columns.items() if spellings(name) & self._spellings(t)}

    def _spellings(self, term: Node) -> set[str]:
        names = (local_name(term), *self.ontology.labels(term))
        return {spelling for name in names for spelling in spellings(name)}

    def bind_to_own_names(self, subject: Node | None, paths: Sequence[Node]) -> None:
        """For when nothing is known of the record's columns."""
        for term in self.properties:
            is_column = term in paths or self._has_listable_values(term)
            if term in self.columns or not is_column or self.is_ignored(term):
                continue
            if subject is None or self._may_describe(term, subject):
                self._assign_own_name(term)

    def _has_listable_values(self, link: Node) -> bool:
        """Not so for a link to other things with lives of their own, such as a parent."""
        signature = self.signature
        if not signature.is_object_property(link):
            return True
        inner = [part for filler in signature.fillers.get(link, ()) for part in parts_of(filler)]
        if any(is_a(part, "oneOf") for part in inner):
            return True
        ranges = [each for each in signature.stated("Range", link) if isinstance(each, URIRef)]
        if any(is_a(p, "oneOf") for each in ranges for p in signature.stated("EquivalentTo", each)):
            return True
        has_members = any(self.ontology.subjects(RDF.type, each) for each in ranges)
        return has_members and bool(signature.about("Functional", link))

    def _may_describe(self, link: Node, subject: Node) -> bool:
        above = self.ontology.superclasses
        domains = [each for each in self.signature.stated("Domain", link) if each != OWL.Thing]
        return subject == OWL.Thing or all(
            isinstance(each, Term) or each in above(subject) or subject in above(each)
            for each in domains
        )

    def stated_subject(self, settings: Draft) -> Node | None:
        classes = [*self.signature.classes, OWL.Thing]
        if setting := settings.settings.get("subject"):
            return self._only_one(setting.value, classes, setting.origin) or OWL.Thing
        marked: dict[Node | None, Node] = {}
        for node, value in self.ontology.pairs(IFONLY.subject):
            if node in self.vocabulary.headers:
                name = str(value) if isinstance(value, Literal) else f"<{value}>"
                marked[self._only_one(name, classes, self.ontology.origin(node)) or OWL.Thing] = (
                    node
                )
            elif is_true(value):
                marked[node] = node
        if len(marked) > 1:
            names = listing(sorted(self.ontology.label(each) for each in marked if each))
            origin = self.ontology.origin(max(marked.values(), key=str), IFONLY.subject)
            message = f"{names} are all marked as the record's class"
            raise mistake("no-subject", message, "keep one, or write `subject:` in YAML", origin)
        return next(iter(marked), None)

    def inferred_subject(self, targets: Sequence[Node], used_classes: Iterable[Node]) -> Node:
        links = [term for term in self.columns if not self.is_class(term)]
        stated = (each for link in links for each in self.signature.stated("Domain", link))
        domains = [each for each in stated if isinstance(each, URIRef) and each != OWL.Thing]
        single_target = list(targets) if len(set(targets)) == 1 else []
        for candidates in ([*domains, *single_target], domains, single_target):
            for each in dict.fromkeys(candidates):
                if set(candidates) <= set(self.ontology.superclasses(each)):
                    return each
        open_classes = [each for each in used_classes if each not in self.columns]
        if not (candidates := [*domains, *targets] or open_classes):
            return OWL.Thing
        names = listing(sorted({self.ontology.label(each) for each in candidates}), 8)
        raise mistake(
            "no-subject",
            f"it is not clear which class a record belongs to; it might be {names}",
            _NAME_THE_SUBJECT,
            Origin(next(iter(self.ontology.files), None)),
        )
