"""Rules that contradict each other."""

from collections.abc import Iterator
from itertools import combinations

from ifonly.authoring.checking.findings import Finding
from ifonly.authoring.checking.inspection import Inspection, named
from ifonly.ir.rules import Require
from ifonly.lower.rules import Demand, LoweredRule
from ifonly.lower.spans import inputs_of, tested_for_missing


def check_consistency(inspection: Inspection) -> Iterator[Finding]:
    """Minimal sets of rules that admit nothing. No two of the sets share a rule."""
    # Rules are silent on a missing value, but a policy that only admits those admits nothing.
    tested = tested_for_missing(inspection.policy)
    variables = inspection.prover.variables
    present = [-each.old.missing for name, each in variables.items() if name not in tested]
    kept = dict(inspection.kept)
    with inspection.asking("whether the rules admit any record"):
        while names := inspection.prover.conflict(present, kept):
            names.sort(key=lambda name: name in inspection.open.limited)
            if len(names) == 1:
                message, fix = f"no record can meet {named(names)}", "correct it, or the domains"
            else:
                message = f"no record can meet {named(names)} together"
                fix = "loosen or remove one: without any one of them, the others can be met"
            origin = inspection.citations.cite(names[0]).origin
            yield inspection.about(Finding("contradiction", message, fix, origin), names)
            kept = {name: literal for name, literal in kept.items() if name not in names}


def check_rival_demands(inspection: Inspection) -> Iterator[Finding]:
    """Pairs of `set` rules that ask a feature for different values, where nothing else objects."""
    circuit, open = inspection.circuit, inspection.open
    for feature, demands in open.demands.items():
        limits = [name for name, limited in open.limited.items() if limited == feature]
        others = inspection.kept_but(*limits, *(rule.name for rule, _ in demands))
        setting = [*others.values(), *_other_demands_met(inspection, feature)]
        for first, second in combinations(demands, 2):
            names = [first[0].name, second[0].name]
            binding = [_binds(inspection, *each) for each in (first, second)]
            unmet = [inspection.true(demand.unmet) for _, demand in (first, second)]
            differ = circuit.either(unmet[0], -unmet[1], unmet[1])
            with inspection.asking(f"whether {named(names)} agree on `{feature}`"):
                if witness := inspection.witness([*setting, *binding, differ], names):
                    finding = Finding(
                        "conflicting-demands",
                        f"{named(names)} can demand different values of `{feature}`",
                        "add to an `if`, so that at most one of them applies to such a record",
                        second[0].source.origin,
                    )
                    yield inspection.about(finding, names[::-1], feature=feature, witness=witness)


def check_forbidden_demands(inspection: Inspection) -> Iterator[Finding]:
    """`set` rules whose consequence breaks a rule that held before, and would hold without it."""
    circuit, open, policy = inspection.circuit, inspection.open, inspection.policy
    reads = {rule.name: inputs_of(rule.expressions, policy) for rule in policy.rules}
    requirements = {rule.name for rule in inspection.written if isinstance(rule, Require)}
    for feature, demands in open.demands.items():
        held = open.conditions.holding(feature)
        readers = [name for name in inspection.kept if feature in reads.get(name, ())]
        anyway = {name: held.true(open.rules[name].broken) for name in readers}
        # A rule that only the consequence breaks must not hide another such rule.
        kept = inspection.kept | {
            name: circuit.any_of(inspection.kept[name], -anyway[name]) for name in readers
        }
        for rule, demand in demands:
            follows = [_binds(inspection, rule, demand), open.conditions.changed(feature)]
            for name in filter(requirements.__contains__, readers):
                names = [rule.name, name]
                clash = [*kept.values(), -inspection.true(demand.unmet), *follows]
                clash += [open.broken[name], -anyway[name], -open.broken_as_it_stands(name)]
                with inspection.asking(f"whether `{name}` forbids what `{rule.name}` demands"):
                    if witness := inspection.witness(clash, names, list(inspection.kept.values())):
                        finding = Finding(
                            "forbidden-demand",
                            f"`{rule.name}` can demand a value of `{feature}` "
                            f"that `{name}` forbids",
                            "no record like this is admissible; if that is not meant, "
                            f"leave such records out of `{rule.name}`, or of `{name}`",
                            rule.source.origin,
                            "warning",
                        )
                        yield inspection.about(finding, names, feature=feature, witness=witness)


def _binds(inspection: Inspection, rule: LoweredRule, demand: Demand) -> int:
    """True when the assignment applies, and `existing: allow` does not lift its rule."""
    applies = inspection.true(demand.applies)
    return inspection.circuit.all_of(applies, -inspection.open.spared(rule))


def _other_demands_met(inspection: Inspection, feature: str) -> Iterator[int]:
    """What the rules that set this feature ask of other features."""
    for rule, _ in inspection.open.demands[feature]:
        for demand in rule.demands:
            if demand.feature != feature:
                unmet = inspection.true(demand.unmet)
                yield -inspection.circuit.all_of(_binds(inspection, rule, demand), unmet)
