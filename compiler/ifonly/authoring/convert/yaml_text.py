"""A policy as YAML."""

import os
import re
from typing import Any

from ifonly.authoring.convert.outline import Keys, flow, outline, quoted
from ifonly.policy import Policy

_CONDITIONS = ("always", "never", "if", "then", "avoid")


def to_yaml(policy: Policy, folder: str | os.PathLike[str] = ".", data: Any = None) -> str:
    """The whole policy as one YAML file, for saving in `folder`.

    `data` is the path of a table to name in place of the policy's own.
    """
    parts = outline(policy, folder, data)
    settings = dict(parts.settings)
    tests = settings.pop("tests", {})
    sections = [
        [f"{key}: {flow(value)}" for key, value in settings.items()],
        _section("features", [f"{flow(n)}: {flow(keys)}" for n, keys in parts.features.items()]),
        _section("concepts", [f"{flow(n)}: {_condition(c)}" for n, c in parts.concepts.items()]),
        _section("rules", [line for rule in parts.rules.items() for line in _rule(*rule)]),
        _section("tests", [f"{flow(name)}: {flow(case)}" for name, case in tests.items()]),
    ]
    return ("\n\n".join("\n".join(lines) for lines in sections if lines) or "features: {}") + "\n"


def _section(title: str, lines: list[str]) -> list[str]:
    return [f"{title}:", *(f"  {line}" for line in lines)] if lines else []


def _rule(name: str, keys: Keys) -> list[str]:
    if list(keys) == ["always"]:
        return [f"{flow(name)}: {_condition(keys['always'])}"]
    written = (f"{k}: {_condition(v) if k in _CONDITIONS else flow(v)}" for k, v in keys.items())
    return _section(flow(name), list(written))


def _condition(text: str) -> str:
    is_plain = text.isprintable() and re.match(r"[\w(]", text) and not re.search(r": | #|:$", text)
    return text if is_plain and text.lower() != "null" else quoted(text)
