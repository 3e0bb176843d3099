"""The peers' own environment, and running a tool's jobs where it is installed."""

import os
import pickle
import subprocess
import sys
from importlib.metadata import distributions, version
from pathlib import Path

from peer_suite.jobs import Job, Run

PEERS = {"treecf": "treecf==0.3.2", "ocean": "oceanpy==2.0.7", "dice": "dice-ml==0.12"}
# Models and tables are pickled, so both environments need the same versions of these.
_SHARED = ("numpy", "pandas", "pyarrow", "scikit-learn", "lightgbm")
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")


def install_peers(folder: Path, python: str) -> Path:
    """The interpreter of an environment with the peers, made with `python` unless it is there."""
    present = {each.name.lower() for each in distributions()}
    xgboost = version("xgboost-cpu" if "xgboost-cpu" in present else "xgboost")
    wanted = [*PEERS.values(), f"xgboost=={xgboost}"]
    wanted += (f"{name}=={version(name)}" for name in _SHARED if name in present)
    interpreter, receipt = folder / "bin" / "python", folder / "installed.txt"
    if not receipt.exists() or receipt.read_text().split() != wanted:
        subprocess.run([python, "-m", "venv", folder], check=True)
        subprocess.run([interpreter, "-m", "pip", "install", "--quiet", *wanted], check=True)
        receipt.write_text("\n".join(wanted))
    return interpreter


def run_jobs(tool: str, jobs: list[Job], folder: Path, interpreter: Path | str) -> list[Run]:
    """Of jobs that differ only in their setting, the quickest is kept."""
    (folder / f"{tool}.jobs").write_bytes(pickle.dumps(jobs))
    variables = dict.fromkeys(_ONE_THREAD, "1") | {"TQDM_DISABLE": "1"}
    subprocess.run(
        [interpreter, "-m", "peer_suite.timing", folder.resolve(), tool],
        cwd=Path(__file__).parents[1],
        env=os.environ | variables,
        stdout=sys.stderr,
        check=True,
    )
    return pickle.loads((folder / f"{tool}.runs").read_bytes())
