"""Two policies for each workload: frozen features alone, and those with rules of every kind."""

import json
from itertools import pairwise
from typing import Any

from peer_suite.workloads import Workload

POLICIES = ("frozen", "full")


def policy_text(workload: Workload, kind: str) -> str:
    """The policy file. JSON is also YAML."""
    ends = workload.ends.to_dict()
    features: dict[str, dict[str, Any]] = {
        name: {"min": int(ends[name]["min"]), "max": int(ends[name]["max"]), "step": int(step)}
        | ({"change": "never"} if name in workload.frozen else {})
        for name, step in workload.steps.items()
    }
    if kind == "frozen":
        return json.dumps({"features": features}, indent=1)
    limits, rules = _FULL[workload.data_set](workload.categories)
    for name, keys in limits.items():
        features[name] |= keys
    return json.dumps({"features": features, "rules": rules}, indent=1)


def _adult(categories: dict[str, list[str]]) -> tuple[dict, dict]:
    """Extends the policy of Schleich et al., "GeCo" (2021)."""
    unpaid = [categories["workclass"].index(each) for each in ("?", "Never-worked", "Without-pay")]
    limits = {
        "age": {"change": "increase"},
        "education_num": {"change": "increase"},
        "hours_per_week": {"max_increase": 20},
    }
    rules = {
        "degrees-take-time": {"if": "delta(education_num) > 0", "then": "delta(age) >= 4"},
        "no-unpaid-work": {
            "if": "changed(workclass)",
            "then": " and ".join(f"workclass != {code}" for code in unpaid),
        },
        "no-long-hours-late-in-life": {
            "never": "age > 65 and hours_per_week > 40",
            "existing": "allow",
        },
        "a-new-trade-is-a-last-resort": {"avoid": "changed(occupation)"},
    }
    return limits, rules


def _german(categories: dict[str, list[str]]) -> tuple[dict, dict]:
    """Age follows residence, as in Kothari et al., "Prediction without Preclusion" (2024)."""
    owner = categories["housing"].index("own")
    real_estate = categories["property"].index("real_estate")
    limits = {
        "age": {"change": "derived"},
        "residence_since": {"change": "increase", "max_increase": 2},
        "credit_amount": {"max_decrease": 5000},
    }
    rules = {
        "time-passes": {"set": {"age": "old(age) + delta(residence_since)"}},
        "affordable-instalments": {
            "always": "credit_amount / duration_months <= 400",
            "existing": "allow",
        },
        "a-home-is-real-estate": {
            "if": f"changed(housing) and housing == {owner}",
            "then": f"property == {real_estate}",
        },
        "a-new-job-is-a-last-resort": {"avoid": "changed(job) or changed(employment_since)"},
    }
    return limits, rules


def _credit_default(categories: dict[str, list[str]]) -> tuple[dict, dict]:
    months = ["sep", "aug", "jul", "jun", "may", "apr"]
    limits = {f"paid_{month}": {"change": "increase"} for month in months}
    limits["credit_limit"] = {"max_increase": 100_000}
    rules: dict[str, dict] = {
        f"within-the-limit-in-{month}": {
            "always": f"bill_{month} <= credit_limit",
            "existing": "allow",
        }
        for month in months
    }
    for month, before in pairwise(months[1:]):
        rules[f"arrears-build-up-in-{month}"] = {
            "always": f"repay_status_{month} <= max(repay_status_{before}, 0) + 2",
            "existing": "allow",
        }
    rules["a-new-limit-is-a-last-resort"] = {"avoid": "changed(credit_limit)"}
    return limits, rules


_FULL = {"adult": _adult, "german": _german, "credit_default": _credit_default}
