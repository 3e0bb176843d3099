"""From an ontology to a draft: bind, draft features, compile, and give an account."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rdflib import SH, Literal, URIRef
from rdflib.term import Node

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.ir.origins import Origin
from ifonly.ir.rules import Rule
from ifonly.readers.draft import Binding, Draft, Setting
from ifonly.readers.merging import merge
from ifonly.readers.mistakes import listing, mistake
from ifonly.readers.ontologies.accounting import Account
from ifonly.readers.ontologies.axioms import read_axioms
from ifonly.readers.ontologies.binding import Binder
from ifonly.readers.ontologies.compiling import Compiler
from ifonly.readers.ontologies.concepts import Concepts
from ifonly.readers.ontologies.context import Context, Ignoring, Names, Survey
from ifonly.readers.ontologies.domains import Domains, Trained
from ifonly.readers.ontologies.formulas import to_expression
from ifonly.readers.ontologies.graph import SWRLA, Ontology, Unsupported
from ifonly.readers.ontologies.literals import is_true
from ifonly.readers.ontologies.loading import collector_paused
from ifonly.readers.ontologies.manchester import Manchester
from ifonly.readers.ontologies.misspellings import misspelt_terms
from ifonly.readers.ontologies.record import Drafter, Record, Table
from ifonly.readers.ontologies.signature import Signature
from ifonly.readers.ontologies.swrl import is_query
from ifonly.readers.ontologies.terms import Axiom
from ifonly.readers.ontologies.vocabulary import Vocabulary

if TYPE_CHECKING:
    from pandas import DataFrame


@collector_paused()
def read_ontology(
    ontology: Ontology,
    *,
    stated: Draft,
    columns: Sequence[str] | None,
    data: "DataFrame | None",
    trained: Trained,
) -> Draft:
    """What the ontology says, beside the YAML in `stated`. `columns` is None if none are known."""
    try:
        return Reading(ontology, stated, columns, data, trained).draft()
    except RecursionError:
        message = "the ontology's definitions are nested too deeply"
        fix = "shorten the chains of rules, datatypes or properties that define each other"
        raise mistake("ontology-limit", message, fix, _first_file(ontology)) from None


def _first_file(ontology: Ontology) -> Origin:
    return Origin(next(iter(ontology.files), None))


class Reading:
    def __init__(
        self,
        ontology: Ontology,
        yaml: Draft,
        columns: Sequence[str] | None,
        data: "DataFrame | None",
        trained: Trained,
    ) -> None:
        self.ontology, self.yaml = ontology, yaml
        self.vocabulary = Vocabulary(ontology)
        self.names = Names()
        self.positions: dict[str, tuple] = {}  # of the rules that an annotation numbers
        self.written = self.vocabulary.settings()  # the drafts that annotations spell
        self.written += self.vocabulary.concepts()
        sample = None
        if data is not None:
            from ifonly.readers.sample import Sample  # pandas is slow to import

            sample = Sample(data)
        self.table = Table(self._all_written(), columns, sample, trained)
        self.is_ignored = Ignoring(ontology, self.table.stated.settings.get("ignore"))
        self.has_shapes = any(str(each).startswith(str(SH)) for each in ontology.predicates)
        self.axioms = read_axioms(ontology)
        self.skipped: dict[Axiom, str] = {}

    def _all_written(self) -> Draft:
        return merge([self.yaml, *self.written])

    def draft(self) -> Draft:
        if misspelt := list(misspelt_terms(self.ontology, self.is_ignored)):
            return self._unfinished(misspelt)
        accounted = self._read_annotated_rules()
        axioms = self._name_axioms()
        survey = self._survey()
        signature = Signature(self.ontology, axioms)
        left_out = Signature(self.ontology, list(self.skipped))
        signature.properties |= left_out.properties | dict.fromkeys(survey.paths)
        signature.classes |= left_out.classes | dict.fromkeys(survey.targets)
        binder = Binder(
            signature, self.vocabulary, self.yaml, self.table.could_be_boolean, self.is_ignored
        )
        try:
            subject, is_inferred = self._bind(binder, survey, axioms)
        except PolicyError as error:
            return self._unfinished(error.diagnostics)
        for term in binder.listed:
            if term in binder.columns:
                self.written.append(self.vocabulary.feature(term, binder.columns[term]))
        self.table.stated = self._all_written()
        self.drafter = drafter = Drafter(
            binder,
            Domains(
                signature,
                axioms,
                subject,
                survey.mentions,
                self.vocabulary.ranks,
                self.table.trained,
            ),
            self.table,
            self.yaml,
        )
        try:
            drafter.draft()
        except PolicyError as error:
            return self._unfinished(error.diagnostics)
        record = drafter.record(subject)
        features = self._features(drafter)
        if record is None:
            return self._unfinished([], features)
        try:
            self.compiler = compiler = Compiler(signature, record, axioms, self.vocabulary)
            compiler.compile(self.names.new, drafter.domains.implied)
        except Unsupported as fault:
            too_hard = Diagnostic(
                "ontology-limit", fault.reason, fault.help, _first_file(self.ontology)
            )
            return self._unfinished([too_hard], features)
        self.concepts = concepts = Concepts(compiler, merge([self.table.stated, features]))
        compiled = Draft(
            concepts=list(concepts.drafts()), rules=[rule for rule, _ in compiler.rules]
        )
        compiled.concepts += concepts.aliases(binder, self.table.columns or ())
        for rule, axiom in compiler.rules:
            self.positions[rule.name] = self.vocabulary.position(axiom.notes)
            if is_true(Literal(self.vocabulary.text(axiom.notes, "override") or "")):
                compiled.overriding_rules.add(rule.name)
        shapes = self._compile_shapes(record, features, compiler)
        drafter.hold_fixed_what_has_no_domain()
        account = Account(binder, drafter, compiler, concepts, self.skipped)
        compiled.bindings = [*account.terms(), *map(account.axiom, self.axioms), *accounted]
        compiled.diagnostics = [
            *compiler.problems.values(),
            *self._contradictions(compiled.rules),
            *concepts.diagnostics,
            *drafter.diagnostics,
            *account.warnings(is_inferred),
            *self.is_ignored.unused(),
        ]
        return replace(self._finished(features, compiled, shapes), awaited=binder.awaited(subject))

    def _read_annotated_rules(self) -> list[Binding]:
        accounted = []
        for draft, notes in self.vocabulary.rules(self.names.new):
            for rule in draft.rules:
                is_left_out = self.is_ignored(rule.name, *notes)
                self.positions[rule.name] = self.vocabulary.position(notes)
                outcome = "ignored" if is_left_out else f"rule `{rule.name}`"
                origin = Origin(rule.origin.file, rule.origin.line)
                accounted.append(Binding(f"the annotations of {rule.name}", outcome, False, origin))
                draft = Draft() if is_left_out else draft
            self.written.append(draft)
        return accounted

    def _name_axioms(self) -> list[Axiom]:
        """Those that are not skipped. Names do not depend on the labels of the terms."""
        spelling = Manchester(self.ontology.name)
        for axiom in self.axioms:
            labels = [label for note in axiom.notes for label in self.ontology.labels(note)]
            labels += [self.ontology.name(note) for note in axiom.notes if isinstance(note, URIRef)]
            axiom.name = self.names.new(next(iter(labels), None), spelling.text(axiom.term))
            switches = [
                v for note in axiom.notes for v in self.ontology.objects(note, SWRLA.isRuleEnabled)
            ]
            if self.is_ignored(axiom.name, axiom.text, *axiom.notes, *axiom.names):
                self.skipped[axiom] = "ignored"
            elif switches and not any(map(is_true, switches)):
                self.skipped[axiom] = "skipped: the rule is disabled"
            elif axiom.term.kind == "Rule" and is_query(axiom.term):
                self.skipped[axiom] = "skipped: it is a query"
        return [axiom for axiom in self.axioms if axiom not in self.skipped]

    def _survey(self) -> Survey:
        if not self.has_shapes:
            return Survey()
        from ifonly.readers.ontologies.shacl import survey_shapes

        return survey_shapes(self.ontology)

    def _bind(self, binder: Binder, survey: Survey, axioms: list[Axiom]) -> tuple[Node, bool]:
        """The subject, and whether it had to be inferred."""
        stated = binder.stated_subject(self.yaml)
        binder.bind(self.table.columns or (), stated)
        if self.table.columns is None:
            binder.bind_to_own_names(stated, survey.paths)
        has_rules = any(each.rules or each.concepts for each in self.written)
        if binder.diagnostics:
            raise PolicyError(*binder.diagnostics)
        if not (binder.columns or has_rules):
            raise self._binds_nothing(binder)
        used = (name for axiom in axioms for name in axiom.names if binder.is_class(name))
        subject = stated or binder.inferred_subject(survey.targets, used)
        if binder.is_class(subject):
            binder.columns.pop(subject, None)
        return subject, stated is None

    def _binds_nothing(self, binder: Binder) -> PolicyError:
        terms = listing(map(self.ontology.label, binder.properties), 8)
        has = f"its properties are {terms}" if terms else "it has no properties"
        known = [*(each.name for each in self.yaml.features), *(self.table.columns or ())]
        columns = listing(dict.fromkeys(known), 8)
        return mistake(
            "nothing-bound",
            f"no term of the ontology is a column: {has}"
            + (f", and the columns are {columns}" if columns else ""),
            "name or label a property like its column, or annotate it with `ifonly:column`",
            _first_file(self.ontology),
        )

    def _features(self, drafter: Drafter) -> Draft:
        def place(term: Node) -> tuple:
            return self.vocabulary.position([term]), drafter.features[term].name

        return Draft(
            features=[drafter.features[term] for term in sorted(drafter.features, key=place)]
        )

    def _compile_shapes(self, record: Record, features: Draft, compiler: Compiler) -> Draft:
        if not self.has_shapes:
            return Draft()
        from ifonly.readers.ontologies.shacl import compile_shapes

        def member(name: Node) -> ex.Expression:
            return to_expression(compiler.membership(name).formula)

        by_name = {each.name: each for each in features.features}
        context = Context(
            self.ontology, record, self.table, by_name, self.names, self.is_ignored, member
        )
        compile_shapes(context)
        context.draft.bindings.sort(key=lambda each: (each.subject, each.outcome))
        return context.draft

    @staticmethod
    def _contradictions(rules: list[Rule]) -> list[Diagnostic]:
        return [
            Diagnostic(
                "unsatisfiable-axiom",
                "no record can satisfy this axiom, so none is admissible",
                "see with `ifonly compile --show-bindings` which axioms are part of it",
                rule.origin,
                "warning",
            )
            for rule in rules
            if rule.condition == ex.FALSE
        ]

    def _unfinished(self, diagnostics: list[Diagnostic], features: Draft | None = None) -> Draft:
        """Keeps the settings: once `data` is read, its columns may settle what is now in doubt."""
        return self._finished(features or Draft(), Draft(diagnostics=diagnostics, is_partial=True))

    def _finished(self, features: Draft, *more: Draft) -> Draft:
        draft = merge([features, *self.written, *more])
        draft.rules.sort(key=lambda rule: (self.positions.get(rule.name, (True, 0)), rule.name))
        draft.diagnostics += [*self.vocabulary.diagnostics, *self.vocabulary.misplaced()]
        draft.settings["files"] = Setting(tuple(map(Path, self.ontology.files)))
        return draft
