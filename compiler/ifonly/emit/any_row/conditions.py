"""One policy's expressions, read off records that the solver chooses."""

from collections.abc import Mapping

from ifonly.emit.algebra import Algebra, Ratio
from ifonly.emit.any_row.records import Variable
from ifonly.emit.expressions import Expressions, Verdicts, connect
from ifonly.ir import expressions as ex
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.rules import Surely


class Conditions(Expressions):
    """Writes only what is asked for. An original's formulas are taken to be up to date."""

    def __init__(
        self,
        policy: CheckedPolicy,
        formulas: dict[int, ex.Expression],
        variables: Mapping[str, Variable],
        algebra: Algebra,
    ) -> None:
        super().__init__(policy, algebra)
        self._formulas, self._variables = formulas, variables
        self._leaves: dict[ex.Expression, Verdicts] = {}

    def true(self, condition: ex.Expression) -> int:
        """The literal for a lowered condition being true."""
        return self._verdicts(condition)[0]

    def holding(self, *names: str) -> "Conditions":
        """The same, as if those features had kept their values."""
        variables = {**self._variables, **{name: self._variables[name].held() for name in names}}
        return Conditions(self._policy, self._formulas, variables, self.algebra)

    def changed(self, name: str) -> int:
        if name in self._variables:
            return self._variables[name].changed
        position, circuit = self._policy.positions[name], self._circuit
        old, new = self.of_feature(position, old=True), self.of_feature(position)
        same, _ = self.algebra.compare("==", new, old)
        inputs = (self.changed(each.name) for each in ex.names_in(self._formulas[position]))
        return circuit.all_of(circuit.any_of(*inputs), -same, circuit.any_of(old.known, new.known))

    def leaf(self, node: ex.Expression) -> Verdicts:
        if (verdicts := self._leaves.get(node)) is None:
            verdicts = self._leaves[node] = self._leaf(node)
        return verdicts

    def _verdicts(self, node: ex.Expression) -> Verdicts:
        return connect(node, self._circuit, self.leaf)

    def _leaf(self, node: ex.Expression) -> Verdicts:
        match node:
            case Surely(operand):
                true = self.true(operand)
            case ex.Changed(ex.Name(name)):
                true = self.changed(name)
            case ex.Missing(ex.Name(name, old)) if name in self._variables:
                true = self._variables[name].side(old).missing
            case ex.In(ex.Name(name, old), values) if name in self._variables:
                return self._membership(self._variables[name], values, old)
            case ex.Name(name, old) if name in self._variables:
                return self._membership(self._variables[name], (True,), old)
            case _:
                return self.decide(node)
        return true, -true

    def _membership(self, variable: Variable, values: tuple, old: bool) -> Verdicts:
        others = set(variable.span.values) - set(values)
        return variable.among(values, old), variable.among(others, old)

    def _original(self, position: int) -> Ratio:
        return self._value(position, old=True)

    def _current(self, position: int) -> Ratio:
        return self._value(position, old=False)

    def _value(self, position: int, old: bool) -> Ratio:
        feature = self._policy.features[position]
        if (formula := self._formulas.get(position)) is not None:
            return self.of(ex.in_original(formula) if old else formula)
        variable = self._variables[feature.name]
        return variable.number(old) if feature.is_number else variable.rank(feature.values, old)
