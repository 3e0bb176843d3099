"""A policy as keys and their text. YAML and the annotation vocabulary share both."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import PolicyError
from ifonly.ir.features import Feature, Kind
from ifonly.ir.numbers import Interval
from ifonly.ir.printing import to_text, value_text
from ifonly.ir.rules import Assignment, Avoid, Observed, Rule, Set
from ifonly.policy import Policy
from ifonly.readers.conditions import SetValue
from ifonly.readers.draft import FeatureDraft, Setting
from ifonly.readers.features.kinds import kind_by_keys
from ifonly.readers.yaml_files.definition import FEATURE_KEYS
from ifonly.readers.yaml_files.nodes import Entries, Items, Node, Scalar

Keys = dict[str, Any]

_LIST_KEYS = {Kind.CATEGORY: "values", Kind.ORDINAL: "order"}
_LISTS = set(_LIST_KEYS.values())
_PLAIN_WORDS = re.compile(r"[^\W\d][\w./-]*( [\w./-]+)*")
# Other YAML readers, and editors, take these for something that is not text.
_RESERVED = frozenset({"null", "true", "false", "yes", "no", "on", "off", "y", "n"})


@dataclass(frozen=True)
class Outline:
    """Values are as in a draft, but conditions and formulas are text."""

    settings: Keys
    features: dict[str, Keys]
    concepts: dict[str, str]
    rules: dict[str, Keys]


def outline(policy: Policy, folder: str | os.PathLike[str], data: Any = None) -> Outline:
    """`folder` is where the result will be saved, since `data` is relative to it."""
    draft = policy.draft
    settings = {key: draft.get(key) for key in ("id", "others", "missing") if draft.get(key)}
    if table := data or draft.get("data"):
        settings = {"data": Path(os.path.relpath(table, folder)).as_posix()} | settings
    if cases := [e for _, node in policy.tests if isinstance(node, Entries) for e in node.entries]:
        settings["tests"] = {name.text: case for name, case in cases}
    in_rules = {n.name for rule in policy.rules for e in rule.expressions for n in ex.names_in(e)}
    features = {
        each.name: _feature_keys(each, policy.feature(each.name), each.name in in_rules)
        for each in draft.features
        if not each.is_unlisted
    }
    rules = {rule.name: _rule_keys(rule) for rule in draft.rules}
    return Outline(settings, features, _concepts(policy), rules)


def _feature_keys(draft: FeatureDraft, feature: Feature, is_in_rules: bool) -> Keys:
    """What was stated stays as it was. What was guessed becomes what it came to."""
    keys = {key: setting.value for key, setting in draft.keys.items() if not setting.is_guess}
    guessed = draft.keys.keys() - keys.keys()
    if "formula" in keys:
        keys["formula"] = to_text(keys["formula"])
    if feature.is_number:
        keys |= {key: getattr(feature, key + "imum") for key in guessed & {"min", "max"}}
        if "step" in guessed or (feature.step != 1 and {"min", "max"} & keys.keys()):
            keys["step"] = feature.step
    is_listed = not (feature.group or feature.open_ended)
    if guessed & _LISTS and not _LISTS & keys.keys() and is_listed and feature.kind in _LIST_KEYS:
        keys[_LIST_KEYS[feature.kind]] = feature.values
    groups = {"one_hot", "thermometer", "baseline"}
    keys |= {key: draft.get(key) for key in guessed & {*groups, "change", "label", "unit"}}
    keys = {key: value for key, value in keys.items() if value is not None}
    # A type that only followed from how rules are worded might not survive their rewording.
    stated = FeatureDraft(draft.name, {key: Setting(value) for key, value in keys.items()})
    is_evident = "formula" in keys or keys.keys() & groups or kind_by_keys(stated) is feature.kind
    if not is_evident and (is_in_rules or guessed & {"type", "values"}):
        keys["type"] = feature.kind
    return {key: keys[key] for key in FEATURE_KEYS if key in keys}


def _concepts(policy: Policy) -> dict[str, str]:
    """Those that an author wrote or a rule uses, and the classes that depend on the record."""
    draft = policy.draft
    written = [part for rule in draft.rules for part in rule.expressions]
    written += [each.expression for each in draft.concepts if each.is_typed_out and each.expression]
    written += [each.get("formula") for each in draft.features if each.get("formula")]
    written += [each.expression for each in written if isinstance(each, SetValue)]  # type: ignore[misc]
    used = {n.name for e in written if isinstance(e, ex.Expression) for n in ex.names_in(e)}
    concepts = {}
    for concept in draft.concepts:
        if concept.expression is None:
            continue
        if concept.is_typed_out or concept.name in used:
            concepts[concept.name] = to_text(concept.expression)
        elif ex.names_in(concept.expression) and concept.name.isidentifier():
            with suppress(PolicyError):
                policy.checked(concept.expression)
                concepts[concept.name] = to_text(concept.expression)
    return concepts


def _rule_keys(rule: Rule) -> Keys:
    keys: Keys
    match rule, rule.condition:
        case Observed(), _:
            keys = {"observed": rule.features}
        case Set(), condition:
            keys = {} if condition == ex.TRUE else {"if": to_text(condition)}
            keys["set"] = {each.feature: _set_value(each) for each in rule.assignments}
        case Avoid(), condition:
            keys = {"avoid": to_text(condition)} | (
                {"weight": rule.weight} if rule.weight != 1 else {}
            )
        case _, ex.Not(operand):
            keys = {"never": to_text(operand)}
        case _, ex.Implies(left, right):
            keys = {"if": to_text(left), "then": to_text(right)}
        case _, condition:
            keys = {"always": to_text(condition)}
    if rule.spares_existing:
        keys["existing"] = "allow"
    return keys | ({"because": rule.because} if rule.because else {})


def _set_value(assignment: Assignment) -> Any:
    value = assignment.value
    if isinstance(value, SetValue):
        return _Typed(value.text)
    if isinstance(value, ex.Number | ex.Truth | ex.Text):
        return value.value
    # A bare name could be taken for a category of that name.
    return f"({to_text(value)})" if isinstance(value, ex.Name) else to_text(value)


class _Typed(str):
    """A `set` value as it was typed, which needs no quotes to stay a number or a truth."""


def flow(value: Any) -> str:
    """The value as YAML on one line."""
    match value:
        case dict():
            return "{" + ", ".join(f"{flow(k)}: {flow(v)}" for k, v in value.items()) + "}"
        case tuple() | list():
            return "[" + ", ".join(map(flow, value)) + "]"
        case Node():
            return _node_text(value)
        case _Typed() if re.fullmatch(r"true|false|-?[0-9.]+", value):
            return str(value)
        case str() | Interval():
            text = str(value)
            is_plain = _PLAIN_WORDS.fullmatch(text) and text.lower() not in _RESERVED
            return text if is_plain else quoted(text)
        case Fraction() if value.denominator == 1:
            return str(value.numerator)
    return value_text(value)


def quoted(text: str) -> str:
    if text.isprintable():
        return (
            "'" + text.replace("'", "''") + "'"
            if '"' in text
            else json.dumps(text, ensure_ascii=False)
        )
    escapes = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in text)
    return f'"{"".join(escapes)}"'


def _node_text(node: Node) -> str:
    if isinstance(node, Entries):
        return flow({key.text: value for key, value in node.entries})
    if isinstance(node, Items):
        return flow(node.items)
    assert isinstance(node, Scalar)
    is_bare = not node.style and re.fullmatch(r"[\w.+ ~-]*", node.text)
    return node.text if is_bare else quoted(node.text)
