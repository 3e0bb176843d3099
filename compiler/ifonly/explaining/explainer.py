"""The library's front door."""

import threading
import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping
from itertools import chain, islice
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ifonly.emit.text import program_text
from ifonly.evaluate.frames import Row, as_frame, headers_of
from ifonly.evaluate.records import Codec
from ifonly.explaining.batches import explain_rows
from ifonly.explaining.options import Options
from ifonly.explaining.results import Result
from ifonly.explaining.setting import Setting
from ifonly.explaining.streams import Results
from ifonly.explaining.workers import explain_in_workers
from ifonly.ir.diagnostics import DataError, Diagnostic, ModelError, OptionError, PolicyError
from ifonly.lower.layout import Layout
from ifonly.models.forms import NotCompilable, OpaqueGoal, Prediction
from ifonly.models.importing import import_model
from ifonly.models.targets import Target, check_target, targets_for
from ifonly.policy import Policy
from ifonly.version import __version__

# Each sample and set of extra rules has its own grounded programs, so only the latest are kept.
_SETTINGS_KEPT = 4
# Mistakes that may be none, once the columns of the rows have bound an ontology's terms.
_SETTLED_BY_ROWS = {
    *("unknown-name", "no-domain", "bad-table"),
    *("nothing-bound", "no-subject", "path-without-column", "unsupported-axiom"),
}


