"""A policy file's nodes, turned into a draft."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.ir.expressions import Category
from ifonly.ir.features import Change
from ifonly.ir.origins import Origin
from ifonly.ir.rules import Assignment, Avoid, Observed, Require, Rule, Set
from ifonly.readers.draft import ConceptDraft, Draft, FeatureDraft, Setting
from ifonly.readers.literals import read_interval
from ifonly.readers.mistakes import FAULTY, collecting, listing, mistake
from ifonly.readers.yaml_files.composing import compose_file
from ifonly.readers.yaml_files.definition import POLICY
from ifonly.readers.yaml_files.nodes import Items, Node, Scalar
from ifonly.readers.yaml_files.shapes import Context, Entry, Record

_KEYS_THAT_DECLARE = ("features", "concepts", "include", "data", "others", "missing", "subject")
# A feature with a mistake in only these can still be checked, and so can its uses.
_KEYS_BESIDE_DOMAIN = ("cost", "fill", "label", "unit", "reason", "override")
_RULE_KINDS = ("always", "never", "then", "set", "observed", "avoid")


def read_yaml(path: Path) -> Draft:
    """The file's draft, with its mistakes. `include` holds a setting for each file it names."""
    draft = Draft(is_partial=True)
    with collecting(draft.diagnostics):
        root = compose_file(path, draft.diagnostics)
        if root.is_null:
            help = "list what may change under `features`"
            raise mistake("empty-policy", "the policy is empty", help, Origin(str(path)))
        _fill(draft, POLICY.read(root, Context(draft.diagnostics)), path.parent)
    return draft


def read_yaml_node(root: Node, folder: Path) -> Draft:
    """The draft of nodes that another notation has built, such as an ontology's annotations."""
    draft = Draft()
    _fill(draft, POLICY.read(root, Context(draft.diagnostics)), folder)
    return draft


def _fill(draft: Draft, policy: Record, folder: Path) -> None:
    overrides = bool(policy.get("override"))
    unread = {key for key, entry in policy.entries.items() if entry.value is None}
    draft.is_partial = policy.hides_keys or not unread.isdisjoint(_KEYS_THAT_DECLARE)
    for key, entry in policy.entries.items():
        if entry.value is not None and key not in ("features", "concepts", "rules", "override"):
            draft.settings[key] = Setting(_setting(key, entry, folder), entry.origin, overrides)
    for name, entry in _section(policy, "features"):
        draft.features.append(_feature(name, entry, overrides, draft.diagnostics))
    for name, entry in _section(policy, "concepts"):
        concept = ConceptDraft(name, entry.value or FAULTY, entry.key.origin, overrides=overrides)
        draft.concepts.append(concept)
    for name, entry in _section(policy, "rules"):
        origin = entry.key.document.origin(entry.key.start, entry.key.end, name)
        if not isinstance(entry.value, Record):
            if name in ("never", "avoid", "if", "then"):
                message = f"this is a rule called `{name}`, whose condition must always hold"
                help = f"give the rule a name, and indent `{name}` under it"
                draft.diagnostics.append(Diagnostic("bad-rule", message, help, origin))
            draft.rules.append(Require(name, entry.value or FAULTY, origin=origin))
        else:
            draft.rules.append(_rule(name, entry.value, origin, draft.diagnostics))
        if overrides or (isinstance(entry.value, Record) and entry.value.get("override")):
            draft.overriding_rules.add(name)


def _section(policy: Record, key: str) -> Any:
    return (policy.get(key) or Record()).entries.items()


def _item_nodes(entry: Entry) -> list[Node]:
    return entry.node.items if isinstance(entry.node, Items) else [entry.node]


def _setting(key: str, entry: Entry, folder: Path) -> Any:
    match key:
        case "data":
            return folder / entry.value
        case "include":
            named = zip(entry.value, _item_nodes(entry), strict=False)
            return tuple(Setting(name, node.origin) for name, node in named)
        case "tests":
            return ((Path(entry.node.document.file), entry.node),)
    return entry.value


def _feature(name: str, entry: Entry, overrides: bool, found: list[Diagnostic]) -> FeatureDraft:
    keys: Record = entry.value or Record()
    overrides = overrides or bool(keys.get("override"))
    is_faulty = entry.value is None or keys.has_strays
    feature = FeatureDraft(name, origin=entry.key.origin, is_faulty=is_faulty)
    for key, part in keys.entries.items():
        try:
            value = _feature_value(key, part)
        except PolicyError as error:
            found.extend(error.diagnostics)
            value = None
        if value is None and key == "change":
            feature.keys[key] = Setting(Change.NEVER, is_guess=True)  # which needs no domain
        elif value is None:
            feature.is_faulty |= key not in _KEYS_BESIDE_DOMAIN
        elif key != "override":
            feature.keys[key] = Setting(value, part.origin, overrides)
    bounds = [keys.entries[key].node for key in ("min", "max") if key in feature.keys]
    feature.decimal_places = max(map(_decimal_places, bounds), default=0)
    return feature


