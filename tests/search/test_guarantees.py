"""What the explainer promises whatever the policy: it stops, it repeats itself, it checks."""

import gc
import json
import os
import pickle
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import clingo
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import ifonly
from ifonly.evaluate.evaluator import Evaluator
from ifonly.lower.layout import Layout, Original
from ifonly.search import engine
from ifonly.solve.solver import Solver

# Fourteen pigeons in thirteen holes: no solver refutes this quickly.
PIGEONS = "1 { in(P, 1..13) } 1 :- P = 1..14. :- in(P, H), in(Q, H), P < Q."


@pytest.fixture
def forest(policy_of):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 20, (400, 4)), columns=list("abcd"))
    model = RandomForestClassifier(10, max_depth=5, random_state=0).fit(
        frame, frame.sum(axis=1) > 48
    )
    features = "".join(f"  {name}: {{min: 0, max: 19}}\n" for name in "abcd")
    policy = policy_of(f"features:\n{features}rules:\n  linked: a + b <= 2 * c + 10\n")
    return ifonly.Explainer(model, policy, target=True), frame[:30]


def advice(result):
    return result.status, [each.to_dict() for each in result.counterfactuals]


def test_a_row_gets_the_same_answer_whatever_was_solved_before(forest, monkeypatch):
    explainer, rows = forest
    forwards = [advice(explainer.explain(row, find="c")) for _, row in rows.iterrows()]
    monkeypatch.setattr(engine, "_SPARE_STATEMENTS", 0)
    fresh = pickle.loads(pickle.dumps(explainer))

    backwards = [advice(fresh.explain(row, find="c")) for _, row in rows[::-1].iterrows()]

    assert backwards[::-1] == forwards
    assert {status for status, _ in forwards} == {"optimal", "already"}


def test_threads_may_share_an_explainer(forest):
    explainer, rows = forest
    records = rows.to_dict("records")
    alone = [advice(explainer.explain(row, find="c")) for row in records]

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda row: advice(explainer.explain(row, find="c")), records))

    assert together == alone


def test_ties_go_to_the_earlier_feature_and_then_the_lower_value(policy_of, rule_model):
    policy = policy_of("features:\n  b: {min: 0, max: 10}\n  a: {min: 0, max: 10}\n")
    model = rule_model("abs(a - 5) >= 2 or abs(b - 5) >= 2")

    result = ifonly.Explainer(model, policy, target="good").explain({"a": 5, "b": 5})

    assert result.best.record == {"a": 5, "b": 3}


def test_with_no_time_nothing_is_claimed(forest):
    explainer, _ = forest

    result = explainer.explain(dict.fromkeys("abcd", 0), find="s", time_limit=1e-9)

    assert (result.status, result.complete, result.counterfactuals) == ("unknown", False, [])


def test_a_solve_that_is_told_to_stop_proves_nothing():
    polls = iter([False, False, True])

    finished = Solver(PIGEONS).solve([], lambda _: None, should_stop=lambda: next(polls, True))

    assert finished is False


def test_ctrl_c_ends_a_solve_and_leaves_the_solver_usable():
    solver = Solver(PIGEONS)
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()

    with pytest.raises(KeyboardInterrupt):
        solver.solve([], lambda _: None, should_stop=lambda: False)

    both_in_one_hole = [solver.atom("in(1,1)"), solver.atom("in(2,1)")]
    assert solver.solve(both_in_one_hole, lambda _: None, should_stop=lambda: False)


def test_a_worn_out_solver_is_freed_without_the_garbage_collector(policy_of, monkeypatch):
    monkeypatch.setattr(engine, "_SPARE_STATEMENTS", 0)
    grounded = engine.Engine(Layout(policy_of("features:\n  a: {min: 0, max: 9}\n")))
    gc.disable()
    try:
        row = grounded.open_row(Original(np.array([3.0])))
        grounded.solver.solve(row.assumptions, row.read, should_stop=lambda: False)
        first = weakref.ref(grounded.solver)
        for _ in range(5):
            row = grounded.open_row(Original(np.array([3.0])))
        assert first() is None
    finally:
        gc.enable()


def test_an_answer_that_the_evaluator_rejects_is_withheld(forest, monkeypatch):
    explainer, _ = forest
    monkeypatch.setattr(
        Evaluator, "admissible", lambda self, old, new, waived=(): np.zeros(len(new), bool)
    )

    result = explainer.explain(dict.fromkeys("abcd", 9), find="c")

    assert (result.status, result.counterfactuals) == ("unknown", [])
    assert "withheld" in result.message


