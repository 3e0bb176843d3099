"""`ifonly audit`."""

from enum import StrEnum
from typing import Annotated

import typer

from ifonly.cli import options
from ifonly.cli.messages import FAULTS_FOUND, report, tell
from ifonly.cli.options import option


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    HTML = "html"


_BY_HELP = "Compare groups: `sex`, `age:30,45` for bands, or `sex+race`. May be repeated."
_LIST_HELP = "Whether the HTML page has a searchable table of the rows. [default: it has]"


def audit(
    policies: options.Policies,
    *,
    model: options.Model,
    trust_model: options.TrustModel = False,
    rows: options.Rows,
    by: Annotated[list[str] | None, option("--by", "COLUMN", _BY_HELP)] = None,
    data: options.Data = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    target: options.Target = None,
    threshold: options.Threshold = None,
    at_least: options.AtLeast = None,
    at_most: options.AtMost = None,
    minimize: options.Minimize = options.Order.SIZE,
    max_size: options.MaxSize = None,
    time_limit: options.TimeLimit = 10,
    rule: options.Rules = None,
    stepwise: options.Stepwise = False,
    responsibility: options.Responsibility = False,
    format: Annotated[
        Format | None, option("--format", None, "[default: by the ending of -o, or else text]")
    ] = None,
    list_rows: Annotated[bool, option("--list-rows/--no-list-rows", None, _LIST_HELP)] = True,
    output: options.Output = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    resume: options.Resume = False,
) -> None:
    """Report who has recourse, overall and by group."""
    from ifonly.reports.audits.auditing import sum_up
    from ifonly.reports.pairing import with_table_cells
    from ifonly.runs.inputs import load_inputs
    from ifonly.runs.running import start_run

    format = options.format_for(format, output, Format.TEXT)
    inputs = load_inputs(
        policies,
        model,
        rows,
        data=data,
        target=options.target_for(target, at_least, at_most),
        threshold=threshold,
        trust_model=trust_model,
        encoding=encoding,
        decimal=decimal,
    )
    report(inputs.explainer.policy.warnings)
    keywords = {
        "minimize": minimize.value,
        "max_size": max_size,
        "time_limit": time_limit,
        "rules": tuple(rule or ()),
        "stepwise": stepwise,
        "responsibility": responsibility,
    }
    with start_run(
        inputs, keywords, output=output, jobs=jobs, scheduler=scheduler, resume=resume, tell=tell
    ) as run:
        found = sum_up(
            with_table_cells(run, inputs.table),
            inputs.explainer,
            by or (),
            inputs.table.columns,
            list_rows=list_rows and format is Format.HTML,
        )
        found.write(run.file, format.value)
    if output:
        tell(run.summary())
    if found.invalid:
        raise typer.Exit(FAULTS_FOUND)
