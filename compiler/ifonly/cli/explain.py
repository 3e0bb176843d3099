"""`ifonly explain`."""

from enum import StrEnum
from typing import Annotated

import typer

from ifonly.cli import options
from ifonly.cli.messages import FAULTS_FOUND, report, tell
from ifonly.cli.options import option


class Find(StrEnum):
    BEST = "best"
    C = "c"
    S = "s"
    ALL = "all"


class Draw(StrEnum):
    UNIFORM = "uniform"
    MARGINAL = "marginal"
    EMPIRICAL = "empirical"


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    HTML = "html"
    LETTERS = "letters"


_FIND_HELP = (
    "best: one answer. c: one for each smallest set of features. s: one for each set with no "
    "needless feature. all: every counterfactual. [default: best]"
)
_WITHIN_HELP = "Offer only records from this table. With no --model, its labels are the model."
_RANGES_HELP = "Give the range that works for each number. [default: in text, html and letters]"


def explain(
    policies: options.Policies,
    *,
    model: options.Model = None,
    trust_model: options.TrustModel = False,
    rows: options.Rows,
    row: options.ChosenRows = None,
    data: options.Data = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    target: options.Target = None,
    threshold: options.Threshold = None,
    at_least: options.AtLeast = None,
    at_most: options.AtMost = None,
    find: Annotated[Find, option("--find", None, _FIND_HELP)] = Find.BEST,
    minimize: options.Minimize = options.Order.SIZE,
    limit: Annotated[
        int | None, option("--limit", "N", "The most counterfactuals to list for a row.", min=1)
    ] = None,
    max_size: options.MaxSize = None,
    time_limit: options.TimeLimit = 10,
    rule: options.Rules = None,
    within: Annotated[str | None, option("--within", "FILE", _WITHIN_HELP)] = None,
    stepwise: options.Stepwise = False,
    responsibility: options.Responsibility = False,
    reasons: Annotated[
        bool, option("--reasons", None, "Rank the reasons for the decision, fixed features too.")
    ] = False,
    resp: Annotated[
        Draw | None, option("--resp", None, "Add the Resp score, drawing values in this way.")
    ] = None,
    ranges: Annotated[bool | None, option("--ranges/--no-ranges", None, _RANGES_HELP)] = None,
    format: Annotated[
        Format | None, option("--format", None, "[default: by the ending of -o, or else text]")
    ] = None,
    template: Annotated[
        str | None, option("--template", "FILE", "Write letters from this Jinja template.")
    ] = None,
    output: options.Output = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    resume: options.Resume = False,
) -> None:
    """Say what each row would have to change to reach the target."""
    if model is None and within is None:
        raise typer.BadParameter("name the model with --model, or labelled records with --within")
    if template and format not in (None, Format.LETTERS):
        raise typer.BadParameter(
            f"--template writes letters, so it cannot go with --format {format}"
        )
    format = options.format_for(Format.LETTERS if template else format, output, Format.TEXT)

    from ifonly.reports.formats import writer_for
    from ifonly.runs.inputs import load_inputs
    from ifonly.runs.output import check_output
    from ifonly.runs.running import start_run

    check_output(output, [template])
    inputs = load_inputs(
        policies,
        model,
        rows,
        data=data,
        within=within,
        target=options.target_for(target, at_least, at_most),
        threshold=threshold,
        trust_model=trust_model,
        encoding=encoding,
        decimal=decimal,
    )
    report(inputs.explainer.policy.warnings)
    keywords = {
        "find": find.value,
        "minimize": minimize.value,
        "limit": limit,
        "max_size": max_size,
        "time_limit": time_limit,
        "rules": tuple(rule or ()),
        "responsibility": responsibility,
        "reasons": reasons,
        "resp": resp and resp.value,
        "within": inputs.within,
        "stepwise": stepwise,
        "ranges": format not in (Format.JSON, Format.CSV) if ranges is None else ranges,
    }
    write = writer_for(format.value, inputs.explainer, keywords, template, inputs.table)
    with start_run(
        inputs,
        keywords,
        output=output,
        rows=row or (),
        jobs=jobs,
        scheduler=scheduler,
        resume=resume,
        streams=format is not Format.HTML,
        tell=tell,
    ) as run:
        write(run, run.file)
    total = run.statuses.total()
    if output or not total:
        tell(run.summary())
    if invalid := run.statuses["invalid"]:
        if not output and total > 1:
            tell(f"{invalid:,} of {total:,} rows could not be explained")
        raise typer.Exit(FAULTS_FOUND)
