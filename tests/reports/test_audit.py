import csv
import json
import random
from dataclasses import replace
from io import StringIO
from types import SimpleNamespace

import pandas as pd
import pytest
from scipy import stats

import ifonly
from ifonly.reports.audits import estimates
from ifonly.reports.audits.auditing import sum_up
from ifonly.reports.audits.layout import percent
from tests.cli.running import run
from tests.reports.samples import MOVING, POLICY, result


def audit_of(results, by=(), cells=None):
    cells = cells or [{}] * len(results)
    explainer = SimpleNamespace(policy=POLICY, route=None)
    return sum_up(zip(results, cells, strict=True), explainer, by, list(cells[0]), list_rows=False)


def population():
    def person(sex, status, **fields):
        return result(status, original={"sex": sex}, **fields)

    return [
        person("F", "optimal", responsibility={"debt": 0.5, "age": 0}),
        person("F", "impossible", blocked_by=["change(sex)"], responsibility={"debt": 0}),
        person("F", "impossible", blocked_by=[], breaks=["short-loans-are-insured"]),
        person("F", "impossible", blocked_by=None),
        person("F", "unknown"),
        person("M", "feasible", counterfactuals=[replace(MOVING, distance=1)]),
        person("M", "already", breaks=["short-loans-are-insured"]),
        result("invalid", row=7, message="column `age` holds `x`"),
    ]


def test_answered_impossible_and_undecided_are_kept_apart():
    found = audit_of(population(), ["sex"])
    everyone = found.overall.all

    assert (found.rows, found.invalid, everyone.already, everyone.refused) == (8, 1, 1, 6)
    outcomes = everyone.answered, everyone.impossible, everyone.undecided
    assert [(each.count, each.of) for each in outcomes] == [(2, 6), (3, 6), (1, 6)]
    assert (found.overall.obeying.refused, found.overall.breaking.impossible.count) == (5, 1)
    assert (everyone.size.value, everyone.distance.value) == (1.5, 0.625)
    assert (everyone.proved_best.count, everyone.actions["housing"].value) == (1, 0.5)
    assert everyone.blocked_by["change(sex)"].count == 1
    assert (everyone.blocked_by_model.count, everyone.blockers_unknown.count) == (1, 1)
    assert everyone.responsibility["debt"].value == 0.25
    men = found.groups["sex"]["M"]
    assert (men.reference, men.gap.value) == ("F", 1 - 0.2)
    assert "1 of them are not proved best" in str(found)
    assert "row 7: column `age` holds `x`" in str(found)


def test_the_order_of_the_rows_does_not_matter():
    draw = random.Random(0)
    rows = [
        result(counterfactuals=[replace(MOVING, distance=draw.random())], original={"sex": sex})
        for sex in draw.choices("FM", k=300)
    ]
    assert audit_of(rows, ["sex"]) == audit_of(rows[::-1], ["sex"])


@pytest.mark.parametrize(("count", "of"), [(0, 7), (7, 7), (1, 3), (81, 263)])
def test_a_share_has_wilsons_interval(count, of):
    found = estimates.share(count, of)
    expected = stats.binomtest(count, of).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_a_mean_has_students_interval():
    values = [3, 1, 4, 1, 5, 9, 2, 6]
    found = estimates.mean(len(values), sum(values), sum(each**2 for each in values))
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_a_gaps_interval_covers_the_truth_about_95_times_in_100():
    sizes, truths = (40, 25), (0.8, 0.6)
    coverage = 0
    for one in range(sizes[0] + 1):
        for other in range(sizes[1] + 1):
            gap = estimates.gap(estimates.share(one, sizes[0]), estimates.share(other, sizes[1]))
            if gap.low <= 0.2 <= gap.high:
                coverage += stats.binom.pmf([one, other], sizes, truths).prod()
    assert 0.94 < coverage < 0.96


def test_one_person_is_not_rounded_away():
    shares = (0, 1e-5, 0.99999, 1)
    assert list(map(percent, shares)) == ["0.0%", "<0.1%", ">99.9%", "100.0%"]


