"""Features that a case leaves out, but that could change its outcome.

A rule is silent on a missing value, so without this check a forgotten feature would let a case
pass for the wrong reason.
"""

from collections.abc import Collection, Iterator
from fractions import Fraction

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.ir import expressions as ex
from ifonly.ir.features import Change, Feature
from ifonly.ir.rules import CheckedPolicy, Set

_ZERO = ex.Number(Fraction(0))
_UNKNOWN_NUMBER = ex.Arithmetic("/", _ZERO, _ZERO)
_UNKNOWN = ex.Compare("==", _UNKNOWN_NUMBER, _ZERO)


def needed_features(
    evaluator: Evaluator,
    old: np.ndarray,
    new: np.ndarray,
    given: Collection[str],
    changed: Collection[str],
) -> Iterator[tuple[str, list[str]]]:
    """Each rule that the change touches and that cannot be judged, with the features it lacks."""
    policy = evaluator.policy

    def lacking(*nodes: ex.Expression) -> list[str]:
        return [name for name in _inputs(policy, nodes) if name not in given]

    def without_guesses(node: ex.Expression) -> ex.Expression:
        """These three are never unknown, and would take a value left out for a missing one."""
        if isinstance(node, ex.Missing | ex.Listed | ex.Count) and lacking(node):
            return _UNKNOWN_NUMBER if isinstance(node, ex.Count) else _UNKNOWN
        return ex.map_children(node, without_guesses)

    for rule in policy.rules:
        targets = [ex.Name(each.feature) for each in rule.assignments] if type(rule) is Set else []
        nodes = [*rule.expressions, *targets]
        if lacking(*nodes) and any(name in changed for name in _inputs(policy, nodes)):
            true, false = evaluator.truth(without_guesses(rule.condition), old, new)
            if not (false[0] or (true[0] and not lacking(*nodes[1:]))):
                yield rule.name, lacking(*nodes)
    for feature in filter(_is_limited_formula, policy.features):
        node = ex.Name(feature.name)
        if lacking(node) and any(name in changed for name in _inputs(policy, [node])):
            yield f"formula({feature.name})", lacking(node)


def _is_limited_formula(feature: Feature) -> bool:
    limits = (feature.minimum, feature.maximum, feature.max_increase, feature.max_decrease)
    is_free = feature.change in (Change.ANY, Change.DERIVED) and set(limits) == {None}
    return feature.formula is not None and not is_free


def _inputs(policy: CheckedPolicy, nodes: Collection[ex.Expression]) -> list[str]:
    """The features that the expressions read, with each formula replaced by its inputs."""
    names: list[str] = []
    for name in (each.name for node in nodes for each in ex.names_in(node)):
        formula = policy.feature(name).formula
        names += [name] if formula is None else _inputs(policy, [formula])
    return list(dict.fromkeys(names))
