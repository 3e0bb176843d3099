"""Letters to customers, from the default template or the user's own."""

import re
import traceback
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, UndefinedError
from jinja2.exceptions import SecurityError
from markupsafe import Markup

from ifonly.evaluate.spelling import plain_cell
from ifonly.explaining.results import Result
from ifonly.ir.diagnostics import Diagnostic, IfonlyError, printable
from ifonly.ir.numbers import plain
from ifonly.ir.origins import Origin
from ifonly.ir.rules import CheckedPolicy
from ifonly.reports.sandbox import MOST_CHARACTERS, Sandbox, limited_steps
from ifonly.reports.story import Story, tell
from ifonly.reports.templating import template_text
from ifonly.reports.wording import Wording, listed, sentence_case
from ifonly.tables.text import FilePath, read_text

# What could drive a terminal, start a new page, or reverse the text that follows.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NAMES = ", ".join([*(part.name for part in fields(Story)), "cells", "values"])


class Letters:
    """Writes a letter for a result. A template with `.html` in its name escapes what it inserts."""

    def __init__(
        self, policy: CheckedPolicy, template: FilePath | None = None, encoding: str | None = None
    ) -> None:
        self._wording = Wording(policy)
        self._file = "letter.txt" if template is None else str(template)
        is_html = bool({".html", ".htm"} & set(Path(self._file.lower()).suffixes))
        self.page_break = '<div style="break-after: page"></div>\n' if is_html else "\f\n"
        self._source = (
            template_text(self._file)
            if template is None
            else read_text(template, encoding, limit=MOST_CHARACTERS, error=IfonlyError)
        )
        sandbox = Sandbox(
            {"sentence_case": sentence_case, "listed": listed},
            autoescape=is_html,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            finalize=_as_text,
        )
        try:
            self._template = sandbox.from_string(self._source)
        except (TemplateSyntaxError, RecursionError, SyntaxError) as failure:
            problem = getattr(failure, "message", "it is nested too deeply")
            fix = "templates are written in Jinja: `{{ value }}`, `{% for ... %}...{% endfor %}`"
            raise self._error(problem, fix, getattr(failure, "lineno", None)) from None

    def write(self, result: Result, cells: Mapping[str, Any] | None = None) -> str:
        """The letter. `cells` are the row's own columns, such as a name and an address."""
        story = tell(result, self._wording)
        context = {part.name: getattr(story, part.name) for part in fields(story)}
        context["cells"] = {
            name: _cell(cell) for name, cell in ({} if cells is None else cells).items()
        }
        context["values"] = {
            name: self._wording.value(name, value) for name, value in result.original.items()
        }
        pieces, length = [], 0
        try:
            with limited_steps():
                for piece in self._template.generate(context):
                    pieces.append(piece)
                    if (length := length + len(piece)) > MOST_CHARACTERS:
                        raise SecurityError(f"the letter passes {MOST_CHARACTERS:,} characters")
        except Exception as failure:  # a template may raise anything, as by dividing by zero
            raise self._failure(failure, result.row) from None
        return "".join(pieces)

    def _failure(self, failure: Exception, row: int) -> IfonlyError:
        frames = traceback.extract_tb(failure.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
        if isinstance(failure, UndefinedError):
            fix = f"a template is given {_NAMES}; guard what only some rows have with `{{% if %}}`"
        else:
            fix = "a template can only lay out what it is given: it cannot run Python or read files"
        return self._error(f"on row {row}, {failure}", fix, lines[-1] if lines else None)

    def _error(self, problem: str, fix: str, line: int | None) -> IfonlyError:
        source = "".join(self._source.split("\n")[line - 1 : line]) if line else None
        origin = Origin(self._file, line, source=source)
        return IfonlyError(
            Diagnostic("bad-template", f"the template fails: {problem}", fix, origin)
        )


def _cell(cell: Any) -> Any:
    value = plain_cell(cell)
    return "" if value is None else plain(value) if isinstance(value, float) else value


def _as_text(value: Any) -> Any:
    """A customer must never read `None`."""
    if value is None:
        return ""
    if isinstance(value, Markup):
        return value
    return _CONTROLS.sub(lambda found: printable(found[0]), str(value))
