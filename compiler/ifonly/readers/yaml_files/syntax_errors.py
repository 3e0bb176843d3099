"""YAML's traps, explained with the line that would work."""

import re
from collections.abc import Iterator

import yaml

from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.readers.mistakes import mistake
from ifonly.readers.yaml_files.nodes import Document, Node, Scalar

_ENTRY = re.compile(r"""\s*(?P<key>[^\s:#{\["'][^:#]*):\s+(?P<value>\S.*?)\s*$""")
_ONE_QUOTED = re.compile(r"""("([^"\\]|\\.)*"|'([^']|'')*')\s*(#.*)?""")
_BRACED_LIST = re.compile(r"""\w+:\s+(?P<value>[^\s\[{"',][^:\[{]*\[[^\]]*\][^,}]*)""")
_BARE_INTERVAL = re.compile(
    r"(?<=:\s)\s*(?P<value>\[[^][(),]+,[^][(),]+\)|\([^][(),]+,[^][(),]+\])"
)
_UNREADABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")


def quoted(text: str) -> str:
    """The text as a YAML scalar."""
    return "'" + text.replace("'", "''") + "'"


def syntax_error(document: Document, error: yaml.YAMLError) -> PolicyError:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return _control_character(document)
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    for line in (mark.line for mark in marks if mark.line < len(document.lines)):
        if trap := _trap(document.lines[line]):
            start, end, code, message, help = trap
            return mistake(code, message, help, document.origin((line, start), (line, end)))
    context, mark = error.context or "", marks[0]
    help = "check the indentation here and on the line above, and put a space after each `:`"
    if "flow" in context or "quoted" in context:
        mark, help = marks[-1], "close this bracket or quote, and put commas between its parts"
    elif "simple key" in context:
        mark, help = marks[-1], "write `key: value`, with a space after the colon"
    origin = document.origin((mark.line, mark.column), (mark.line, mark.column + 1))
    return mistake("yaml-syntax", f"this is not valid YAML: {error.problem}", help, origin)


def _trap(source: str) -> tuple[int, int, str, str, str] | None:
    if tab := re.match(r" *(\t+)", source):
        return *tab.span(1), "yaml-syntax", "a tab cannot indent YAML", "indent with spaces"
    if source.startswith("```"):
        return 0, 3, "yaml-syntax", "this is a Markdown fence", "delete it, and the one at the end"
    source = source[:2000]
    if interval := _BARE_INTERVAL.search(source):
        return _needs_quotes(interval, "YAML takes the interval's square bracket for a list")
    if mark := re.search(r"[:\[,]\s*(?P<value>\?)\s*([,\]}]|$)", source):
        return _needs_quotes(mark, "YAML takes a bare `?` for the start of a key")
    if not (entry := _ENTRY.match(source)):
        return None
    value = entry["value"]
    if value[0] == "{":
        if inner := re.compile(r"\w+:\s+(?P<value>`[^}]*)").search(source):
            return _needs_quotes(inner, "YAML does not let a value start with a backtick")
        inner = _BRACED_LIST.search(source, entry.start("value"))
        return inner and _needs_quotes(inner, "inside braces, YAML takes `[` for a list of its own")
    if value[0] in "`@%":
        return _needs_quotes(entry, f"YAML does not let a value start with {value[0]}")
    if value[0] in "\"'":
        closed = _ONE_QUOTED.match(value) and not _ONE_QUOTED.fullmatch(value)
        return (
            _needs_quotes(entry, "YAML ends the value at its first pair of quotes")
            if closed
            else None
        )
    if value[0] != "[" and re.search(r":(\s|$)", value):
        return _needs_quotes(entry, "YAML takes the colon in this value for the end of a key")
    return None


def _needs_quotes(found: re.Match[str], message: str) -> tuple[int, int, str, str, str]:
    value = found["value"].rstrip()
    start = found.start("value")
    help = f"put the whole value in quotes: {quoted(value)}"
    return start, start + len(value), "needs-quotes", message, help


def _control_character(document: Document) -> PolicyError:
    places = ((n, _UNREADABLE.search(source)) for n, source in enumerate(document.lines))
    line, column = next(((n, found.start()) for n, found in places if found), (0, 0))
    return mistake(
        "yaml-syntax",
        "the file holds a control character",
        "remove it, or save the file as UTF-8 text",
        document.origin((line, column), (line, column + 1)),
    )


class Severed(Node):
    """A value that a comma cut in two. That was reported, so readers pass over it."""


def split_by_comma(
    pairs: list[tuple[Node, Node]], diagnostics: list[Diagnostic]
) -> Iterator[tuple[Node, Node]]:
    """The entries in braces, less the keys that are really the rest of the value before them."""
    at = 0
    while at < len(pairs):
        key, value = pairs[at]
        at, end = at + 1, value.end
        if isinstance(value, Scalar) and value.text and not value.style:
            while at < len(pairs) and _is_remainder(*pairs[at], line=value.start[0]):
                at, end = at + 1, pairs[at][0].end
        if end != value.end:
            value = Severed(value.document, value.start, end)
            diagnostics.append(_comma_in_braces(value))
        yield key, value


def _is_remainder(key: Node, value: Node, line: int) -> bool:
    has_no_value = isinstance(value, Scalar) and not value.text and not value.style
    if not (has_no_value and isinstance(key, Scalar) and key.end[0] == line):
        return False
    rest = key.document.lines[line][key.end[1] : key.end[1] + 40]
    return ":" not in key.text and not rest.lstrip().startswith(":")


def _comma_in_braces(value: Node) -> Diagnostic:
    whole = value.document.lines[value.start[0]][value.start[1] : value.end[1]]
    if re.fullmatch(r"-?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?", whole):
        help = f"write the number without commas: {whole.replace(',', '')}"
    elif re.fullmatch(r"-?[0-9]+,[0-9]+", whole):
        help = f"write the number with a decimal point: {whole.replace(',', '.')}"
    else:
        help = f"put the whole value in quotes, {quoted(whole)}, or give each key a value"
    message = "inside braces a comma ends the value, which cuts this one in two"
    return Diagnostic("comma-in-braces", message, help, value.origin)
