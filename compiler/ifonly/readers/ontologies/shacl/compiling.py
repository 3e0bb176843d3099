"""Shapes that target the record, made into rules, with an account of each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from rdflib import BNode, URIRef
from rdflib.term import Node

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic
from ifonly.ir.origins import Origin
from ifonly.ir.rules import Avoid, Require, Rule
from ifonly.readers.draft import Binding
from ifonly.readers.ontologies.compiling import located
from ifonly.readers.ontologies.context import Context
from ifonly.readers.ontologies.graph import IFONLY, Unsupported
from ifonly.readers.ontologies.literals import is_true, number_in
from ifonly.readers.ontologies.shacl.demands import Demand, split
from ifonly.readers.ontologies.shacl.domains import suggest_domains
from ifonly.readers.ontologies.shacl.records import (
    NoColumn,
    RecordReader,
    all_of,
    any_of,
    is_missing,
    negated,
)
from ifonly.readers.ontologies.shacl.shapes import PAIRS, SH, Constraint, Malformed, Shapes

_NOTHING = "says nothing about the record"


def compile_shapes(context: Context) -> None:
    _Compiler(context).compile()


class _Compiler:
    def __init__(self, context: Context) -> None:
        self.context, self.ontology, self.draft = context, context.ontology, context.draft
        self.shapes = Shapes(context.ontology)
        self.reader = RecordReader(context, self.shapes)

    def compile(self) -> None:
        self._place_features()
        demands: list[Demand] = []
        for shape, targets in self.shapes.targets().items():
            try:
                demands += list(self._demands(shape, targets))
            except Unsupported as fault:
                self._report(fault, self.ontology.label(shape), self.ontology.origin(shape))
        # Names are handed out in an order that does not depend on the file's syntax.
        demands.sort(key=lambda each: (self._text(each), *map(self.ontology.label, each.above)))
        certain = [
            constraint
            for each in demands
            if each.when == ex.TRUE
            and not (each.links or self._is_advice(each) or self._is_ignored(each))
            for constraint in each.constraints
        ]
        suggest_domains(self.reader, certain)
        for demand in demands:
            self._compile(demand)
        for shape in self.shapes.unused():
            self._leave_idle(shape, "it has no target")

    def _place_features(self) -> None:
        """A property that is declared nowhere is shown where a shape first uses it."""
        for link, cell in self.context.property_cells.items():
            users = [s for kind in ("path", *PAIRS) for s in self.ontology.subjects(SH[kind], link)]
            feature = self.context.features.get(cell.name)
            if feature and users and feature.origin.file is None:
                feature.origin = self.ontology.origin(users[0])

    def _demands(self, shape: Node, targets: list[tuple[str, Node]]) -> Iterator[Demand]:
        if not self.shapes.is_active(shape):
            self._account(shape, "skipped: it is deactivated")
            return
        if self.context.is_ignored(shape):
            self._account(shape, "ignored")
            return
        when = any_of(self._is_target(kind, value) for kind, value in targets)
        links = [v for kind, v in targets if kind == "targetObjectsOf" and self.context.cell(v)]
        if when != ex.FALSE:
            yield from (replace(each, when=when) for each in split(self.shapes, shape, (shape,)))
        if links and (constraints := self.shapes.constraints(shape)):
            yield Demand(constraints, shape, (shape,), links=links)
        if when == ex.FALSE and not links:
            self._leave_idle(shape, "it targets other things")

    def _is_target(self, kind: str, value: Node) -> ex.Expression:
        if kind == "target":
            raise Unsupported("`sh:target` is not part of SHACL core", "use `sh:targetClass`")
        if kind == "targetSubjectsOf" and (cell := self.context.cell(value)):
            return negated(is_missing(cell))
        return self.context.member(value) if kind == "targetClass" else ex.FALSE

    def _text(self, demand: Demand) -> str:
        text = self.shapes.text(demand.constraints)
        return (
            f"{' | '.join(map(self.ontology.label, demand.links))}: {text}"
            if demand.links
            else text
        )

    def _is_advice(self, demand: Demand) -> bool:
        return self.ontology.value(demand.reporter, SH.severity) in (SH.Warning, SH.Info)

    def _is_ignored(self, demand: Demand) -> bool:
        return self.context.is_ignored(*demand.above, self.shapes.path(demand.shape))

    def _label(self, demand: Demand) -> str | None:
        """The name of the innermost named shape that says nothing but this."""
        said = demand.constraints
        for shape in reversed(demand.above):
            constraints = self.shapes.constraints(shape)
            is_all = constraints == said or (shape != demand.shape and len(constraints) == 1)
            if not is_all or self.shapes.is_class(shape):
                break
            if self.ontology.labels(shape) or isinstance(shape, URIRef):
                return self.ontology.label(shape)
        return None

    def _compile(self, demand: Demand) -> None:
        text, first = self._text(demand), demand.constraints[0]
        name = self.context.rule_name(self._label(demand), text)
        is_inline = self.shapes.path(first.shape) is None and isinstance(first.value, BNode)
        place = self.ontology.origin(first.value if is_inline else first.shape)
        origin = replace(place, source=text, rule=name)
        outcome = "ignored"
        if not (self._is_ignored(demand) or self.context.is_ignored(name)):
            outcome = self._add_rule(demand, name, origin)
        self.draft.bindings.append(Binding(text, outcome, False, origin))

    def _add_rule(self, demand: Demand, name: str, origin: Origin) -> str:
        """Returns what became of the demand."""
        below = self.shapes.below(demand.constraints, into_values=True)
        faults: list[Unsupported] = [fault for each in below for fault in self.shapes.faults(each)]
        parts, outcome = [], _NOTHING
        for constraint in () if faults else demand.constraints:
            try:
                parts.append(self._condition(constraint, demand.links))
            except Unsupported as fault:
                if isinstance(fault, NoColumn) and self.context.is_ignored(fault.link):
                    outcome = "ignored"
                elif (
                    isinstance(fault, Malformed) or demand.links or self.reader.matters(constraint)
                ):
                    faults.append(fault)
        for problem in faults:
            self._report(problem, name, origin)
        condition = all_of(parts)
        if faults or condition == ex.TRUE:
            return "holds for every record" if parts and outcome == _NOTHING else outcome
        if demand.when != ex.TRUE:
            condition = ex.Implies(demand.when, condition)
        if condition == ex.FALSE:
            help = "check its values and datatypes against the column's"
            self._warn("unsatisfiable-shape", "no record conforms to this shape", help, origin)
        self.draft.rules.append(self._rule(name, demand, condition, origin))
        if is_true(self.ontology.value(demand.shape, IFONLY.override)):
            self.draft.overriding_rules.add(name)
        return f"rule `{name}`" + (", with a part ignored" if outcome == "ignored" else "")

    def _condition(self, constraint: Constraint, links: Sequence[Node]) -> ex.Expression:
        reader = self.reader
        if not links:
            return reader.meets(constraint, may_be_unknown=True)
        if self.shapes.path(constraint.shape) is not None:
            raise Unsupported("its path leads past the record", "target the record's class")
        return all_of(reader.value_meets(constraint, reader.values(link), True) for link in links)

    def _rule(self, name: str, demand: Demand, condition: ex.Expression, origin: Origin) -> Rule:
        def said(*predicates: Node) -> str | None:
            shapes = reversed(demand.above)
            found = [v for s in shapes for p in predicates for v in self.ontology.objects(s, p)]
            english = (each for each in found if getattr(each, "language", None) in (None, "en"))
            return next((str(each).strip() for each in (*english, *found)), None)

        because = said(IFONLY.because, SH.message)
        if not self._is_advice(demand):
            spares = (said(IFONLY.existing) or "").lower() == "allow"
            condition = located(condition, origin)
            return Require(name, condition, spares_existing=spares, because=because, origin=origin)
        weight = number_in(said(IFONLY.weight) or "1")
        if weight is None or weight < 0:
            reason = "`ifonly:weight` needs a number of at least 0"
            self._report(Malformed(reason, "write one such as 2", demand.shape), name, origin)
        avoided = located(negated(condition), origin)
        return Avoid(name, avoided, weight or Fraction(0), because=because, origin=origin)

    def _leave_idle(self, shape: Node, reason: str) -> None:
        self._account(shape, f"{_NOTHING}: {reason}")
        reads_columns = self.reader.reads_columns(self.shapes.constraints(shape))
        if reads_columns and not self.context.is_ignored(shape):
            message = f"the shape `{self.ontology.label(shape)}` binds no record, as {reason}"
            help = "give it `sh:targetClass` with the record's class, or name it under `ignore`"
            self._warn("idle-shape", message, help, self.ontology.origin(shape))

    def _account(self, shape: Node, outcome: str) -> None:
        text = f"shape {self.ontology.label(shape)}"
        self.draft.bindings.append(Binding(text, outcome, False, self.ontology.origin(shape)))

    def _warn(self, code: str, message: str, help: str, origin: Origin) -> None:
        self.draft.diagnostics.append(Diagnostic(code, message, help, origin, "warning"))

    def _report(self, fault: Unsupported, name: str, origin: Origin) -> None:
        if isinstance(fault, NoColumn):
            name = self.ontology.name(fault.link)
        leave_out = f"to leave it out, add `ignore: [{name}]`"
        help = f"{fault.help}; or, {leave_out}" if fault.help else leave_out
        if isinstance(fault, Malformed):
            origin = replace(origin, line=self.ontology.origin(fault.shape).line or origin.line)
            found = Diagnostic(fault.code, fault.reason, fault.help, origin)
        elif isinstance(fault, NoColumn):
            found = Diagnostic("path-without-column", fault.reason, help, origin)
        else:
            message = f"this shape cannot be compiled: {fault.reason}"
            found = Diagnostic("unsupported-shape", message, help, origin)
        self.draft.diagnostics.append(found)
