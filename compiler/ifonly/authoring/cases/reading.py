"""The `tests:` key of a policy."""

from dataclasses import dataclass
from typing import get_args

from ifonly.ir.diagnostics import Diagnostic
from ifonly.ir.origins import Origin
from ifonly.ir.rules import Avoid, Limit, limit_name
from ifonly.policy import Policy
from ifonly.readers.mistakes import raise_errors, suggestion
from ifonly.readers.yaml_files.cases import CASES
from ifonly.readers.yaml_files.nodes import Scalar
from ifonly.readers.yaml_files.shapes import Context, Entry, Record


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    origin: Origin
    original: dict[str, Entry]
    actions: dict[str, Entry]
    allowed: bool
    forbidden_by: tuple[str, ...]
    consequences: dict[str, Entry] | None
    avoided: tuple[str, ...] | None


def read_cases(policy: Policy) -> list[Case]:
    """Raises PolicyError with every mistake in them."""
    found: list[Diagnostic] = []
    cases = []
    for _, node in policy.tests:
        key = Scalar(node.document, node.start, node.start, "tests", "")
        for name, entry in CASES.read(node, Context(found, key)).entries.items():
            if entry.value is not None and not entry.value.is_faulty:
                found += _check_shape(entry.value, entry.key.origin)
                found += _check_names(entry.value, policy)
                cases.append(_case(name, entry.value, entry.key.origin))
    raise_errors(found)
    return cases


def _values(keys: Record, key: str) -> dict[str, Entry]:
    return (keys.get(key) or Record()).entries


def _case(name: str, keys: Record, origin: Origin) -> Case:
    return Case(
        name,
        origin,
        original=_values(keys, "from"),
        actions=_values(keys, "set"),
        allowed=keys.get("allowed") is not False and not keys.get("forbidden_by"),
        forbidden_by=keys.get("forbidden_by") or (),
        consequences=_values(keys, "consequences") if "consequences" in keys.entries else None,
        avoided=keys.get("avoided"),
    )


def _check_shape(keys: Record, origin: Origin) -> list[Diagnostic]:
    original = _values(keys, "from")
    if not original:
        problem = "this case has no record to start from", "add one, as in `from: {age: 30}`"
    elif keys.entries.keys() <= {"from", "set"}:
        fix = "add `allowed`, `forbidden_by`, `consequences` or `avoided`"
        problem = "this case expects nothing, so it could never fail", fix
    elif keys.get("allowed") and keys.get("forbidden_by"):
        problem = "this case is both allowed and forbidden", "remove `allowed` or `forbidden_by`"
    else:
        return []
    return [Diagnostic("bad-case", *problem, origin)]


def _check_names(keys: Record, policy: Policy) -> list[Diagnostic]:
    found = []
    for key in ("from", "set", "consequences"):
        for name, entry in _values(keys, key).items():
            if problem := _feature_problem(name, key, policy):
                found.append(Diagnostic("bad-case", *problem, entry.key.origin))
    limits = [limit_name(x, feature.name) for x in get_args(Limit) for feature in policy.features]
    known = {
        "forbidden_by": [*(rule.name for rule in policy.rules), *limits],
        "avoided": [rule.name for rule in policy.rules if isinstance(rule, Avoid)],
    }
    for key, names in known.items():
        for name in keys.get(key) or ():
            if name not in names:
                kind = "`avoid` rule" if key == "avoided" else "rule or limit"
                fix = suggestion(name, names, "name a rule, or a limit such as `change(age)`")
                message = f"the policy has no {kind} `{name}`"
                found.append(Diagnostic("bad-case", message, fix, keys.entries[key].origin))
    return found


def _feature_problem(name: str, key: str, policy: Policy) -> tuple[str, str] | None:
    if name in policy.positions:
        if key == "set" and policy.feature(name).formula is not None:
            return f"`{name}` is computed, so it cannot be set", "set what it is computed from"
        return None
    if owner := next((each for each in policy.features if name in each.columns), None):
        return f"`{name}` is one column of `{owner.name}`", f"give the value of `{owner.name}`"
    fix = suggestion(name, policy.positions, "list it under `features`, or leave it out")
    return f"the policy has no feature `{name}`", fix
