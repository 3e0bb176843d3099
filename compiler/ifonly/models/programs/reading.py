"""Reading an `.lp` file, with clingo's errors placed in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ifonly.ir.diagnostics import Diagnostic, ModelError
from ifonly.ir.origins import Origin
from ifonly.models.errors import model_error
from ifonly.models.programs import process
from ifonly.models.programs.terms import LARGEST_INTEGER, STRING, WORD, Spelling
from ifonly.readers.limits import FILE_CHARACTERS
from ifonly.tables.text import read_text

_COMMENT_OR_STRING = re.compile(rf"%\*.*?(?:\*%|\Z)|%[^\n]*|{STRING}", re.DOTALL)
_PLACE = r"<block>:(\d+):(\d+)(?:-(\d+)(:\d+)?)?: "
_WHOLE_NUMBERS = "clingo has only whole numbers: declare `decimals(rate, 2).` and write 3.5 as 350"


class Statement(NamedTuple):
    kind: str
    line: int
    head: str  # the whole of anything but a rule
    body: tuple[str, ...]

    def __str__(self) -> str:
        if self.kind != "Rule":
            return self.head
        return f"{self.head} :- {'; '.join(self.body)}." if self.body else f"{self.head}."


@dataclass(frozen=True)
class ProgramClassifier:
    file: str
    lines: tuple[str, ...]  # as written
    statements: tuple[Statement, ...]
    spelling: Spelling

    def place(self, statement: Statement) -> Origin:
        return Origin(self.file, statement.line, source=self.lines[statement.line - 1])


def read_program(path: Path, encoding: str | None = None) -> ProgramClassifier:
    text = read_text(path, encoding, limit=FILE_CHARACTERS, error=ModelError)
    # Text copied from a page often has these for spaces.
    text = _outside_strings(text, "\xa0", " ")
    file, lines = str(path), text.split("\n")
    if faults := list(_hazards(file, text, lines)):
        raise ModelError(*faults)
    try:
        parsed, errors = process.ask_clingo("parse", text)
    except process.Runaway:
        raise runaway(file, "to read the program") from None
    if errors:
        raise ModelError(*dict.fromkeys(_placed(file, lines, each) for each in errors))
    definitions = (re.match(rf"#const ({WORD}) = (.*)\.", head) for _, _, head, _ in parsed)
    spelling = Spelling({each[1]: each[2] for each in definitions if each})
    statements = tuple(
        Statement(kind, line, spelling.unified(head), tuple(map(spelling.unified, body)))
        for kind, line, head, body in parsed
    )
    return ProgramClassifier(file, tuple(lines), statements, spelling)


def runaway(file: str, task: str) -> ModelError:
    room = f"{process.SECONDS:g} seconds or {process.MOST_BYTES / 2**30:g} GB"
    return model_error(
        "runaway-program",
        f"clingo needed more than {room} {task}",
        "look for a rule that feeds itself, such as `n(X + 1) :- n(X).`, or a very long interval",
        Origin(file),
    )


def _outside_strings(text: str, old: str, new: str) -> str:
    return re.sub(f"{STRING}|{old}", lambda match: new if match[0] == old else match[0], text)


def _hazards(file: str, text: str, lines: list[str]) -> Iterator[Diagnostic]:
    """What clingo must never be shown, and what it would misread without a word."""

    def fault(match: re.Match[str], code: str, message: str, help: str) -> Diagnostic:
        line = text.count("\n", 0, match.start())
        column = match.start() - text.rfind("\n", 0, match.start())
        origin = Origin(file, line + 1, column, len(match[0]), lines[line])
        return Diagnostic(code, message, help, origin)

    # Comments count too: safety should not rest on our finding their ends just as clingo does.
    if match := re.search(r"#(script|include)", text):
        message = f"a classifier may not hold `{match[0]}`, even in a comment"
        help = "it could run code or read other files: put all the rules in this one"
        yield fault(match, "unsafe-program", message, help)
        return
    code = _COMMENT_OR_STRING.sub(lambda each: " " * len(each[0]), text)
    if match := re.search("\0", text) or re.search(r"[^\x00-\x7f]", code):
        help = 'put names and categories between straight quotes, as in `"Zürich"`'
        yield fault(match, "bad-program", f"clingo cannot read the character {match[0]!r}", help)
    if match := re.search(r"(?<![\w'])\d+\.\d+(?![\d\s]*[{<#])", code):
        yield fault(match, "bad-program", f"{match[0]} is not a whole number", _WHOLE_NUMBERS)
    for match in re.finditer(r"(?<![\w'])\d{10,}", code):
        if float(match[0]) > LARGEST_INTEGER:
            message = f"clingo's numbers end at {LARGEST_INTEGER:,}"
            help = "count in larger units: `decimals(income, -3).` gives thousands"
            yield fault(match, "bad-program", message, help)
            return


def _placed(file: str, lines: list[str], report: str) -> Diagnostic:
    origin, first = Origin(file), re.search(_PLACE, report)
    if first:
        line = min(int(first[1]), len(lines))
        written = lines[line - 1].encode()  # clingo counts bytes
        column = len(written[: int(first[2]) - 1].decode(errors="ignore")) + 1
        length = int(first[3]) - int(first[2]) if first[3] and not first[4] else 1
        origin = Origin(file, line, column, length, lines[line - 1])
    if unsafe := re.findall(r"note: '([^#].*)' is unsafe", report):
        message = f"nothing gives `{unsafe[0]}` its values"
        help = f"add an atom that does, such as `value(age, {unsafe[0]})`, outside any `not`"
        return Diagnostic("bad-program", message, help, origin)
    message = " ".join(re.sub(f"{_PLACE}(error: )?", "", report).split())
    help = "correct the rule; a common cause is a missing full stop after the one before"
    return Diagnostic("bad-program", f"clingo says: {message}", help, origin)
