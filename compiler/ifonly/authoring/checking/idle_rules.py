"""Rules that could be removed, or whose demand is never met."""

from collections.abc import Iterator
from functools import cache, partial

from ifonly.authoring.checking.findings import Finding
from ifonly.authoring.checking.inspection import Inspection, named
from ifonly.ir import expressions as ex
from ifonly.ir.rules import Avoid, Require, Rule, Set
from ifonly.lower.rules import Demand, expand


class IdleRules:
    """A rule that is reported as idle is left out of later proofs, so all can go together."""

    def __init__(self, inspection: Inspection) -> None:
        self._inspection, self._prover = inspection, inspection.prover
        self._removed: list[str] = []
        self.unbreakable: set[str] = set()  # by any record within the domains

    def check(self) -> Iterator[Finding]:
        inspection = self._inspection
        triggers = {rule.name: self._triggers(rule) for rule in inspection.written}
        goals = ([goal] for each in triggers.values() for goal in each)
        possible = self._prover.some_possible(list(inspection.kept.values()), goals)
        # Of two rules that say the same, the later is the one to report.
        for rule in reversed(inspection.written):
            doubtful = [goal for goal in triggers[rule.name] if goal not in possible]
            with inspection.asking(f"whether `{rule.name}` has any effect"):
                if finding := self._idle(rule, is_in_doubt=bool(doubtful)):
                    self._removed.append(rule.name)
                    yield finding
                elif doubtful and not isinstance(rule, Avoid):
                    yield from self._never_met(rule, doubtful)

    def _triggers(self, rule: Rule) -> list[int]:
        """Literals that should each hold in some admissible record."""
        inspection = self._inspection
        if (premise := _premise(rule)) is None:
            return []
        triggers = [inspection.true(expand(premise, inspection.policy))]
        for demand in inspection.open.rules[rule.name].demands:
            changed = inspection.open.conditions.changed(demand.feature)
            triggers.append(inspection.circuit.all_of(inspection.true(demand.applies), changed))
        return triggers

    def _idle(self, rule: Rule, is_in_doubt: bool) -> Finding | None:
        inspection, premise = self._inspection, _premise(rule)
        others = inspection.kept_but(rule.name, *self._removed)
        if is_in_doubt and premise is not None:
            causes = self._prover.conflict(self._triggers(rule)[:1], others)
            if causes is not None and not self._is_seen(premise, causes):
                # Even then, it may be all that keeps one of its divisors from zero.
                guards = [inspection.open.broken[rule.name], *others.values()]
                if self._prover.is_possible(guards):
                    return None
                return self._never_applies(rule, causes)
        if isinstance(rule, Avoid):
            return None
        causes = self._prover.conflict([inspection.open.broken[rule.name]], others)
        if causes is None:
            return None
        if isinstance(rule, Require) and not causes:
            self.unbreakable.add(rule.name)
            if inspection.restates_domain(rule):
                return None
        if isinstance(rule, Require) and self._is_seen(ex.Not(rule.condition), causes):
            return None
        for demand in inspection.open.rules[rule.name].demands:
            if (stand_ins := self._stand_ins(rule, demand, others)) is None:
                return None
            causes = list(dict.fromkeys(causes + stand_ins))
        if not causes:
            message = f"`{rule.name}` forbids nothing: no record within the domains can break it"
            fix = "look for a slip in it or in the domains, or remove it"
            finding = Finding("never-applies", message, fix, rule.origin, "warning")
        elif isinstance(rule, Require) and self._are_rivals(causes):
            message = f"`{rule.name}` adds nothing to {named(causes)}"
            fix = "keep it if it is there to stop their demands from clashing"
            finding = Finding("redundant-rule", message, fix, rule.origin, "note")
        else:
            message = f"`{rule.name}` adds nothing to {named(causes)}"
            fix = "remove it, or correct it if it was meant to say more"
            finding = Finding("redundant-rule", message, fix, rule.origin, "warning")
        return inspection.about(finding, [rule.name, *causes])

    def _are_rivals(self, names: list[str]) -> bool:
        """Whether two of them set one feature. A rule that keeps them apart averts an error."""
        setters = self._inspection.open.demands.values()
        return any(len({rule.name for rule, _ in each} & {*names}) > 1 for each in setters)

    def _never_applies(self, rule: Rule, causes: list[str]) -> Finding:
        reason = (
            f"is ruled out by {named(causes)}" if causes else "is never true within the domains"
        )
        finding = Finding(
            "never-applies",
            f"`{rule.name}` can never apply: its condition {reason}",
            "look for a slip in the condition, or remove the rule",
            rule.origin,
            "warning",
        )
        return self._inspection.about(finding, [rule.name, *causes])

    def _never_met(self, rule: Rule, doubtful: list[int]) -> Iterator[Finding]:
        """The rule can apply, but then it only ever forbids."""
        inspection = self._inspection
        demands = inspection.open.rules[rule.name].demands
        for trigger, demand in zip(self._triggers(rule), [None, *demands], strict=True):
            if trigger not in doubtful or (demand and not self._asks_for_a_change(demand)):
                continue
            causes = self._prover.conflict([trigger], inspection.kept_but(*self._removed))
            if causes is None or not (demand or rule.name in causes):
                continue
            causes = [name for name in causes if name != rule.name]
            if frozenset([rule.name, *causes]) not in inspection.reported:
                what = (
                    f"can never change `{demand.feature}`"
                    if demand
                    else "is broken whenever it applies"
                )
                finding = Finding(
                    "demand-never-met",
                    f"`{rule.name}` {what}, given {named(causes) or 'the domains'}",
                    "it only ever forbids; correct it, or write it as a `never` rule",
                    rule.origin,
                    "warning",
                )
                yield inspection.about(
                    finding, [rule.name, *causes], feature=demand and demand.feature
                )
            return

    def _asks_for_a_change(self, demand: Demand) -> bool:
        inspection = self._inspection
        stays = -inspection.open.conditions.changed(demand.feature)
        return self._prover.is_possible(
            [*map(inspection.true, (demand.applies, demand.unmet)), stays]
        )

    def _stand_ins(self, rule: Rule, demand: Demand, others: dict[str, int]) -> list[str] | None:
        """The rules that account for a change whenever this one does, or None if none do."""
        inspection = self._inspection
        circuit, open = inspection.circuit, inspection.open

        @cache
        def is_justified(name: str) -> int:
            so_far = circuit.false if name == demand.feature else circuit.choose("justified", name)
            return circuit.any_of(so_far, -open.conditions.changed(name))

        def accounts(each: Demand) -> int:
            founded = open.founded(each, partial(open.through_formulas, is_justified))
            return circuit.all_of(founded, -inspection.true(each.unmet))

        kept = dict(others)
        for other, each in open.demands[demand.feature]:
            if other.name != rule.name and other.name not in self._removed:
                kept[other.name] = circuit.all_of(
                    kept.get(other.name, circuit.true), -accounts(each)
                )
        changed = open.conditions.changed(demand.feature)
        return self._prover.conflict([accounts(demand), changed], kept)

    def _is_seen(self, condition: ex.Expression, causes: list[str]) -> bool:
        """Whether a row of the data, off the grid, does what no original on it can."""
        rows = self._inspection.rows
        return rows is not None and rows.has_row(condition, keeping=causes)


def _premise(rule: Rule) -> ex.Expression | None:
    if isinstance(rule, Set | Avoid):
        return rule.condition
    return rule.condition.left if isinstance(rule.condition, ex.Implies) else None
