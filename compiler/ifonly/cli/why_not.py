"""`ifonly why-not`."""

import json
import os
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from ifonly.cli import options
from ifonly.cli.messages import report
from ifonly.cli.options import option

_SET_HELP = "The changes to try, one or more: --set age=85 fit=true."


def why_not(
    policies: options.Policies,
    *,
    rows: Annotated[str, option("--rows", "FILE", "The records that the row is one of.")],
    changes: Annotated[list[str], option("--set", "NAME=VALUE", _SET_HELP)],
    row: options.Row = None,
    model: options.Model = None,
    trust_model: options.TrustModel = False,
    data: options.Data = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    target: options.Target = None,
    threshold: options.Threshold = None,
    at_least: options.AtLeast = None,
    at_most: options.AtMost = None,
    time_limit: options.TimeLimit = 10,
    format: options.TextOrJson = options.Plain.TEXT,
) -> None:
    """Try a change to a row: what follows, what it breaks, and what more it would take."""
    from ifonly.authoring.what_ifs import answering
    from ifonly.runs.inputs import load_inputs

    # An option takes one word, so the further ones arrive among the policies.
    further = [each for each in policies if "=" in each and not os.path.exists(each)]
    files = [each for each in policies if each not in further]
    if not files:
        raise typer.BadParameter("name a policy before --set")
    wanted = _assignments([*changes, *further])
    inputs = load_inputs(files, rows=rows, data=data, encoding=encoding, decimal=decimal)
    report(inputs.policy.warnings)
    # What a model's own code prints must not end up in the answer.
    with redirect_stdout(sys.stderr):
        answer = answering.why_not(
            inputs.policy,
            inputs.table.row(row or 0),
            wanted,
            options.model_for(model, trust_model, encoding, decimal),
            target=options.target_for(target, at_least, at_most),
            threshold=threshold,
            time_limit=time_limit,
        )
    if format is options.Plain.JSON:
        print(json.dumps({"row": row or 0} | answer.to_dict(), default=str))
    else:
        print(answer.text(f"Row {row or 0}"))


def _assignments(words: list[str]) -> dict[str, str]:
    changes: dict[str, str] = {}
    for word in words:
        name, sign, value = word.partition("=")
        if not (name.strip() and sign):
            raise typer.BadParameter(f"{word!r} is not of the form NAME=VALUE", param_hint="--set")
        if changes.setdefault(name.strip(), value) != value:
            raise typer.BadParameter(f"{name!r} is given two values", param_hint="--set")
    return changes
