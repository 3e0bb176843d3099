"""From axioms to the rules and concepts of a policy, with an account of each axiom."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from rdflib.term import Node

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic
from ifonly.ir.features import Kind
from ifonly.ir.origins import Origin
from ifonly.ir.rules import Assignment, Require, Rule, Set
from ifonly.readers.mistakes import listing
from ifonly.readers.ontologies import formulas as fo
from ifonly.readers.ontologies.cases import Cases
from ifonly.readers.ontologies.cells import Cell
from ifonly.readers.ontologies.elimination import Budget
from ifonly.readers.ontologies.formulas import FALSE, TRUE, Finding, Formula, Unknown
from ifonly.readers.ontologies.graph import Unsupported
from ifonly.readers.ontologies.grounding import RECORD, Grounder
from ifonly.readers.ontologies.operands import Operand, as_number
from ifonly.readers.ontologies.reach import Reach
from ifonly.readers.ontologies.record import Record
from ifonly.readers.ontologies.relevance import Relevance
from ifonly.readers.ontologies.signature import Signature
from ifonly.readers.ontologies.swrl import Effect, Rules
from ifonly.readers.ontologies.terms import Axiom, Term, is_a, parts_of
from ifonly.readers.ontologies.theory import Theory
from ifonly.readers.ontologies.vocabulary import Vocabulary

_AVOID_CASES = (
    "define those classes by the columns, write one rule for a class that covers the cases, "
    "or say it with SubClassOf"
)


def cannot_compile(axiom: Axiom, reason: str, help: str, is_error: bool = True) -> Diagnostic:
    leave_out = f"to leave it out, add `ignore: [{axiom.name}]` or annotate it `ifonly:ignore true`"
    fix = f"{help}; or, {leave_out}" if help else leave_out
    origin = replace(axiom.origin, rule=axiom.name)
    what = "rule" if axiom.term.kind == "Rule" else "axiom"
    if is_error:
        return Diagnostic(
            "unsupported-axiom", f"this {what} cannot be compiled: {reason}", fix, origin
        )
    return Diagnostic("idle-axiom", f"this {what} has no effect: {reason}", fix, origin, "warning")


class Compiler:
    def __init__(
        self, signature: Signature, record: Record, axioms: Sequence[Axiom], vocabulary: Vocabulary
    ) -> None:
        self.signature, self.record, self.axioms = signature, record, axioms
        self.vocabulary, self.label = vocabulary, signature.ontology.label
        self.grounder = Grounder(signature, record, axioms)
        self.swrl = Rules(self.grounder, axioms)
        self.relevance = Relevance(self.grounder, self.swrl, axioms)
        self.theory = Theory(self.relevance)
        self.reach = Reach(self.theory)
        self._applying: dict[Effect, Formula] = {}  # when the body of each is entailed
        self._named: set[Axiom] = set()  # those whose name a rule has taken
        self.rules: list[tuple[Rule, Axiom]] = []
        self.problems: dict[Axiom, Diagnostic] = {}
        self.serves: dict[Axiom, dict[str, None]] = defaultdict(dict)  # the rules that rest on it

    def compile(
        self, new_name: Callable[[str | None, str], str], implied: Container[Axiom]
    ) -> None:
        """The domains imply some axioms. If those spare existing rows, no rule is needed."""
        for axiom in self.axioms:
            self._check_form(axiom)
            if absent := self.reach.awaited(axiom):
                name, is_link = self.label(absent), self.signature.is_object_property(absent)
                reason = f"it depends on `{name}`, which has no column"
                self._report(axiom, reason, f"give `{name}` a column", is_error=is_link)
        demands = {axiom: each for axiom, each in self.theory.demands().items() if axiom}
        for axiom, rule, support in self._set_rules(demands):
            name = (
                new_name(axiom.name, repr(rule.expressions)) if axiom in self._named else axiom.name
            )
            self._add(replace(rule, name=name), axiom, support)
        self.cases = Cases(self.theory, self._applying, (d.formula for d in demands.values()))
        self._check_cases()
        self._check_unapplied(demands)
        for axiom, found in demands.items():
            formula = self._compilable(found.formula, axiom)
            if formula is not TRUE and not (axiom in implied and self._spares_existing(axiom)):
                name = new_name(axiom.name, "constraint") if axiom in self._named else axiom.name
                self._add(Require(name, _requirement(formula)), axiom, found.support)

    def _check_cases(self) -> None:
        if effects := self.cases.needed_for(FALSE, Budget()):
            first, *others = dict.fromkeys(each.axiom for each in effects)
            partners = f"with {listing(each.name for each in others)}, " if others else ""
            reason = (
                f"{partners}it rules out some records only by cases over "
                f"{self.cases.names(effects)}, which no column settles"
            )
            self._report(first, reason, _AVOID_CASES)

    def _check_unapplied(self, demands: Container[Axiom]) -> None:
        """A rule sets a column only where its body is entailed, and not where it is possible."""
        for effect in self.swrl.effects:
            is_idle = effect.axiom not in self._named and effect.axiom not in demands
            if is_idle and fo.free_in(self.relevance.settled(effect.condition)):
                reason = "a record may be in the classes of its body, but is never entailed to be"
                fix = "define those classes by the columns, or write the rule as an inclusion"
                self._report(effect.axiom, reason, fix, is_error=False)

    def _spares_existing(self, axiom: Axiom) -> bool:
        return (self.vocabulary.text(axiom.notes, "existing") or "").lower() == "allow"

    def _add(self, rule: Rule, axiom: Axiom, support: frozenset[Axiom]) -> None:
        origin = replace(axiom.origin, rule=rule.name)
        placed: dict[str, Any] = {"condition": located(rule.condition, origin), "origin": origin}
        if isinstance(rule, Set):
            placed["assignments"] = tuple(
                Assignment(each.feature, located(each.value, origin), origin)
                for each in rule.assignments
            )
        self._named.add(axiom)
        because = self.vocabulary.because(axiom.notes)
        spares = self._spares_existing(axiom)
        self.rules.append((replace(rule, because=because, spares_existing=spares, **placed), axiom))
        for each in support - {axiom}:
            self.serves[each][rule.name] = None

    def _report(self, axiom: Axiom, reason: str, help: str, is_error: bool = True) -> None:
        if axiom not in self.problems or self.problems[axiom].severity != "error":
            self.problems[axiom] = cannot_compile(axiom, reason, help, is_error)

    def _compilable(self, formula: Formula, axiom: Axiom) -> Formula:
        """Reports the parts that bind a column in an unknown way, and leaves out all such parts."""
        kept = []
        for part in fo.operands(formula, True):
            unknowns = fo.unknown_in(part)
            if not unknowns:
                kept.append(part)
            elif any(
                not isinstance(leaf, Unknown) or leaf.reads_record for leaf in fo.leaves(part)
            ):
                for each in unknowns:
                    self._report(each.axiom or axiom, each.reason, each.help)
        return fo.all_of(*kept)

    def _check_form(self, axiom: Axiom) -> None:
        for part in parts_of(axiom.term):
            if is_a(part, "malformed"):
                self._report(axiom, part.parts[0], part.parts[1], self.swrl.reads_record(axiom))

    def _set_rules(
        self, demands: dict[Axiom, Finding]
    ) -> Iterator[tuple[Axiom, Set, frozenset[Axiom]]]:
        """One for each rule, unless its heads have values that go by cases."""
        conditions: dict[tuple[Axiom, Assignment], Formula] = {}
        support: dict[Axiom, frozenset[Axiom]] = defaultdict(frozenset)
        for effect in self.swrl.effects:
            axiom = effect.axiom
            try:
                found = self.theory.entailed(effect.condition, Budget())
                assignment = _assignment(effect)
            except Unsupported as fault:
                self._report(axiom, fault.reason, fault.help)
                continue
            for each in fo.unknown_in(found.formula):
                self._report(each.axiom or axiom, each.reason, each.help)
            if fo.unknown_in(found.formula):
                continue
            support[axiom] |= found.support
            self._applying[effect] = found.formula
            condition = _without(found.formula, effect.cell)
            # A value cannot be its own cause, so where the body reads it, the rule only constrains.
            rest = fo.implies(found.formula, fo.any_of(condition, effect.outcome))
            if condition != found.formula and not fo.is_surely_false(fo.negation(rest)):
                before = demands.get(axiom, Finding(TRUE, frozenset()))
                demands[axiom] = Finding(
                    fo.all_of(before.formula, rest), before.support | found.support
                )
            conditions[axiom, assignment] = fo.any_of(
                conditions.get((axiom, assignment), FALSE), condition
            )
        grouped: dict[tuple[Axiom, ex.Expression], list[Assignment]] = defaultdict(list)
        for (axiom, assignment), formula in conditions.items():
            if formula is not FALSE:
                # A rule whose value is unknown does not apply, so it need not ask for the inputs.
                read = {name.name for name in ex.names_in(assignment.value)}
                parts = (p for p in fo.operands(formula, True) if not fo.is_presence(p, read))
                grouped[axiom, fo.to_expression(fo.all_of(*parts), False)].append(assignment)
        for (axiom, expression), assignments in grouped.items():
            yield axiom, Set("", expression, tuple(assignments)), support[axiom]

    def membership(self, name: Node, budget: Budget | None = None) -> Finding:
        """When the ontology and the record entail that the record is in the class."""
        member, budget = self.grounder.member(name, RECORD), budget or Budget()
        found = self.theory.entailed(member, budget)
        if member is not FALSE and (effects := self.cases.needed_for(member, budget)):
            rules = listing(dict.fromkeys(each.axiom.name for each in effects))
            reason = f"by {rules}, it depends on cases over {self.cases.names(effects)}"
            raise Unsupported(f"{reason}, which no column settles", _AVOID_CASES)
        for unknown in fo.unknown_in(found.formula):
            place = f"in `{unknown.axiom.text}`, " if unknown.axiom else ""
            raise Unsupported(place + unknown.reason, unknown.help)
        return found


def _assignment(effect: Effect) -> Assignment:
    cell, value = effect.cell, effect.value
    expression = _value_for(cell, value)
    if any(name.name == cell.name for name in ex.names_in(expression)):
        fix = "to say how a value may move, use `ifonly:rule` with `old(...)`"
        raise Unsupported(f"it computes `{cell.name}` from itself", fix)
    return Assignment(cell.name, expression)


def _value_for(cell: Cell, value: Operand) -> ex.Expression:
    if isinstance(value, Cell) and cell.kind in (Kind.CATEGORY, Kind.ORDINAL):
        return ex.Name(value.name)
    if isinstance(value, Cell | ex.Expression):
        return as_number(value)
    found: Any = value if value in cell.buckets else None
    if found is None and not isinstance(value, Term):
        found = cell.find(value)
    if found is None:
        shown = cell.ontology.label(value) if isinstance(value, Node) else value
        raise Unsupported(f"`{cell.name}` has no value `{shown}`", "add it to the column's values")
    if cell.kind is Kind.BOOLEAN:
        return ex.Truth(found)
    return ex.Number(found) if isinstance(found, Fraction) else ex.Text(found)


def _without(formula: Formula, cell: Cell) -> Formula:
    """The cases in which the formula is true whatever the cell holds."""

    def drop(leaf: fo.Leaf) -> Formula:
        if isinstance(leaf, fo.Test):
            return FALSE if ex.Name(cell.name) in ex.names_in(leaf.comparison) else leaf
        return FALSE if isinstance(leaf, fo.Has) and leaf.cell is cell else leaf

    return fo.map_leaves(formula, drop)


def _requirement(formula: Formula) -> ex.Expression:
    """Several alternatives read best as a combination that never occurs."""
    if isinstance(formula, fo.Junction) and not formula.is_all and formula.parts:
        return ex.Not(fo.to_expression(fo.negation(formula), unknown_as=False))
    return fo.to_expression(formula, unknown_as=True)


def located(node: ex.Expression, origin: Origin) -> ex.Expression:
    """With a place for the checker's messages."""
    return replace(ex.map_children(node, lambda child: located(child, origin)), origin=origin)
