"""The `ifonly` command: its subcommands, and what happens when one of them fails.

Commands import the library inside their bodies, so that `--help` does not wait for pandas.
"""

import errno
import io
import os
import signal
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, NoReturn

import typer

from ifonly.cli.audit import audit
from ifonly.cli.check import check
from ifonly.cli.compile import compile_program
from ifonly.cli.convert import convert
from ifonly.cli.diff import diff
from ifonly.cli.explain import explain
from ifonly.cli.init import init
from ifonly.cli.messages import OUR_FAULT, UNUSABLE_INPUT, report, tell
from ifonly.cli.test import test
from ifonly.cli.verify import verify
from ifonly.cli.why_not import why_not
from ifonly.version import __version__

COMMANDS: dict[str, Callable[..., None]] = {
    "explain": explain,
    "audit": audit,
    "verify": verify,
    "init": init,
    "check": check,
    "test": test,
    "why-not": why_not,
    "diff": diff,
    "compile": compile_program,
    "convert": convert,
}

app = typer.Typer(
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"ifonly {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find what would have had to differ for a model to decide otherwise, within a policy's rules.

    Exit status: 0 when the job was done, 1 when it found faults or invalid rows, 2 when the input
    could not be used.
    """


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def guarded(**arguments: Any) -> None:
        from ifonly.ir.diagnostics import Diagnostic, IfonlyError

        try:
            try:
                command(**arguments)
            finally:
                sys.stdout.flush()
        except IfonlyError as error:
            report(error.diagnostics)
            raise typer.Exit(UNUSABLE_INPUT) from None
        except KeyboardInterrupt:
            raise typer.Exit(128 + signal.SIGINT) from None
        except BrokenPipeError:
            # The reader, such as `head`, has had enough.
            _abandon_standard_output()
            raise typer.Exit(141) from None
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            _abandon_standard_output()
            fix = "make room where the output and temporary files go"
            report([Diagnostic("unwritable-output", "the disk is full", fix)])
            raise typer.Exit(UNUSABLE_INPUT) from None

    return guarded


def _abandon_standard_output() -> None:
    """Python flushes it as it exits, and would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


for _name, _command in COMMANDS.items():
    app.command(_name)(_guarded(_command))


def _terminate(number: int, frame: object) -> NoReturn:
    """Unwinds, so that workers are ended and finished rows are kept."""
    raise SystemExit(128 + number)


def main() -> None:
    signal.signal(signal.SIGTERM, _terminate)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # What is piped or redirected is UTF-8 everywhere, like a file named by `-o`.
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(prog_name="ifonly")
    except Exception:
        traceback.print_exc()
        tell("this is a fault in ifonly, not in your files; please report it with the lines above")
        sys.exit(OUR_FAULT)
