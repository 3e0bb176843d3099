"""`ifonly verify`."""

import json
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from ifonly.cli import options
from ifonly.cli.messages import FAULTS_FOUND, report
from ifonly.cli.options import option

_ADVICE_HELP = "ifonly's JSON or CSV, DiCE's JSON, or a table of changed records."
_ROWS_HELP = "The originals, if the counterfactuals do not hold them."


def verify(
    policies: options.Policies,
    *,
    counterfactuals: Annotated[str, option("--counterfactuals", "FILE", _ADVICE_HELP)],
    rows: Annotated[str | None, option("--rows", "FILE", _ROWS_HELP)] = None,
    model: options.Model = None,
    trust_model: options.TrustModel = False,
    data: options.Data = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    target: options.Target = None,
    threshold: options.Threshold = None,
    at_least: options.AtLeast = None,
    at_most: options.AtMost = None,
    format: options.TextOrJson = options.Plain.TEXT,
    output: options.Output = None,
) -> None:
    """Say which counterfactuals are still admissible and accepted, and why not."""
    from ifonly.authoring.verifying import verifying
    from ifonly.authoring.verifying.verdicts import tally_text, verdict_text
    from ifonly.models.loading import load_model
    from ifonly.reports.wording import Wording
    from ifonly.runs.inputs import load_inputs
    from ifonly.runs.output import open_output

    inputs = load_inputs(policies, rows=rows, data=data, encoding=encoding, decimal=decimal)
    report(inputs.policy.warnings)
    named = [counterfactuals, model, model and model.rpartition(":")[0]]
    # What a model's own code prints must not end up among the verdicts.
    with open_output(output, [*inputs.files, *named]) as file, redirect_stdout(sys.stderr):
        verdicts = verifying.verify(
            counterfactuals,
            inputs.policy,
            model and load_model(model, trust=trust_model, encoding=encoding, decimal=decimal),
            originals=rows,
            target=options.target_for(target, at_least, at_most),
            threshold=threshold,
            encoding=encoding,
            decimal=decimal,
        )
        wording = Wording(inputs.policy)
        for verdict in verdicts:
            if format is options.Plain.JSON:
                print(json.dumps(verdict.to_dict(), default=str), file=file)
            else:
                print(verdict_text(verdict, wording), file=file)
        if format is options.Plain.TEXT:
            print(f"\n{tally_text(verdicts, has_model=model is not None)}", file=file)
    if any(verdict.status != "holds" for verdict in verdicts):
        raise typer.Exit(FAULTS_FOUND)
