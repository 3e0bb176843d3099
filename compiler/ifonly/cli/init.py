"""`ifonly init`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ifonly.cli import options
from ifonly.cli.messages import tell
from ifonly.cli.options import option

_LEAVE_OUT_HELP = "A column that is no feature, such as the label. May be repeated."


def init(
    data: Annotated[str, typer.Argument(metavar="DATA", help="The model's training data.")],
    *,
    leave_out: Annotated[list[str] | None, option("--leave-out", "COLUMN", _LEAVE_OUT_HELP)] = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    output: Annotated[str | None, option("-o --output", "FILE", "Write the policy here.")] = None,
    force: Annotated[bool, option("--force", None, "Replace that file if it exists.")] = False,
    format: options.TextOrJson = options.Plain.TEXT,
) -> None:
    """Draft a commented policy from a table."""
    from ifonly.authoring.init.drafting import init_policy
    from ifonly.ir.diagnostics import Diagnostic, OptionError
    from ifonly.ir.origins import Origin
    from ifonly.reports.wording import counted
    from ifonly.runs.output import check_output, is_stream, open_output

    check_output(output, [data, data.rpartition(":")[0]])
    path = None if output is None or is_stream(output) else Path(output)
    if path and path.exists() and not force:
        fix = "give `-o` another name, or add `--force` to replace it"
        raise OptionError(Diagnostic("output-exists", "this file exists", fix, Origin(output)))
    folder = path.parent if path else "."
    draft = init_policy(
        data, leave_out=leave_out or (), folder=folder, encoding=encoding, decimal=decimal
    )
    if path or format is options.Plain.TEXT:
        with open_output(output) as file:
            file.write(str(draft))
    if format is options.Plain.JSON:
        print(json.dumps(draft.to_dict()))
    if path:
        features, rules = len(draft.features), len(draft.suggestions)
        tell(
            f"wrote {path}, with {counted(features, 'feature')} and {counted(rules, 'suggestion')}"
        )
