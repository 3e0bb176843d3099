import pytest

from benchmarks.reachable_sets import MODELS, compare


@pytest.mark.parametrize("family", MODELS)
def test_an_audit_of_german_credit_matches_a_listing_of_reachable_records(shared, family):
    audit, faults = compare(shared / "data" / "reachml_german.csv", family, most_rows=40)

    assert faults == []
    assert audit.overall.all.answered.count and audit.overall.all.impossible.count
