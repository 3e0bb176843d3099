"""Whether a file writes one and a half as 1.5 or as 1,5."""

from collections.abc import Collection, Mapping

from ifonly.ir.diagnostics import DataError, Diagnostic, OptionError
from ifonly.ir.origins import Origin
from ifonly.tables.cells import Survey, number_in


def decimal_marks(
    surveys: Mapping[str, Survey],
    stated: str | None,
    usual: str | None,
    expected: Collection[str],
    file: str,
) -> dict[str, str]:
    """Each column's decimal mark. A column that is left out is to stay as it was written.

    A column's own cells decide, then the other columns of numbers, then the format's `usual` mark.
    """
    if stated is not None:
        if stated not in (".", ","):
            message = f"`{stated}` is not a decimal mark"
            raise OptionError(Diagnostic("bad-option", message, "use `.` or `,`"))
        return dict.fromkeys(surveys, stated)
    elsewhere = {mark for each in surveys.values() if not each.has_text for mark in each.needs}
    marks = {}
    for name, survey in surveys.items():
        possible = set(survey.needs) or elsewhere
        if len(possible) == 1:
            [marks[name]] = possible
        elif not survey.needs and (
            survey.ambiguous is None or (usual and usual in survey.ambiguous.text)
        ):
            marks[name] = usual or "."
        elif name in expected or not (expected or survey.has_text):
            raise DataError(_doubt(name, survey, file))
    return marks


def _doubt(name: str, survey: Survey, file: str) -> Diagnostic:
    if survey.needs:
        first, second = sorted(survey.needs.values(), key=lambda each: each.line)
        return Diagnostic(
            "ambiguous-number",
            f"`{name}` has `{second.text}` here but `{first.text}` on line {first.line}, "
            "with different decimal marks",
            "write all its numbers one way, or name the right mark with `--decimal`",
            Origin(file, second.line),
        )
    assert survey.ambiguous is not None
    text = survey.ambiguous.text
    point, comma = (f"{number_in(text, mark):g}" for mark in ".,")
    return Diagnostic(
        "ambiguous-number",
        f"`{text}` in `{name}` could be {point} or {comma}, and no other cell tells which",
        f"pass `--decimal .` if it is {point}, or `--decimal ,` if it is {comma}",
        Origin(file, survey.ambiguous.line),
    )
