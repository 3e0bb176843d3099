"""Output files that appear whole or not at all."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

from ifonly.ir.diagnostics import Diagnostic, IfonlyError, OptionError
from ifonly.ir.origins import Origin
from ifonly.tables.text import FilePath


def _is_standard_output(path: FilePath | None) -> bool:
    return path is None or str(path) in ("-", "/dev/stdout")


def is_stream(path: FilePath | None) -> bool:
    """Whether output goes to standard output, a pipe or a device, which cannot be replaced."""
    if _is_standard_output(path):
        return True
    assert path is not None
    return Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir())


def check_output(path: FilePath | None, inputs: Iterable[FilePath | None] = ()) -> None:
    """Refuses, before any work is done, an output that cannot be written or is also an input."""
    if path is None or is_stream(path):
        return
    target, origin = Path(path), Origin(str(path))
    if not target.exists():
        problem = None if target.resolve().parent.is_dir() else "its folder does not exist"
    elif target.is_dir():
        problem = "it is a folder"
    else:
        problem = None if os.access(target, os.W_OK) else "it is read-only"
    if problem:
        raise _unwritable(path, problem)
    files = (each for each in inputs if each and os.path.exists(each))
    if target.exists() and any(map(target.samefile, files)):
        message = "the output would overwrite a file that this command reads"
        raise OptionError(Diagnostic("output-is-input", message, "give `-o` another name", origin))


@contextmanager
def open_output(path: FilePath | None, inputs: Iterable[FilePath | None] = ()) -> Iterator[TextIO]:
    """Standard output, or a UTF-8 file that replaces `path` only if the block succeeds."""
    if path is None or _is_standard_output(path):
        yield sys.stdout
        sys.stdout.flush()
        return
    check_output(path, inputs)
    if is_stream(path):
        with writing(path), _open(Path(path), "w") as file:
            yield file
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.writing")
    with writing(path):
        try:
            draft.unlink(missing_ok=True)  # left by a run that was killed
            with _open(draft, "x") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def writing(path: FilePath) -> Iterator[None]:
    """Turns a failure to write, such as a full disk, into a diagnostic."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as failure:
        raise _unwritable(path, failure.strerror or str(failure)) from None


def _open(path: Path, mode: Literal["w", "x"]) -> TextIO:
    return open(path, mode, encoding="utf-8", errors="backslashreplace", newline="")


def _unwritable(path: FilePath, cause: str) -> IfonlyError:
    message = f"the output cannot be written: {cause}"
    fix = "name a file in a folder that exists, has room, and that you may write to"
    return OptionError(Diagnostic("unwritable-output", message, fix, Origin(str(path))))
