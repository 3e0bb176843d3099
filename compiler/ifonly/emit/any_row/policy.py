"""A literal for each of a policy's rules and limits, over records that the solver chooses.

Nothing is forbidden outright: a question assumes the rules that it wants kept.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from ifonly.emit.algebra import Algebra, Sum
from ifonly.emit.any_row.conditions import Conditions
from ifonly.emit.any_row.records import Variable
from ifonly.emit.any_row.sharing import PositiveCircuit
from ifonly.emit.expressions import Verdicts, connect
from ifonly.ir import expressions as ex
from ifonly.ir.features import Change, Feature
from ifonly.ir.rules import CheckedPolicy, Rule, limit_name
from ifonly.lower.rules import (
    Demand,
    LoweredRule,
    Rounded,
    is_computed,
    limits_as_rules,
    lower_formulas,
    lower_rules,
)

Justified = Callable[[str], int]


class OpenPolicy:
    """A record is admissible when no literal of `broken` is true.

    With `waivable`, not assuming `change(x)` lets a derived feature be acted on.
    """

    def __init__(
        self,
        policy: CheckedPolicy,
        variables: Mapping[str, Variable],
        algebra: Algebra,
        *,
        waivable: bool = False,
    ) -> None:
        self.policy, self._variables, self.circuit = policy, variables, algebra.circuit
        self._positive = PositiveCircuit(self.circuit.sink)
        self.conditions = Conditions(policy, lower_formulas(policy), variables, algebra)
        self.rules = {rule.name: rule for rule in lower_rules(policy)}
        self.demands: dict[str, list[tuple[LoweredRule, Demand]]] = defaultdict(list)
        for rule in self.rules.values():
            for demand in rule.demands:
                self.demands[demand.feature].append((rule, demand))

        self.broken = {name: self.conditions.true(rule.broken) for name, rule in self.rules.items()}
        self.limited: dict[str, str] = {}  # the feature of each limit
        for name, rule in self.rules.items():
            if isinstance(rule.source, Feature):
                self.limited[name] = rule.source.name
        for feature in policy.features:
            if feature.formula is None:
                for name, literal in self._limits(feature):
                    self._add_limit(name, feature, literal)
        self._limit_derived(waivable)

    def broken_as_it_stands(self, name: str) -> int:
        """True when the untouched original breaks the rule."""
        rule = self.rules.get(name)
        return self.conditions.true(ex.in_original(rule.broken) if rule else ex.FALSE)

    def spared(self, rule: LoweredRule) -> int:
        """True when `existing: allow` lifts a `set` rule."""
        if not (isinstance(rule.source, Rule) and rule.source.spares_existing):
            return self.circuit.false
        breaches = (ex.And((each.applies, each.unmet)) for each in rule.demands)
        return self.conditions.true(ex.in_original(ex.Or(tuple(breaches))))

    def penalty(self) -> Sum:
        total, flag = Sum(), self.conditions.algebra.flag
        for rule in self.rules.values():
            if rule.avoided is not None:
                total = total.plus(flag(self.conditions.true(rule.avoided)), rule.weight)
        return total

    def causes_of(self, name: str) -> set[tuple]:
        """Equal for two policies that word alike all that could make this feature follow."""
        demands = [demand for _, demand in self.demands.get(name, ())]
        return {
            (each, self.conditions.true(each.applies), self.conditions.true(each.unmet))
            for each in demands
        }

    def founded(self, demand: Demand, justified: Justified) -> int:
        """True when the assignment applies on the strength of justified features alone."""

        def leaf(node: ex.Expression) -> Verdicts:
            needs = [justified(each.name) for each in ex.names_in(node) if not each.old]
            true, false = self.conditions.leaf(node)
            return self._positive.all_of(true, *needs), self._positive.all_of(false, *needs)

        return connect(demand.applies, self._positive, leaf)[0]

    def justify(self, actions: Mapping[str, int]) -> dict[str, int]:
        """For each of these features, whether it is unchanged, an action or a consequence.

        `actions` has the literal for its being acted on. Any other change is taken as an action.
        """
        sink = self.circuit.sink
        atoms = {name: sink.fresh("justified", name) for name in actions}
        justified = partial(self.through_formulas, lambda name: atoms.get(name, self.circuit.true))
        for name, atom in atoms.items():
            sink.rule([atom], [-self.conditions.changed(name)])
            sink.rule([atom], [actions[name]])
            for _, demand in self.demands.get(name, ()):
                unmet = self.conditions.true(demand.unmet)
                sink.rule([atom], [self.founded(demand, justified), -unmet])
        return atoms

    def through_formulas(self, justified: Justified, name: str) -> int:
        """Whether a feature is justified, given that for each one that is no formula."""
        formula, circuit = self.policy.feature(name).formula, self._positive
        if formula is None:
            return justified(name)
        inputs = (self.through_formulas(justified, each.name) for each in ex.names_in(formula))
        if (follows := circuit.all_of(*inputs)) == circuit.true:
            return follows
        return circuit.any_of(follows, -self.conditions.changed(name))

    def _limits(self, feature: Feature) -> Iterator[tuple[str, int]]:
        circuit, variable = self.circuit, self._variables[feature.name]
        if not is_computed(feature):
            for limit in limits_as_rules(feature, self.policy):
                yield limit.name, self.conditions.true(limit.broken)
        if not feature.fill:
            filled = circuit.all_of(variable.old.missing, variable.changed)
            yield limit_name("fill", feature.name), filled
        if not feature.has_domain and feature.change is not Change.DERIVED:
            fits = circuit.false
        elif feature.is_number:
            value = ex.Name(feature.name)
            fits = self.conditions.true(ex.Compare("==", value, Rounded(value, feature.stride)))
        else:
            fits = variable.among(feature.values, old=False)
        if feature.change is not Change.NEVER or feature.has_domain:
            outside = circuit.all_of(variable.changed, -variable.new.missing, -fits)
            yield limit_name("domain", feature.name), outside

    def _limit_derived(self, waivable: bool) -> None:
        circuit = self.circuit
        features = (each for each in self.policy.features if each.formula is None)
        acted = {
            each.name: circuit.choose("acted") if waivable and each.has_domain else circuit.false
            for each in features
            if each.change is Change.DERIVED
        }
        for name, justified in self.justify(acted).items():
            literal = circuit.any_of(acted[name], -justified)
            self._add_limit(limit_name("change", name), self.policy.feature(name), literal)

    def _add_limit(self, name: str, feature: Feature, literal: int) -> None:
        self.broken[name] = self.circuit.any_of(self.broken.get(name, self.circuit.false), literal)
        self.limited[name] = feature.name
