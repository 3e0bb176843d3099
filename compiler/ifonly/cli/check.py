"""`ifonly check`."""

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from ifonly.cli import options
from ifonly.cli.messages import FAULTS_FOUND, UNUSABLE_INPUT, report, tell
from ifonly.cli.options import option

_REASONER_HELP = "Have HermiT confirm what was made of an ontology. Needs Java."


def check(
    policies: options.Policies,
    *,
    data: options.Data = None,
    model: options.Model = None,
    trust_model: options.TrustModel = False,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    strict: Annotated[bool, option("--strict", None, "Fail on warnings too.")] = False,
    watch: Annotated[
        bool, option("--watch", None, "Check again whenever a file is saved.")
    ] = False,
    reasoner: Annotated[bool, option("--reasoner", None, _REASONER_HELP)] = False,
    time_limit: options.ProofTime = 60,
    format: options.TextOrJson = options.Plain.TEXT,
) -> None:
    """Prove what is wrong with a policy: contradictions, idle rules, values out of reach."""
    from ifonly.authoring.checking import checking
    from ifonly.authoring.checking.findings import Finding
    from ifonly.ir.diagnostics import IfonlyError
    from ifonly.policy import load_policy

    def run(files: set[str | Path]) -> int:
        """Checks once, and adds the files that it read."""
        try:
            policy = load_policy(policies, data, encoding=encoding, decimal=decimal)
            files.update(policy.files)
            # What a model's own code prints must not end up among the findings.
            with redirect_stdout(sys.stderr):
                loaded = options.model_for(model, trust_model, encoding, decimal)
                outcome = checking.check(policy, loaded, reasoner=reasoner, time_limit=time_limit)
        except IfonlyError as error:
            files.update(each.file for each in error.diagnostics if each.file)
            if format is options.Plain.TEXT:
                report(error.diagnostics)
            findings, status = list(map(Finding.of, error.diagnostics)), UNUSABLE_INPUT
        else:
            if format is options.Plain.TEXT:
                print(outcome)
            findings = [*outcome, outcome.summary]
            status = 0 if outcome.passed(strict) else FAULTS_FOUND
        for finding in findings if format is options.Plain.JSON else ():
            print(json.dumps(finding.to_dict()))
        return status

    if not watch:
        raise typer.Exit(run(set()))
    # `model.py:name` and `book.xlsx:Sheet` name a part of a file.
    named = [name for each in (data, model) if each for name in (each, each.rpartition(":")[0])]
    _watch(run, {*policies, *filter(None, named)})


def _watch(run: Callable[[set[str | Path]], int], files: set[str | Path]) -> NoReturn:
    from ifonly.authoring.checking.watching import stamps_of, wait_for_save

    while True:
        # Taken beforehand, so that a save during a long check is not missed.
        seen = stamps_of(files)
        run(files)
        seen = stamps_of(files) | seen
        sys.stdout.flush()
        tell("watching for changes; press Ctrl-C to stop")
        wait_for_save(seen)
        print(file=sys.stderr)
