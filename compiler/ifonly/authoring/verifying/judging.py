"""Judging advice by a policy and a model, a batch at a time."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ifonly.authoring.pairs import Pairs, read_pairs
from ifonly.authoring.verifying.advice import Advice, Cells
from ifonly.authoring.verifying.verdicts import Verdict
from ifonly.evaluate.batch import differs
from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec
from ifonly.evaluate.spelling import plain_cell, value_lookup
from ifonly.explaining.results import Move
from ifonly.ir.diagnostics import ModelError, OptionError
from ifonly.ir.features import Change
from ifonly.ir.rules import limit_name
from ifonly.models.forms import Model, Prediction
from ifonly.models.targets import Target, check_target, targets_for
from ifonly.policy import Policy


class Judge:
    def __init__(
        self, policy: Policy, model: Model | None, target: Any, threshold: float | None
    ) -> None:
        self._policy, self._model = policy, model
        self._target, self._threshold = target, threshold
        self._codec = Codec(policy, model.columns if model else ())
        self._evaluator = Evaluator(policy)
        self._known = {*policy.positions, *policy.columns}
        self._inputs = {x.name for x in policy.features if set(x.columns) & {*self._codec.columns}}
        self._formulas = [each.name for each in policy.features if each.formula is not None]
        if model and target is not None:
            check_target(model, target, threshold)

    def verdicts(self, batch: Sequence[Advice]) -> list[Verdict]:
        changed = [self._changed(advice) for advice in batch]
        # A frame needs the same columns in every row.
        alike = defaultdict(list)
        for place, advice in enumerate(batch):
            alike[frozenset(advice.original), frozenset(changed[place])].append(place)
        verdicts: dict[int, Verdict] = {}
        for places in alike.values():
            found = self._judged([batch[at] for at in places], [changed[at] for at in places])
            verdicts.update(zip(places, found, strict=True))
        return [verdicts[place] for place in range(len(batch))]

    def _changed(self, advice: Advice) -> Cells:
        """A feature that is given by name takes the place of its 0/1 columns."""
        named = (self._policy.feature(x) for x in advice.changes if x in self._policy.positions)
        stale = {column for feature in named for column in feature.columns}
        kept = {name: cell for name, cell in advice.original.items() if name not in stale}
        return kept | advice.changes

    def _judged(self, batch: list[Advice], changed: list[Cells]) -> list[Verdict]:
        originals = pd.DataFrame([advice.original for advice in batch], dtype=object)
        pairs = read_pairs(self._codec, originals, pd.DataFrame(changed, dtype=object))
        self._update_formulas(batch, pairs)
        broken = self._evaluator.broken(pairs.before.codes, pairs.codes)
        verdicts = [
            self._by_policy(advice, pairs, at, [name for name, rows in broken.items() if rows[at]])
            for at, advice in enumerate(batch)
        ]
        readable = [at for at, verdict in enumerate(verdicts) if verdict.message is None]
        if self._model and readable:
            for at, decision in self._by_model(batch, pairs, readable).items():
                verdicts[at] = replace(verdicts[at], **decision)
        return verdicts

    def _update_formulas(self, batch: list[Advice], pairs: Pairs) -> None:
        """A formula that is stated as if it could be chosen is left as it is, to be checked."""
        fresh = self._evaluator.recompute(pairs.before.codes, pairs.codes)
        for name in self._formulas:
            position = self._policy.positions[name]
            rows = [name not in each.changes or each.actions is not None for each in batch]
            pairs.codes[rows, position] = fresh[rows, position]

    def _by_policy(self, advice: Advice, pairs: Pairs, at: int, broken: list[str]) -> Verdict:
        verdict = Verdict(advice.row, advice.id)
        if problem := pairs.before.problems[at] or self._lost_code(advice):
            return replace(verdict, message=f"the original cannot be read: {problem}")
        if problem := pairs.after.problems[at]:
            return replace(verdict, admissible=False, message=problem)
        old, new = pairs.before.codes[at], pairs.codes[at]
        before, after = (
            self._codec.values(pairs.before, at),
            self._codec.values(pairs.after, at, new),
        )
        moved = [self._policy.features[place].name for place in differs(old, new).nonzero()[0]]
        changes = {name: Move(before[name], after[name]) for name in moved}
        outside = {
            name: Move(advice.original.get(name), cell)
            for name, cell in advice.changes.items()
            if name not in self._known and _differ(advice.original.get(name), cell)
            if name in advice.original or advice.actions is not None
        }
        # With no model to say which columns are its inputs, any of them may be one.
        if not self._model and self._policy.others is Change.NEVER:
            broken += [limit_name("change", name) for name in outside]
            changes, outside = changes | outside, {}
        uncaused = self._uncaused(advice, old, new, moved)
        return replace(
            verdict,
            admissible=not broken and not uncaused,
            changes=changes,
            broken=broken,
            uncaused=uncaused,
            unchecked=list(outside),
        )

    def _lost_code(self, advice: Advice) -> str | None:
        for name in advice.lost_codes if self._model else ():
            is_read = name in self._inputs and name not in advice.changes
            if is_read and self._policy.feature(name).missing:
                return f"the advice does not say which missing code `{name}` held; add `--rows`"
        return None

    def _uncaused(
        self, advice: Advice, old: np.ndarray, new: np.ndarray, moved: list[str]
    ) -> list[str]:
        """The changes that the advice took for granted, and that no longer follow from it."""
        if advice.actions is None:
            return []
        follows = [
            x for x in moved if x in advice.changes and x not in (*advice.actions, *self._formulas)
        ]
        stated = set(moved) - set(follows) - set(self._formulas)
        if self._evaluator.causes(old, new, stated) is not None:
            return []
        alone = [x for x in follows if self._evaluator.causes(old, new, set(moved) - {x}) is None]
        return alone or follows

    def _by_model(
        self, batch: list[Advice], pairs: Pairs, rows: list[int]
    ) -> dict[int, dict[str, Any]]:
        assert self._model is not None
        which = np.array(rows)
        codes = pairs.after.codes[which]
        formulas = [self._policy.positions[name] for name in self._formulas]
        codes[:, formulas] = pairs.codes[which][:, formulas]
        try:
            before = self._model.predict(self._codec.frame(pairs.before, which))
            after = self._model.predict(self._codec.frame(pairs.after, which, codes))
        except ModelError as error:
            if len(rows) == 1:
                return {rows[0]: {"message": error.diagnostics[0].message}}
            halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
            return self._by_model(batch, pairs, halves[0]) | self._by_model(batch, pairs, halves[1])
        decisions = {}
        for place, at in enumerate(rows):
            own, prediction = _one(before, place), _one(after, place)
            target = self._target_of(batch[at], own)
            scores = target.scores(prediction)
            decisions[at] = {
                "accepted": bool(target.reached(prediction)[0]),
                "already": bool(target.reached(own)[0]),
                "label": plain_cell(prediction.labels[0]),
                "score": None if scores is None else float(scores[0]),
                "target": str(target),
                "threshold": target.threshold,
            }
        return decisions

    def _target_of(self, advice: Advice, own: Prediction) -> Target:
        """The caller's; or else what the advice was made for; or else any label but the row's."""
        assert self._model is not None
        threshold = advice.threshold if self._threshold is None else self._threshold
        target = advice.target if self._target is None else self._target
        if target is None and advice.promised is not None and not self._model.is_regressor:
            with suppress(OptionError):  # DiCE may give a class's index, where the model has names
                promised = check_target(self._model, advice.promised, threshold)
                if promised and (advice.actions is not None or not promised.reached(own)[0]):
                    return promised
        return targets_for(self._model, target, threshold, own)[0]


def _one(prediction: Prediction, place: int) -> Prediction:
    probabilities = prediction.probabilities
    row = slice(place, place + 1)
    return Prediction(prediction.labels[row], None if probabilities is None else probabilities[row])


def _differ(old: Any, new: Any) -> bool:
    old, new = plain_cell(old), plain_cell(new)
    return old != new and (old is None or new is None or value_lookup([old]).find(new) is None)
