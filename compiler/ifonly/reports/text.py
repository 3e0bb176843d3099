"""A result as plain text, for a terminal or a file."""

from collections.abc import Iterator, Sequence

from ifonly.explaining.results import Result
from ifonly.ir.diagnostics import printable
from ifonly.ir.rules import CheckedPolicy
from ifonly.reports.story import Option, Score, Story, tell
from ifonly.reports.wording import Wording, counted, sentence_case


def result_text(result: Result, policy: CheckedPolicy, route: str | None = None) -> str:
    """The result for a person to read, with no final newline. `route` is `Explainer.route`."""
    story = tell(result, Wording(policy))
    body = [*_body(story), *([route] if route else [])]
    return safe_lines([_heading(story), *indented(body)])


def safe_lines(lines: Sequence[str]) -> str:
    """Joins lines so that no name or cell in them can add a line or drive the terminal."""
    return "\n".join(printable(line).rstrip() for line in lines)


def indented(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def aligned(rows: Sequence[Sequence[str]], numeric_from: int = 1) -> list[str]:
    """A table's lines. Columns from `numeric_from` on are set to the right."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if place >= numeric_from else cell.ljust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    ]


def _outcome(decision: str, score: str | None) -> str:
    return f"{decision} (score {score})" if score else decision


def _heading(story: Story) -> str:
    if story.decision is None:
        return story.title
    return f"{story.title}: {_outcome(story.decision, story.score)}"


def _body(story: Story) -> Iterator[str]:
    for rule in story.breaks:
        yield f"As it stands, this row breaks {rule}."
    for number, option in enumerate(story.options, 1):
        if len(story.options) == 1:
            yield from _option(option)
        else:
            yield f"Option {number}"
            yield from indented(list(_option(option)))
    yield story.verdict
    yield from filter(None, (story.message and sentence_case(story.message), story.caveat))
    if story.blocked_by:
        yield f"{story.obstacle}:"
        yield from indented([f"- {rule}" for rule in story.blocked_by])
    elif story.obstacle:
        yield story.obstacle
    if story.if_waived:
        yield f"If {'that' if len(story.blocked_by) == 1 else 'those'} were waived:"
        yield from indented(list(_option(story.if_waived)))
    yield from _scores("Responsibility", story.responsibility)
    yield from _scores("Resp", story.resp)
    yield from _scores("Reasons for the decision", story.reasons)


def _option(option: Option) -> Iterator[str]:
    outcome = _outcome(option.decision, option.score)
    if option.actions:
        order = ", in this order" if option.ordered else ""
        yield f"To get {outcome}, make {counted(len(option.actions), 'change')}{order}:"
    else:
        yield f"To get {outcome}, no action is needed."
    for number, action in enumerate(option.actions, 1):
        mark = f"{number}." if option.ordered else "-"
        yield f"  {mark} {sentence_case(str(action))}"
        if action.range:
            yield f"  {' ' * len(mark)} What works: {action.range}"
    if option.consequences:
        yield "What follows:"
    for change in option.consequences:
        yield f"  - {change.label} goes from {change.old} to {change.new}, by {change.rule}"
    for rule in option.avoided:
        yield f"This goes against the preference {rule}."


def _scores(heading: str, scores: list[Score] | None) -> Iterator[str]:
    if scores:
        yield f"{heading}:"
        table = aligned(
            [(each.label, f"{each.score:.3g}", each.reason or "") for each in scores], 3
        )
        yield from indented(table)
    elif scores is not None:
        yield f"{heading}: no feature scores above 0."
