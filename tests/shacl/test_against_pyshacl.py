from tests.shacl.random_shapes import compare


def test_random_shapes_forbid_and_discourage_what_pyshacl_reports(tmp_path):
    seen = set()
    for seed in range(60):
        shapes, outcomes = compare(seed, tmp_path)
        for record, ours, theirs in outcomes:
            assert ours == theirs, f"seed {seed}\n{shapes}\n{record}"
            seen.add(theirs)
    assert len(seen) == 4
