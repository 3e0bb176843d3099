"""ifonly, from reading the policy file to answers that the model and the evaluator confirmed."""

import tempfile
from pathlib import Path

import pandas as pd

import ifonly
from peer_suite.jobs import Answer, Job
from peer_suite.policies import policy_text
from peer_suite.workloads import Workload


def load_policy(text: str) -> ifonly.Policy:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "policy.yaml")).write_text(text, encoding="utf-8")
        return ifonly.load_policy(path)


class Tool:
    takes_batches = True

    def __init__(self, workload: Workload, job: Job) -> None:
        policy = load_policy(policy_text(workload, job.policy))
        self._explainer = ifonly.Explainer(workload.model, policy, target=1)
        # No peer says what stands in the way of a row that has no answer.
        self._options = {"minimize": job.order, "time_limit": job.time_limit, "blocked_by": False}

    def answer(self, rows: pd.DataFrame) -> list[Answer]:
        return [
            Answer(
                result.best and [result.best.record[name] for name in rows],
                result.status in ("optimal", "impossible"),
            )
            for result in self._explainer.explain_batch(rows, **self._options)
        ]
