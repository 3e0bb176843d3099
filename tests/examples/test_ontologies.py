from itertools import product

import pandas as pd
import pytest

from ifonly import Explainer, load_policy
from ifonly.models.loading import load_model


def test_hiring_gives_the_same_answers_in_owl_and_in_yaml(examples):
    folder = examples / "hiring"
    cells = product([False, True], "FM", [70, 100, 101, 130, None], [28, 69, 70, 80, 81])
    rows = pd.DataFrame(cells, columns=["fit", "gender", "weight", "age"]).assign(applicant="A")

    def answers(name):
        model = load_model(str(folder / "classifier.yaml"))
        explainer = Explainer(model, load_policy(folder / name), target="hired")
        return [each.to_dict() | {"provenance": None} for each in explainer.explain_many(rows)]

    from_owl = answers("hiring.ttl")

    assert from_owl == answers("policy.yaml")
    assert {each["status"] for each in from_owl} == {"already", "optimal", "impossible"}


def test_advice_to_patients_keeps_their_cholesterol_consistent(examples):
    folder = examples / "diabetes"
    model, rows = load_model(str(folder / "model.py")), pd.read_csv(folder / "rows.csv")
    explainer = Explainer(model, load_policy(folder / "clinic.ttl"), target="slow")

    results = list(explainer.explain_many(rows))

    assert not any(each.breaks for each in results)
    assert {each.status for each in results} <= {"already", "optimal", "impossible"}
    advised = [(rows.loc[r.row], each.record) for r in results for each in r.counterfactuals]
    moved = [(old, new) for old, new in advised if new["s1"] != old["s1"]]
    assert moved
    for old, new in moved:
        assert new["s1"] - new["s2"] - new["s3"] == pytest.approx(old.s1 - old.s2 - old.s3, abs=0.5)
        assert new["s4"] == pytest.approx(new["s1"] / new["s3"], abs=0.005)
