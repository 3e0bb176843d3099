"""Models that are defined in Python: `file.py:name` and `module:name`."""

import importlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from ifonly.ir.diagnostics import IfonlyError, ModelError, nearest
from ifonly.ir.origins import Origin
from ifonly.models.errors import cause_of, model_error
from ifonly.tables.text import opening


def load_from_file(path: Path, name: str) -> Any:
    with opening(path, ModelError):
        source = path.read_bytes()
    # Its own name might be that of a module in use, as with `random.py`.
    module = ModuleType(f"_ifonly_model_{path.stem}".replace(".", "_"))
    module.__file__ = str(path.resolve())
    with _running(str(path), path.resolve().parent):
        sys.modules[module.__name__] = module
        exec(compile(source, module.__file__, "exec"), vars(module))
        cloudpickle.register_pickle_by_value(module)
        return _named(module, name, str(path))


def load_from_module(module: str, name: str) -> Any:
    with _running(module, Path.cwd()):
        return _named(importlib.import_module(module), name, module)


@contextmanager
def _running(place: str, folder: Path) -> Iterator[None]:
    """Run a user's code, which may import its neighbours, as a script could."""
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    except IfonlyError:
        raise
    except (Exception, SystemExit) as error:
        raise model_error(
            "model-failed",
            f"loading `{place}` raised {cause_of(error)}",
            "check that Python can run or import it, in the environment that ifonly is in",
            _origin_of(error, folder) or Origin(place),
        ) from error
    finally:
        sys.path.remove(str(folder))
    # Workers cannot import the neighbours, so these travel inside the model's pickle.
    for name in set(sys.modules) - before:
        file = getattr(sys.modules[name], "__file__", None)
        top = folder / name.partition(".")[0]
        if file and (Path(file) == top.with_suffix(".py") or Path(file).is_relative_to(top)):
            cloudpickle.register_pickle_by_value(sys.modules[name])


def _origin_of(error: BaseException, folder: Path) -> Origin | None:
    """The last line of the user's own files that was running."""
    if isinstance(error, SyntaxError):
        return Origin(error.filename, error.lineno)
    origin, trace = None, error.__traceback__
    while trace is not None:
        if Path(file := trace.tb_frame.f_code.co_filename).parent == folder:
            origin = Origin(file, trace.tb_lineno)
        trace = trace.tb_next
    return origin


def _named(module: ModuleType, name: str, place: str) -> Any:
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            close = nearest(part, [each for each in dir(found) if not each.startswith("_")])
            raise model_error(
                "not-a-model",
                f"`{place}` defines no `{name}`",
                f"did you mean `{close}`?" if close else f"name the model, as in `{place}:model`",
                Origin(place),
            )
        found = getattr(found, part)
    # A function that takes no records can only be meant to build the model.
    is_function = inspect.isfunction(inspect.unwrap(found)) if callable(found) else False
    return found() if is_function and not inspect.signature(found).parameters else found
