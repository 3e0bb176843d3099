"""Classifiers written in YAML, as rules in the policy's condition language."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec
from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic, ModelError, PolicyError
from ifonly.ir.features import Column, Kind
from ifonly.ir.printing import to_text
from ifonly.ir.rules import Require, Rule
from ifonly.models.families.reading import counted
from ifonly.models.fingerprints import fingerprint
from ifonly.models.forms import ConditionGoal, Goal, Model, Prediction
from ifonly.models.targets import Target
from ifonly.readers.conditions import parse_condition
from ifonly.readers.draft import Draft
from ifonly.readers.features.uses import Uses
from ifonly.readers.mistakes import collecting, mistake, raise_errors, suggestion
from ifonly.readers.yaml_files.composing import compose_file
from ifonly.readers.yaml_files.nodes import Entries, Items, Node, Scalar

if TYPE_CHECKING:
    from ifonly.policy import Policy

_SHAPE = (
    "a classifier has `rules`, each with an `if` and the label it `then` gives, and a `default`"
)


@dataclass(frozen=True)
class RuleClassifier:
    """The first rule whose condition is true gives the label."""

    conditions: tuple[ex.Expression, ...]  # unchecked
    labels: tuple[Hashable, ...]  # one for each condition, and then the default


def read_rules(path: Path, encoding: str | None = None) -> RuleClassifier:
    diagnostics: list[Diagnostic] = []
    conditions, labels = [], []
    with collecting(diagnostics):
        root = _keys(compose_file(path, diagnostics, encoding), "rules", "default")
        for rule in _rules(root["rules"]):
            with collecting(diagnostics):
                keys = _keys(rule, "if", "then")
                text = _scalar(keys["if"], "a condition")
                conditions.append(parse_condition(text.text, text.origin, text.locator()))
                labels.append(_scalar(keys["then"], "a label"))
        labels.append(_scalar(root["default"], "a label"))
    _raise_as_model_errors(diagnostics)
    return RuleClassifier(tuple(conditions), _typed(labels))


def _keys(node: Node, *wanted: str) -> dict[str, Node]:
    entries = node.entries if isinstance(node, Entries) else []
    for key, _ in entries:
        if key.text not in wanted:
            help = suggestion(key.text, wanted, _SHAPE)
            raise mistake("bad-classifier", f"`{key.text}` has no meaning here", help, key.origin)
    found = {key.text: value for key, value in entries}
    for name in wanted:
        if name not in found:
            raise mistake("bad-classifier", f"`{name}` is missing", _SHAPE, node.origin)
    return found


def _rules(node: Node) -> list[Node]:
    """Rules may be listed, or named as in a policy."""
    if isinstance(node, Items):
        return node.items
    if isinstance(node, Entries):
        return [rule for _, rule in node.entries]
    raise mistake("bad-classifier", "`rules` must be a list", _SHAPE, node.origin)


def _scalar(node: Node, what: str) -> Scalar:
    if not isinstance(node, Scalar) or node.is_null:
        raise mistake("bad-classifier", f"expected {what}", _SHAPE, node.origin)
    return node


def _typed(labels: list[Scalar]) -> tuple[Hashable, ...]:
    """Labels are text, unless all are bare whole numbers or all are bare truth values."""
    texts = [label.text for label in labels]
    if not any(label.style for label in labels):
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in texts):
            return tuple(map(int, texts))
        if all(text.lower() in ("true", "false") for text in texts):
            return tuple(text.lower() == "true" for text in texts)
    return tuple(texts)


def _raise_as_model_errors(diagnostics: list[Diagnostic]) -> None:
    try:
        raise_errors(diagnostics)
    except PolicyError as error:
        raise ModelError(*error.diagnostics) from None


def import_rules(classifier: RuleClassifier, policy: "Policy") -> Model:
    columns = _columns(classifier, policy)
    completed = policy.for_model(columns)
    conditions = _checked_conditions(classifier, completed)
    labels = tuple(dict.fromkeys(classifier.labels))
    outcomes = np.array(classifier.labels, dtype=object)
    codec, evaluator = Codec(completed), Evaluator(completed)

    def predict(frame: pd.DataFrame) -> Prediction:
        codes = codec.read(frame).codes
        applies = [evaluator.truth(condition, codes, codes)[0] for condition in conditions]
        first = np.column_stack([*applies, np.ones(len(codes), dtype=bool)]).argmax(axis=1)
        return Prediction(outcomes[first])

    def goal(target: Target, _: "Policy") -> Goal:
        wanted = [target.accepts(label) for label in classifier.labels]
        return ConditionGoal(_first_is_wanted([*conditions, ex.TRUE], wanted))

    return Model(
        description=f"classifier of {counted(len(conditions), 'rule')}",
        columns=columns,
        labels=labels,
        predict=predict,
        fingerprint=fingerprint([*map(to_text, conditions)], classifier.labels),
        goal=goal,
    )


def _checked_conditions(classifier: RuleClassifier, policy: "Policy") -> list[ex.Expression]:
    diagnostics: list[Diagnostic] = []
    conditions = []
    for written in classifier.conditions:
        with collecting(diagnostics):
            conditions.append(condition := policy.checked(written))
            if _reads_the_original(condition):
                message = "a classifier sees one record, so it cannot ask what has changed"
                help = "leave out `old`, `delta` and `changed`; rules on change go in the policy"
                raise mistake("bad-classifier", message, help, written.origin)
    _raise_as_model_errors(diagnostics)
    return conditions


def _reads_the_original(condition: ex.Expression) -> bool:
    asks_for_change = any(isinstance(part, ex.Changed) for part in ex.walk(condition))
    return asks_for_change or any(name.old for name in ex.names_in(condition))


def _columns(classifier: RuleClassifier, policy: "Policy") -> tuple[Column, ...]:
    """The policy's columns, and those left to `others`. Any other unknown name is a mistake.

    Where neither the policy nor its data say what a fixed column holds, the rules do.
    """
    rules: list[Rule] = [Require("", condition) for condition in classifier.conditions]
    uses = Uses(Draft(concepts=policy.draft.concepts, rules=rules))
    typed = {feature.name for feature in policy.draft.features if "type" in feature.keys}

    def described(name: str) -> Column:
        kind = uses.kind_of(name, {})
        if kind is Kind.BOOLEAN:
            return Column(name, categories=(False, True))
        if kind is Kind.NUMBER and name not in typed:
            return Column(name, numeric=True)
        return Column(name, categories=tuple(dict.fromkeys(uses.values.get(name, ()))) or None)

    columns = {name: Column(name) for name in policy.columns}
    for name in uses.kinds:
        if name in policy.positions:
            if policy.feature(name).open_ended:
                columns[name] = described(name)
        elif name not in columns and name not in uses.concepts:
            if policy.data is not None and name in policy.data:
                columns[name] = Column(name)
            elif policy.data is None and policy.others is not None:
                columns[name] = described(name)
    return tuple(columns.values())


def _first_is_wanted(conditions: Sequence[ex.Expression], wanted: Sequence[bool]) -> ex.Expression:
    """True when the first true condition is a wanted one. Halving keeps a long list shallow."""
    if not any(wanted):
        return ex.FALSE
    if all(wanted):
        return conditions[0] if len(conditions) == 1 else ex.Or(tuple(conditions))
    half = len(conditions) // 2
    options = [_first_is_wanted(conditions[:half], wanted[:half])]
    if any(wanted[half:]):
        # An unknown condition does not apply either. One that is wanted may as well apply.
        passed_over = [
            ex.Or((ex.Not(condition), ex.Missing(condition)))
            for condition, is_wanted in zip(conditions[:half], wanted[:half], strict=True)
            if not is_wanted
        ]
        options.append(ex.And((*passed_over, _first_is_wanted(conditions[half:], wanted[half:]))))
    return ex.Or(tuple(option for option in options if option != ex.FALSE))
