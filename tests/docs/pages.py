"""Reads the examples out of a Markdown page."""

import re
import textwrap
from dataclasses import dataclass

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

_FENCE = re.compile(
    r"^(?P<indent> *)(?P<fence>`{3,})(?P<language>[\w-]*)(?P<info>[^\n`]*)\n"
    r"(?P<text>.*?)^(?P=indent)(?P=fence) *$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Block:
    line: int
    language: str
    title: str | None
    text: str


def blocks_in(page):
    for match in _FENCE.finditer(page):
        title = re.search(r'title="([^"]+)"', match["info"])
        text = textwrap.dedent(match["text"]) if match["indent"] else match["text"]
        yield Block(
            page.count("\n", 0, match.start()) + 1, match["language"], title and title[1], text
        )


def prose_of(page):
    return _FENCE.sub("", page)


def commands_in(console):
    """Each command of a console block, with the lines of output shown below it."""
    for part in re.split(r"^\$ ", console, flags=re.MULTILINE)[1:]:
        command, *shown = re.sub(r"\\\n\s*", " ", part).splitlines()
        yield command, shown


def first_unmatched(shown, output):
    """The first shown line that does not appear, in order, in the output. `...` is anything."""
    remaining = (" ".join(line.split()) for line in output.splitlines())
    for line in shown:
        words = " ".join(line.split())
        if words not in ("", "..."):
            pattern = ".*".join(re.escape(part.strip()) for part in words.split("..."))
            if not any(re.fullmatch(pattern, actual) for actual in remaining):
                return line
    return None
