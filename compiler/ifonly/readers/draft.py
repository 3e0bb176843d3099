"""What a reader hands over: declarations as written, before names and types are checked."""

from dataclasses import dataclass, field
from typing import Any

from ifonly.ir.diagnostics import Diagnostic
from ifonly.ir.expressions import Expression
from ifonly.ir.origins import NOWHERE, Origin
from ifonly.ir.rules import Rule

_DESCRIPTIVE = ("label", "term")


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
    decimal_places: int = 0  # as written in `min` and `max`: 1.0 has one
    is_faulty: bool = False  # a mistake in it was reported, so its uses are not judged
    is_unlisted: bool = False  # it is a feature by way of `others`

    @property
    def is_stated(self) -> bool:
        return any(not each.is_guess for key, each in self.keys.items() if key not in _DESCRIPTIVE)

    def get(self, key: str) -> Any:
        return self.keys[key].value if key in self.keys else None

    def stated(self, key: str) -> Any:
        """The key's value, unless it is only a guess."""
        return None if key not in self.keys or self.keys[key].is_guess else self.keys[key].value

    def place(self, *keys: str) -> Origin:
        """Where the first of these keys was written, or else the feature's name."""
        origins = (self.keys[key].origin for key in keys if key in self.keys)
        return next((each for each in origins if each.file), self.origin)


@dataclass(frozen=True, slots=True)
class ConceptDraft:
    """A named expression. With a `refusal` instead, using the name is that error."""

    name: str
    expression: Expression | None
    origin: Origin = NOWHERE
    refusal: Diagnostic | None = None
    overrides: bool = False

    @property
    def is_typed_out(self) -> bool:
        """Whether an author wrote it. An ontology's many classes are checked only when used."""
        return self.expression is not None and self.expression.origin.column is not None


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
    # Each spelling that would bind a term, with the column that stands in for it meanwhile.
    awaited: dict[str, str | None] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    is_partial: bool = False  # some of it could not be read, so absent names are no news

    def get(self, key: str) -> Any:
        return self.settings[key].value if key in self.settings else None
