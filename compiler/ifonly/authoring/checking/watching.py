"""Waiting for a file to be saved."""

import time
from collections.abc import Iterable
from pathlib import Path

_POLL = 0.1
Stamps = dict[Path, tuple[int, int, int] | None]


def stamps_of(files: Iterable[str | Path]) -> Stamps:
    return {path: _stamp(path) for path in map(Path, files)}


def wait_for_save(seen: Stamps) -> None:
    """Returns once a file differs from what was seen, and has stopped changing."""
    last = seen
    while (now := stamps_of(seen)) == seen or now != last:
        last = now
        time.sleep(_POLL)


def _stamp(path: Path) -> tuple[int, int, int] | None:
    """Editors often save by replacing the file, which is then absent for a moment."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
