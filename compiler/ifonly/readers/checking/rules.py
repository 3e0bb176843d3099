"""Checking rules and formulas."""

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic, PolicyError, nearest
from ifonly.ir.features import Feature, Kind
from ifonly.ir.origins import Origin
from ifonly.ir.printing import to_text
from ifonly.ir.rules import Assignment, Observed, Rule, Set
from ifonly.readers.checking import comparisons
from ifonly.readers.checking.expressions import Checker, circular
from ifonly.readers.conditions import SetValue
from ifonly.readers.features.kinds import article
from ifonly.readers.literals import bare_category
from ifonly.readers.mistakes import FAULTY, collecting, listing, mistake

if TYPE_CHECKING:
    from ifonly.readers.sample import Sample


def check_rule(checker: Checker, rule: Rule, sample: "Sample | None") -> Rule:
    """The rule, checked. Mistakes go to the checker's diagnostics."""
    with collecting(checker.diagnostics):
        if isinstance(rule, Observed):
            return _observed(checker, rule, sample)
        rule = replace(rule, condition=checker.condition(rule.condition))
        if isinstance(rule, Set):
            return _set(checker, rule)
    return rule


def check_formulas(checker: Checker) -> dict[str, Feature]:
    """The features in scope, with their formulas checked."""
    features = dict(checker.scope.features)
    inputs = {}
    for name, feature in features.items():
        if (written := feature.formula) is None:
            continue
        formula = checker.number(written) if feature.is_number else checker.condition(written)
        features[name] = replace(feature, formula=formula)
        inputs[name] = [each.name for each in ex.names_in(formula)]
        if past := next((each for each in ex.walk(formula) if _reads_original(each)), None):
            message = f"the formula of `{name}` looks at the original, but a column has no past"
            help = "compute it from other columns, or use `change: derived` and a `set` rule"
            origin = past.origin if past.origin.file else written.origin
            checker.report(mistake("formula-reads-old", message, help, origin))
    while True:
        try:
            TopologicalSorter(inputs).prepare()
            return features
        except CycleError as error:
            path = error.args[1][:0:-1]
            checker.report(circular("formula", path, path[0], features[path[0]].origin))
            inputs = {name: read for name, read in inputs.items() if name not in path}


def _reads_original(node: ex.Expression) -> bool:
    return isinstance(node, ex.Changed) or (isinstance(node, ex.Name) and node.old)


def _set(checker: Checker, rule: Set) -> Set:
    assignments: dict[str, Assignment] = {}
    for written in rule.assignments:
        origin = written.origin if written.origin.file else rule.origin
        with collecting(checker.diagnostics):
            assignment = _assignment(checker, replace(written, origin=origin))
            if assignments.setdefault(assignment.feature, assignment) != assignment:
                message = f"this rule gives `{assignment.feature}` two values"
                raise mistake("bad-set-target", message, "keep one of them", origin)
    checked = replace(rule, assignments=tuple(assignments.values()))
    reported = set()
    for name in (name for each in checked.expressions for name in ex.names_in(each)):
        if name.name in assignments and not name.old and name.name not in reported:
            reported.add(name.name)
            message = f"this rule sets `{name.name}`, so it cannot also read its new value"
            help = f"write `{to_text(replace(name, old=True))}` for the value before the change"
            origin = name.origin if name.origin.rule == rule.name else assignments[name.name].origin
            checker.report(mistake("set-reads-target", message, help, origin))
    return checked


def _assignment(checker: Checker, written: Assignment) -> Assignment:
    scope, name, origin = checker.scope, written.feature, written.origin
    if name in scope.concepts and name not in scope.features:
        message = f"`{name}` is a concept, and only a feature can be set"
        raise mistake("bad-set-target", message, "set the features that it is defined by", origin)
    target = checker.value(ex.Name(name, origin=origin))
    if target is FAULTY:
        return replace(written, value=FAULTY)
    if name in scope.indicators:
        feature, indicator = scope.indicators[name]
        is_raised = _new_value(checker, target, written.value) == ex.TRUE
        if not (is_raised and isinstance(indicator.when, tuple) and len(indicator.when) == 1):
            message = f"`{name}` is a column of `{feature.name}`, and this leaves its value open"
            raise mistake("bad-set-target", message, f"set `{feature.name}` instead", origin)
        return Assignment(feature.name, ex.Text(indicator.when[0], origin=origin), origin)
    if scope.features[name].formula is not None:
        message = f"`{name}` has a formula, so no rule can set it"
        raise mistake("bad-set-target", message, "set the features that its formula reads", origin)
    if scope.categorical(target):
        return replace(written, value=_new_category(checker, scope.features[name], written.value))
    return replace(written, value=_new_value(checker, target, written.value, name))


def _expression(value: ex.Expression) -> ex.Expression:
    if not isinstance(value, SetValue):
        return value
    if isinstance(value.expression, Diagnostic):
        raise PolicyError(value.expression)
    return value.expression


