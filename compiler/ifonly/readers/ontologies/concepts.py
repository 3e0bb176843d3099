"""Classes as concepts: each is true exactly when the record is entailed to be in it."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from rdflib.term import Node

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic
from ifonly.ir.origins import Origin
from ifonly.readers.draft import ConceptDraft, Draft
from ifonly.readers.mistakes import listing
from ifonly.readers.ontologies import formulas as fo
from ifonly.readers.ontologies.binding import Binder
from ifonly.readers.ontologies.compiling import Compiler, located
from ifonly.readers.ontologies.elimination import Budget
from ifonly.readers.ontologies.graph import Unsupported, local_name
from ifonly.readers.ontologies.terms import Axiom


class Concepts:
    def __init__(self, compiler: Compiler, written: Draft) -> None:
        """`written` holds the rules, concepts and features that an author typed."""
        self.compiler, self.ontology = compiler, compiler.signature.ontology
        self.diagnostics: list[Diagnostic] = []
        self.names: dict[Node, str] = {}  # of the classes that a record can be entailed to be in
        self.serves: dict[Axiom, dict[str, None]] = defaultdict(dict)
        self.taken = {each.name for each in written.concepts} | {f.name for f in written.features}
        expressions = [part for rule in written.rules for part in rule.expressions]
        expressions += filter(None, (each.expression for each in written.concepts))
        expressions += filter(None, (each.get("formula") for each in written.features))
        self.used = {name.name: name for each in expressions for name in ex.names_in(each)}
        self._drafted: set[str] = set()
        # Classes that no rule names yet are worked out too, but share one allowance of work.
        self.shared_budget = Budget()

    def drafts(self) -> Iterator[ConceptDraft]:
        by_local: dict[str, list[Node]] = defaultdict(list)
        by_label: dict[str, list[Node]] = defaultdict(list)
        for term in sorted(self.compiler.signature.classes, key=str):
            by_local[local_name(term)].append(term)
            for label in self.ontology.labels(term)[:1]:
                by_label[label].append(term)
        for name, terms in (by_label | by_local).items():
            if name not in self.taken:
                self._drafted.add(name)
                yield self._draft(name, terms)

    def aliases(self, binder: Binder, columns: Collection[str]) -> Iterator[ConceptDraft]:
        """A condition may say `hasAge` or `age`, whichever of them the feature is called."""
        for name, use in self.used.items():
            is_taken = name in self.taken or name in self._drafted or name in columns
            if not is_taken and len(found := binder.columns_called(name) - {name}) == 1:
                place = Origin(use.origin.file, use.origin.line)
                yield ConceptDraft(name, ex.Name(found.pop(), origin=place), place)

    def _draft(self, name: str, terms: list[Node]) -> ConceptDraft:
        origin = self.ontology.origin(terms[0])
        try:
            if len(terms) > 1:
                iris = listing(f"<{term}>" for term in terms)
                raise Unsupported(f"it is the name of {iris}", "give each a label of its own")
            budget = Budget() if name in self.used else self.shared_budget
            found = self.compiler.membership(terms[0], budget)
        except Unsupported as fault:
            message = f"the class `{name}` cannot be used in a rule: {fault.reason}"
            fix = fault.help or "write the condition in terms of the columns"
            return ConceptDraft(
                name, None, origin, Diagnostic("unusable-class", message, fix, origin)
            )
        if found.formula is not fo.FALSE:
            self.names.setdefault(terms[0], name)
            for axiom in found.support:
                self.serves[axiom][self.names[terms[0]]] = None
        elif name in self.used:
            self.diagnostics.append(
                Diagnostic(
                    "empty-class",
                    f"`{name}` is always false, since no axiom puts a record in it",
                    "define it with EquivalentTo, not SubClassOf, and by properties with columns",
                    self.used[name].origin,
                    "warning",
                )
            )
        return ConceptDraft(name, located(fo.to_expression(found.formula), origin), origin)
