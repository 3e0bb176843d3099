"""Where something was written."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Origin:
    """A span of a file. Lines and columns count from 1, and are None where a syntax has none."""

    file: str | None = None
    line: int | None = None
    column: int | None = None
    length: int = 1
    source: str | None = None  # the whole source line, or an axiom in Manchester style
    rule: str | None = None

    def __str__(self) -> str:
        if not self.file and not self.line:
            return ""  # a column alone is no place, and the caret shows it
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)


NOWHERE = Origin()
