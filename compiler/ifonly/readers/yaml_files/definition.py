"""Every key of a policy file. This one definition validates files and gives the JSON Schema."""

import json

from ifonly.ir.features import Change, Kind
from ifonly.readers.yaml_files.cases import CASES
from ifonly.readers.yaml_files.nodes import Entries, Items
from ifonly.readers.yaml_files.shapes import (
    CATEGORY,
    CONDITION,
    FLAG,
    SET_VALUE,
    TEXT,
    Shape,
    choice,
    either,
    list_of,
    named,
    number,
    record,
)

_MISSING = list_of(CATEGORY, or_one=True, may_be_empty=True)
_NAMES = list_of(TEXT, or_one=True, may_be_empty=True)
_OVERRIDE = FLAG, "Win where another file says otherwise."
# Only `ifonly test` reads these, so that a mistake in a case stops no explanation.
_UNREAD_CASES = Shape(CASES.schema, lambda node, context: node)

FEATURE_KEYS = {
    "type": (choice(*Kind), "The kind of value. Other keys or the data usually imply it."),
    "values": (list_of(CATEGORY), "The categories, in no order."),
    "order": (list_of(CATEGORY), "The categories, lowest first."),
    "min": (number(), "The least value that a number may be moved to."),
    "max": (number(), "The greatest value that a number may be moved to."),
    "step": (number(above=0), "A number moves to multiples of this."),
    "change": (choice(*Change), "How the value may move. Only `set` rules move a derived one."),
    "max_increase": (number(at_least=0), "The largest move up; in ranks, for an ordinal."),
    "max_decrease": (number(at_least=0), "The largest move down; in ranks, for an ordinal."),
    "formula": (CONDITION, "How the column is computed from others."),
    "cost": (number(at_least=0), "Multiplies the distance of an action on this feature."),
    "scale": (number(above=0), "The move that counts as a distance of 1. By default, max - min."),
    "missing": (_MISSING, "Codes that mean 'no value', besides the empty cell."),
    "fill": (FLAG, "Whether a missing value may be filled in."),
    "one_hot": (
        either(Items, list_of(TEXT), named(CATEGORY, "{housing_own: own, housing_rent: rent}")),
        "0/1 columns of which one is set: a list, or each column's category or interval.",
    ),
    "baseline": (CATEGORY, "The value when no `one_hot` column is set."),
    "thermometer": (
        either(Items, list_of(TEXT), named(number(), "{savings_1k: 1000, savings_5k: 5000}")),
        "0/1 columns that read as ones and then zeros: a list, or each column's threshold.",
    ),
    "label": (TEXT, "What to call the feature in advice."),
    "unit": (TEXT, "The unit to show after its values."),
    "reason": (TEXT, "The text or code to give when this feature is a reason for a decision."),
    "term": (TEXT, "The IRI or name of this feature in an ontology."),
    "override": _OVERRIDE,
}

RULE_KEYS = {
    "always": (CONDITION, "A condition that must not be false."),
    "never": (CONDITION, "A condition that must not be true."),
    "if": (CONDITION, "When `then` or `set` applies."),
    "then": (CONDITION, "What the person must also bring about."),
    "set": (named(SET_VALUE, "{fit: true}"), "Values that follow by themselves, at no cost."),
    "observed": (list_of(TEXT), "Features that may only move to a combination found in the data."),
    "avoid": (CONDITION, "A condition that is allowed, but only if nothing better exists."),
    "weight": (number(at_least=0), "The penalty when `avoid` applies. By default, 1."),
    "existing": (
        choice("allow", "forbid"),
        "With `allow`, the rule does not bind a row that already breaks it.",
    ),
    "because": (TEXT, "Why the rule exists, to be shown with it."),
    "override": _OVERRIDE,
}

_FEATURE = record(FEATURE_KEYS, "a feature", "{min: 18, max: 100, change: increase}")
_RULE = either(Entries, record(RULE_KEYS, "a rule", "never: age < 18"), CONDITION)

POLICY_KEYS = {
    "data": (TEXT, "A table, relative to this file, that fills in types, values and ranges."),
    "include": (_NAMES, "More policies or ontologies, relative to this file."),
    "id": (TEXT, "The column that names a row in results."),
    "others": (choice(*Change), "The `change` of every model input that is not listed."),
    "missing": (_MISSING, "Codes that mean 'no value' in every column."),
    "subject": (TEXT, "The ontology class that a record belongs to."),
    "ignore": (_NAMES, "Axioms or shapes of an ontology to leave out."),
    "override": _OVERRIDE,
    "features": (named(_FEATURE, "age: {min: 18, max: 100}"), "What a record is made of."),
    "concepts": (named(CONDITION, "senior: age > 80"), "Names for conditions and sums."),
    "rules": (named(_RULE, "adults-only: age >= 18", are_rules=True), "What every answer obeys."),
    "tests": (_UNREAD_CASES, "Cases for `ifonly test`, by name."),
}

POLICY = record(POLICY_KEYS, "a policy", "features: {age: {min: 18, max: 100}}")


def schema_text() -> str:
    """The JSON Schema for editors, as shipped in `ontology/policy.schema.json`."""
    heading = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "ifonly policy"}
    return json.dumps(heading | POLICY.schema | {"type": "object"}, indent=2) + "\n"


if __name__ == "__main__":
    print(schema_text(), end="")
