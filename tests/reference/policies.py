"""Small policies, and how they and their records are written for ifonly.

A record is a dict from each feature's name to its value, or None.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction

import pandas as pd
import yaml

from tests.reference.language import plain, text_of, walk

NUMBER_KEYS = {
    "min": "minimum",
    "max": "maximum",
    "step": "step",
    "max_increase": "max_increase",
    "max_decrease": "max_decrease",
    "cost": "cost",
    "scale": "scale",
}


@dataclass
class Feature:
    name: str
    kind: str  # boolean, category, ordinal or number
    values: tuple = ()  # labels for a category, ranks for an ordinal
    cells: tuple = ()  # how the feature's own column spells each value, if it has such a column
    # The 0/1 columns: for a number, each with its half-open interval, and else with its values.
    indicators: dict = field(default_factory=dict)
    edges: tuple = ()  # where each rank but the first starts, for buckets and numeric levels
    declaration: dict = field(default_factory=dict)  # the YAML keys that give all of the above
    minimum: Fraction | None = None
    maximum: Fraction | None = None
    step: Fraction | None = None
    change: str = "any"
    max_increase: Fraction | None = None
    max_decrease: Fraction | None = None
    formula: tuple | None = None
    cost: Fraction | None = None
    scale: Fraction | None = None
    may_be_missing: bool = False
    missing_code: object = None
    fill: bool = False

    @property
    def domain(self):
        """The values that it could be given, or None if they are no finite list."""
        if self.kind != "number":
            return None if self.formula else list(self.values)
        if self.formula or None in (self.minimum, self.maximum, self.step):
            return None
        first, last = math.ceil(self.minimum / self.step), math.floor(self.maximum / self.step)
        return [multiple * self.step for multiple in range(first, last + 1)]

    def to_cells(self, value):
        cells = {}
        if self.kind == "number" or self.cells:
            if value is None:
                cells[self.name] = math.nan if self.missing_code is None else self.missing_code
            elif self.kind == "number":
                cells[self.name] = float(value)
            else:
                cells[self.name] = self.cells[self.values.index(value)]
        for column, when in self.indicators.items():
            if self.kind == "number":
                cells[column] = int(value is not None and when[0] <= value < when[1])
            else:
                cells[column] = math.nan if value is None else int(value in when)
        return cells

    def to_yaml(self):
        keys = dict(self.declaration)
        for key, attribute in NUMBER_KEYS.items():
            if getattr(self, attribute) is not None:
                keys[key] = plain(getattr(self, attribute))
        if self.change != "any":
            keys["change"] = self.change
        if self.formula:
            keys["formula"] = text_of(self.formula)
        if self.missing_code is not None:
            keys["missing"] = [self.missing_code]
        if self.fill:
            keys["fill"] = True
        return keys


@dataclass
class Rule:
    name: str
    kind: str  # always, never, then, set, observed or avoid
    condition: tuple | None = None  # for `then` and `set`, the `if`
    then: tuple | None = None
    assignments: dict = field(default_factory=dict)
    observed: tuple = ()
    weight: Fraction = Fraction(1)
    allows_existing: bool = False

    @property
    def expressions(self):
        return [each for each in (self.condition, self.then, *self.assignments.values()) if each]

    def to_yaml(self):
        if self.kind == "observed":
            keys = {"observed": list(self.observed)}
        elif self.kind == "then":
            keys = {"if": text_of(self.condition), "then": text_of(self.then)}
        elif self.kind == "set":
            keys = {"if": text_of(self.condition)} if self.condition else {}
            keys["set"] = {name: _assigned(value) for name, value in self.assignments.items()}
        else:
            keys = {self.kind: text_of(self.condition)}
        if self.weight != 1:
            keys["weight"] = plain(self.weight)
        if self.allows_existing:
            keys["existing"] = "allow"
        return keys["always"] if list(keys) == ["always"] else keys


def _assigned(value):
    return yaml.safe_load(value[2]) if value[0] == "literal" else text_of(value)


@dataclass
class Policy:
    """Formulas come after the features that they read."""

    features: list
    rules: list = field(default_factory=list)
    data: list | None = None  # records, for `observed`

    def __getitem__(self, name):
        return next(feature for feature in self.features if feature.name == name)

    @property
    def formulas(self):
        return [feature for feature in self.features if feature.formula]

    def to_cells(self, record):
        cells = {}
        for feature in self.features:
            cells |= feature.to_cells(record[feature.name])
        return cells

    def to_frame(self, records):
        frame = pd.DataFrame([self.to_cells(record) for record in records])
        # A text column stays one when all its cells are empty, and no other becomes one.
        text = [each.name for each in self.features if each.cells and type(each.cells[0]) is str]
        mixed = [name for name in frame if frame[name].dtype == object]
        return frame.astype(dict.fromkeys(mixed, float) | dict.fromkeys(text, object))

    def to_yaml(self):
        nodes = [part for rule in self.rules for each in rule.expressions for part in walk(each)]
        sections = {
            "features": {feature.name: feature.to_yaml() for feature in self.features},
            "concepts": {node[1]: text_of(node[2]) for node in nodes if node[0] == "concept"},
            "rules": {rule.name: rule.to_yaml() for rule in self.rules},
        }
        document = {key: section for key, section in sections.items() if section}
        return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=1000)