def _new_value(
    checker: Checker, target: ex.Expression, value: ex.Expression, name: str = ""
) -> ex.Expression:
    """The checked value for a number or a boolean."""
    scope = checker.scope
    if name and scope.features[name].is_number:
        number = checker.number(_expression(value))
        if isinstance(number, ex.Truth) and isinstance(value, SetValue):
            message = f"`{name}` is a number, which is neither true nor false"
            raise mistake("type-mismatch", message, "give it a number", value.origin)
        return number
    if isinstance(value, SetValue):
        if (truth := comparisons.truth_spelt(scope, target, value.text)) is not None:
            return ex.Truth(truth, origin=value.origin)
        value = _expression(value)
    if isinstance(value, ex.Number | ex.Text):
        truth = comparisons.truth_spelt(scope, target, value.value)
        value = value if truth is None else ex.Truth(truth, origin=value.origin)
    return checker.condition(value)


def _new_category(checker: Checker, feature: Feature, value: ex.Expression) -> ex.Expression:
    scope, origin = checker.scope, value.origin
    spans = feature.group.spans if feature.group else ()
    if isinstance(value, SetValue):
        text = value.text.strip()
        if (own := comparisons.own_category(scope, feature, text)) is not None:
            return ex.Text(own, origin=origin)
        parsed = value.expression
        reads_features = isinstance(parsed, ex.Expression) and any(
            scope.knows(each.name) for each in ex.names_in(parsed)
        )
        is_constant = isinstance(parsed, comparisons.Constant)
        is_call = isinstance(parsed, ex.Old)
        if not (reads_features or is_constant or is_call):
            return ex.Text(comparisons.category(scope, feature, bare_category(text), origin))
    checked = checker.value(_expression(value))
    if checked is FAULTY:
        return checked
    if isinstance(checked, ex.Number):
        for bucket, span in zip(feature.values, spans, strict=False):
            if checked.value in span:
                return ex.Text(bucket, origin=origin)
    if isinstance(checked, comparisons.Constant):
        return ex.Text(comparisons.category(scope, feature, checked.value, origin), origin=origin)
    if other := scope.categorical(checked):
        comparisons.check_comparable(feature, other, origin)
        return checked
    kind = scope.kind_of(checked)
    message = f"`{feature.name}` is {article(feature.kind)}, but this is {article(kind)}"
    help = f"give one of {listing(feature.values)}, with a rule for each case"
    if kind is Kind.BOOLEAN and comparisons.is_yes_or_no(feature):
        help = f"give `{feature.name}` the key `type: boolean`"
    raise mistake("type-mismatch", message, help, origin)


def _observed(checker: Checker, rule: Observed, sample: "Sample | None") -> Observed:
    scope = checker.scope
    places = {name.name: name.origin for name in ex.names_in(rule.condition)}
    features = []
    for name in rule.features:
        origin = places.get(name, rule.origin)
        with collecting(checker.diagnostics):
            if name not in scope.features and (name in scope.indicators or name in scope.concepts):
                help = "name the features that it is defined by"
                if name in scope.indicators:
                    help = f"name its whole group, `{scope.indicators[name][0].name}`"
                raise mistake("bad-rule", f"`observed` needs features, not `{name}`", help, origin)
            if checker.value(ex.Name(name, origin=origin)) is not FAULTY:
                _check_in_data(scope.features[name], sample, origin)
                features.append(scope.features[name])
    if sample is None and not scope.is_partial:
        message = "`observed` allows the combinations found in the data, but there is no data"
        help = "name a table under `data`, or pass one with `--data` or `data=`"
        raise mistake("no-data", message, help, rule.origin)
    if sample is None or len(features) < len(rule.features):
        return replace(rule, condition=FAULTY)
    names = tuple(ex.Name(name, origin=places.get(name, rule.origin)) for name in rule.features)
    unchanged = ex.Not(ex.Or(tuple(map(ex.Changed, names))))
    if not (combinations := sample.combinations(tuple(features))):
        message = f"no row of the data has values of {listing(rule.features)} that the policy knows"
        help = "check that the data and the policy spell the values alike"
        raise mistake("no-data", message, help, rule.origin)
    listed = ex.Listed(names, combinations, origin=rule.origin)
    return replace(rule, condition=ex.Or((unchanged, listed), origin=rule.origin))


def _check_in_data(feature: Feature, sample: "Sample | None", origin: Origin) -> None:
    if sample is None or sample.places([feature.name]):
        return
    needed = (feature.name,) if feature.is_number else feature.columns
    if absent := [name for name in needed if name not in sample.places(needed)]:
        match = nearest(absent[0], set(sample.columns) - set(needed))
        help = f"if `{match}` is that column, rename it" if match else "add it to the data"
        raise mistake("no-data", f"the data has no column `{absent[0]}`", help, origin)
