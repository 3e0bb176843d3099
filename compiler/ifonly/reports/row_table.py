"""The searchable table of a page, gathered on disk so that memory stays flat."""

import gzip
import weakref
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from json import dumps
from tempfile import SpooledTemporaryFile

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from ifonly.explaining.results import Result
from ifonly.ir.rules import CheckedPolicy
from ifonly.reports.audits.layout import grouping_label
from ifonly.reports.story import Story, tell
from ifonly.reports.templating import macros
from ifonly.reports.wording import Wording

_ROWS_A_BLOCK = 200
_BYTES_IN_MEMORY = 1 << 20


class RowTable:
    """Blocks of rows as the page holds them: a line of JSON for each, and their cards.

    The cards are nearly all markup, so they are compressed, and unpacked when one is opened.
    """

    def __init__(self, policy: CheckedPolicy, groups: Sequence[str] = ()) -> None:
        self._wording = Wording(policy)
        self.groups = [grouping_label(by, self._wording) for by in groups]
        self.statuses: Counter[str] = Counter()
        self._lines: list[list[object]] = []
        self._cards: list[str] = []
        self._spool = SpooledTemporaryFile(_BYTES_IN_MEMORY, "w+", encoding="ascii")  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    def add(self, result: Result, groups: Sequence[str] = ()) -> Story:
        story, best = tell(result, self._wording), result.best
        self.statuses[result.status] += 1
        name = "" if result.id is None else str(result.id)
        figures = (best.size, round(best.distance, 4)) if best else (None, None)
        self._lines.append([result.row, name, result.status, *figures, _gist(story), *groups])
        self._cards.append(str(macros().card(story)))
        if len(self._lines) == _ROWS_A_BLOCK:
            self._flush()
        return story

    def blocks(self) -> Iterator[Markup]:
        self._flush()
        self._spool.seek(0)
        yield from map(Markup, self._spool)

    def _flush(self) -> None:
        if self._lines:
            cards = b64encode(gzip.compress(dumps(self._cards).encode(), 6, mtime=0)).decode()
            block = {"lines": self._lines, "cards": cards}
            self._spool.write(f"{htmlsafe_json_dumps(block, separators=(',', ':'))}\n")
            self._lines, self._cards = [], []


def _gist(story: Story) -> str:
    parts = [story.message] if story.status == "invalid" and story.message else []
    if story.options:
        parts += [f"{each.label}: {each.old} → {each.new}" for each in story.options[0].actions]
    if story.is_blocked_by_model:
        parts.append("blocked by the model itself")
    for heading, rules in (("blocked by", story.blocked_by), ("breaks", story.breaks)):
        if rules:
            parts.append(f"{heading} {', '.join(rule.name for rule in rules)}")
    return "; ".join(parts)
