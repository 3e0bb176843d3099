"""The record of a run's finished rows, from which it can be resumed.

It lies beside the output, as JSON Lines: what the run is of, then one result a line. Every format
is written from results, so any of them can be resumed by replaying the journal.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from ifonly.explaining.results import Result
from ifonly.ir.diagnostics import Diagnostic, OptionError
from ifonly.ir.origins import Origin
from ifonly.runs.output import writing
from ifonly.tables.text import FilePath


class Journal:
    def __init__(self, output: FilePath, identity: dict[str, Any], *, resume: bool) -> None:
        self.path = Path(f"{output}.partial")
        self._superseded = Path(f"{output}.partial.old")
        self.set_aside: Path | None = None  # where an earlier run's rows were moved to
        self.rows = 0
        identity = json.loads(json.dumps(identity, default=str))
        with writing(self.path):
            self._file = self._claim()
            try:
                self._take_over(identity, resume)
            except BaseException:
                self._file.close()
                raise

    def _claim(self) -> BinaryIO:
        # It holds people's records, so it is for its owner's eyes only.
        file = open(self.path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600))  # noqa: SIM115
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                file.close()
                message = "another run is writing this output"
                fix = "wait for it to end, or give `-o` another name"
                origin = Origin(str(self.path))
                raise OptionError(Diagnostic("output-in-use", message, fix, origin)) from None
            except OSError:
                pass  # some network file systems have no locks
        file.seek(0)
        return file

    def _take_over(self, identity: dict[str, Any], resume: bool) -> None:
        first_line = self._file.readline()
        if resume and first_line.endswith(b"\n"):
            self._check_same_run(_object_in(first_line), identity)
            self._count_whole_lines()
            return
        if first_line.endswith(b"\n"):
            # Forgetting `--resume` must not cost the hours that it would have saved.
            self._file.close()
            self.set_aside = self.path.replace(self._superseded)
            self._file = self._claim()
        self._file.truncate(0)
        self._write(identity)

    def _check_same_run(self, stored: dict[str, Any] | None, identity: dict[str, Any]) -> None:
        if stored == identity:
            return
        if stored is None or stored.keys() != identity.keys():
            message = "this file is not the journal of a run"
        else:
            changed = [name for name in identity if stored[name] != identity[name]]
            if "options" in changed:
                old, new = stored["options"], identity["options"]
                names = [f"`{name}`" for name in old | new if old.get(name) != new.get(name)]
                changed[changed.index("options")] = f"options ({', '.join(names)})"
            message = f"the {' and the '.join(changed)} changed since the run was stopped"
        fix = "put things back as they were, or leave out `--resume` to start again"
        raise OptionError(Diagnostic("cannot-resume", message, fix, Origin(str(self.path))))

    def _count_whole_lines(self) -> None:
        """Counts the results, and drops what a kill or a power cut left half written."""
        end = self._file.tell()
        for line in self._file:
            if not line.endswith(b"\n") or _object_in(line) is None:
                break
            self.rows += 1
            end += len(line)
        self._file.truncate(end)

    def replay(self) -> Iterator[Result]:
        with self.path.open("rb") as file:
            for line in islice(file, 1, 1 + self.rows):
                yield Result.from_dict(json.loads(line))

    def add(self, result: Result) -> None:
        with writing(self.path):
            self._write(result.to_dict())
        self.rows += 1

    def _write(self, value: dict[str, Any]) -> None:
        self._file.write(json.dumps(value, default=str).encode() + b"\n")
        self._file.flush()

    def close(self, *, finished: bool) -> None:
        with suppress(OSError):  # on a full disk, the last line cannot be flushed
            self._file.close()
        if finished or not self.rows:
            self.path.unlink(missing_ok=True)
        if finished:
            self._superseded.unlink(missing_ok=True)


def _object_in(line: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(line)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None
