"""The options of `explain`, checked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Literal, NoReturn

from ifonly.explaining.samples import Sample
from ifonly.ir.diagnostics import Diagnostic, OptionError, nearest
from ifonly.search.questions import Order
from ifonly.search.resp import Distribution

_CHOICES = {
    "find": ("best", "c", "s", "all"),
    "minimize": ("size", "distance"),
    "resp": (None, "uniform", "marginal", "empirical"),
}


@dataclass(frozen=True)
class Options:
    find: Literal["best", "c", "s", "all"] = "best"
    minimize: Order = "size"
    limit: int | None = None
    max_size: int | None = None
    time_limit: float | None = 10
    rules: Sequence[str] = ()
    responsibility: bool = False
    reasons: bool = False
    resp: Distribution | None = None
    within: Sample | None = None
    stepwise: bool = False
    blocked_by: bool = True
    ranges: bool = False

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Options":
        known = [each.name for each in fields(cls)]
        for name in given.keys() - known:
            close = nearest(name, known)
            fix = f"did you mean `{close}`?" if close else "the options are " + ", ".join(known)
            _refuse(f"there is no option `{name}`", fix)
        rules = given.get("rules") or ()
        rules = (rules,) if isinstance(rules, str) else tuple(rules)
        within = None if given.get("within") is None else Sample.of(given["within"])
        read: dict[str, Any] = {"rules": rules, "within": within}
        return cls(**given | read)

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                listed = ", ".join(f"`{each}`" for each in choices if each)
                _refuse(f"`{name}` cannot be `{value}`", f"choose one of {listed}")
        for name, least in (("limit", 1), ("max_size", 0)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                _refuse(f"`{name}` cannot be `{value}`", f"give a whole number, {least} or more")
        if not isinstance(self.time_limit, Real | None) or not self.seconds > 0:
            _refuse(
                f"`time_limit` cannot be `{self.time_limit}`", "give a positive number of seconds"
            )

    @property
    def seconds(self) -> float:
        return math.inf if self.time_limit is None else float(self.time_limit)

    def to_dict(self) -> dict[str, Any]:
        """For provenance, so in values that JSON can hold."""
        stated = {each.name: getattr(self, each.name) for each in fields(self)}
        counts = {name: int(stated[name]) for name in ("limit", "max_size") if stated[name]}
        seconds = self.seconds if math.isfinite(self.seconds) else None
        within = self.within and self.within.fingerprint
        return (
            stated | counts | {"time_limit": seconds, "rules": list(self.rules), "within": within}
        )


def _refuse(message: str, fix: str) -> NoReturn:
    raise OptionError(Diagnostic("bad-option", message, fix))
