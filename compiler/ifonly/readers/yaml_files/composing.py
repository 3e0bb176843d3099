"""YAML text into nodes. Nothing is constructed, so a file can run no code."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.readers import limits
from ifonly.readers.mistakes import mistake
from ifonly.readers.yaml_files.nodes import Document, Entries, Items, Node, Position, Scalar
from ifonly.readers.yaml_files.syntax_errors import quoted, split_by_comma, syntax_error
from ifonly.tables.text import read_text

_LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
# Text pasted from a web page has non-breaking spaces. Only one inside a name may be meant.
_LAYOUT_NBSP = re.compile(r"(?<!\w)\xa0|\xa0(?!\w)")
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")


def compose_file(path: Path, diagnostics: list[Diagnostic], encoding: str | None = None) -> Node:
    try:
        text = read_text(path, encoding, limit=limits.FILE_CHARACTERS, error=PolicyError)
    except PolicyError as error:
        (reason,) = error.diagnostics
        if reason.code == "wrong-encoding" and encoding is None:
            reason = replace(reason, help="save it as UTF-8; `--encoding` is only for tables")
        raise PolicyError(reason) from None
    return compose(text, str(path), diagnostics)


def compose(text: str, file: str, diagnostics: list[Diagnostic]) -> Node:
    """The file's one document. Mistakes that leave it readable go to `diagnostics`."""
    text = unicodedata.normalize("NFC", text)  # as tables are, so that `é` is one letter in both
    text = _LAYOUT_NBSP.sub(" ", text)
    document = Document(file, _LINE_BREAK.split(text))
    try:
        return _Composer(document, yaml.parse(text, _LOADER), diagnostics).only_document()
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # libyaml reads ahead, and has a limit of its own
            raise _too_large(Node(document, (0, 0), (0, 0))) from None
        raise syntax_error(document, error) from None


def _position(mark: Any) -> Position:
    return mark.line, mark.column


class _Composer:
    """PyYAML's composer recurses without a limit, and lets a repeated key win."""

    def __init__(self, document: Document, events: Iterator, diagnostics: list[Diagnostic]) -> None:
        self.document, self.events, self.diagnostics = document, events, diagnostics
        self.anchors: dict[str, tuple[Node, int]] = {}
        self.count = 0  # of nodes, as if every alias were written out

    def only_document(self) -> Node:
        starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        roots = (self.node(next(self.events), 0) for _ in starts)
        written = (root for root in roots if not root.is_null)
        first, second = next(written, None), next(written, None)
        if second is not None:
            message = "a second YAML document starts here"
            help = "remove the `---` above, or move this part to a file named under `include`"
            raise mistake("yaml-syntax", message, help, second.origin)
        return first or Scalar(self.document, (0, 0), (0, 0), "", "")

    def node(self, event: Any, depth: int) -> Node:
        place = self.document, _position(event.start_mark), _position(event.end_mark)
        if isinstance(event, yaml.AliasEvent):
            return self.alias(str(event.anchor), Node(*place))
        before = self.count
        self.count += 1 + (len(event.value) // 8 if isinstance(event, yaml.ScalarEvent) else 0)
        if depth > limits.YAML_DEPTH or self.count > limits.YAML_NODES:
            raise _too_large(Node(*place))
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            message = "YAML takes a leading `!` for a tag, and a policy has none"
            raise mistake("yaml-syntax", message, "to negate, write `not`", Node(*place).origin)
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            node = Scalar(*place, event.value, event.style or ('"' if event.tag else ""))
        else:
            parts = []
            while not isinstance(inner := next(self.events), yaml.CollectionEndEvent):
                parts.append(self.node(inner, depth + 1))
            place = *place[:2], _position(inner.end_mark)
            if isinstance(event, yaml.SequenceStartEvent):
                node = Items(*place, parts)
            else:
                node = Entries(*place, self.entries(parts, bool(event.flow_style)))
        if event.anchor:
            self.anchors[event.anchor] = node, self.count - before
        return node

    def alias(self, anchor: str, place: Node) -> Node:
        if anchor not in self.anchors:
            message = f"`*{anchor}` repeats a part marked `&{anchor}`, but none ends before it"
            raise mistake("yaml-syntax", message, "mark that part, or use quotes", place.origin)
        node, size = self.anchors[anchor]
        self.count += size
        if self.count > limits.YAML_NODES:
            raise _too_large(place)
        return node

    def entries(self, parts: list[Node], in_braces: bool) -> list[tuple[Scalar, Node]]:
        own: dict[str, tuple[Scalar, Node]] = {}
        merged: dict[str, tuple[Scalar, Node]] = {}
        pairs = list(zip(parts[::2], parts[1::2], strict=True))
        for key, value in split_by_comma(pairs, self.diagnostics) if in_braces else pairs:
            if not isinstance(key, Scalar):
                help = f"if it is meant as text, write {quoted('...')} around it"
                raise mistake("yaml-syntax", "a key must be a name", help, key.origin)
            if key.text == "<<" and not key.style:
                merged = _merged(value) | merged
            elif key.text in own:
                first = own[key.text][0].origin.line
                message = f"`{key.text}` is given twice; the first is on line {first}"
                help = "keep one of them, or rename one"
                self.diagnostics.append(Diagnostic("duplicate-key", message, help, key.origin))
                _keep_both(own, key, value)
            else:
                own[key.text] = key, value
        return list((merged | own).values())


def _keep_both(own: dict[str, tuple[Scalar, Node]], key: Scalar, value: Node) -> None:
    """Keep the names under a repeated `features:`, or each use of them would be an error too."""
    first_key, first = own[key.text]
    if key.text in ("features", "concepts") and isinstance(first, Entries):
        more = value.entries if isinstance(value, Entries) else []
        both = {name.text: (name, entry) for name, entry in first.entries + more}
        own[key.text] = first_key, Entries(first.document, first.start, first.end, [*both.values()])


def _merged(value: Node) -> dict[str, tuple[Scalar, Node]]:
    merged: dict[str, tuple[Scalar, Node]] = {}
    for part in value.items if isinstance(value, Items) else [value]:
        if not isinstance(part, Entries):
            message = "`<<` copies keys, and this has none"
            raise mistake("yaml-syntax", message, "write `<<: *name`", part.origin)
        merged = {key.text: (key, entry) for key, entry in part.entries} | merged
    return merged


def _too_large(place: Node) -> PolicyError:
    return mistake(
        "policy-too-large",
        "the file is too large or too deeply nested",
        f"with its aliases written out, a file may have {limits.YAML_NODES:,} parts, "
        f"nested {limits.YAML_DEPTH} deep",
        place.origin,
    )
