"""Every kind of explanation beside a brute force, for every family, compiled and as a black box.

IFONLY_SEEDS=2000 runs more problems, and IFONLY_SEEDS=117:118 runs one.
"""

from dataclasses import replace
from random import Random

import pytest

import ifonly
from ifonly.models.forms import OpaqueGoal
from tests.reference import comparing, variants
from tests.reference.brute_force import every_record
from tests.reference.more_families import EVERY_FAMILY, problem_of
from tests.reference.problems import load, seeds
from tests.reference.random_features import random_record

pytestmark = pytest.mark.filterwarnings("ignore:Feature .* is constant")
CASES = {f"{seed}-{EVERY_FAMILY[seed % len(EVERY_FAMILY)]}": seed for seed in seeds(18)}


class Subject:
    """A problem with data, and an explainer for each of the two routes."""

    def __init__(self, seed, family):
        self.problem, target = problem_of(seed, family)
        policy, old, random = self.problem.policy, self.problem.old, Random(seed)
        records = every_record(policy, old)
        self.sample = random.choices(records, k=len(records) // 2)
        self.sample += [random_record(random, policy, untidy=True) for _ in range(10)]
        # Data would give a domain to a feature that has none, and rows to an `observed` rule.
        self.has_data = all(each.domain or each.change != "never" for each in policy.features)
        if self.has_data and not policy.data:
            policy.data = [*self.sample, old]
        loaded = load(policy)
        self.compiled = ifonly.Explainer(self.problem.model, loaded, target=target)
        opaque = replace(self.compiled.model, goal=lambda *_: OpaqueGoal("it is hidden"))
        self.hidden = ifonly.Explainer(opaque, loaded, target=target)
        self.plans = variants.Plans(self.problem)
        self.is_refused = self.problem.answers.status() != "already"

    def explain(self, **options):
        """The result, which must be the same by both routes."""
        compiled, hidden = (
            each.explain(self.problem.row, time_limit=None, **options)
            for each in (self.compiled, self.hidden)
        )
        assert _advice(hidden) == _advice(compiled)
        assert hidden.resp == (compiled.resp and pytest.approx(compiled.resp))
        return compiled


def _advice(result):
    found = [*result.counterfactuals, *filter(None, [result.if_waived])]
    moves = [(each.actions, each.consequences, each.ranges, each.steps) for each in found]
    scores = result.responsibility, result.reasons
    return result.status, result.complete, moves, scores, result.blocked_by


@pytest.fixture(scope="module", params=CASES)
def subject(request):
    return Subject(CASES[request.param], request.param.partition("-")[2])


@pytest.fixture
def problem(subject):
    print(subject.problem)
    return subject.problem


@pytest.mark.parametrize("minimize", ["size", "distance"])
def test_the_best_answer_wins_its_ties_and_has_its_ranges(subject, problem, minimize):
    result = subject.explain(minimize=minimize, ranges=True, blocked_by=minimize == "size")

    comparing.assert_best(problem, result, minimize)
    if result.best:
        match = comparing.assert_valid(problem, result.best)
        assert result.best.ranges == variants.ranges(subject.plans, match)
        comparing.assert_wins_ties(problem, match, minimize)
    elif result.status == "impossible" and minimize == "size":
        comparing.assert_blocked_by(problem, result)


@pytest.mark.parametrize(("find", "minimize"), [("c", "size"), ("s", "distance")])
def test_explanations_and_responsibility(subject, problem, find, minimize):
    expected = getattr(problem.answers, f"{find}_explanations") if subject.is_refused else ()

    result = subject.explain(find=find, minimize=minimize, responsibility=True, blocked_by=False)

    comparing.assert_explanations(problem, result, expected, minimize)
    if subject.is_refused:
        comparing.assert_responsibility(problem, result.responsibility)


@pytest.mark.parametrize("minimize", ["size", "distance"])
def test_all_counterfactuals_come_best_first(subject, problem, minimize):
    result = subject.explain(find="all", limit=8, minimize=minimize, blocked_by=False)

    left = problem.answers.counterfactuals if subject.is_refused else []
    for found in result.counterfactuals:
        best = min(left, key=lambda each: each.cost(minimize))
        comparing.assert_as_good(problem, found, best, minimize)
        record = comparing.assert_valid(problem, found, left).record
        left = [each for each in left if each.record != record]
    assert result.complete == (not left)
    assert len(result.counterfactuals) == 8 or not left


def test_reasons_are_responsibility_without_the_limits(subject, problem):
    scores = variants.without_limits(problem).answers.responsibility if subject.is_refused else {}

    result = subject.explain(reasons=True, blocked_by=False)

    ranked = sorted(scores.items(), key=lambda pair: -pair[1])
    expected = [(name, float(score)) for name, score in ranked if score]
    assert [(each["feature"], each["score"]) for each in result.reasons] == expected


@pytest.mark.parametrize("distribution", ["uniform", "marginal", "empirical"])
def test_resp(subject, problem, distribution):
    if distribution != "uniform" and not problem.policy.data:
        with pytest.raises(ifonly.IfonlyError, match="comes from data"):
            subject.explain(resp=distribution)
        return
    expected = variants.resp(subject.plans, distribution, problem.policy.data or ())

    result = subject.explain(resp=distribution, blocked_by=False)

    assert result.complete
    assert result.resp == pytest.approx(
        {name: float(score) * subject.is_refused for name, score in expected.items()}
    )


@pytest.mark.parametrize("minimize", ["size", "distance"])
def test_stepwise_plans(subject, problem, minimize):
    narrowed = variants.stepwise(problem)
    by_size = minimize == "size"

    result = subject.explain(
        stepwise=True, minimize=minimize, ranges=True, responsibility=by_size, blocked_by=by_size
    )

    comparing.assert_best(narrowed, result, minimize)
    if result.best:
        match = comparing.assert_valid(narrowed, result.best)
        assert result.best.steps == variants.first_order(subject.plans, match)
        assert result.best.ranges == variants.ranges(subject.plans, match, result.best.steps)
    if by_size and subject.is_refused:
        comparing.assert_responsibility(narrowed, result.responsibility)
    if by_size and result.status == "impossible":
        comparing.assert_blocked_by(narrowed, result)


@pytest.mark.parametrize("stepwise", [False, True])
def test_within_a_sample(subject, problem, stepwise):
    narrowed = variants.within(variants.stepwise(problem) if stepwise else problem, subject.sample)
    frame = problem.policy.to_frame(subject.sample).assign(note="no feature")

    result = subject.compiled.explain(
        problem.row, within=frame, find="s", responsibility=True, stepwise=stepwise, time_limit=None
    )

    assert result.status == narrowed.answers.status()
    if subject.is_refused:
        comparing.assert_explanations(narrowed, result, narrowed.answers.s_explanations)
        comparing.assert_responsibility(narrowed, result.responsibility)
    if result.status == "impossible":
        comparing.assert_blocked_by(narrowed, result)


@pytest.mark.parametrize(
    "options",
    [{"find": "s"}, {"minimize": "distance"}, {"responsibility": True, "resp": "uniform"}],
    ids=lambda options: next(iter(options)),
)
def test_a_black_box_short_of_time_claims_only_what_is_true(subject, problem, clock, options):
    records = Random(str(problem)).choice([15, 30, 60, 120, 250])
    answers, hidden = problem.answers, subject.hidden
    slow = replace(hidden.model, predict=clock.slowed(hidden.model.predict, a_record=10 / records))

    result = ifonly.Explainer(slow, hidden.policy, hidden.target).explain(problem.row, **options)

    if result.status in ("already", "optimal", "impossible") and "find" not in options:
        comparing.assert_best(problem, result, options.get("minimize", "size"))
    if not subject.is_refused:
        return
    for found in result.counterfactuals:
        comparing.assert_valid(problem, found)
    if best := answers.best():
        assert result.size_at_least <= best.size
    if result.blocked_by is not None:
        comparing.assert_blocked_by(problem, result)
    if "find" in options and result.complete:
        comparing.assert_explanations(problem, result, answers.s_explanations)
    assert {frozenset(c.actions) for c in result.counterfactuals[1:]} <= answers.s_explanations
    if "resp" in options:
        truths = answers.responsibility, variants.resp(subject.plans, "uniform")
        for scores, truth in zip((result.responsibility, result.resp), truths, strict=True):
            gaps = [truth[name] - score for name, score in scores.items()]
            assert min(gaps) > -1e-9
            assert max(gaps) < 1e-9 or not result.complete
