"""Trying one change on one row."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from ifonly.authoring.arguments import check_time_limit, loaded_policy
from ifonly.authoring.pairs import Pairs, read_pairs
from ifonly.authoring.what_ifs.answers import Breach, Decision, WhatIf
from ifonly.authoring.what_ifs.remedies import find_remedy
from ifonly.authoring.witnesses import Citations
from ifonly.evaluate.batch import differs
from ifonly.evaluate.changes import read_row
from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.frames import Row, as_frame, headers_of
from ifonly.evaluate.headers import find_columns
from ifonly.evaluate.records import Codec
from ifonly.explaining.confirming import labels_and_scores
from ifonly.explaining.results import Move
from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic, OptionError
from ifonly.ir.features import Change
from ifonly.ir.rules import limit_name
from ifonly.models.forms import Model
from ifonly.models.importing import import_model
from ifonly.models.targets import Target, check_target, targets_for
from ifonly.policy import Policy
from ifonly.readers.mistakes import listing, suggestion
from ifonly.readers.partial_records import completed
from ifonly.reports.wording import Wording

_FIRST = np.array([0])


def why_not(
    policy: Any,
    row: Row,
    changes: Mapping[str, Any],
    model: Any = None,
    *,
    target: Any = None,
    threshold: float | None = None,
    time_limit: float | None = 10,
) -> WhatIf:
    """What follows from giving the row these values, what that breaks, and what more it would take.

    `policy` is a loaded policy, or what `load_policy` takes. `changes` maps features, or a group's
    columns, to values. Without a `model`, only the rules are asked.
    """
    check_time_limit(time_limit)
    policy = loaded_policy(policy).for_rows(headers_of(row))
    if model is not None:
        model = import_model(model, policy)
        policy = policy.for_model(model.columns)
        check_target(model, target, threshold)
    elif target is not None or threshold is not None:
        _refuse("a target is of no use without a model", "give the model too")
    codec = Codec(policy, model.columns if model else ())
    proposed = _features_named(policy, changes)
    row = as_frame(row)
    read_row(codec, row)
    pairs = read_pairs(codec, row, completed(policy, row, dict(changes)))
    if problem := pairs.after.problems[0]:
        _refuse(f"the change cannot be read: {problem}", "give a value that the feature can hold")

    evaluator = Evaluator(policy)
    new = evaluator.follow(pairs.before.codes, pairs.codes, proposed)
    answer = _by_policy(policy, evaluator, codec, pairs, new, proposed)
    aim = None
    if model is not None:
        own = model.predict(codec.frame(pairs.before, _FIRST))
        aim = model, targets_for(model, target, threshold, own)[0]
        answer = replace(answer, decision=_by_model(*aim, codec, pairs, new))
    if answer.works:
        return answer
    codes = {name: float(pairs.codes[0, policy.positions[name]]) for name in proposed}
    return replace(answer, remedy=find_remedy(policy, aim, pairs.before, codes, time_limit))


def _features_named(policy: Policy, changes: Mapping[str, Any]) -> list[str]:
    if not isinstance(changes, Mapping) or not changes:
        _refuse("there is no change to try", 'give some, such as {"age": 85}')
    owners = {name: each for each in policy.features for name in (each.name, *each.columns)}
    given = list(map(str, changes))
    found = {place: owners[name] for name, place in find_columns(list(owners), given).items()}
    for place, name in enumerate(given):
        if place not in found:
            fix = suggestion(name, owners, f"the features are {listing(policy.positions)}")
            _refuse(f"`{name}` is not a feature", fix)
        if formula := found[place].formula:
            inputs = listing(each.name for each in ex.names_in(formula))
            _refuse(f"`{name}` is a formula, so it cannot be set", f"set its inputs: {inputs}")
    return list(dict.fromkeys(found[place].name for place in range(len(given))))


def _by_policy(
    policy: Policy,
    evaluator: Evaluator,
    codec: Codec,
    pairs: Pairs,
    new: np.ndarray,
    proposed: list[str],
) -> WhatIf:
    old, citations = pairs.before.codes, Citations(policy)
    before, after = codec.values(pairs.before, 0), codec.values(pairs.after, 0, new)
    moves = {name: Move(before[name], after[name]) for name in before}
    moved = [policy.features[at].name for at in differs(old, new)[0].nonzero()[0]]
    # Rules that never settle on a value leave changes that have no cause.
    causes: Mapping[str, str | None] = evaluator.causes(old[0], new[0], proposed) or {
        name: None for name in moved if name not in proposed
    }
    as_it_stands, broken = evaluator.breaks(old), evaluator.broken(old, new)
    for feature in policy.features:
        # One mistake gives one error: what may not change at all has no domain to leave.
        if feature.change is Change.NEVER and not feature.has_domain:
            broken.pop(limit_name("domain", feature.name), None)

    def breaches(verdicts: dict[str, np.ndarray]) -> list[Breach]:
        return [
            Breach(
                citations.cite(name),
                {each: moves[each] for each in citations.features_of([name])},
                name in as_it_stands and bool(as_it_stands[name][0]),
            )
            for name, rows in verdicts.items()
            if rows[0]
        ]

    return WhatIf(
        id=pairs.before.ids[0],
        changes={name: moves[name] for name in proposed},
        consequences={name: replace(moves[name], rule=rule) for name, rule in causes.items()},
        broken=breaches(broken),
        avoided=breaches(evaluator.avoided(old, new)),
        decision=None,
        remedy=None,
        wording=Wording(policy),
    )


def _by_model(
    model: Model, target: Target, codec: Codec, pairs: Pairs, new: np.ndarray
) -> Decision:
    # What was proposed keeps its cells, which an unlisted category's code could not spell.
    codes = np.where(differs(pairs.codes, new), new, pairs.after.codes)
    prediction = model.predict(codec.frame(pairs.after, _FIRST, codes))
    label, score = labels_and_scores(prediction, target)[0]
    accepted = bool(target.reached(prediction)[0])
    return Decision(label, score, accepted, str(target), target.threshold)


def _refuse(message: str, fix: str) -> NoReturn:
    raise OptionError(Diagnostic("bad-option", message, fix))
