from tests.reasoner.random_ontologies import compare


def test_random_ontologies_admit_and_classify_records_as_hermit_does(java, tmp_path):
    outcomes, refused = compare(range(25), tmp_path)

    for seed, text, verdicts in outcomes:
        faults = [str(each) for verdict in verdicts for each in verdict.disagreements.values()]
        assert not faults, f"seed {seed}\n{text}"
    admitted = [verdict.is_admissible for _, _, verdicts in outcomes for verdict in verdicts]
    assert 0.2 < sum(admitted) / len(admitted) < 0.8
    assert len(refused) < 6
