"""What the rules imply about features whose keys and data say nothing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction

from ifonly.ir import expressions as ex
from ifonly.ir.expressions import Category
from ifonly.ir.features import Kind
from ifonly.ir.numbers import plain
from ifonly.ir.rules import Assignment, Observed, Set
from ifonly.readers.conditions import SetValue
from ifonly.readers.draft import Draft
from ifonly.readers.literals import truth_of
from ifonly.readers.mistakes import Faulty

_NUMERIC = (ex.Number, ex.Arithmetic, ex.Call, ex.Count, ex.Rank, ex.Delta)
_CONNECTIVES = (ex.Not, ex.And, ex.Or, ex.Implies, ex.Iff, ex.Count)


class Uses:
    """How each name is used in a draft's unchecked expressions."""

    def __init__(self, draft: Draft) -> None:
        self.concepts = {each.name: each.expression for each in draft.concepts if each.expression}
        self.kinds: dict[str, set[Kind]] = {}  # every name, in the order of first use
        self.values: dict[str, list[Category]] = defaultdict(list)
        self.partners: dict[str, list[str]] = defaultdict(list)  # those it is compared with
        self.assigned: dict[str, list[ex.Expression]] = defaultdict(list)
        self._names = {each.name for each in draft.features} | self.concepts.keys()
        self._waiting: list[tuple[ex.Expression, Kind | None]] = []
        self._visited: set[str] = set()
        for feature in draft.features:
            if "formula" in feature.keys:
                self._visit(feature.keys["formula"].value, None)
        for rule in draft.rules:
            if isinstance(rule, Observed):
                for name in rule.features:
                    self._visit(ex.Name(name), None)
                continue
            self._visit(rule.condition, Kind.BOOLEAN)
            for assignment in rule.assignments if isinstance(rule, Set) else ():
                self._assign(assignment)
        for concept in draft.concepts:
            if concept.is_typed_out:
                self._visit(ex.Name(concept.name), None)

    def kind_of(self, name: str, known: Mapping[str, Kind]) -> Kind | None:
        """A boolean can stand in arithmetic, so use as a condition outweighs use as a number."""
        kinds = self.kinds.get(name, set())
        if Kind.BOOLEAN in kinds and all(
            truth_of(v) is not None for v in self.values.get(name, ())
        ):
            return Kind.BOOLEAN
        for among in (kinds, self._kinds_of_partners(name, known)):
            for kind in (Kind.CATEGORY, Kind.BOOLEAN, Kind.NUMBER):
                if kind in among:
                    return kind
        return Kind.NUMBER if self.values.get(name) else None

    def kind_of_result(self, node: ex.Expression) -> Kind | None:
        """The kind of an expression, unless it is a lone feature."""
        node = self.resolved(node)
        if isinstance(node, ex.Name | Faulty):
            return None
        if isinstance(node, ex.Text):
            return Kind.CATEGORY
        return Kind.NUMBER if isinstance(node, _NUMERIC) else Kind.BOOLEAN

    def resolved(self, node: ex.Expression) -> ex.Expression:
        """What is left when `old` and the names of concepts are seen through."""
        followed = set()
        while True:
            if isinstance(node, ex.Old):
                node = node.operand
            elif isinstance(node, ex.Name) and node.name in self.concepts:
                if node.name in followed:
                    return node
                followed.add(node.name)
                node = self.concepts[node.name]
            else:
                return node

    def parts_of(self, nodes: Iterable[ex.Expression]) -> list[ex.Expression]:
        """Every part of the expressions and of the concepts that they name."""
        parts, followed = [part for node in nodes for part in ex.walk(node)], set()
        for part in parts:
            if (
                isinstance(part, ex.Name)
                and part.name in self.concepts
                and part.name not in followed
            ):
                followed.add(part.name)
                parts.extend(ex.walk(self.concepts[part.name]))
        return parts

    def _kinds_of_partners(self, name: str, known: Mapping[str, Kind]) -> set[Kind | None]:
        partners = self.partners.get(name, ())
        kinds = {known.get(each) for each in partners}
        kinds.update(kind for each in partners if each not in known for kind in self.kinds[each])
        return kinds | {Kind.CATEGORY} if Kind.ORDINAL in kinds else kinds

    def _assign(self, assignment: Assignment) -> None:
        target, value = ex.Name(assignment.feature), assignment.value
        if isinstance(value, SetValue):
            if value.text.strip().lower() in ("yes", "no"):
                value = ex.Truth(value.text.strip().lower() == "yes")
            elif isinstance(value.expression, ex.Expression):
                value = value.expression
            else:
                value = ex.Text(value.text)
        if isinstance(value, ex.Name) and value.name not in self._names:
            # A bare word is the target's category, unless it turns out to be a column.
            self.kinds.setdefault(value.name, set())
            self.partners[target.name].append(value.name)
            self._visit(target, None)
        else:
            self._visit(ex.Compare("==", target, value), None)
        self.assigned[target.name].append(value)

    def _visit(self, root: ex.Expression, wanted: Kind | None) -> None:
        self._waiting.append((root, wanted))
        while self._waiting:
            node, wanted = self._waiting.pop()
            if isinstance(node, ex.Name):
                self._name(node, wanted)
            elif isinstance(node, ex.Compare):
                self._compare(node)
            elif isinstance(node, ex.In):
                self._compare_with_values(node.operand, node.values)
            else:
                if isinstance(node, _CONNECTIVES):
                    wanted = Kind.BOOLEAN
                elif isinstance(node, ex.Arithmetic | ex.Call | ex.Delta):
                    wanted = Kind.NUMBER
                elif not isinstance(node, ex.Old):
                    wanted = None
                self._waiting += [(child, wanted) for child in ex.children(node)][::-1]

    def _name(self, node: ex.Name, wanted: Kind | None) -> None:
        if node.name not in self.concepts:
            self.kinds.setdefault(node.name, set()).update([wanted] if wanted else [])
            return
        if node.name not in self._visited:
            self._visited.add(node.name)
            self._waiting.append((self.concepts[node.name], None))
        if isinstance(alias := self.resolved(node), ex.Name) and alias.name not in self.concepts:
            self._name(alias, wanted)

    def _compare(self, node: ex.Compare) -> None:
        is_equality = node.operator in ("==", "!=")
        for one, other in ((node.right, node.left), (node.left, node.right)):
            other = self.resolved(other)
            if isinstance(other, ex.Text) or (is_equality and isinstance(other, ex.Number)):
                self._compare_with_values(one, (other.value,))
                continue
            self._waiting.append((one, self.kind_of_result(other) if is_equality else Kind.NUMBER))
            if isinstance(name := self.resolved(one), ex.Name) and isinstance(other, ex.Name):
                self.kinds.setdefault(other.name, set())
                self.partners[name.name].append(other.name)

    def _compare_with_values(
        self, node: ex.Expression, values: tuple[Category | Fraction, ...]
    ) -> None:
        kind = None
        if any(isinstance(value, str) for value in values):
            kind = Kind.CATEGORY
        elif any(isinstance(value, bool) for value in values):
            kind = Kind.BOOLEAN
        self._waiting.append((node, kind))
        if isinstance(name := self.resolved(node), ex.Name):
            self.values[name.name] += (plain(v) if isinstance(v, Fraction) else v for v in values)