@pytest.mark.parametrize(
    ("by", "cells", "groups"),
    [
        ("town", ["Leeds", " leeds", "York", None], {"Leeds": 2, "York": 1, "not given": 1}),
        ("TOWN", [10, 2.0, "2", "002"], {"2": 2, "10": 1, "002": 1}),
        ("town:3,10", [2, 3, 9.5, 10], {"under 3": 1, "3 to under 10": 2, "10 or more": 1}),
        ("sex+town", ["b", "a", "a", "a"], {"F, a": 3, "F, b": 1}),
    ],
)
def test_groups(by, cells, groups):
    rows = [result(original={"sex": "F"})] * len(cells)
    found = audit_of(rows, [by], [{"town": each} for each in cells]).groups[by]
    assert [(name, each.all.refused) for name, each in found.items()] == list(groups.items())


@pytest.mark.parametrize(
    ("by", "code"),
    [
        ("twon", "unknown-group"),
        ("age:5,3", "bad-bands"),
        ("town:5", "bad-bands"),
        ("town", "too-many-groups"),
    ],
)
def test_groups_that_make_no_sense_are_refused(by, code):
    cells = [{"town": f"town {number}"} for number in range(1001)]
    with pytest.raises(ifonly.IfonlyError) as refusal:
        audit_of([result()] * len(cells), [by], cells)
    assert refusal.value.diagnostics[0].code == code


def test_csv_holds_every_figure_and_no_live_formula():
    found = audit_of(population(), ["town"], [{"town": "=1+1"}] * 8)
    file = StringIO()
    found.write(file, "csv")
    lines = list(csv.DictReader(StringIO(file.getvalue())))

    assert {line["group"] for line in lines} == {"everyone", "'=1+1"}
    blockers = [x for x in lines if x["measure"] == "blocked_by" and x["rows"] == "all"]
    assert [(x["item"], x["count"], x["of"]) for x in blockers] == [("change(sex)", "1", "3")] * 2
    assert len(found.figures()) == len(lines)


@pytest.mark.parametrize("suffix", ["txt", "json", "csv", "html"])
def test_an_audit_with_nobody_refused_can_be_saved(suffix, tmp_path):
    audit_of([result("already", original={"sex": "F"})], ["sex"]).save(tmp_path / f"a.{suffix}")
    assert "already" in (tmp_path / f"a.{suffix}").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def hiring(examples):
    folder = examples / "hiring"
    policy = ifonly.load_policy(folder / "policy.yaml")
    model = ifonly.load_model(folder / "classifier.yaml")
    rows = pd.read_csv(folder / "rows.csv").assign(office=list("nnssn"))
    return ifonly.Explainer(model, policy, "hired"), rows, folder


def test_a_stream_of_frames_gives_the_same_audit_as_one_frame(hiring):
    explainer, rows, _ = hiring
    chunks = (rows.iloc[start : start + 2] for start in range(0, 5, 2))

    found = ifonly.audit(explainer, chunks, by="office")

    assert found == ifonly.audit(explainer, rows, by="office")
    assert found.to_frame()[["group", "refused", "answered"]].to_numpy().tolist() == [
        ["everyone", 4, 0.75],
        ["n", 3, 1.0],
        ["s", 1, 0.0],
    ]


def test_with_no_target_the_approved_are_not_counted_as_seeking_recourse(hiring):
    explainer, rows, _ = hiring
    aimless = ifonly.Explainer(explainer.model, explainer.policy)

    assert ifonly.audit(aimless, rows.drop(index=3)).overall.all.refused == 4
    with pytest.raises(ifonly.IfonlyError, match="audit-needs-target"):
        ifonly.audit(aimless, rows)


def test_the_command_keeps_groups_in_step_past_a_damaged_line(hiring, tmp_path):
    explainer, rows, folder = hiring
    lines = rows.to_csv(index=False).splitlines()
    (tmp_path / "rows.csv").write_text("\n".join([*lines[:2], "A-9,a,b,c,d,e,f,g", *lines[2:]]))
    model = ("--model", folder / "classifier.yaml", "--target", "hired")

    ended = run(
        *("audit", folder / "policy.yaml", *model, "--rows", tmp_path / "rows.csv"),
        *("--by", "office", "--format", "json"),
    )

    expected = json.loads(json.dumps(ifonly.audit(explainer, rows, by="office").to_dict()))
    assert (ended.status, ended.objects[0]["invalid"]) == (1, 1)
    assert ended.objects[0]["groups"] == expected["groups"]
