"""Three-valued conditions as the bodies of rules."""

from ifonly.emit.sinks import term
from ifonly.ir import expressions as ex
from ifonly.ir.printing import to_text
from ifonly.lower.comparisons import is_condition, is_missing_feature
from ifonly.lower.layout import Layout
from ifonly.lower.rules import Surely

Body = list[str]
_LONGEST_NAME = 100


class ConditionWriter:
    """Turns conditions into bodies, and collects the helper rules that those need.

    A *founded* body also needs each feature that it reads to be justified.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._names: dict[ex.Expression, str] = {}
        self._taken: set[str] = set()
        self._atoms: dict[tuple[ex.Expression, bool, bool], str] = {}
        self._shortened: dict[tuple[ex.Expression, bool, bool], list[Body]] = {}
        self.lines: list[str] = []

    def name(self, node: ex.Expression) -> str:
        """The condition's own text, where that is short and tells it apart."""
        if node not in self._names:
            text = to_text(node)
            if len(text) > _LONGEST_NAME or text in self._taken:
                text = f"{text[:_LONGEST_NAME]} #{len(self._names)}"
            self._names[node] = text
            self._taken.add(text)
        return self._names[node]

    def define(self, head: str, node: ex.Expression) -> None:
        """Write the rules that derive `head` when the condition is true."""
        self._write(head, self._bodies(node, True, False))

    def define_founded(self, head: str, node: ex.Expression, unless: ex.Expression | None) -> None:
        proviso = [] if unless is None else [f"not {self.atom(unless, True)}"]
        self._write(head, [body + proviso for body in self._bodies(node, True, True)])

    def atom(self, node: ex.Expression, verdict: bool, founded: bool = False) -> str:
        """An atom that holds when the condition has that verdict."""
        key = (node, verdict, founded)
        if key not in self._atoms:
            predicate = "founded_" * founded + ("true" if verdict else "false")
            self._atoms[key] = head = term(predicate, self.name(node))
            if founded or node not in self._layout.comparisons:
                self._write(head, self._bodies(node, verdict, founded) or [["#false"]])
        return self._atoms[key]

    def _write(self, head: str, bodies: list[Body]) -> None:
        for body in bodies:
            conditions = ", ".join(dict.fromkeys(body))
            self.lines.append(f"{head} :- {conditions}." if body else f"{head}.")

    def _bodies(self, node: ex.Expression, verdict: bool, founded: bool) -> list[Body]:
        match node:
            case ex.Truth(value):
                return [[]] if value == verdict else []
            case ex.Not(operand):
                return self._bodies(operand, not verdict, founded)
            case ex.And(operands) | ex.Or(operands):
                if isinstance(node, ex.And) == verdict:
                    return self._all([(each, verdict) for each in operands], founded)
                return [body for each in operands for body in self._bodies(each, verdict, founded)]
            case ex.Implies(left, right):
                return self._bodies(ex.Or((ex.Not(left), right)), verdict, founded)
            case ex.Iff(left, right):
                sides = ([(left, side), (right, side == verdict)] for side in (True, False))
                return [body for parts in sides for body in self._all(parts, founded)]
        bodies = self._plain_bodies(node, verdict)
        if not founded:
            return bodies
        read = ex.names_in(node)
        return [
            body + [term("justified", each.name) for each in read if not each.old]
            for body in bodies
        ]

    def _plain_bodies(self, node: ex.Expression, verdict: bool) -> list[Body]:
        negation = "" if verdict else "not "
        match node:
            case Surely(operand) if verdict:
                return self._bodies(operand, True, False)
            case Surely(operand):
                return [["not " + self.atom(operand, True)]]
            case ex.Changed(ex.Name(name)):
                return [[negation + term("changed", name)]]
            case ex.Missing(ex.Name(name, old)) if is_missing_feature(node, self._layout.policy):
                return [[negation + term("was_missing" if old else "missing", name)]]
            case ex.Missing(operand) if is_condition(operand, self._layout.policy):
                known = [self.atom(operand, True), self.atom(operand, False)]
                return (
                    [[f"not {each}" for each in known]] if verdict else [[each] for each in known]
                )
        return [[self.atom(node, verdict)]]

    def _all(self, parts: list[tuple[ex.Expression, bool]], founded: bool) -> list[Body]:
        """One body for a conjunction: a part with several bodies gets an atom of its own."""
        body: Body = []
        for node, verdict in parts:
            key = (node, verdict, founded)
            if (bodies := self._shortened.get(key)) is None:
                bodies = self._bodies(*key)
                bodies = self._shortened[key] = [[self.atom(*key)]] if len(bodies) > 1 else bodies
            if not bodies:
                return []
            body += bodies[0]
        return [body]
