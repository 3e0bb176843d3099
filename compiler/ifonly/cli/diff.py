"""`ifonly diff`."""

import json
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from ifonly.cli import options
from ifonly.cli.messages import FAULTS_FOUND
from ifonly.cli.options import option


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A YAML policy or an ontology.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The one that is to replace it.")],
    *,
    data: options.Data = None,
    model: options.Model = None,
    trust_model: options.TrustModel = False,
    rows: options.Rows = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    target: options.Target = None,
    threshold: options.Threshold = None,
    at_least: options.AtLeast = None,
    at_most: options.AtMost = None,
    jobs: options.Jobs = 1,
    time_limit: options.ProofTime = 60,
    strict: Annotated[
        bool, option("--strict", None, "Fail unless the two are proved to mean the same.")
    ] = False,
    format: options.TextOrJson = options.Plain.TEXT,
) -> None:
    """Compare what two policies mean: equivalent, stricter, looser or neither.

    With --model and --rows, also say who gains or loses recourse.
    """
    from ifonly.authoring.diffing import diffing
    from ifonly.policy import load_policy

    if rows is None:
        table = None
        policies = [load_policy(x, data, encoding=encoding, decimal=decimal) for x in (old, new)]
    else:
        from ifonly.runs.inputs import load_inputs

        inputs = [
            load_inputs([each], rows=rows, data=data, encoding=encoding, decimal=decimal)
            for each in (old, new)
        ]
        table, policies = inputs[1].table, [each.policy for each in inputs]
    # What a model's own code prints must not end up in the report.
    with redirect_stdout(sys.stderr):
        found = diffing.diff(
            policies[0],
            policies[1],
            options.model_for(model, trust_model, encoding, decimal),
            table,
            target=options.target_for(target, at_least, at_most),
            threshold=threshold,
            time_limit=time_limit,
            jobs=jobs,
        )
    print(json.dumps(found.to_dict(), default=str) if format is options.Plain.JSON else found)
    if strict and not found.is_same:
        raise typer.Exit(FAULTS_FOUND)
