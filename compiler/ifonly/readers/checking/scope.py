"""The names that a condition may use."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic, nearest
from ifonly.ir.features import Feature, Indicator, Kind
from ifonly.ir.origins import Origin
from ifonly.ir.printing import name_text, value_text
from ifonly.readers.draft import ConceptDraft
from ifonly.readers.mistakes import listing

_NUMERIC = (ex.Number, ex.Arithmetic, ex.Call, ex.Count, ex.Rank)
# Each suggestion searches every name, and nobody reads a thousand of them.
_MOST_SUGGESTIONS = 100


@dataclass
class Scope:
    features: Mapping[str, Feature]
    concepts: Mapping[str, ConceptDraft] = field(default_factory=dict)
    faulty: frozenset[str] = frozenset()  # declared with a mistake that was already reported
    unlisted: tuple[str, ...] = ()  # columns of the data or the model that are no features
    spelt_by_data: frozenset[str] = frozenset()  # the author never chose their categories' case
    is_partial: bool = False
    has_unseen_columns: bool = False  # `others` covers columns of which nothing is known yet
    _suggestions: dict[str, str | None] = field(default_factory=dict)

    @cached_property
    def indicators(self) -> dict[str, tuple[Feature, Indicator]]:
        groups = ((each, each.group) for each in self.features.values() if each.group)
        return {i.column: (feature, i) for feature, group in groups for i in group.indicators}

    def knows(self, name: str) -> bool:
        return any(
            name in each for each in (self.features, self.indicators, self.concepts, self.faulty)
        )

    def kind_of(self, node: ex.Expression) -> Kind:
        """The kind of a checked expression."""
        if isinstance(node, ex.Name):
            return self.features[node.name].kind
        if isinstance(node, ex.Text):
            return Kind.CATEGORY
        return Kind.NUMBER if isinstance(node, _NUMERIC) else Kind.BOOLEAN

    def categorical(self, node: ex.Expression) -> Feature | None:
        """The category or ordinal that a checked expression names."""
        is_named = isinstance(node, ex.Name) and self.kind_of(node) in (Kind.CATEGORY, Kind.ORDINAL)
        return self.features[node.name] if isinstance(node, ex.Name) and is_named else None

    def unknown(self, name: str, origin: Origin, beside: Feature | None = None) -> Diagnostic:
        """Why a name is not in scope. `beside` is a feature that it was compared with."""
        if whole := self._hyphenated(origin):
            message = f"`{whole[0]}` is read as a subtraction"
            help = f"put the name in backticks, and the condition in quotes: '`{whole[0]}` ...'"
            return Diagnostic("unknown-name", message, help, whole[1])
        if name in self.unlisted:
            message = f"`{name}` is a column, but not a feature of the policy"
            help = "list it under `features`, or cover all unlisted columns with `others: never`"
            return Diagnostic("unknown-name", message, help, origin)
        message = f"there is no feature or concept called `{name}`"
        return Diagnostic("unknown-name", message, self._help(name, beside), origin)

    @cached_property
    def _names(self) -> list[str]:
        return [*self.features, *self.indicators, *self.faulty, *self.concepts, *self.unlisted]

    def _help(self, name: str, beside: Feature | None) -> str:
        if beside and beside.kind is Kind.BOOLEAN and name.lower() in ("yes", "no"):
            return "write `true` or `false`"
        if beside and (category := nearest(name, map(str, beside.values))):
            return f"a category needs quotes: {value_text(category)}"
        if name.lower() in ("null", "none", "nan", "na"):
            return "to ask whether x has no value, write `missing(x)`"
        if name not in self._suggestions and len(self._suggestions) < _MOST_SUGGESTIONS:
            self._suggestions[name] = nearest(name, self._names)
        if match := self._suggestions.get(name):
            return f"did you mean `{match}`?" + (
                " It needs backticks" * (name_text(match) != match)
            )
        if self.has_unseen_columns:
            return f"if it is an input of the model, list it: `{name}: {{change: never}}`"
        known = f"; the features are {listing(self.features)}" if self.features else ""
        return f"list it under `features`, or put it in quotes if it is a category{known}"

    def _hyphenated(self, origin: Origin) -> tuple[str, Origin] | None:
        """The known name with hyphens that the span is a part of."""
        if origin.source and origin.column:
            at = origin.column - 1
            for run in re.compile(r"\w+(?:-\w+)+").finditer(
                origin.source, max(at - 99, 0), at + 99
            ):
                if run.start() <= at < run.end() and run.group() in self._names:
                    return run.group(), replace(origin, column=run.start() + 1, length=len(run[0]))
        return None
