"""A program as a model. Predictions come from clingo, on the program and one record's facts."""

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ifonly.evaluate.records import Codec
from ifonly.ir.origins import Origin
from ifonly.models.errors import model_error
from ifonly.models.families.reading import counted
from ifonly.models.fingerprints import fingerprint
from ifonly.models.forms import Goal, Model, NotCompilable, OpaqueGoal, Prediction, ProgramGoal
from ifonly.models.programs import process
from ifonly.models.programs.grounding import GroundProgram
from ifonly.models.programs.interface import columns_of, interface_of, labels_of
from ifonly.models.programs.reading import ProgramClassifier, runaway
from ifonly.models.programs.terms import Spelling
from ifonly.models.targets import Target
from ifonly.readers.mistakes import listing

if TYPE_CHECKING:
    from ifonly.policy import Policy


def import_program(program: ProgramClassifier, policy: "Policy") -> Model:
    labels, columns = labels_of(program), columns_of(program, policy)
    completed = policy.for_model(columns)
    interface, codec = interface_of(program, completed), Codec(completed)
    text = "\n".join(map(str, program.statements))

    def predict(frame: pd.DataFrame) -> Prediction:
        rows = codec.read(frame)
        records = []
        for index in range(len(rows)):
            values = codec.values(rows, index)
            given = (name for name in interface.features if values[name] is not None)
            records.append(" ".join(f"{interface.atom(name, values[name])}." for name in given))
        distinct = list(dict.fromkeys(records))
        try:
            answers = process.ask_clingo("label", text, distinct)
        except process.Runaway:
            raise runaway(program.file, "to label one record") from None
        found = dict(zip(distinct, map(partial(_label, program), distinct, answers), strict=True))
        return Prediction(np.array([found[each] for each in records], dtype=object))

    def goal(target: Target, policy: "Policy") -> Goal:
        return _goal(program, target, policy, np.zeros((0, len(policy.features))))

    rules = sum(statement.kind == "Rule" for statement in program.statements)
    return Model(
        description=f"answer-set program of {counted(rules, 'rule')}",
        columns=columns,
        labels=labels,
        predict=predict,
        fingerprint=fingerprint(text),
        goal=goal,
    )


def _goal(
    program: ProgramClassifier, target: Target, policy: "Policy", originals: np.ndarray
) -> Goal:
    try:
        ground = GroundProgram(interface_of(program, policy), policy, originals)
    except NotCompilable as refusal:
        return OpaqueGoal(str(refusal))
    labels = np.array([_named(term) for term in ground.labels], dtype=object)
    reached = target.reached(Prediction(labels)).tolist()
    wanted = tuple(atom for atom, ok in zip(ground.labels.values(), reached, strict=True) if ok)

    def covering(originals: np.ndarray) -> Goal:
        return goal if ground.covers(originals) else _goal(program, target, policy, originals)

    goal = ProgramGoal(ground.conditions, tuple(ground.rules), wanted, ground.names, covering)
    return goal


def _named(term: str) -> Hashable:
    value = Spelling({}).read(term)
    return term if value is None else value


def _label(program: ProgramClassifier, facts: str, answers: list[tuple[str, ...]]) -> Hashable:
    """None if the program has no answer set, or no label in it."""
    if len(answers) <= 1 and all(len(labels) <= 1 for labels in answers):
        return _named(answers[0][0]) if answers and answers[0] else None
    terms = dict.fromkeys(term for labels in answers for term in labels or ("no label",))
    raise model_error(
        "ambiguous-label",
        f"the program gives {listing(terms)} to one record: {facts}",
        "make the labels exclude each other, as in `label(no) :- not label(yes).`",
        Origin(program.file),
    )
