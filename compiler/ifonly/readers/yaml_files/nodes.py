"""A YAML document as untyped nodes that know where they were written.

Scalars stay text, because YAML's own typing turns `no`, `010` and `1:30` into other things.
"""

from dataclasses import dataclass, field
from functools import cached_property

from ifonly.ir.origins import Origin
from ifonly.readers.condition_errors import Locate

Position = tuple[int, int]  # line and column, from 0


@dataclass(frozen=True, eq=False)
class Document:
    file: str
    lines: list[str] = field(repr=False)

    def origin(self, start: Position, end: Position, rule: str | None = None) -> Origin:
        """The span, cut off at the end of its first line."""
        line, column = start
        if line >= len(self.lines):
            line, column = len(self.lines) - 1, len(self.lines[-1])
        source = self.lines[line]
        last = end[1] if end[0] == line else len(source.rstrip())
        return Origin(self.file, line + 1, column + 1, max(last - column, 1), source, rule)


@dataclass(eq=False)
class Node:
    document: Document = field(repr=False)
    start: Position
    end: Position

    @property
    def origin(self) -> Origin:
        return self.document.origin(self.start, self.end)

    @property
    def is_null(self) -> bool:
        return False


@dataclass(eq=False)
class Scalar(Node):
    text: str
    style: str  # empty when plain; else the quote, or the sign that opens a block

    @property
    def is_null(self) -> bool:
        return not self.style and self.text in ("", "~", "null", "Null", "NULL")

    def locator(self, rule: str | None = None) -> Locate:
        """Finds spans of `text` in the file, through quotes, escapes and folded lines."""
        line, column = self.start
        if not self.style and self.end[0] == line:
            file, source = self.document.file, self.document.lines[line]
            return lambda start, end: Origin(
                file, line + 1, column + start + 1, end - start or 1, source, rule
            )

        def locate(start: int, end: int) -> Origin:
            if start >= len(self._positions):
                return self.document.origin(self.start, self.end, rule)
            last_line, last_column = self._positions[max(end - 1, start)]
            return self.document.origin(self._positions[start], (last_line, last_column + 1), rule)

        return locate

    @cached_property
    def _positions(self) -> list[Position]:
        """Where each character was written: the text's visible characters come in file order."""
        lines = self.document.lines
        line, column = self.start
        line, column = (line + 1, 0) if self.style in ("|", ">") else (line, column)
        column += self.style in ("'", '"')
        last_line = min(self.end[0], len(lines) - 1)
        positions = []
        for character in self.text:
            if not character.isspace():
                while line < last_line and lines[line].find(character, column) < 0:
                    line, column = line + 1, 0
                found = lines[min(line, last_line)].find(character, column)
                if found < 0:  # spelt by an escape
                    break
                column = found + 1
            positions.append((line, max(column - 1, 0)))
        return positions + [(line, column)] * (len(self.text) - len(positions))


@dataclass(eq=False)
class Items(Node):
    items: list[Node]


@dataclass(eq=False)
class Entries(Node):
    entries: list[tuple[Scalar, Node]]  # no key comes twice
