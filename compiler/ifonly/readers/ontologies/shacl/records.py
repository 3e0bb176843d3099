"""The condition under which a record meets a constraint. As in SHACL, it is never unknown."""

from collections.abc import Iterable
from fractions import Fraction

from rdflib import RDF, Literal, URIRef
from rdflib.term import Node

from ifonly.ir import expressions as ex
from ifonly.ir.features import Kind
from ifonly.readers.literals import category_key, number_of
from ifonly.readers.ontologies.cells import Cell, joined
from ifonly.readers.ontologies.context import Context
from ifonly.readers.ontologies.graph import Unsupported
from ifonly.readers.ontologies.literals import is_true
from ifonly.readers.ontologies.shacl.shapes import PAIRS, SH, Constraint, Malformed, Shapes
from ifonly.readers.ontologies.shacl.values import ORDERS, ValueReader, is_numeric, is_of_kind
from ifonly.readers.ontologies.value_sets import EMPTY_CELL, ValueSet, listing

PROGRAMS = ("sparql", "js", "expression", "rule")
_OF_ALL_VALUES = (*PAIRS, "minCount", "maxCount", "hasValue", "qualifiedValueShape")


class NoColumn(Unsupported):
    def __init__(self, link: Node, name: str) -> None:
        help = f"add the column, or bind another one with `term: {name}`"
        super().__init__(f"it needs `{name}`, and the record has no such column", help)
        self.link = link


def all_of(conditions: Iterable[ex.Expression]) -> ex.Expression:
    open_ones = [each for each in conditions if each != ex.TRUE]
    return ex.FALSE if ex.FALSE in open_ones else joined(ex.And, open_ones)


def any_of(conditions: Iterable[ex.Expression]) -> ex.Expression:
    open_ones = [each for each in conditions if each != ex.FALSE]
    return ex.TRUE if ex.TRUE in open_ones else joined(ex.Or, open_ones)


def negated(condition: ex.Expression) -> ex.Expression:
    if isinstance(condition, ex.Truth):
        return ex.Truth(not condition.value)
    return condition.operand if isinstance(condition, ex.Not) else ex.Not(condition)


def is_missing(cell: Cell) -> ex.Expression:
    return cell.expression(EMPTY_CELL)


def _counted(
    conditions: list[ex.Expression], least: int = 0, most: int | None = None
) -> ex.Expression:
    if least > len(conditions):
        return ex.FALSE
    count, limits = ex.Count(tuple(conditions)), []
    if least == most and least:
        return ex.Compare("==", count, ex.Number(Fraction(least)))
    if least:
        at_least = ex.Compare(">=", count, ex.Number(Fraction(least)))
        limits.append(any_of(conditions) if least == 1 else at_least)
    if most is not None and most < len(conditions):
        at_most = ex.Compare("<=", count, ex.Number(Fraction(most)))
        limits.append(at_most if most else negated(any_of(conditions)))
    return all_of(limits)


