"""Models from files. A format that can run code loads only when the user says to trust it."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ifonly.ir.diagnostics import DataError, IfonlyError, ModelError
from ifonly.ir.origins import Origin
from ifonly.models.errors import cause_of, model_error
from ifonly.tables.text import FilePath, opening, read_text

LARGEST_FILE = 2**31
_HEAD = 4096
_PICKLES = (".pkl", ".pickle", ".joblib", ".sav")
_TABLES = (
    ".csv",
    ".tsv",
    ".txt",
    ".json",
    ".jsonl",
    ".ndjson",
    ".parquet",
    ".pq",
    ".xlsx",
    ".xlsm",
)
_EXTRAS = {"onnxruntime": "onnx"} | {
    library: library for library in ("xgboost", "lightgbm", "catboost", "onnx", "skops")
}


def load_model(
    spec: FilePath, *, trust: bool = False, encoding: str | None = None, decimal: str | None = None
) -> Any:
    """Load a model file, `file.py:name` or `module:name`.

    `trust` allows pickles. `encoding` and `decimal` are for rule files and tables.
    """
    text = os.fspath(spec)
    place, _, name = text.rpartition(":")
    if text.endswith(".py"):
        place, name = text, "model"
    if place.endswith(".py") or (_is_dotted(place) and _is_dotted(name) and not _is_file(text)):
        from ifonly.models import code_files

        if place.endswith(".py"):
            return code_files.load_from_file(Path(place), name)
        return code_files.load_from_module(place, name)

    path = Path(text)
    if path.suffix.lower() in (".yaml", ".yml"):
        from ifonly.models.rule_files import read_rules

        return read_rules(path, encoding)
    if path.suffix.lower() == ".lp":
        from ifonly.models.programs.reading import read_program

        return read_program(path, encoding)
    loader = None if _names_a_sheet(text) else _loader_for(path)
    if loader is None:
        return _load_table(text, encoding, decimal)
    try:
        return loader(path, trust)
    except IfonlyError:
        raise
    except Exception as error:
        raise _load_failure(path, error) from error


def _is_dotted(name: str) -> bool:
    return all(part.isidentifier() for part in name.split("."))


def _is_file(text: str) -> bool:
    return os.path.exists(text) or _names_a_sheet(text)


def _names_a_sheet(text: str) -> bool:
    return text.rpartition(":")[0].lower().endswith((".xlsx", ".xlsm"))


def _loader_for(path: Path) -> Callable[[Path, bool], Any] | None:
    """None for a table. Boosters are saved under any name, so their first bytes decide."""
    with opening(path, ModelError), path.open("rb") as file:
        head, size = file.read(_HEAD), path.stat().st_size
    if size > LARGEST_FILE:
        message = f"the file holds more than {LARGEST_FILE:,} bytes"
        raise model_error(
            "file-too-large", message, "check that it is the model", Origin(str(path))
        )
    suffix = path.suffix.lower()
    # A compressed pickle is named like `model.joblib.gz`.
    if {suffix, *path.suffixes[-2:-1]} & {*_PICKLES} or head.startswith(b"\x80"):
        return _load_pickle
    if head.startswith(b"{L") or re.search(rb'"learner"\s*:', head):
        return _load_xgboost
    if re.match(rb"\W*tree\s+version=", head):
        return _load_lightgbm
    if head.startswith(b"CBM1") or re.search(rb'"(features_info|ctr_data)"\s*:', head):
        return _load_catboost
    if suffix in (".onnx", ".skops"):
        return _load_onnx if suffix == ".onnx" else _load_skops
    if suffix in _TABLES:
        return None
    raise model_error(
        "unknown-model-format",
        "the file is not in a format that models are read from",
        "use a saved XGBoost, LightGBM or CatBoost model, .skops, .onnx, .pkl or .joblib,"
        " rules in .yaml or .lp, a table, or `file.py:name`",
        Origin(str(path)),
    )


def _load_failure(path: Path, error: Exception) -> ModelError:
    library = (error.name or "").partition(".")[0] if isinstance(error, ImportError) else ""
    if library in _EXTRAS:
        return model_error(
            "missing-extra",
            f"this model needs {library}, which is not installed",
            f'in a clone of ifonly, run: pip install ".[{_EXTRAS[library]}]"',
            Origin(str(path)),
        )
    return model_error(
        "unreadable-model",
        f"the model cannot be loaded: {cause_of(error)}",
        "save it again, with the versions of the libraries that are installed here",
        Origin(str(path)),
    )


def _untrusted(path: Path, why: str) -> ModelError:
    return model_error(
        "untrusted-model",
        why,
        "if you trust whoever made the file, pass `--trust-model` (in Python, `trust=True`)",
        Origin(str(path)),
    )


def _load_pickle(path: Path, trust: bool) -> Any:
    if not trust:
        raise _untrusted(path, "the file is a pickle, and loading a pickle can run any code")
    import joblib

    return joblib.load(path)


def _load_skops(path: Path, trust: bool) -> Any:
    import skops.io

    from ifonly.models.skops_files import PLAIN_TYPES, check_trees

    content = path.read_bytes()
    types = skops.io.get_untrusted_types(data=content)
    if (unknown := sorted(set(types) - PLAIN_TYPES)) and not trust:
        listed = ", ".join(f"`{name}`" for name in unknown[:8])
        raise _untrusted(path, f"the file refers to code that is not known to be safe: {listed}")
    model = skops.io.loads(content, trusted=types)
    if not trust:
        check_trees(model)
    return model


def _load_xgboost(path: Path, _: bool) -> Any:
    import xgboost

    content = path.read_bytes()
    if not content.startswith(b"{L"):
        # XGBoost tells JSON by its first two bytes, which an editor may have changed.
        content = json.dumps(json.loads(content), ensure_ascii=False).encode()
    booster = xgboost.Booster(model_file=bytearray(content))
    kind = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type")
    if kind not in ("classifier", "regressor"):
        return booster
    # Saved from a wrapper, it must predict as that did: with the best round, after early stopping.
    wrapper = xgboost.XGBClassifier() if kind == "classifier" else xgboost.XGBRegressor()
    wrapper.load_model(bytearray(content))
    return wrapper


def _load_lightgbm(path: Path, _: bool) -> Any:
    import lightgbm

    text = read_text(path, limit=LARGEST_FILE, error=ModelError)
    if "\nend of parameters" not in text:
        raise ValueError("the file is cut short")
    # Given these sizes, LightGBM reads trees in threads, where any fault aborts the process.
    return lightgbm.Booster(model_str=re.sub(r"\ntree_sizes=.*", "", text, count=1))


def _load_catboost(path: Path, _: bool) -> Any:
    import catboost

    with path.open("rb") as file:
        is_binary = file.read(4) == b"CBM1"
    return catboost.CatBoost().load_model(str(path), format="cbm" if is_binary else "json")


def _load_onnx(path: Path, _: bool) -> Any:
    from ifonly.models.families.onnx import OnnxModel

    return OnnxModel(path.read_bytes())


def _load_table(path: str, encoding: str | None, decimal: str | None) -> Any:
    from ifonly.tables.reading import read_table

    try:
        table = read_table(path, encoding=encoding, decimal=decimal)
    except DataError as error:
        raise ModelError(*error.diagnostics) from None
    table.attrs["file"] = path
    return table
