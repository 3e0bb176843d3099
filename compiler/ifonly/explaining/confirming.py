"""Nothing is returned until the user's model and the solver-free evaluator have both agreed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ifonly.evaluate.batch import differs
from ifonly.evaluate.records import Rows
from ifonly.explaining.inquiry import Findings, Inquiry
from ifonly.explaining.ranges import find_ranges
from ifonly.explaining.results import Counterfactual, Move
from ifonly.explaining.setting import Setting
from ifonly.ir.numbers import plain
from ifonly.models.forms import Prediction
from ifonly.models.targets import Target
from ifonly.search.questions import Candidate, Outcome

# The part of a row's time limit that its ranges may take, on top of the search.
_RANGES_SHARE = 0.2
_MODEL_DISAGREES = "the model gave one record two different decisions, so no answer can be trusted"
_EVALUATOR_DISAGREES = (
    "the answer failed its independent check and was withheld: please report this fault in ifonly"
)


def answer_rows(
    inquiry: Inquiry, rows: Rows, indices: Sequence[int]
) -> tuple[dict[int, Findings], dict[Candidate, Counterfactual]]:
    """The findings for those rows, and each of their candidates as a confirmed counterfactual."""
    seconds = inquiry.options.seconds
    findings = {index: inquiry.search(index, seconds, trusting=True) for index in indices}
    decisions = _Decisions(inquiry.setting, inquiry.target, rows)
    if doubted := decisions.ask(findings):
        # The search starts over, so it gets back some of the time that it spent.
        again = {
            index: inquiry.search(index, max(findings[index].seconds_left, seconds / 2), False)
            for index in doubted
        }
        findings |= again
        for index in decisions.ask(again):
            findings[index] = _withheld(_MODEL_DISAGREES)
    pairs = [(index, each) for index, found in findings.items() for each in _candidates(found)]
    confirmed = {}
    for (index, candidate), counterfactual in zip(pairs, decisions.describe(pairs), strict=True):
        if counterfactual is None:
            findings[index] = _withheld(_EVALUATOR_DISAGREES)
        else:
            confirmed[candidate] = counterfactual
    _add_details(inquiry, rows, [pair for pair in pairs if pair[1] in confirmed], confirmed)
    return findings, confirmed


def _add_details(
    inquiry: Inquiry,
    rows: Rows,
    pairs: list[tuple[int, Candidate]],
    confirmed: dict[Candidate, Counterfactual],
) -> None:
    setting, options = inquiry.setting, inquiry.options
    orders = {each: each.actions for _, each in pairs}
    for index, each in pairs if options.stepwise else ():
        order = setting.steps.order(rows.codes[index], each.codes, each.actions, each.waived)
        orders[each] = tuple(order or ())
        steps = [setting.policy.features[at].name for at in orders[each]]
        confirmed[each] = replace(confirmed[each], steps=steps)
    # Other values would leave the sample.
    if options.ranges and not options.within and pairs:
        seconds = options.seconds * _RANGES_SHARE * len({index for index, _ in pairs})
        kept = orders if options.stepwise else None
        found = find_ranges(setting, inquiry.target, rows, pairs, seconds, kept)
        for (_, each), ranges in zip(pairs, found, strict=True):
            confirmed[each] = replace(confirmed[each], ranges=ranges)


def labels_and_scores(prediction: Prediction, target: Target) -> list[tuple[Any, float | None]]:
    scores = target.scores(prediction)
    labels = [each.item() if isinstance(each, np.generic) else each for each in prediction.labels]
    return list(
        zip(labels, [None] * len(labels) if scores is None else scores.tolist(), strict=True)
    )


class _Decisions:
    def __init__(self, setting: Setting, target: Target, rows: Rows) -> None:
        self._setting, self._target, self._rows = setting, target, rows
        self._said: dict[tuple[int, bytes], tuple[Any, float | None]] = {}

    def ask(self, findings: dict[int, Findings]) -> list[int]:
        """Calls the model once, on all that the findings rest on. Returns the rows it disputes."""
        records = {
            (index, codes.tobytes()): codes
            for index, found in findings.items()
            for codes in (*found.trusted, *(each.codes for each in _candidates(found)))
        }
        if not records:
            return []
        which = np.array([index for index, _ in records])
        prediction = self._setting.predict(self._rows, which, np.array(list(records.values())))
        self._said.update(zip(records, labels_and_scores(prediction, self._target), strict=True))
        return np.unique(which[~self._target.reached(prediction)]).tolist()

    def describe(self, pairs: list[tuple[int, Candidate]]) -> list[Counterfactual | None]:
        """None for a candidate that the evaluator rejects."""
        if not pairs:
            return []
        evaluator = self._setting.evaluator
        old = self._rows.codes[[index for index, _ in pairs]]
        new = np.array([candidate.codes for _, candidate in pairs])
        waivers = [candidate.waived for _, candidate in pairs]
        is_sound = np.empty(len(pairs), dtype=bool)
        for waived in set(waivers):
            alike = np.array([each == waived for each in waivers])
            is_sound[alike] = evaluator.admissible(old[alike], new[alike], waived)
        avoided, penalties = evaluator.avoided(old, new), evaluator.penalty(old, new).tolist()
        changed = differs(old, new)
        described: list[Counterfactual | None] = []
        for at, (index, candidate) in enumerate(pairs):
            moves = self._moves(index, candidate, np.flatnonzero(changed[at]).tolist())
            if moves is None or not is_sound[at] or penalties[at] != float(candidate.penalty):
                described.append(None)
                continue
            features = self._setting.policy.features
            distance = sum(features[p].distance(old[at, p], new[at, p]) for p in candidate.actions)
            described.append(
                Counterfactual(
                    *moves,
                    plain(penalties[at]),
                    float(distance),
                    *self._said[index, candidate.codes.tobytes()],
                    record=self._setting.codec.record(self._rows, index, candidate.codes),
                    avoided=[name for name, applies in avoided.items() if applies[at]],
                )
            )
        return described

    def _moves(
        self, index: int, candidate: Candidate, changed: list[int]
    ) -> tuple[dict[str, Move], dict[str, Move]] | None:
        """The actions and the consequences, or None if a change is neither."""
        policy, old, new = self._setting.policy, self._rows.codes[index], candidate.codes

        def move(name: str, cause: str | None = None) -> Move:
            feature, at = policy.feature(name), policy.positions[name]
            return Move(feature.value_of(old[at]), feature.value_of(new[at]), cause)

        actions = [policy.features[at].name for at in candidate.actions]
        only_actions = tuple(changed) == candidate.actions
        causes = {} if only_actions else self._setting.evaluator.causes(old, new, actions)
        if causes is None or not set(candidate.actions) <= set(changed):
            return None
        consequences = {name: move(name, cause) for name, cause in causes.items()}
        return {name: move(name) for name in actions}, consequences


def _candidates(findings: Findings) -> list[Candidate]:
    return findings.outcome.candidates + (findings.blockers.candidates if findings.blockers else [])


def _withheld(message: str) -> Findings:
    return Findings(Outcome([], False, 0, complete=False), message=message)
