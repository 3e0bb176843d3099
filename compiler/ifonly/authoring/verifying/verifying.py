"""Whether counterfactuals are still admissible, and still accepted."""

import os
from collections import Counter
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from ifonly.authoring.verifying.advice import AdviceReader
from ifonly.authoring.verifying.judging import Judge
from ifonly.authoring.verifying.verdicts import Verdict
from ifonly.ir.diagnostics import DataError, Diagnostic, OptionError
from ifonly.ir.origins import Origin
from ifonly.models.importing import import_model
from ifonly.policy import Policy

_BATCH = 2000


def verify(
    counterfactuals: Any,
    policy: Policy,
    model: Any = None,
    *,
    originals: Any = None,
    target: Any = None,
    threshold: float | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> list[Verdict]:
    """A verdict for each counterfactual, in order. With no model, only the rules are checked.

    `counterfactuals` are ifonly's results or DiCE's explanations, as objects or saved, or a table
    of changed records, which needs a table of `originals`.
    """
    if model is None and (target is not None or threshold is not None):
        message = "a target means nothing without a model"
        raise OptionError(Diagnostic("bad-option", message, "name the model too"))
    advice = AdviceReader(policy, originals, encoding, decimal).read(counterfactuals)
    first = list(islice(advice, 1))
    policy = policy.for_rows(name for each in first for name in each.original)
    imported = None if model is None else import_model(model, policy)
    policy = policy.for_model(imported.columns) if imported else policy
    judge, advice = Judge(policy, imported, target, threshold), chain(first, advice)
    verdicts = []
    ranks: Counter[tuple[int, str]] = Counter()
    while batch := list(islice(advice, _BATCH)):
        for verdict in judge.verdicts(batch):
            ranks[key := (verdict.row, str(verdict.id))] += 1
            verdicts.append(replace(verdict, rank=ranks[key]))
    if not verdicts:
        is_file = isinstance(counterfactuals, str | os.PathLike)
        origin = Origin(os.fspath(counterfactuals) if is_file else None)
        fix = "check that this is the right file: rows with no answer hold none"
        raise DataError(
            Diagnostic("bad-advice", "there is no counterfactual to verify", fix, origin)
        )
    return verdicts
