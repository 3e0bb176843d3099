"""The forms that a YAML value can take. Each reads a node and describes itself as JSON Schema."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fractions import Fraction
from typing import Any

from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.ir.expressions import Category, Expression
from ifonly.ir.origins import Origin
from ifonly.readers.conditions import parse_condition, parse_set_value
from ifonly.readers.literals import NUMBER, bare_category, category_key, read_number, truth_of
from ifonly.readers.mistakes import listing, mistake, suggestion
from ifonly.readers.yaml_files.nodes import Entries, Items, Node, Scalar
from ifonly.readers.yaml_files.syntax_errors import Severed

Schema = dict[str, Any]

# What other tools call our keys.
_SYNONYMS = {
    "change": ("mutable", "immutable", "actionable", "fixed", "frozen", "direction", "monotonic"),
    "min": ("range", "bounds", "minimum", "lower", "lb"),
    "max": ("maximum", "upper", "ub"),
    "values": ("categories", "levels", "choices", "domain"),
    "cost": ("weight",),
    "rules": ("constraints",),
    "features": ("columns", "variables"),
    "include": ("import", "imports", "ontology"),
    "if": ("when",),
    "because": ("description", "reason", "message", "comment"),
    "label": ("description", "name"),
}
# And what people call the values of `type` and `change`.
_OTHER_WORDS = {
    "number": ("int", "integer", "float", "real", "decimal", "numeric", "continuous"),
    "category": ("string", "str", "text", "nominal", "enum"),
    "never": ("no", "false", "none", "fixed", "frozen", "immutable"),
    "any": ("yes", "true", "both", "free", "mutable"),
    "increase": ("up",),
    "decrease": ("down",),
}


@dataclass(frozen=True, slots=True)
class Context:
    diagnostics: list[Diagnostic]
    key: Scalar | None = None  # what the value belongs to
    rule: str | None = None

    def origin(self, node: Node) -> Origin:
        # An absent value has no place of its own.
        is_absent = isinstance(node, Scalar) and not node.text and not node.style
        node = self.key if is_absent and self.key else node
        return node.document.origin(node.start, node.end, self.rule)

    def wrong(self, node: Node, wanted: str, help: str) -> PolicyError:
        subject = f"`{self.key.text}`" if self.key else "a policy"
        found = "a list" if isinstance(node, Items) else "a set of keys"
        if isinstance(node, Scalar):
            found = f"`{node.text[:60]}`" if node.text else "nothing"
        message = f"{subject} needs {wanted}, but has {found}"
        return mistake("bad-value", message, help, self.origin(node))


@dataclass(frozen=True)
class Shape:
    schema: Schema
    read: Callable[[Node, Context], Any]


@dataclass(frozen=True, slots=True)
class Entry:
    """A key with its value, which is None if it had a mistake."""

    value: Any
    key: Scalar
    node: Node
    origin: Origin  # of the value


@dataclass(slots=True)
class Record:
    entries: dict[str, Entry] = field(default_factory=dict)
    is_faulty: bool = False
    has_strays: bool = False  # unknown keys that are no plain slip for a known one
    hides_keys: bool = False  # and one of those has keys of its own

    def get(self, key: str) -> Any:
        return self.entries[key].value if key in self.entries else None


def read_entry(shape: Shape, key: Scalar, node: Node, context: Context) -> Entry:
    inner = Context(context.diagnostics, key, context.rule)
    try:
        value = None if isinstance(node, Severed) else shape.read(node, inner)
    except PolicyError as error:
        context.diagnostics.extend(error.diagnostics)
        value = None
    return Entry(value, key, node, inner.origin(node))


def _scalar(node: Node, context: Context, wanted: str, help: str) -> Scalar:
    if not isinstance(node, Scalar) or not node.text.strip():
        raise context.wrong(node, wanted, help)
    return node


def _text(node: Node, context: Context) -> str:
    return _scalar(
        node, context, "text", "write it after the colon, in quotes if need be"
    ).text.strip()


def _flag(node: Node, context: Context) -> bool:
    truth = truth_of(node.text) if isinstance(node, Scalar) else None
    if truth is None:
        raise context.wrong(node, "true or false", "write `true` or `false`")
    return truth


def _category(node: Node, context: Context) -> Category:
    line, column = node.start
    if isinstance(node, Entries) and node.document.lines[line][column:].startswith("?"):
        message = "YAML takes a bare `?` for the start of a key"
        raise mistake("needs-quotes", message, "put the whole value in quotes: '?'", node.origin)
    scalar = _scalar(node, context, "a value", "write a word or a number, in quotes if need be")
    return scalar.text if scalar.style else bare_category(scalar.text)


def _condition(node: Node, context: Context) -> Expression:
    help = "write one condition, such as `age >= 18`; join several with `and` or `or`"
    scalar = _scalar(node, context, "a condition", help)
    return parse_condition(scalar.text, locate=scalar.locator(context.rule))


def _set_value(node: Node, context: Context) -> Expression:
    scalar = _scalar(node, context, "a value", "write a category, a number or an expression")
    return parse_set_value(scalar.text, context.origin(node), scalar.locator(context.rule))


_ANY_SCALAR = {"type": ["string", "number", "boolean"]}
TEXT = Shape(_ANY_SCALAR, _text)
FLAG = Shape({"type": "boolean"}, _flag)
CATEGORY = Shape(_ANY_SCALAR, _category)
CONDITION = Shape(_ANY_SCALAR, _condition)
SET_VALUE = Shape(_ANY_SCALAR, _set_value)


def number(*, at_least: int | None = None, above: int | None = None) -> Shape:
    def read(node: Node, context: Context) -> Fraction:
        if not isinstance(node, Scalar) or not NUMBER.fullmatch(node.text.strip()):
            help = "write digits with no commas or units, such as 12500 or 0.25"
            raise context.wrong(node, "a number", help)
        value = read_number(node.text.strip(), context.origin(node))
        if at_least is not None and value < at_least:
            raise context.wrong(node, f"a number of at least {at_least}", "leave out the sign")
        if above is not None and value <= above:
            raise context.wrong(node, f"a number above {above}", "raise it, or leave the key out")
        return value

    bounds = {"minimum": at_least, "exclusiveMinimum": above}
    return Shape({"type": "number"} | {k: v for k, v in bounds.items() if v is not None}, read)


def choice(*options: str) -> Shape:
    def read(node: Node, context: Context) -> str:
        word = node.text.strip().lower() if isinstance(node, Scalar) else ""
        if word not in options:
            meant = next((each for each in options if word in _OTHER_WORDS.get(each, ())), word)
            help = suggestion(meant, options, "write one of those")
            raise context.wrong(node, f"one of {listing(options)}", help)
        return options[options.index(word)]

    return Shape({"enum": [str(option) for option in options]}, read)


def list_of(item: Shape, *, or_one: bool = False, may_be_empty: bool = False) -> Shape:
    """A list with no repeats, read as a tuple. With `or_one`, a lone item needs no brackets."""

    def read(node: Node, context: Context) -> tuple:
        if or_one and isinstance(node, Scalar):
            return () if node.is_null and may_be_empty else (item.read(node, context),)
        if not isinstance(node, Items):
            raise context.wrong(node, "a list", "write it in square brackets, as in `[a, b]`")
        if not node.items and not may_be_empty:
            message = "this list is empty"
            raise mistake("bad-value", message, "fill it, or leave the key out", node.origin)
        _check_thousands(node, context)
        values: dict[str, Any] = {}
        for part in node.items:
            value = item.read(part, context)
            if category_key(value) in values:
                message = f"`{value}` is in this list twice"
                raise mistake("duplicate-value", message, "remove one", context.origin(part))
            values[category_key(value)] = value
        return tuple(values.values())

    schema = {"type": "array", "items": item.schema, "uniqueItems": True}
    schema |= {} if may_be_empty else {"minItems": 1}
    lone = [item.schema, {"type": "null"}] if may_be_empty else [item.schema]
    return Shape({"anyOf": [schema, *lone]} if or_one else schema, read)


def _check_thousands(node: Items, context: Context) -> None:
    for first, second in zip(node.items, node.items[1:], strict=False):
        if first.end == (second.start[0], second.start[1] - 1):
            text = node.document.lines[first.end[0]][first.start[1] : second.end[1]]
            if re.fullmatch(r"-?[1-9][0-9]?,0[0-9]{2}|-?[1-9][0-9]{2},000", text):
                raise mistake(
                    "comma-in-braces",
                    "inside brackets a comma ends the value, which cuts this one in two",
                    f"write the number without commas: {text.replace(',', '')}",
                    node.document.origin(first.start, second.end, context.rule),
                )


def named(item: Shape, example: str, *, are_rules: bool = False) -> Shape:
    """Entries under names of the author's choice, read as a `Record`."""

    def read(node: Node, context: Context) -> Record:
        if node.is_null:
            return Record()
        if not isinstance(node, Entries):
            raise context.wrong(node, "names, each with its value", f"write it like `{example}`")
        record = Record()
        for key, value in node.entries:
            if not key.text.strip():
                raise context.wrong(key, "names", f"write it like `{example}`")
            inner = replace(context, rule=key.text) if are_rules else context
            entry = record.entries[key.text] = read_entry(item, key, value, inner)
            record.is_faulty |= entry.value is None
        return record

    return Shape({"type": ["object", "null"], "additionalProperties": item.schema}, read)


