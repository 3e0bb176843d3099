"""From rows to results, with one call to the model for the rows and one for the answers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ifonly.evaluate.records import Rows
from ifonly.explaining.confirming import answer_rows, labels_and_scores
from ifonly.explaining.inquiry import Findings, Inquiry
from ifonly.explaining.options import Options
from ifonly.explaining.results import Counterfactual, Result, Status
from ifonly.explaining.setting import Setting
from ifonly.ir.rules import CheckedPolicy
from ifonly.models.forms import Prediction
from ifonly.models.targets import Target
from ifonly.search.questions import Candidate, Outcome
from ifonly.search.responsibility import Responsibility

_NO_LABEL = "the model gives this row no label: name a target to find a record that has it"


def explain_rows(
    setting: Setting,
    options: Options,
    rows: Rows,
    choose_targets: Callable[[Prediction], list[Target]],
    first_row: int,
    provenance: dict[str, Any],
) -> list[Result]:
    parts: list[dict[str, Any]] = [{"status": "invalid", "message": each} for each in rows.problems]
    readable = np.array([at for at, each in enumerate(rows.problems) if each is None], dtype=int)
    if len(readable):
        prediction = setting.predict(rows, readable)
        targets = choose_targets(prediction)
        breaks = setting.evaluator.breaks(rows.codes[readable])
        for at, index in enumerate(readable.tolist()):
            parts[index]["breaks"] = [name for name, is_broken in breaks.items() if is_broken[at]]
            parts[index]["original"] = setting.codec.values(rows, index)
        for target in dict.fromkeys(targets):
            decisions, reached = labels_and_scores(prediction, target), target.reached(prediction)
            refused = []
            for at, index in enumerate(readable.tolist()):
                if targets[at] is not target and targets[at] != target:
                    continue
                parts[index]["label"], parts[index]["score"] = decisions[at]
                if decisions[at][0] is None and provenance["options"]["target"] is None:
                    parts[index]["message"] = _NO_LABEL
                elif reached[at]:
                    parts[index] |= _already(setting.policy, options)
                else:
                    refused.append(index)
            inquiry = Inquiry(setting, options, target, rows, np.array(refused, dtype=int))
            findings, confirmed = answer_rows(inquiry, rows, refused)
            for index, found in findings.items():
                parts[index] |= _answer(setting.policy, found, confirmed)
                if parts[index].get("blocked_by") == [] and setting.model.labels is None:
                    parts[index]["message"] = parts[index]["message"] or _doubt(target)
    shared: dict[str, Any] = {"provenance": provenance, "policy": setting.bare_policy}
    return [Result(first_row + at, rows.ids[at], **part, **shared) for at, part in enumerate(parts)]


def _doubt(target: Target) -> str | None:
    """A model that does not list its labels cannot refuse a misspelt one."""
    if target.range is not None or target.inverted:
        return None
    return f"no record tried was given `{target}`: check that the model spells its label so"


def _already(policy: CheckedPolicy, options: Options) -> dict[str, Any]:
    asked = [name for name in ("responsibility", "resp") if getattr(options, name)]
    scores: dict[str, Any] = {name: _by_name(policy, {}) for name in asked}
    return {"status": "already", "reasons": [] if options.reasons else None} | scores


def _answer(
    policy: CheckedPolicy, findings: Findings, confirmed: dict[Candidate, Counterfactual]
) -> dict[str, Any]:
    outcome, blockers = findings.outcome, findings.blockers
    status = _status(outcome)
    scored = [each for each in (findings.responsibility, findings.reasons, findings.resp) if each]
    answer: dict[str, Any] = {
        "status": status,
        "size_at_least": None if status == "impossible" else outcome.size_at_least,
        "complete": outcome.complete and all(each.complete for each in scored),
        "counterfactuals": [confirmed[each] for each in outcome.candidates],
        "responsibility": findings.responsibility and _scores(policy, findings.responsibility),
        "reasons": findings.reasons and _reasons(policy, findings.reasons),
        "resp": findings.resp and _by_name(policy, findings.resp.scores),
        "message": findings.message,
    }
    if blockers and blockers.candidates:
        answer["blocked_by"] = list(blockers.candidates[0].waived)
        answer["if_waived"] = confirmed[blockers.candidates[0]]
    elif blockers and blockers.proved:
        answer["blocked_by"] = []
    return answer


def _status(outcome: Outcome) -> Status:
    if outcome.candidates:
        return "optimal" if outcome.proved else "feasible"
    return "impossible" if outcome.proved else "unknown"


def _scores(policy: CheckedPolicy, found: Responsibility) -> dict[str, float]:
    return _by_name(policy, {at: 1 / size for at, size in found.sizes.items()})


def _by_name(policy: CheckedPolicy, scores: dict[int, float]) -> dict[str, float]:
    return {feature.name: scores.get(at, 0.0) for at, feature in enumerate(policy.features)}


def _reasons(policy: CheckedPolicy, found: Responsibility) -> list[dict[str, Any]]:
    ranked = sorted(_scores(policy, found).items(), key=lambda pair: -pair[1])
    return [
        {"feature": name, "score": score, "reason": policy.feature(name).reason}
        for name, score in ranked
        if score
    ]