@pytest.mark.parametrize("find", ["best", "c"])
def test_the_users_own_model_has_the_last_word(policy_of, find):
    frame = pd.DataFrame({"a": range(10)})
    tree = DecisionTreeClassifier().fit(frame, [0, 0, 0, 1, 1, 0, 0, 1, 1, 1])
    explainer = ifonly.Explainer(tree, policy_of("features:\n  a: {min: 0, max: 9}\n"), target=1)
    assert explainer.explain({"a": 0}, find=find).best.record == {"a": 3}
    tree.tree_.value[tree.apply(frame[3:4])] = [1, 0]

    assert explainer.explain({"a": 0}, find=find).best.record == {"a": 7}


@pytest.mark.parametrize(
    "text", ['a"). b("', "back\\slash", "%* open", "new\nline", "#script", "é∀"]
)
def test_a_users_text_stays_text_in_the_program(policy_of, text):
    name = json.dumps(text)
    policy = policy_of(
        f"features:\n  kind: {{values: [plain, {name}]}}\n"
        f"rules:\n  {name}:\n    avoid: changed(kind)\n    because: {name}\n"
    )
    table = pd.DataFrame({"kind": ["plain", text], "label": ["bad", "good"]})
    explainer = ifonly.Explainer(table, policy, target="good")
    control, shown = clingo.Control(), []

    control.add(explainer.program({"kind": "plain"}))
    control.ground()
    control.solve(on_model=lambda model: shown.extend(model.symbols(shown=True)))

    assert sorted(symbol.name for symbol in shown) == ["action", "becomes"]
    assert explainer.explain({"kind": "plain"}).best.record == {"kind": text}


def test_products_far_beyond_32_bits_are_exact(policy_of, rule_model):
    policy = policy_of(
        "features:\n"
        "  price: {min: 0, max: 900000000, step: 10000}\n"
        "  count: {min: 0, max: 50000, change: never}\n"
    )
    model = rule_model("price * count > 12345678901234.5")

    result = ifonly.Explainer(model, policy, target="good").explain(
        {"price": 0.125, "count": 49999}
    )

    assert (result.status, result.best.record["price"]) == ("optimal", 246920000)


def test_a_formula_meets_a_threshold_exactly(policy_of, rule_model):
    policy = policy_of(
        "features:\n"
        "  debt: {min: 0, max: 50000, step: 1}\n"
        "  pay: {min: 1000, max: 90000, step: 500, change: never}\n"
        "  burden: {formula: debt / pay}\n"
    )
    explainer = ifonly.Explainer(rule_model("burden * 3 <= 1"), policy, target="good")

    best = explainer.explain({"debt": 20000, "pay": 30000}).best

    assert best.actions["debt"].new == 10000
    assert best.consequences["burden"].rule == "formula(burden)"


@pytest.mark.parametrize(
    "options",
    [{"find": "x"}, {"limit": 0}, {"max_size": -1}, {"time_limit": 0}, {"minimise": "size"}],
)
def test_a_senseless_option_is_refused_with_a_fix(forest, options):
    with pytest.raises(ifonly.IfonlyError) as raised:
        forest[0].explain(dict.fromkeys("abcd", 0), **options)

    assert [each.code for each in raised.value.diagnostics] == ["bad-option"]
    assert next(iter(options)) in raised.value.diagnostics[0].message


def test_numbers_that_only_move_together_are_ruled_out_as_steps_all_at_once(policy_of, rule_model):
    policy = policy_of(
        "features:\n"
        + "".join(f"  {name}: {{min: 0, max: 50000}}\n" for name in ("debt", "cash"))
        + "".join(f"  {name}: {{type: boolean}}\n" for name in "xyz")
        + "rules:\n  paid-from-cash: delta(debt) == delta(cash)\n"
    )
    explainer = ifonly.Explainer(rule_model("debt < 20000 or (x and y and z)"), policy)

    result = explainer.explain(
        {"debt": 30000, "cash": 40000, **dict.fromkeys("xyz", 0)}, stepwise=True
    )

    assert (result.status, result.best.steps) == ("optimal", ["x", "y", "z"])