def record(keys: Mapping[str, tuple[Shape, str]], of: str, example: str) -> Shape:
    """Entries under known keys, each with a shape and a description, read as a `Record`."""

    def read(node: Node, context: Context) -> Record:
        if node.is_null:
            return Record()
        if not isinstance(node, Entries):
            raise context.wrong(node, "keys", f"write it like `{example}`")
        found, written = Record(), {key.text for key, _ in node.entries}
        for key, value in node.entries:
            if key.text in keys:
                entry = read_entry(keys[key.text][0], key, value, context)
                found.entries[key.text] = entry
                found.is_faulty |= entry.value is None
            else:
                context.diagnostics.append(_unknown_key(key, keys, of, context))
                found.is_faulty = True
                slips = get_close_matches(key.text.lower(), keys.keys() - written, 1, cutoff=0.75)
                if slips:
                    # Read as what was meant, so that other mistakes show in this run too.
                    quiet = (
                        context if isinstance(value, Entries) else Context([], key, context.rule)
                    )
                    found.entries[slips[0]] = read_entry(keys[slips[0]][0], key, value, quiet)
                else:
                    found.has_strays = True
                    found.hides_keys |= not isinstance(value, Scalar)
        return found

    properties = {key: {"description": text} | shape.schema for key, (shape, text) in keys.items()}
    schema = {"type": ["object", "null"], "properties": properties, "additionalProperties": False}
    return Shape(schema, read)


def _unknown_key(key: Scalar, keys: Mapping[str, Any], of: str, context: Context) -> Diagnostic:
    help = suggestion(key.text, keys, f"check the indentation; the keys are {listing(keys, 30)}")
    if ours := [each for each in keys if key.text.lower() in _SYNONYMS.get(each, ())]:
        help = f"did you mean `{ours[0]}`? {keys[ours[0]][1]}"
    elif key.text.partition(":")[0] in keys:
        help = f"put a space after the colon: `{key.text.replace(':', ': ', 1)}`"
    return Diagnostic("unknown-key", f"{of} has no key `{key.text}`", help, context.origin(key))


def either(kind: type[Node], if_so: Shape, otherwise: Shape) -> Shape:
    def read(node: Node, context: Context) -> Any:
        return (if_so if isinstance(node, kind) else otherwise).read(node, context)

    return Shape({"anyOf": [if_so.schema, otherwise.schema]}, read)
