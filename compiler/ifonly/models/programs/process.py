"""The process in which clingo runs users' programs. It is started on first use, and kept."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

SECONDS = 10.0  # to read a program, to ground it, or to label one record
MOST_BYTES = 2**31


class Runaway(Exception):
    """clingo took too much time or memory."""


class _Process:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None

    def ask(self, job: str, *arguments: Any) -> Any:
        """The reply of that function of `solve.user_programs`."""
        with self._lock:
            if self._child is None or self._child.poll() is not None:
                self.stop()
                self._child = _start()
            assert self._child.stdin and self._child.stdout
            reply = None
            try:
                with suppress(EOFError, OSError, pickle.UnpicklingError):
                    pickle.dump((job, SECONDS, arguments), self._child.stdin)
                    self._child.stdin.flush()
                    reply = pickle.load(self._child.stdout)
            finally:
                if reply is None:  # Ctrl-C comes this way too
                    self.stop()
            if reply is None:
                raise Runaway
            return reply

    def stop(self) -> None:
        if child := self._child:
            self._child = None
            with suppress(OSError), child:
                child.kill()


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "ifonly.solve.user_programs", str(MOST_BYTES)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )


_process = _Process()
ask_clingo = _process.ask
atexit.register(_process.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process.forget)
