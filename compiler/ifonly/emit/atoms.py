"""The atoms of the generic program and the policy, as literals of one sink."""

from functools import cached_property

from ifonly.emit.circuit import Counter
from ifonly.emit.policy import PolicyProgram
from ifonly.emit.sinks import Sink, term
from ifonly.ir import expressions as ex


class Atoms:
    """Lists run over the policy's features, and dictionaries are keyed by position."""

    def __init__(self, program: PolicyProgram, sink: Sink) -> None:
        self.program, self.sink = program, sink
        self.layout = layout = program.layout
        self.names = [feature.name for feature in layout.policy.features]
        self.changed, self.action = self._of_features("changed"), self._of_features("action")
        self.raised, self.lowered = self._of_features("raised"), self._of_features("lowered")
        self.was_missing = self._of_features("was_missing")
        # One more entry than cells, so that cell `c` is always `[c]` and not `[c + 1]`.
        self.at_least = {
            at: [
                sink.true,
                *(self.of("at_least", self.names[at], c) for c in cells[1:]),
                -sink.true,
            ]
            for at, cells in program.cells.items()
        }
        self.counters = {at: self._counter(at) for at in layout.counted}
        self.tests = [
            (self.of("was_true", program.conditions.name(node)), test)
            for node, test in layout.comparisons.items()
            if test is not None
        ]
        self.arithmetic = [
            (node, self.verdicts(node)) for node, test in layout.comparisons.items() if test is None
        ]
        self.counted_conditions = {node: self.verdicts(node) for node in layout.counted_conditions}
        self.avoided = [
            (self.of("avoided", rule.name), rule.weight)
            for rule in layout.rules
            if rule.avoided not in (None, ex.FALSE)
        ]

    @cached_property
    def broken(self) -> dict[str, int]:
        """The rules and limits that could be waived."""
        return {name: self.of("broken", name) for name in self.program.waivable}

    def of(self, predicate: str, *arguments: object) -> int:
        return self.sink.atom(term(predicate, *arguments))

    def too_far(self, position: int, upward: bool) -> int:
        name = term("moves", self.names[position])
        return self.sink.atom(f"{name[:-1]},{'far_up' if upward else 'far_down'})")

    def verdicts(self, node: ex.Expression) -> tuple[int, int]:
        """The literals for a comparison, or a counted condition, being true and being false."""
        writer = self.program.conditions
        return self.sink.atom(writer.atom(node, True)), self.sink.atom(writer.atom(node, False))

    def in_cell(self, position: int, first: int, last: int | None = None) -> list[int]:
        """Literals that all hold when the feature is in that cell, or that run of cells."""
        at_least = self.at_least[position]
        return [at_least[first], -at_least[(first if last is None else last) + 1]]

    def _of_features(self, predicate: str) -> list[int]:
        return [self.of(predicate, name) for name in self.names]

    def _counter(self, position: int) -> Counter:
        top = self.layout.grids[position].size - 1
        if position not in self.layout.with_digits:
            return Counter([(each, 1) for each in self.at_least[position][1:-1]], top, True)
        places = (2**place for place in range(top.bit_length()))
        return Counter([(self.of("digit", self.names[position], p), p) for p in places], top)
