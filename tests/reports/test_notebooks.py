import json
from dataclasses import replace

import pytest

import ifonly
from tests.reports.samples import MOVING, POLICY, SHORTER, result


def test_a_result_survives_json():
    saved = result(counterfactuals=[SHORTER, MOVING], if_waived=MOVING, blocked_by=["a"])
    assert ifonly.Result.from_dict(json.loads(json.dumps(saved.to_dict()))) == saved


def test_a_results_frame_has_a_line_for_each_change():
    assert result(counterfactuals=[SHORTER, MOVING]).to_frame().to_numpy().tolist() == [
        [0, "action", "duration", 48, 24, None, 6, 24],
        [0, "action", "debt", 12_000, 9_500, None, None, None],
        [0, "consequence", "insured", False, True, "short-loans-are-insured", None, None],
        [1, "action", "housing", "rent", "own", None, None, None],
    ]
    assert result("impossible").to_frame().empty


def test_a_display_uses_the_policys_labels_and_has_no_script():
    shown = replace(result(id="<script>"), policy=POLICY)._repr_html_()
    assert "Loan term" in shown and "24 months" in shown and "<script" not in shown


def test_displaying_a_stream_computes_little_and_loses_nothing():
    made = []
    results = ifonly.Results(made.append(row) or result(row=row) for row in range(100))

    assert "More results follow" in results._repr_html_()
    assert len(made) < 10
    assert results.to_frame().equals(results.to_frame())
    assert results.to_frame().loc[99, "actions"] == {"duration": 24, "debt": 9_500}
    assert [each.row for each in results] == list(range(100))
    with pytest.raises(ifonly.IfonlyError, match="results-used-up"):
        results.to_frame()
