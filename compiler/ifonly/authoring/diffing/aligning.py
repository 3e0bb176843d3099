"""Gives two policies the same features, so that a change means the same to both."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.ir.features import Change, Column, Feature, Kind
from ifonly.policy import Policy

# Stands for the inputs of a model that neither policy lists.
ANY_OTHER_INPUT = "(any other input)"


def bound_like(policy: Policy, other: Policy) -> Policy:
    """An ontology's `hasAge` is the other policy's `age`, though no data says so."""
    if other.material.is_provisional or not (found := policy.material.awaited_among(other.columns)):
        return policy
    kept = (name for name in policy.columns if name not in found.values())
    return policy.for_rows([*other.columns, *kept])


def align(old: Policy, new: Policy, has_inputs: bool) -> tuple[Policy, Policy]:
    """A feature that a policy lacks moves as its `others` says, and else not at all.

    `has_inputs` says that both were completed for a model, so that no other input is left.
    """
    first, second = _completed(old, new), _completed(new, old)
    first, second = _typed_like(first, second), _typed_like(second, first)
    if clashes := list(_clashes(first, second)):
        raise PolicyError(*clashes)
    if has_inputs or None in (old.others, new.others) or old.others is new.others:
        return first, second
    return _with_other_input(first), _with_other_input(second)


def _completed(policy: Policy, other: Policy) -> Policy:
    change = policy.others or Change.NEVER
    absent = [x for x in other.features if x.name not in policy.positions and x.formula is None]
    if change is not Change.NEVER and policy.data is not None:
        in_data = [Column(x.name) for x in absent if x.name in policy.data and not x.group]
        policy = policy.for_model([*policy.material.inputs, *in_data])
    added = (
        replace(
            each,
            change=change if each.has_domain else Change.NEVER,
            max_increase=None,
            max_decrease=None,
            fill=False,
            cost=Fraction(1),
            scale=None,
        )
        for each in absent
        if each.name not in policy.positions
    )
    return replace(policy, features=(*policy.features, *added))


def _typed_like(policy: Policy, other: Policy) -> Policy:
    """A fixed column of which a policy knows nothing is a number if the other says so."""
    numbers = {each.name for each in other.features if each.is_number}
    features = (
        replace(each, kind=Kind.NUMBER, open_ended=False)
        if each.open_ended and not each.values and each.name in numbers
        else each
        for each in policy.features
    )
    return replace(policy, features=tuple(features))


def _with_other_input(policy: Policy) -> Policy:
    assert policy.others is not None
    other = Feature(ANY_OTHER_INPUT, Kind.BOOLEAN, (False, True), change=policy.others)
    return replace(policy, features=(*policy.features, other))


def _clashes(old: Policy, new: Policy) -> Iterator[Diagnostic]:
    owners = {column: each for each in old.features for column in (each.name, *each.columns)}
    for feature in new.features:
        rivals = (owners[name] for name in (feature.name, *feature.columns) if name in owners)
        if problem := next(filter(None, (_clash(each, feature) for each in rivals)), None):
            fix = "`diff` needs a feature to be the same kind of thing in both; declare it alike"
            yield Diagnostic("incomparable-feature", problem, fix, feature.origin)


def _clash(old: Feature, new: Feature) -> str | None:
    if old.name != new.name:
        return f"`{new.name}` shares a column with `{old.name}` of the old policy"
    if (old.formula is None) != (new.formula is None):
        return f"`{new.name}` is a formula in only one of the policies"
    if old.formula is not None:
        return None
    if old.is_number != new.is_number:
        return f"`{new.name}` is a number in only one of the policies"
    if not (old.is_number or old.open_ended or new.open_ended or {*old.values} & {*new.values}):
        return f"`{new.name}` has no value that both policies know"
    return None
