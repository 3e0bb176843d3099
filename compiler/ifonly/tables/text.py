"""Opening users' files, with errors that say what to do."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import TextIO

from ifonly.ir.diagnostics import DataError, Diagnostic, IfonlyError
from ifonly.ir.origins import Origin

FilePath = str | PathLike[str]

MOST_CHARACTERS = 64_000_000
BYTE_ORDER_MARK = "\ufeff"


def read_text(
    path: FilePath,
    encoding: str | None = None,
    *,
    limit: int = MOST_CHARACTERS,
    error: type[IfonlyError] = DataError,
) -> str:
    """A whole file as text, with `\\n` for every line end. Failures are raised as `error`."""
    with open_text(path, encoding, error=error) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise error(
            Diagnostic(
                "file-too-large",
                f"the file holds more than {limit:,} characters",
                "check that this is the right file, or split it",
                Origin(str(path)),
            )
        )
    return text.removeprefix(BYTE_ORDER_MARK)


@contextmanager
def open_text(
    path: FilePath, encoding: str | None = None, *, error: type[IfonlyError] = DataError
) -> Iterator[TextIO]:
    origin = Origin(str(path))
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        message = f"`{encoding}` is not the name of an encoding"
        fix = "use a name such as utf-8, cp1252, latin-1 or utf-16"
        raise error(Diagnostic("unknown-encoding", message, fix)) from None
    try:
        with opening(path, error), open(path, encoding=encoding or "utf-8-sig") as file:
            yield file
    except UnicodeError:
        message = f"the file is not {encoding or 'UTF-8'} text"
        fix = (
            "save it as UTF-8, or name its encoding: `--encoding cp1252` for a Western European "
            "Windows file, `--encoding utf-16` for Excel's Unicode Text"
        )
        raise error(Diagnostic("wrong-encoding", message, fix, origin)) from None


@contextmanager
def opening(path: FilePath, error: type[IfonlyError] = DataError) -> Iterator[None]:
    """Turns a failure to open or read `path` into a diagnostic."""
    origin = Origin(str(path))
    try:
        yield
    except FileNotFoundError:
        fix = "check the spelling, and the folder that the path starts from"
        raise error(Diagnostic("file-not-found", "there is no such file", fix, origin)) from None
    except OSError as failure:
        message = f"the file cannot be read: {failure.strerror or failure}"
        fix = "name a file that you have permission to read"
        raise error(Diagnostic("unreadable-file", message, fix, origin)) from None
