"""Compares ifonly with HermiT and with pySHACL on random ontologies, shapes and records.

    python benchmarks/ontology_agreement.py [--policies 1000]

Needs Java and the `test` extra. Exits with 1 if any record is judged differently.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.reasoner import random_ontologies
from tests.shacl import random_shapes

FIRST_SEED = 10_000  # clear of the seeds that the tests use
ONTOLOGIES_FOR_EACH_JVM = 200


def against_hermit(seeds: range, folder: Path) -> int:
    verdicts, refusals = [], 0
    for start in range(0, len(seeds), ONTOLOGIES_FOR_EACH_JVM):
        batch = seeds[start : start + ONTOLOGIES_FOR_EACH_JVM]
        outcomes, refused = random_ontologies.compare(batch, folder)
        refusals += len(refused)
        for seed, error in refused:
            print(f"seed {seed} is not compiled: {error.diagnostics[0].message}")
        for seed, _, found in outcomes:
            verdicts += found
            for fault in (fault for each in found for fault in each.disagreements.values()):
                print(f"seed {seed}: {fault.message}")
    wrong = sum(bool(each.disagreements) for each in verdicts)
    admitted = sum(each.is_admissible for each in verdicts)
    print(
        f"HermiT: {wrong} disagreements in {len(verdicts)} pairs, of which {admitted} admissible; "
        f"{refusals} of {len(seeds)} ontologies not compiled"
    )
    return wrong


def against_pyshacl(seeds: range, folder: Path) -> int:
    pairs = [(seed, *each) for seed in seeds for each in random_shapes.compare(seed, folder)[1]]
    wrong = [(seed, record) for seed, record, ours, theirs in pairs if ours != theirs]
    for seed, record in wrong:
        print(f"seed {seed}: {record}")
    violations, warnings = (sum(theirs[kind] for *_, theirs in pairs) for kind in (0, 1))
    print(
        f"pySHACL: {len(wrong)} disagreements in {len(pairs)} pairs, of which {violations} with a "
        f"violation and {warnings} with a warning"
    )
    return len(wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--policies", type=int, default=1000, help="each is tried on 10 records")
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().policies)
    with tempfile.TemporaryDirectory() as folder:
        wrong = against_hermit(seeds, Path(folder)) + against_pyshacl(seeds, Path(folder))
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
