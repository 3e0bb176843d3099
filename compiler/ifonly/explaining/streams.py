"""What `explain_many` returns."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pandas as pd

from ifonly.explaining.results import Result
from ifonly.ir.diagnostics import Diagnostic, OptionError

_SHOWN = 5
_COLUMNS = [
    *("row", "id", "status", "label", "score", "size", "penalty", "distance", "actions"),
    *("consequences", "new_label", "new_score", "breaks", "blocked_by", "message"),
]


class Results(Iterator[Result]):
    """Results in the order of the rows, each computed when asked for and then let go."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._source = iter(results)
        self._ahead: deque[Result] = deque()  # computed for a display, and not yet handed out
        self._handed_out = 0

    def __next__(self) -> Result:
        result = self._ahead.popleft() if self._ahead else next(self._source)
        self._handed_out += 1
        return result

    def close(self) -> None:
        """Stops the work on the remaining rows."""
        if hasattr(self._source, "close"):
            self._source.close()

    def to_frame(self) -> pd.DataFrame:
        """One line for each row, with its best counterfactual. The results stay available."""
        if self._handed_out:
            raise OptionError(
                Diagnostic(
                    "results-used-up",
                    f"{self._handed_out:,} of these results were already iterated over and let go",
                    "call `to_frame()` first, or keep a list: `ifonly.Results(kept).to_frame()`",
                )
            )
        self._ahead.extend(self._source)
        return pd.DataFrame(map(_line, self._ahead), columns=_COLUMNS).astype({"size": "Int64"})

    def _repr_html_(self) -> str:
        from ifonly.reports.notebook import results_html

        self._ahead.extend(islice(self._source, max(_SHOWN + 1 - len(self._ahead), 0)))
        return results_html(list(islice(self._ahead, _SHOWN)), more=len(self._ahead) > _SHOWN)


def _line(result: Result) -> dict[str, Any]:
    line = {name: getattr(result, name) for name in _COLUMNS if hasattr(result, name)}
    if best := result.best:
        line |= {"size": best.size, "penalty": best.penalty, "distance": best.distance}
        line |= {"new_label": best.label, "new_score": best.score}
        line["actions"] = {name: move.new for name, move in best.actions.items()}
        line["consequences"] = {name: move.new for name, move in best.consequences.items()}
    return line