class Explainer:
    """Explains a model's decisions with changes that a policy allows.

    `target` is a label, a list of labels, or a `Range` for a regressor; by default it is any label
    but the row's own. With a `threshold`, a record has the target when its score is at least that.

    The model is compiled once and reused, so keep the explainer for as long as you have rows.
    """

    def __init__(
        self, model: Any, policy: Policy, target: Any = None, threshold: float | None = None
    ) -> None:
        if not isinstance(policy, Policy):
            message = f"the policy is a `{type(policy).__name__}`, and not a loaded policy"
            fix = "call `Explainer(model, ifonly.load_policy(path))`"
            raise OptionError(Diagnostic("bad-option", message, fix))
        self.threshold = threshold
        self._start_afresh(model, policy, target)
        try:
            self._prepare(policy)
        except (PolicyError, ModelError) as error:
            codes = {each.code for each in error.diagnostics if each.severity == "error"}
            if not (policy.material.is_provisional and codes <= _SETTLED_BY_ROWS):
                raise

    def __getattr__(self, name: str) -> Any:
        # Only while an error of `__init__` waits for rows, and so this raises it.
        if name in ("model", "policy", "target") and "_loaded" in vars(self):
            self._prepare(self._loaded)
        return super().__getattribute__(name)

    def explain(self, row: Row, **options: Any) -> Result:
        """Explain one row: a dict, a Series or a one-row DataFrame.

        find: "best" (default); "c" or "s" for the best of each such explanation; or "all".
        minimize: "size" (default) or "distance".
        limit: the most counterfactuals to list.
        max_size: the most actions.
        time_limit: seconds, 10 by default; None for no limit.
        rules: further conditions for this person, such as ["not changed(housing)"].
        responsibility, reasons: also score the features, with and without their limits.
        resp: also give Resp scores, drawing from "uniform", "marginal" or "empirical".
        within: a frame of real rows, which are then the only records on offer.
        stepwise: require an order of the actions in which every step is admissible.
        blocked_by: whether to find what stands in the way of an impossible row (default True).
        ranges: also find how far each numeric action could vary.
        """
        row = as_frame(row) if isinstance(row, pd.DataFrame) else row
        return self.explain_batch(row, **options)[0]

    def explain_many(
        self,
        rows: pd.DataFrame | Iterable[pd.DataFrame],
        jobs: int = 1,
        client: Any = None,
        **options: Any,
    ) -> Results:
        """The results for a frame or a stream of frames, in order, computed as they are read.

        `jobs` is the number of processes; a Dask `client` takes their place. Options are as for
        `explain`.
        """
        checked = Options.of(options)
        if isinstance(rows, pd.DataFrame):
            self.expect(rows)
        if not self._loaded.material.is_provisional:
            self._setting(checked)
        options |= {"within": checked.within}  # read once, and not for each batch

        def results() -> Generator[Result, None, None]:
            frames = _numbered(rows)
            first = list(islice(frames, 1))
            for _, frame in first:  # before the workers get their copies
                self.expect(frame)
            yield from explain_in_workers(self, chain(first, frames), options, jobs, client)

        return Results(results())

    def expect(self, rows: Row) -> None:
        """Bind an ontology's terms to the columns of these rows. Explaining does so by itself."""
        with self._lock:
            if (policy := self._loaded.for_rows(headers_of(rows))) is self._loaded:
                return
            self._prepare(policy)
        for each in self.policy.warnings:
            if each.code == "idle-axiom":
                warnings.warn(f"{each.origin}: {each.message}", RuntimeWarning, stacklevel=2)

    def explain_batch(self, rows: Row, first_row: int = 0, **options: Any) -> list[Result]:
        """The results for a frame, all at once and in this process."""
        checked = Options.of(options)
        with self._lock:
            self.expect(rows)
            setting = self._setting(checked)
            read, provenance = setting.codec.read(rows), self._provenance(checked)
            return explain_rows(setting, checked, read, self._targets, first_row, provenance)

    def responsibility(self, row: Row, **options: Any) -> dict[str, float]:
        """Each feature's responsibility. Warns if time ran out, leaving only lower bounds."""
        result = self.explain(row, **options | {"responsibility": True, "blocked_by": False})
        if result.status == "invalid":
            raise _unreadable(result.message)
        if not result.complete:
            message = "time ran out, so these scores are lower bounds: raise `time_limit`"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return result.responsibility or {}

    def program(self, row: Row, **options: Any) -> str:
        """An answer-set program whose optimum is the row's best counterfactual."""
        checked, first = Options.of(options), np.array([0])
        self.expect(row)
        setting = self._setting(checked)
        rows = setting.codec.read(as_frame(row))
        if rows.problems[0]:
            raise _unreadable(rows.problems[0])
        target = self._targets(setting.predict(rows, first))[0]
        setting.cover(target, rows.codes[first])
        goal = setting.goal(target)
        try:
            if isinstance(goal, OpaqueGoal):
                raise NotCompilable(goal.why)
            layout = Layout(setting.bare_policy, goal, setting.codec)
        except NotCompilable as error:
            message = f"the model cannot be written as a program: {error}"
            fix = "compile the policy alone; `explain` searches such a model as a black box"
            raise ModelError(Diagnostic("not-compilable", message, fix)) from None
        return program_text(layout, layout.originals(rows, first)[0], checked.minimize)

    @property
    def codec(self) -> Codec:
        return self._setting(Options()).codec

    @property
    def route(self) -> str:
        """A sentence on how the model is searched, and why."""
        return self.route_for()

    def route_for(self, **options: Any) -> str:
        """As `route`, under those options of `explain`: `within` and `rules` can change it."""
        target = self.target
        if target is None:
            labels = np.array((self.model.labels or (None,))[:1], dtype=object)
            target = self._targets(Prediction(labels))[0]
        with self._lock:
            route = self._setting(Options.of(options)).route(target)
        return f"The model ({self.model.description}) is {route.description}."

    def provenance(self, **options: Any) -> dict[str, Any]:
        """What a result depends on, besides its row."""
        return self._provenance(Options.of(options))

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("model", "policy", "target", "threshold")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_afresh(self.model, self.policy, self.target)

    def _prepare(self, policy: Policy) -> None:
        """A rule file or a table is read in the light of the policy, so it is imported anew."""
        model = import_model(self._source, policy)
        completed = policy.for_model(model.columns)
        self.target = check_target(model, self._aim, self.threshold)
        self.model, self.policy, self._loaded = model, completed, policy
        self._settings.clear()

    def _start_afresh(self, model: Any, policy: Policy, target: Any) -> None:
        self._source, self._loaded = model, policy
        self._aim: Any = target
        self._settings: dict[tuple, Setting] = {}
        # A grounded program serves one row at a time.
        self._lock = threading.RLock()

    def _setting(self, options: Options) -> Setting:
        if options.resp in ("marginal", "empirical") and self.policy.data is None:
            message = f"the `{options.resp}` distribution comes from data, and the policy has none"
            fix = "give it data (`data:`, `data=` or `--data`), or choose `uniform`"
            raise OptionError(Diagnostic("bad-option", message, fix))
        key = (tuple(options.rules), options.within and options.within.fingerprint)
        with self._lock:
            kept = self._settings.pop(key, None)
            self._settings[key] = kept or Setting(
                self.policy.with_rules(options.rules), self.model, options.within
            )
            if len(self._settings) > _SETTINGS_KEPT:
                del self._settings[next(iter(self._settings))]
            return self._settings[key]

    def _targets(self, prediction: Prediction) -> list[Target]:
        return targets_for(self.model, self.target, self.threshold, prediction)

    def _provenance(self, options: Options) -> dict[str, Any]:
        threshold = None if self.threshold is None else float(self.threshold)
        aim = {"target": _spelt(self.target), "threshold": threshold}
        return {
            "version": __version__,
            "policy": self.policy.fingerprint,
            "model": self.model.fingerprint,
            "options": aim | options.to_dict(),
        }


def _spelt(target: Target | None) -> Any:
    if target is None or target.range is not None:
        return target and str(target)
    return target.labels[0] if len(target.labels) == 1 else list(target.labels)


def _numbered(rows: pd.DataFrame | Iterable[pd.DataFrame]) -> Iterator[tuple[int, pd.DataFrame]]:
    first_row = 0
    # Iterating over one row or a path would give its keys, cells or letters.
    is_whole = isinstance(rows, pd.DataFrame | pd.Series | Mapping | str | PathLike)
    parts: Iterable[Any] = [rows] if is_whole else rows
    for part in parts:
        frame = part if isinstance(part, pd.DataFrame) else as_frame(part)
        yield first_row, frame
        first_row += len(frame)


def _unreadable(problem: str | None) -> DataError:
    return DataError(
        Diagnostic("invalid-row", f"the row cannot be read: {problem}", "correct the row")
    )
