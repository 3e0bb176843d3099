"""What a reader hands over: declarations as written, before names and types are checked."""

from dataclasses import dataclass, field
from typing import Any

from ifonly.ir.diagnostics import Diagnostic
from ifonly.ir.expressions import Expression
from ifonly.ir.origins import NOWHERE, Origin
from ifonly.ir.rules import Rule


@dataclass(frozen=True, slots=True)
class Setting:
    value: Any
    origin: Origin = NOWHERE
    overrides: bool = False
    # A guess, such as a type read off an XSD range, yields to anything stated.
    is_guess: bool = False


@dataclass(slots=True)
class FeatureDraft:
    """A feature's keys, named as in YAML.

    Numbers are fractions, lists are tuples, `formula` is an expression, `type` and `change` are
    a `Kind` and a `Change`. `one_hot` and `thermometer` are a tuple of columns, or a dict from
    column to a category, an `Interval` or a fraction.
    """

    name: str
    keys: dict[str, Setting] = field(default_factory=dict)
    origin: Origin = NOWHERE


@dataclass(frozen=True, slots=True)
class ConceptDraft:
    """A named expression. With a `refusal` instead, using the name is that error."""

    name: str
    expression: Expression | None
    origin: Origin = NOWHERE
    refusal: Diagnostic | None = None
    overrides: bool = False


@dataclass(frozen=True, slots=True)
class Binding:
    """What became of an ontology's term or axiom."""

    subject: str  # the term or the axiom, with labels
    outcome: str  # such as "column `age`", or "says nothing about the record"
    is_term: bool
    origin: Origin = NOWHERE


@dataclass(slots=True)
class Draft:
    settings: dict[str, Setting] = field(default_factory=dict)  # top-level keys, named as in YAML
    features: list[FeatureDraft] = field(default_factory=list)
    concepts: list[ConceptDraft] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    overriding_rules: set[str] = field(default_factory=set)
    bindings: list[Binding] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
