"""Times one tool's jobs, in whichever environment has that tool.

Run as `python -m peer_suite.timing FOLDER TOOL`. Each job has a forked process to itself, in which
one row of a tiny model has first made the tool import all that it needs.
"""

import gc
import importlib
import math
import multiprocessing
import pickle
import resource
import sys
import time
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from peer_suite.jobs import Job, Run
from peer_suite.workloads import Workload, stored_at, warm_up_of

# A further setting is tried only if the best so far took less than this many seconds. Beyond that
# nearly all the time goes on rows that reach the limit.
_WORTH_ANOTHER_SETTING = 40


def time_job(job: Job, folder: Path, to_beat: float) -> Run | None:
    """None if it was given up, for being slower than another setting."""
    tool_class = importlib.import_module(f"peer_suite.tools.{job.tool}").Tool
    warm_up = _load(folder, warm_up_of(job.workload), job.seed)
    tool_class(warm_up, replace(job, time_limit=0.3)).answer(warm_up.rows[:1])
    workload = _load(folder, job.workload, job.seed)
    rows = workload.rows[: job.rows]
    _ = workload.steps  # worked out now, so that no tool pays for it
    singles = [rows.iloc[[at]] for at in range(len(rows))]
    gc.collect()
    gc.freeze()

    started, on_the_clock = time.process_time(), time.perf_counter()
    tool = tool_class(workload, job)
    run = Run(job, 0, [], 0)
    if tool.takes_batches:
        run.answers = tool.answer(rows)
        run.total_seconds = time.process_time() - started
    for row in singles if job.times_each_row else ():
        before = time.process_time()
        answers = tool.answer(row)
        run.row_seconds.append(time.process_time() - before)
        if not tool.takes_batches:
            run.answers += answers
            run.total_seconds = time.process_time() - started
            if run.total_seconds > to_beat:
                return None
    run.share_of_core = (time.process_time() - started) / (time.perf_counter() - on_the_clock)
    kilobytes = 1024 if sys.platform == "darwin" else 1
    run.peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / kilobytes / 1024
    return run


def _load(folder: Path, name: str, seed: int) -> Workload:
    return pickle.loads(stored_at(folder, name, seed).read_bytes())


def _in_own_process(*arguments: Any) -> Run | None:
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(time_job, arguments)


def main(folder: Path, tool: str) -> None:
    warnings.simplefilter("ignore")
    for module in (f"peer_suite.tools.{tool}", "sklearn.ensemble", "xgboost", "lightgbm"):
        importlib.import_module(module)
    best: dict[Job, Run] = {}
    for job in pickle.loads((folder / f"{tool}.jobs").read_bytes()):
        rival = best.get(question := replace(job, setting=""))
        to_beat = rival.total_seconds if rival else math.inf
        if rival and to_beat > _WORTH_ANOTHER_SETTING:
            continue
        if run := _in_own_process(job, folder, to_beat):
            best[question] = run
            asked = f"{job.workload} {job.order} {job.policy} {job.setting}"
            print(f"{tool}: {asked}: {job.rows} rows in {run.total_seconds:.3f} s", flush=True)
    (folder / f"{tool}.runs").write_bytes(pickle.dumps(list(best.values())))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
