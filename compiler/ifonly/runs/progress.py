"""A progress bar, for a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(total: int, done: int, *, shown: bool) -> Iterator[Callable[[], None]]:
    """Gives the call that counts one more row. The bar goes to standard error, and then away."""
    if not shown:
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    with Progress(
        "Explaining",
        BarColumn(),
        MofNCompleteColumn(),
        "rows,",
        TimeRemainingColumn(),
        "left",
        console=Console(file=sys.stderr),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        speed_estimate_period=300,
    ) as bar:
        task = bar.add_task("", total=total, completed=done)
        yield lambda: bar.advance(task)