class RecordReader:
    def __init__(self, context: Context, shapes: Shapes) -> None:
        self.context, self.shapes, self.ontology = context, shapes, context.ontology
        self.whole: set[Cell] = set()  # the numbers that a shape has given a step of 1

    def conforms(self, shape: Node) -> ex.Expression:
        with self.shapes.within(shape):
            return all_of(map(self.meets, self.shapes.constraints(shape)))

    def meets(self, constraint: Constraint, may_be_unknown: bool = False) -> ex.Expression:
        """With `may_be_unknown`, the caller takes unknown as true, which spares a guard."""
        if constraint.kind in PROGRAMS:
            reason = f"`sh:{constraint.kind}` is not part of SHACL core"
            raise Unsupported(reason, "say it with core constraints, or with `ifonly:rule`")
        path = self.shapes.path(constraint.shape)
        if path is None:
            return self._on_record(constraint)
        if path == RDF.type and constraint.kind == "hasValue":
            return self.context.member(constraint.value)
        if (steps := self.shapes.steps(path)) is None or RDF.type in steps:
            raise Unsupported("its path leads past the record", "use a property that has a column")
        readers = [self.values(step) for step in steps]
        if constraint.kind in _OF_ALL_VALUES:
            return self._on_values(constraint, readers, may_be_unknown)
        return all_of(self.value_meets(constraint, each, may_be_unknown) for each in readers)

    def value_meets(
        self, constraint: Constraint, reader: ValueReader, may_be_unknown: bool = False
    ) -> ex.Expression:
        """Whether the cell is empty, or its value meets the constraint."""
        values = reader.meeting(constraint) | EMPTY_CELL
        return reader.cell.expression(values, unknown_as=may_be_unknown or None)

    def matters(self, constraint: Constraint) -> bool:
        """Whether it reads a column or asks for a value. If not, it finds nothing to check."""
        return self.reads_columns([constraint]) or any(
            each.kind in ("hasValue", "qualifiedValueShape", *PROGRAMS)
            or (each.kind == "minCount" and str(each.value) != "0")
            or (each.kind == "class" and self.shapes.path(each.shape) is None)
            for each in self.shapes.below([constraint], into_values=False)
        )

    def reads_columns(self, constraints: list[Constraint]) -> bool:
        below = self.shapes.below(constraints, into_values=False)
        paths = [path for each in below if (path := self.shapes.path(each.shape))]
        links = [link for path in paths for link in self.shapes.first_steps(path)]
        links += [each.value for each in below if each.kind == "equals"]
        return any(link == RDF.type or self.context.cell(link) for link in links)

    def values(self, link: Node) -> ValueReader:
        if (cell := self.context.cell(link)) is None:
            raise NoColumn(link, self.ontology.name(link))
        return ValueReader(self.shapes, cell, link, self.whole)

    def _on_record(self, constraint: Constraint) -> ex.Expression:
        inner = [self.conforms(each) for each in self.shapes.inner(constraint)]
        match constraint.kind:
            case "and" | "node" | "property":
                return all_of(inner)
            case "or":
                return any_of(inner)
            case "not":
                return negated(inner[0])
            case "xone":
                return _counted(inner, 1, 1)
            case "class":
                return self.context.member(constraint.value)
            case "nodeKind":
                return ex.Truth(is_of_kind(constraint, "IRI"))
            case "closed":
                return self._closed(constraint.shape) if is_true(constraint.value) else ex.TRUE
        reason = f"`sh:{constraint.kind}` is applied to the record itself, not to one of its values"
        help = "put it in a property shape: sh:property [ sh:path ... ]"
        raise Malformed(reason, help, constraint.shape)

    def _closed(self, shape: Node) -> ex.Expression:
        ontology = self.ontology
        allowed = [self.shapes.path(each) for each in ontology.objects(shape, SH.property)]
        for listed in ontology.objects(shape, SH.ignoredProperties):
            allowed += ontology.items(listed)
        cells = self.context.property_cells
        spared = [cells[link] for link in allowed if link in cells]
        return all_of(is_missing(cell) for cell in cells.values() if cell not in spared)

    def _on_values(
        self, constraint: Constraint, readers: list[ValueReader], may_be_unknown: bool
    ) -> ex.Expression:
        shape, kind, cells = constraint.shape, constraint.kind, [each.cell for each in readers]
        if kind in PAIRS:
            return self._paired(constraint, cells, may_be_unknown)
        if kind in ("minCount", "maxCount"):
            count = self.shapes.count(shape, kind) or 0
            values = _distinct(cells, [cell.present for cell in cells])
            return (
                _counted(values, least=count) if kind == "minCount" else _counted(values, 0, count)
            )
        if kind == "qualifiedValueShape":
            values = _distinct(cells, [self._qualifying(constraint, each) for each in readers])
            least, most = (self.shapes.count(shape, f"qualified{e}Count") for e in ("Min", "Max"))
            if least is None and most is None:
                help = "add `sh:qualifiedMinCount` or `sh:qualifiedMaxCount`"
                raise Malformed("`sh:qualifiedValueShape` has no count", help, shape)
            return _counted(values, least or 0, most)
        return any_of(each.cell.expression(each.meeting(constraint)) for each in readers)

    def _qualifying(self, constraint: Constraint, reader: ValueReader) -> ValueSet:
        ontology, values = self.ontology, reader.conforming(constraint.value)
        if is_true(ontology.value(constraint.shape, SH.qualifiedValueShapesDisjoint)):
            for parent in ontology.subjects(SH.property, constraint.shape):
                for sibling in ontology.objects(parent, SH.property):
                    for rival in ontology.objects(sibling, SH.qualifiedValueShape):
                        if rival != constraint.value:
                            values &= ~reader.conforming(rival)
        return values

    def _paired(
        self, constraint: Constraint, cells: list[Cell], may_be_unknown: bool
    ) -> ex.Expression:
        if not isinstance(constraint.value, URIRef):
            reason = f"`sh:{constraint.kind}` needs a property"
            is_number = isinstance(constraint.value, Literal)
            help = "for a fixed bound, use `sh:maxExclusive` or `sh:maxInclusive`"
            raise Malformed(reason, help if is_number else "name one", constraint.shape)
        other = self.values(constraint.value).cell
        if constraint.kind == "disjoint":
            return all_of(negated(_same(cell, other)) for cell in cells)
        if constraint.kind == "equals":
            each_is_in_other = [any_of([is_missing(cell), _same(cell, other)]) for cell in cells]
            other_is_in_some = any_of([is_missing(other), *(_same(cell, other) for cell in cells)])
            return all_of([*each_is_in_other, other_is_in_some])
        order: ex.Comparison = "<" if constraint.kind == "lessThan" else "<="
        if may_be_unknown and all(each.kind is Kind.NUMBER for each in (*cells, other)):
            return all_of(_ordered(cell, order, other) for cell in cells)
        return all_of(
            any_of([is_missing(cell), is_missing(other), _ordered(cell, order, other)])
            for cell in cells
        )


def _same(first: Cell, second: Cell) -> ex.Expression:
    present = [negated(is_missing(cell)) for cell in (first, second)]
    return all_of([*present, ex.TRUE if first is second else first.equals(second)])


def _distinct(cells: list[Cell], sets: list[ValueSet]) -> list[ex.Expression]:
    """For each cell, whether it adds a value of its set that the cells before it lack."""
    return [
        all_of([cell.expression(values), *(negated(_same(cell, each)) for each in cells[:at])])
        for at, (cell, values) in enumerate(zip(cells, sets, strict=True))
    ]


def _ordered(first: Cell, order: ex.Comparison, second: Cell) -> ex.Expression:
    """Needs both cells to have a value."""

    def is_text(cell: Cell) -> bool:
        values = cell.values or ("",)
        return not is_numeric(cell) and any(
            isinstance(each, str) and number_of(each) is None for each in values
        )

    if not (is_text(first) and is_text(second)):
        return ex.Compare(order, first.number, second.number)
    if Kind.ORDINAL in (first.kind, second.kind):
        reason = "SHACL would compare these ordinals by the alphabet, not by their order"
        raise Unsupported(reason, f'write ifonly:rule "{first.name} {order} {second.name}"')
    cases = []
    for value in sorted(first.where(bool).listed, key=str):
        text = category_key(value)  # type: ignore[arg-type]
        above = second.where(lambda each, text=text: ORDERS[order](text, category_key(each)))  # type: ignore[misc]
        cases.append(all_of([first.expression(listing([value])), second.expression(above)]))
    return any_of(cases)