def _decimal_places(bound: Node) -> int:
    assert isinstance(bound, Scalar)
    decimals = bound.text.strip().partition(".")[2]
    return len(decimals) if decimals.isdigit() else 0


def _feature_value(key: str, entry: Entry) -> Any:
    if entry.value is None:
        return None
    if key in ("values", "order"):
        return _alike(entry.value, _item_nodes(entry))
    if not isinstance(entry.value, Record):
        return entry.value
    columns = entry.value.entries
    if entry.value.is_faulty:
        return None
    if not columns:
        raise mistake("bad-value", f"`{key}` names no column", "list its columns", entry.origin)
    values: tuple = tuple(each.value for each in columns.values())
    if key == "one_hot":
        spans = tuple(read_interval(str(each.value), each.origin) for each in columns.values())
        if any(spans) and not all(spans):
            odd = list(columns.values())[spans.index(None)]
            message = f"the other columns are intervals, but `{odd.value}` is not"
            raise mistake("bad-bucket", message, 'write it like "[0, 64)"', odd.origin)
        values = spans if all(spans) else _alike(values, [each.node for each in columns.values()])
    return dict(zip(columns, values, strict=True))


def _alike(values: tuple[Category, ...], nodes: list[Node]) -> tuple[Category, ...]:
    """One column holds one type, so the 2 in `[2, 4, more]` is text."""
    if any(isinstance(value, str) for value in values):
        return tuple(node.text for node in nodes if isinstance(node, Scalar))
    return values


def _rule(name: str, keys: Record, origin: Origin, found: list[Diagnostic]) -> Rule:
    problem = _ill_formed(keys, origin)
    if problem and not keys.has_strays:
        found.append(problem)
    conditions: dict[str, ex.Expression] = {
        key: keys.get(key) or FAULTY
        for key in ("if", "always", "never", "then", "avoid")
        if key in keys.entries
    }
    if problem:
        return Require(name, ex.And((*conditions.values(), FAULTY)), origin=origin)
    common: dict[str, Any] = {
        "spares_existing": keys.get("existing") == "allow",
        "because": keys.get("because"),
        "origin": origin,
    }
    kind = next(key for key in _RULE_KINDS if key in keys.entries)
    entry = keys.entries[kind]
    match kind:
        case "never":
            return Require(name, ex.Not(conditions[kind], origin=entry.origin), **common)
        case "then":
            implication = ex.Implies(conditions["if"], conditions[kind], origin=entry.origin)
            return Require(name, implication, **common)
        case "avoid":
            weight = keys.get("weight")
            return Avoid(
                name, conditions[kind], Fraction(1 if weight is None else weight), **common
            )
        case "set":
            assignments = tuple(
                Assignment(target, each.value or FAULTY, replace(each.key.origin, rule=name))
                for target, each in _section(keys, "set")
            )
            return Set(name, conditions.get("if", ex.TRUE), assignments, **common)
        case "observed" if entry.value:
            # Until it is checked, the condition only records where each name was written.
            places = (replace(node.origin, rule=name) for node in _item_nodes(entry))
            names = (ex.Name(n, origin=at) for n, at in zip(entry.value, places, strict=True))
            return Observed(name, ex.And(tuple(names)), entry.value, **common)
    return Require(name, conditions.get(kind, FAULTY), **common)


def _ill_formed(keys: Record, origin: Origin) -> Diagnostic | None:
    def at(key: str, message: str, help: str) -> Diagnostic:
        place = replace(keys.entries[key].key.origin, rule=origin.rule) if key else origin
        return Diagnostic("bad-rule", message, help, place)

    kinds = [key for key in keys.entries if key in _RULE_KINDS]
    has_if = "if" in keys.entries
    if len(kinds) > 1:
        return at(kinds[1], f"a rule cannot have both {listing(kinds[:2])}", "make it two rules")
    if has_if and kinds not in (["then"], ["set"]):
        help = "add `then` or `set`" if not kinds else f"join it to the `{kinds[0]}` condition"
        return at("if", "`if` goes with `then` or `set`", help)
    if not kinds:
        return at("", "this rule says nothing", f"give it one of {listing(_RULE_KINDS)}")
    if kinds == ["then"] and not has_if:
        return at("then", "`then` has no `if`", "add `if`, or write `always` instead")
    if kinds == ["set"] and keys.get("set") == Record():
        return at("set", "`set` names no feature", "write it like `set: {fit: true}`")
    if "weight" in keys.entries and kinds != ["avoid"]:
        return at("weight", "only an `avoid` rule has a weight", "remove it, or use `avoid`")
    if keys.get("existing") == "allow" and kinds == ["avoid"]:
        help = "to spare rows where it already holds, add `and not old(...)` to the condition"
        return at("existing", "an `avoid` rule is never broken, so it has no `existing`", help)
    return None
