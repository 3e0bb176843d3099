"""The wall time of whole commands on the examples, start-up included: the best of three runs.

python benchmarks/commands.py
"""

import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
HIRING = "--model examples/hiring/classifier.yaml --rows examples/hiring/rows.csv --target hired"
LOAN = (
    "examples/loan/policy.yaml --model examples/loan/model.py:model"
    " --rows examples/loan/applicants.csv --target approved"
)
COMMANDS = {
    "`--help`": "--help",
    "`compile`, YAML": "compile examples/hiring/policy.yaml",
    "`compile`, Turtle": "compile examples/hiring/hiring.ttl",
    "`convert` to Turtle": "convert examples/loan/policy.yaml -o {out}.ttl",
    "`check`": "check examples/loan/policy.yaml",
    "`diff`": "diff examples/hiring/policy.yaml examples/hiring/hiring.ttl",
    "`init`": "init examples/loan/applicants.csv",
    "`explain`, a rule classifier": f"explain examples/hiring/policy.yaml {HIRING}",
    "`explain`, one loan, training included": f"explain {LOAN} --row 0",
    "`explain`, every loan, to HTML": f"explain {LOAN} -o {{out}}.html",
    "`audit`, every loan, to HTML": f"audit {LOAN} --by sex -o {{out}}.html",
}


def seconds_for(arguments: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        words = [word.format(out=Path(scratch, "out")) for word in shlex.split(arguments)]
        started = time.perf_counter()
        ended = subprocess.run(
            [sys.executable, "-m", "ifonly", *words], cwd=ROOT, capture_output=True
        )
        if ended.returncode > 1:
            sys.exit(ended.stderr.decode())
        return time.perf_counter() - started


if __name__ == "__main__":
    for title, arguments in COMMANDS.items():
        print(f"| {title} | {min(seconds_for(arguments) for _ in range(3)):.2f} |", flush=True)
