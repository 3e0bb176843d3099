"""`ifonly test`."""

import json
from typing import Annotated

import typer

from ifonly.cli import options
from ifonly.cli.messages import FAULTS_FOUND, report
from ifonly.cli.options import option


def test(
    policies: options.Policies,
    *,
    data: options.Data = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    strict: Annotated[
        bool, option("--strict", None, "Also fail if there is a rule that no case exercises.")
    ] = False,
    format: options.TextOrJson = options.Plain.TEXT,
) -> None:
    """Run the cases under `tests:`, in the policy or in a further file."""
    from ifonly.authoring.cases.running import run_tests
    from ifonly.policy import load_policy

    policy = load_policy(policies, data, encoding=encoding, decimal=decimal)
    report(policy.warnings)
    outcome = run_tests(policy)
    print(json.dumps(outcome.to_dict()) if format is options.Plain.JSON else outcome)
    if not outcome.passed or (strict and outcome.unexercised):
        raise typer.Exit(FAULTS_FOUND)
