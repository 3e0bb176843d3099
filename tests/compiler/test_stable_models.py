"""The printed program, run by clingo alone, against the brute force."""

import clingo
import numpy as np
import pytest

import ifonly
from ifonly.emit.text import policy_text
from ifonly.lower.layout import Layout
from ifonly.search.engine import Engine
from tests.reference.problems import TARGET, load, random_problem, seeds

EXACT_FAMILIES = ["tree", "table"]


def refused(seed, family):
    problem = random_problem(seed, family)
    return problem, ifonly.Explainer(problem.model, load(problem.policy), target=TARGET)


def run_alone(text, *options):
    messages, models = [], []
    control = clingo.Control(list(options), logger=lambda _, message: messages.append(message))
    control.add(text)
    control.ground()
    control.solve(on_model=lambda model: models.append(model.symbols(shown=True)))
    assert messages == []
    return models


@pytest.mark.parametrize("family", EXACT_FAMILIES)
@pytest.mark.parametrize("seed", seeds(30))
def test_stable_models_are_exactly_the_admissible_counterfactuals(seed, family):
    problem, explainer = refused(seed, family)
    policy, codec = explainer.policy, explainer.codec
    goal = explainer.model.goal(explainer.target, policy)
    layout = Layout(policy, goal, codec, counted=range(len(policy.features)))
    engine = Engine(layout)
    row = engine.open_row(layout.originals(codec.read(problem.row), np.array([0]))[0])
    models = []

    engine.solver.solve(
        row.assumptions, lambda is_true: models.append(row.read(is_true)), should_stop=lambda: False
    )

    expected = problem.answers.counterfactuals
    frame = problem.policy.to_frame([each.record for each in expected] or [problem.old])
    wanted = [
        (repr(codes.tolist()), tuple(sorted(policy.positions[name] for name in each.actions)))
        for each, codes in zip(expected, codec.read(frame).codes + 0.0, strict=False)
    ]
    found = [(repr((codes + 0.0).tolist()), actions) for codes, actions in models]
    assert sorted(found) == sorted(wanted), str(problem)


@pytest.mark.parametrize("family", [*EXACT_FAMILIES, "logistic"])
@pytest.mark.parametrize("seed", seeds(12))
def test_the_optimum_of_the_printed_program_is_the_answer(seed, family):
    problem, explainer = refused(seed, family)
    minimize = ("size", "distance")[seed % 2]
    result = explainer.explain(problem.row, minimize=minimize, blocked_by=False)

    models = run_alone(explainer.program(problem.row, minimize=minimize), "--heuristic=Domain")

    assert bool(models) == bool(problem.answers.counterfactuals), str(problem)
    if result.best:
        shown = {name: [] for name in ("action", "consequence", "becomes", "digit")}
        for symbol in models[-1]:
            shown[symbol.name].append(symbol.arguments)
        assert {name.string for (name,) in shown["action"]} == set(result.best.actions)
        assert {name.string for (name,) in shown["consequence"]} == set(result.best.consequences)
        moves = result.best.actions | result.best.consequences
        for name, value in shown["becomes"]:
            assert value.string.lower() == str(moves[name.string].new).lower()


def test_a_policy_alone_prints_each_rule_under_its_name_and_line(examples):
    path = examples / "hiring" / "policy.yaml"
    policy = ifonly.load_policy(path)

    text = policy_text(policy)

    assert policy.rules
    for rule in policy.rules:
        under = text.partition(f"% rule {rule.name} ({rule.origin.file}:{rule.origin.line})")[2]
        assert f'broken("{rule.name}") :- ' in under.partition("\n\n")[0]
    assert run_alone(text)
