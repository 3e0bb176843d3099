"""What ifonly makes of some records, beside what HermiT makes of them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import pandas as pd
from rdflib import OWL, Graph
from rdflib.term import Node

from ifonly.authoring.reasoner.boundaries import Record, boundary_records, boundary_values
from ifonly.authoring.reasoner.hermit import Hierarchy, classify, java_command
from ifonly.authoring.reasoner.owl_graph import neutral
from ifonly.authoring.reasoner.questions import Questions, literals_used_with, record_class
from ifonly.authoring.reasoner.swrl import GroundableRule
from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec, Rows
from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.ir.origins import Origin
from ifonly.ir.printing import value_text
from ifonly.policy import Policy
from ifonly.readers.literals import truth_of
from ifonly.readers.merging import merge
from ifonly.readers.mistakes import listing
from ifonly.readers.ontologies.graph import Unsupported, local_name
from ifonly.readers.ontologies.literals import number_in
from ifonly.readers.ontologies.loading import load_ontology
from ifonly.readers.ontologies.reading import Reading
from ifonly.readers.ontologies.terms import Axiom

_MOST_SHOWN = 5
_REPORT_IT = "this is a fault in ifonly: please report it, with the ontology and this record"


def confirm_with_reasoner(policy: Policy) -> list[Diagnostic]:
    """Has HermiT judge records near every threshold of the policy's OWL axioms and SWRL rules.

    Each way in which it disagrees with the compiled rules is an error. If there is none, a note
    says how much was compared. Raises IfonlyError if Java is missing or HermiT fails.
    """
    java_command()
    hearing = Hearing(policy) if policy.material.ontologies else None
    if hearing is None or not hearing.reading.axioms:
        message = "the policy has no OWL axiom or SWRL rule, so the reasoner has nothing to confirm"
        return [Diagnostic("reasoner-skipped", message, "", severity="note")]
    records = hearing.boundary_records()
    (hierarchy,) = classify([hearing.graph(records)])
    found = hearing.warnings
    if hierarchy is None:
        message = "HermiT finds the ontology inconsistent, whatever the record"
        help = "Protégé's reasoner can explain why; look at the sample individuals first"
        return [*found, Diagnostic("inconsistent-ontology", message, help, hearing.origin)]
    verdicts = hearing.verdicts(records, hierarchy)
    # The same fault shows on many records.
    faults = {key: each for verdict in verdicts for key, each in verdict.disagreements.items()}
    if faults:
        return [*found, *list(faults.values())[:_MOST_SHOWN]]
    refused = sum(not each.is_admissible for each in verdicts)
    message = (
        f"HermiT agrees on {len(verdicts)} boundary records ({len(verdicts) - refused} admissible, "
        f"{refused} not), and on the classes that each admissible one is in"
    )
    return [*found, Diagnostic("reasoner-agrees", message, "", hearing.origin, "note")]


@dataclass(frozen=True)
class Verdict:
    is_admissible: bool  # says HermiT
    disagreements: dict[Any, Diagnostic]


class Hearing:
    """The part of a policy that comes from OWL and SWRL, ready to be judged both ways."""

    def __init__(self, policy: Policy) -> None:
        material = policy.material
        self.policy, self.codec, self.evaluator = policy, Codec(policy), Evaluator(policy)
        self.ontology = material.parsed or load_ontology(material.ontologies)
        self.origin = Origin(next(iter(self.ontology.files), None))
        self.reading = Reading(
            self.ontology,
            merge(material.stated),
            material.known_columns,
            policy.data,
            material.trained,
        )
        self.reading.draft()
        self.compiler, self.record = self.reading.compiler, self.reading.compiler.record
        # A rule that YAML has overridden is no longer the ontology's.
        kept = {(rule.name, rule.origin) for rule in policy.rules}
        self.axioms = {
            r.name: axiom for r, axiom in self.compiler.rules if (r.name, r.origin) in kept
        }
        self.left_out = {
            *self.reading.skipped,
            *(a for r, a in self.compiler.rules if r.name not in self.axioms),
        }
        self.unconfirmed: set[str] = set()  # the rules and classes that HermiT cannot judge
        self.warnings: list[Diagnostic] = []
        for axiom in self.left_out:
            self.unconfirmed |= self._resting_on(axiom)
        self.rules = list(self._groundable_rules())

    def _resting_on(self, axiom: Axiom) -> set[str]:
        own = {name for name, source in self.axioms.items() if source is axiom}
        return {
            *own,
            *self.compiler.serves.get(axiom, ()),
            *self.reading.concepts.serves.get(axiom, ()),
        }

    def _groundable_rules(self) -> Iterator[GroundableRule]:
        for axiom in self.reading.axioms:
            if axiom.term.kind == "Rule" and axiom not in self.left_out:
                try:
                    yield GroundableRule(self.ontology, axiom.triples[0][0])
                except Unsupported as fault:
                    if names := self._resting_on(axiom):
                        self.unconfirmed |= names
                        message = f"HermiT cannot judge {listing(sorted(names))}, as {fault.reason}"
                        help = "check it with cases for `ifonly test`"
                        self.warnings.append(
                            Diagnostic("reasoner-skipped", message, help, axiom.origin, "warning")
                        )

    @cached_property
    def classes(self) -> dict[Node, ex.Expression]:
        """When a record is entailed to be in each class that a rule could name."""
        drafts = {each.name: each for each in self.policy.draft.concepts if not each.is_typed_out}
        found = {}
        for named in self.compiler.signature.classes:
            draft = drafts.get(local_name(named))
            if draft and draft.expression is not None and not self.record.binds(named):
                with suppress(PolicyError):
                    if self.reading.concepts.names.get(named) not in self.unconfirmed:
                        found[named] = self.policy.checked(draft.expression)
        return found

    def boundary_records(self) -> list[Record]:
        """Thresholds come from the ontology too, in case the compiled rules have lost one."""
        thresholds: dict[str, set[Fraction]] = {each.name: set() for each in self.policy.features}
        rules = (rule for rule in self.policy.rules if rule.name in self.axioms)
        for whole in (*(e for rule in rules for e in rule.expressions), *self.classes.values()):
            for part in (each for each in ex.walk(whole) if isinstance(each, ex.Compare)):
                numbers = {each.value for each in ex.walk(part) if isinstance(each, ex.Number)}
                for read in ex.names_in(part):
                    thresholds[read.name] |= numbers
        for link, cell in self.record.cells.items():
            written = map(number_in, literals_used_with(self.ontology, link))
            thresholds.get(cell.name, set()).update(each for each in written if each is not None)
        values = {f.name: boundary_values(f, thresholds[f.name]) for f in self.policy.features}
        # A range that spares existing records has no rule, and says only where changes may go.
        for axiom, name in self.reading.drafter.domains.sources.items():
            feature = self.policy.feature(name)
            is_spared = self.reading.vocabulary.text(axiom.notes, "existing") == "allow"
            if is_spared and feature.is_number and feature.has_domain:
                within = (v for v in values[name][:-1] if feature.minimum <= v <= feature.maximum)
                values[name] = [*within, None]
        return boundary_records(values, self._judge)

    def _read(self, records: list[Record]) -> Rows:
        return self.codec.read(pd.DataFrame(records, dtype=object))

    def _judge(self, records: list[Record]) -> list[tuple[frozenset[str], frozenset[Node]]]:
        """For each record, the ontology's rules that it breaks and the classes that it is in."""
        codes = self._read(records).codes
        broken = {n: rows for n, rows in self.evaluator.breaks(codes).items() if n in self.axioms}
        inside = {
            named: self.evaluator.truth(condition, codes, codes)[0]
            for named, condition in self.classes.items()
            if condition != ex.FALSE
        }
        return [
            (
                frozenset(name for name, rows in broken.items() if rows[at]),
                frozenset(named for named, rows in inside.items() if rows[at]),
            )
            for at in range(len(records))
        ]

    def graph(self, records: list[Record]) -> Graph:
        rows, columns = self._read(records), self.reading.drafter.binder.columns
        described = []
        for at, record in enumerate(records):
            cells = self.codec.record(rows, at) | record
            terms = {
                term: cells[columns[term]] for term in (*self.record.cells, *self.record.members)
            }
            flags = [t for t in terms if columns[t] not in record and terms[t] is not None]
            described.append(terms | {term: truth_of(terms[term]) for term in flags})
        left_out = {triple for axiom in self.left_out for triple in axiom.triples}
        return Questions(self.compiler.signature, self.record, self.rules, left_out).graph(
            described
        )

    def verdicts(self, records: list[Record], hierarchy: Hierarchy | None) -> list[Verdict]:
        found = []
        for at, (broken, inside) in enumerate(self._judge(records)):
            above = hierarchy.classes_above(neutral(record_class(at))) if hierarchy else set()
            above |= set() if hierarchy else {OWL.Nothing}
            faults = dict(self._disagreements(records[at], broken, inside, above))
            found.append(Verdict(OWL.Nothing not in above, faults))
        return found

    def _disagreements(
        self, record: Record, broken: frozenset[str], inside: frozenset[Node], above: set[Node]
    ) -> Iterator[tuple[Any, Diagnostic]]:
        def fault(message: str, origin: Origin) -> Diagnostic:
            message = f"{message}: {_shown(record)}"
            return Diagnostic("reasoner-disagrees", message, _REPORT_IT, origin)

        if OWL.Nothing in above:
            if not broken:
                message = "HermiT refuses a record that the compiled rules admit"
                yield None, fault(message, self.origin)
            return
        for name in sorted(broken - self.unconfirmed):
            message = f"HermiT admits a record that `{name}` refuses"
            yield name, fault(message, self.axioms[name].origin)
        for named in () if broken else self.classes:
            if (is_inside := neutral(named) in above) != (named in inside):
                verb = "puts" if is_inside else "does not put"
                says = f"{verb} a record in `{self.ontology.label(named)}`"
                yield named, fault(f"HermiT, unlike ifonly, {says}", self.ontology.origin(named))


def _shown(record: Record) -> str:
    cells = (f"{n} = {'missing' if v is None else value_text(v)}" for n, v in record.items())
    return ", ".join(cells)
