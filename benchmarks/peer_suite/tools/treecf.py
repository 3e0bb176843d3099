"""treecf's exact search, on the same grid and with the same objective."""

import pandas as pd
import treecf

from peer_suite.jobs import Answer, Job
from peer_suite.workloads import Workload, family_of

# More than any distance, so that the fewest changes come first.
_PER_CHANGE = 100.0


class Tool:
    takes_batches = False  # its `explain_batch` is a loop over rows for the exact search

    def __init__(self, workload: Workload, job: Job) -> None:
        steps = workload.steps.drop(list(workload.frozen))
        self._explainer = treecf.Explainer(
            workload.model,
            constraints=[treecf.Freeze(name) for name in workload.frozen],
            normalizers=workload.spans.to_dict(),
            value_policy={name: treecf.Grid(step) for name, step in steps.items()},
        )
        # A tie goes to the refusal.
        bound = 0.5 if family_of(workload.name) == "rf" else 0.0
        self._options = {
            "target": treecf.Target.raw(op=">=", value=bound + 1e-9),
            "backend": "exact",
            "time_budget_s": job.time_limit,
            "node_budget": 10**12,
            "sparsity_weight": _PER_CHANGE if job.order == "size" else 0.0,
            "seed": job.seed,
            "warm_start": "warm" in job.setting,
            "search": "classic" if "classic" in job.setting else "refine",
        }

    def answer(self, rows: pd.DataFrame) -> list[Answer]:
        results = [self._explainer.explain(row, **self._options) for row in rows.to_numpy()]
        return [
            Answer(each.x_cf.tolist(), each.proof == "optimal")
            if isinstance(each, treecf.Counterfactual)
            else Answer(None, each.proof == "certified")
            for each in results
        ]
