"""A draft policy, and its commented YAML."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import yaml

from ifonly.authoring.init.rules import Suggestion
from ifonly.ir.diagnostics import printable
from ifonly.ir.numbers import plain
from ifonly.ir.printing import value_text

_WIDTH = 100
_BARE = re.compile(r"[^\W\d][\w./+-]*( [\w./+-]+)*")
_YAML_WORDS = frozenset({"true", "false", "yes", "no", "on", "off", "null", "y", "n"})


@dataclass
class DraftFeature:
    name: str
    keys: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    instead: dict[str, Any] | None = None  # the keys of a formula that fits


@dataclass(frozen=True)
class DraftPolicy:
    """`str()` gives the YAML."""

    data: str | None
    rows: int
    id: str | None
    features: list[DraftFeature]
    left_out: dict[str, str]  # column, and why
    suggestions: list[Suggestion]

    def to_dict(self) -> dict[str, Any]:
        keys = ("name", "kind", "columns", "condition", "evidence")
        return {
            "policy": str(self),
            "rows": self.rows,
            "id": self.id,
            "features": [_plain(vars(each)) for each in self.features],
            "left_out": self.left_out,
            "suggestions": [{key: getattr(each, key) for key in keys} for each in self.suggestions],
        }

    def __str__(self) -> str:
        return "\n".join([*self._settings(), *self._features(), *self._rules(), ""])

    def _settings(self) -> Iterator[str]:
        yield f"# A first draft, from {self.rows:,} rows. Data cannot show what people can change:"
        yield "# give each feature a `change` (any, increase, decrease, never). Check each guess."
        if self.data:
            yield f"data: {_scalar(self.data)}"
        if self.id:
            yield f"id: {_scalar(self.id)}"
        yield "others: never  # for any input of the model that is not listed below"

    def _features(self) -> Iterator[str]:
        yield from ("", "features:")
        for feature in self.features:
            lines = _feature_lines(feature.name, feature.keys)
            note = printable("; ".join(feature.notes))
            if note and len(lines[0]) + len(note) + 4 <= _WIDTH:
                lines[0] += f"  # {note}"
            elif note:
                yield f"  # {printable(feature.name)}: {note}"
            yield from lines
            if feature.instead:
                yield "  # It seems to be computed. If so, write instead:"
                yield f"  # {_scalar(feature.name)}: {_flow(feature.instead)}"
        for name, why in self.left_out.items():
            yield printable(f"  # `{name}` is left out: {why}.")

    def _rules(self) -> Iterator[str]:
        yield ""
        if not self.suggestions:
            yield "# The data suggests no rule. One is written like `adults-only: age >= 18`."
        else:
            yield "# No row breaks these. Uncomment those that must hold, and delete the rest."
        yield "rules:"
        for each in self.suggestions:
            if each.condition is None:
                needs = "" if self.data else "; it needs `data`"
                rule = _flow({"observed": list(each.columns)})
                yield f"  # {_scalar(each.name)}: {rule}  # {each.evidence}{needs}"
            else:
                yield f"  # {_scalar(each.name)}:  # {each.evidence}"
                yield f"  #   always: {_condition(each.condition)}"


def _feature_lines(name: str, keys: dict[str, Any]) -> list[str]:
    line = f"  {_scalar(name)}: {_flow(keys)}"
    if len(line) <= _WIDTH:
        return [line]
    lines = [f"  {_scalar(name)}:"]
    for key, value in keys.items():
        lines.append(f"    {key}: {_flow(value)}")
        if len(lines[-1]) > _WIDTH and isinstance(value, dict):
            lines[-1] = f"    {key}:"
            lines += [f"      {_scalar(column)}: {_flow(each)}" for column, each in value.items()]
        elif len(lines[-1]) > _WIDTH and isinstance(value, list):
            lines[-1:] = _wrapped(f"    {key}: [", [_flow(each) for each in value])
    return lines


def _wrapped(opening: str, items: list[str]) -> list[str]:
    lines = [opening + items[0]]
    for item in items[1:]:
        if len(lines[-1]) + len(item) + 3 > _WIDTH:
            lines[-1] += ","
            lines.append(" " * len(opening) + item)
        else:
            lines[-1] += f", {item}"
    return [*lines[:-1], lines[-1] + "]"]


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_scalar(k)}: {_flow(each)}" for k, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return _scalar(value) if isinstance(value, str) else value_text(value)


def _scalar(text: str) -> str:
    is_bare = _BARE.fullmatch(text) and text.lower() not in _YAML_WORDS
    return text if is_bare else _quoted(text)


def _condition(text: str) -> str:
    if not text.isprintable():
        return _quoted(text)
    is_bare = text[0].isalpha() and ": " not in text and " #" not in text
    return text if is_bare else "'" + text.replace("'", "''") + "'"


def _quoted(text: str) -> str:
    as_is = text.isprintable()
    return yaml.safe_dump(text, default_style='"', width=math.inf, allow_unicode=as_is).strip()


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return plain(value) if isinstance(value, Fraction) else value
