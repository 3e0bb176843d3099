"""From a table to a draft policy: its features, and the rules to consider."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ifonly.authoring.init import names, rules
from ifonly.authoring.init.columns import Profile, profile
from ifonly.authoring.init.formulas import find_formulas
from ifonly.authoring.init.groups import FoundGroup, find_groups
from ifonly.authoring.init.rules import Suggestion
from ifonly.authoring.init.writing import DraftFeature, DraftPolicy
from ifonly.evaluate.spelling import number_in
from ifonly.ir.diagnostics import DataError, Diagnostic, OptionError
from ifonly.ir.features import Kind
from ifonly.ir.numbers import exact
from ifonly.ir.origins import Origin
from ifonly.readers.mistakes import listing, suggestion
from ifonly.tables.reading import read_table
from ifonly.tables.text import FilePath

MOST_CATEGORIES = 200
_ROWS_TO_JUDGE_BY = 10


def init_policy(
    data: FilePath | pd.DataFrame,
    *,
    leave_out: Collection[str] = (),
    folder: FilePath = ".",
    encoding: str | None = None,
    decimal: str | None = None,
) -> DraftPolicy:
    """Drafts a policy to be saved in `folder`. `leave_out` names columns such as the label."""
    path = None if isinstance(data, pd.DataFrame) else os.fspath(data)
    frame = data if path is None else read_table(path, encoding=encoding, decimal=decimal)
    assert isinstance(frame, pd.DataFrame)
    leave_out = [leave_out] if isinstance(leave_out, str) else leave_out
    _check(frame, leave_out, Origin(path))
    profiles = [profile(str(name), frame[name]) for name in frame.columns]
    id_column = next(
        (each for each in profiles if _is_id(each) and each.name not in leave_out), None
    )
    left_out = {
        each.name: why
        for each in profiles
        if each is not id_column and (why := _why_left_out(each, leave_out))
    }
    kept = [each for each in profiles if each is not id_column and each.name not in left_out]
    if not kept:
        message = "no column of this table can be a feature"
        fix = "give a table with a header, and columns of numbers or categories"
        raise DataError(Diagnostic("no-features", message, fix, Origin(path)))

    groups = find_groups(kept)
    features = _features(kept, groups, {each.name for each in profiles})
    owners = {column.name: group.name for group in groups for column in group.columns}
    last = profiles[-1]
    if last.name in features and last.kind is not Kind.NUMBER and len(last.distinct) <= 4:
        features[last.name].notes.append("the last column: remove it if it is the label")
    # A backtick or a line break in a name cannot be written in a condition.
    nameable = [each for each in kept if "`" not in each.name and each.name.isprintable()]
    formulas = find_formulas([each for each in nameable if each.kind is Kind.NUMBER])
    for formula in formulas:
        rounding = {"step": formula.step} if formula.step else {}
        features[formula.target].instead = {"formula": formula.text, **rounding}
    computed = {formula.target for formula in formulas}
    is_file = path is not None and not _is_pipe(path)
    return DraftPolicy(
        data=os.path.relpath(path, folder).replace(os.sep, "/") if path and is_file else None,
        rows=len(frame),
        id=id_column.name if id_column else None,
        features=list(features.values()),
        left_out=left_out,
        suggestions=_suggestions([each for each in nameable if each.name not in computed], owners),
    )


def _is_pipe(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


def _check(frame: pd.DataFrame, leave_out: Collection[str], origin: Origin) -> None:
    columns = [str(name) for name in frame.columns]
    if frame.empty:
        fix = "give the data that the model was trained on"
        raise DataError(Diagnostic("no-features", "the table has no rows", fix, origin))
    if twice := [name for name, count in Counter(columns).items() if count > 1]:
        message = f"the table has two columns named `{twice[0]}`"
        raise DataError(Diagnostic("ambiguous-column", message, "rename one of them", origin))
    for name in leave_out:
        if name not in columns:
            fix = suggestion(name, columns, f"the columns are {listing(columns)}")
            message = f"there is no column `{name}` to leave out"
            raise OptionError(Diagnostic("bad-option", message, fix, origin))


def _is_id(column: Profile) -> bool:
    codes = column.codes
    if column.kind is Kind.BOOLEAN or len(column.distinct) < len(codes):
        return False
    is_whole = bool((codes == np.floor(codes)).all())
    if names.looks_like_id(column.name) or len(codes) < _ROWS_TO_JUDGE_BY:
        return is_whole and names.looks_like_id(column.name)
    if column.kind is Kind.NUMBER:
        return is_whole and bool((np.diff(codes) == 1).all())
    return all(re.fullmatch(r"[\w-]*\d[\w-]*", value) for value in column.values)


def _why_left_out(column: Profile, leave_out: Collection[str]) -> str | None:
    if column.name in leave_out:
        return "you asked for that"
    if column.kind is None or not column.name.strip():
        return "it is empty"
    if names.looks_like_label(column.name):
        return "it looks like the label"
    rows, distinct = len(column.codes), len(column.distinct)
    is_varied = rows >= _ROWS_TO_JUDGE_BY and distinct > 0.8 * rows
    if _is_id(column) or (is_varied and names.looks_like_id(column.name)):
        return "it looks like an identifier"
    if column.kind is Kind.CATEGORY and (is_varied or distinct > MOST_CATEGORIES):
        return f"its {distinct:,} different texts are neither categories nor plain numbers"
    return None


def _features(
    columns: Sequence[Profile], groups: Sequence[FoundGroup], taken: set[str]
) -> dict[str, DraftFeature]:
    """In the order of the columns, with a group where its first column stands."""
    group_of = {column.name: group for group in groups for column in group.columns}
    features = {each.name: _feature(each) for each in columns if each.name not in group_of}
    places = {each.name: place for place, each in enumerate(columns)}
    numbers = {each.name: each for each in columns if each.kind is Kind.NUMBER}
    for group in groups:
        if group.name in numbers and (keys := _following(group, numbers.pop(group.name))):
            features[group.name].keys |= keys
            features[group.name].notes.append("these 0/1 columns follow the number")
            continue
        name = group.name
        while name in taken or name in features:
            name += "_group"
        features[name] = _group_feature(name, group)
        places[name] = min(places[column.name] for column in group.columns)
    for feature in features.values():
        if names.looks_protected(feature.name):
            feature.keys["change"] = "never"
            is_age = "age" in names.words(feature.name)
            feature.notes.insert(0, "looks protected" + "; `increase` lets time pass" * is_age)
    return dict(sorted(features.items(), key=lambda pair: places[pair[0]]))


def _feature(column: Profile) -> DraftFeature:
    keys: dict[str, Any] = {"type": "boolean"}
    notes = []
    if column.kind is Kind.CATEGORY:
        keys = {"values": column.values}
    elif column.kind is Kind.NUMBER:
        keys = dict(column.grid())
    if len(column.distinct) == 1:
        keys = {"type": str(column.kind), "change": "never"}
        notes.append("the data has only one value")
    if column.missing:
        keys["missing"] = column.missing
        notes.append(f"{listing(column.missing)} taken to mean no value")
    if column.doubtful:
        notes.append(f"list {listing(column.doubtful)} under `missing` if that means no value")
    if column.strays:
        notes.append(f"rows with {listing(column.strays, 3)} cannot be read until you correct them")
    return DraftFeature(column.name, keys, notes)


def _group_feature(name: str, group: FoundGroup) -> DraftFeature:
    columns = [each.name for each in group.columns]
    keys: dict[str, Any]
    if group.is_thermometer:
        levels = _levels(group)
        is_inclusive = {"geq", "ge", "gte", "least"} & set(names.words(columns[0]))
        spelt = dict(zip(columns, levels, strict=True)) if levels and is_inclusive else columns
        keys, note = {"thermometer": spelt}, "each column is 1 only if those before it are"
    else:
        keys = {"one_hot": dict(zip(columns, group.values, strict=True))}
        note = f"every row sets {'at most' if group.has_baseline else 'exactly'} one column"
    if group.has_baseline:
        used = {value.casefold() for value in group.values}
        keys["baseline"] = next(
            each for each in ("other", "none", "none of these") if each not in used
        )
    if missing := list(dict.fromkeys(code for each in group.columns for code in each.missing)):
        keys["missing"] = missing
    return DraftFeature(name, keys, [note])


def _levels(group: FoundGroup) -> list[Fraction] | None:
    """The numbers in a thermometer's names, if they rise as they should."""
    numbers = [number_in(value) for value in group.values]
    levels = [exact(each) for each in numbers if each is not None and np.isfinite(each)]
    is_rising = all(low < high for low, high in pairwise(levels))
    return levels if len(levels) == len(numbers) and is_rising else None


def _following(group: FoundGroup, number: Profile) -> dict[str, Any] | None:
    """The keys that tie 0/1 columns to the number that they were cut from, if they were."""
    inside = {each.name: number.codes[each.codes == 1] for each in group.columns}
    if group.has_baseline or not all(len(x) and np.isfinite(x).all() for x in inside.values()):
        return None
    if group.is_thermometer:
        for levels in filter(None, (_levels(group), [exact(x.min()) for x in inside.values()])):
            pairs = list(zip(group.columns, levels, strict=True))
            if all(((number.codes >= float(at)) == (each.codes == 1)).all() for each, at in pairs):
                is_distinct = len(set(levels)) == len(levels)
                return (
                    {"thermometer": {each.name: at for each, at in pairs}} if is_distinct else None
                )
        return None
    order = sorted(inside, key=lambda name: inside[name].min())
    if any(inside[low].max() >= inside[high].min() for low, high in pairwise(order)):
        return None
    edges = [f"{inside[name].min():.15g}" for name in order[1:]]
    lows, highs = ["(-inf", *(f"[{edge}" for edge in edges)], [*edges, "inf"]
    return {"one_hot": {name: f"{a}, {b})" for name, a, b in zip(order, lows, highs, strict=True)}}


def _suggestions(columns: Sequence[Profile], owners: dict[str, str]) -> list[Suggestion]:
    pairs = list(rules.one_to_one([each for each in columns if each.name not in owners]))
    # The second of a pair would only repeat every rule about the first.
    repeats = {pair.columns[1] for pair in pairs}
    columns = [each for each in columns if each.name not in repeats]
    numbers = [each for each in columns if each.kind is Kind.NUMBER]
    followed = (
        each
        for each in rules.implications(columns, owners)
        if owners.get(each.columns[0]) != each.columns[1]
    )
    found = [*pairs, *_strongest(rules.orderings(numbers)), *_strongest(followed)]
    seen: Counter[str] = Counter()
    for place, each in enumerate(found):
        seen[each.name] += 1
        if seen[each.name] > 1:
            found[place] = replace(each, name=f"{each.name}.{seen[each.name]}")
    return found


def _strongest(found: Iterable[Suggestion]) -> list[Suggestion]:
    return sorted(found, key=lambda each: -each.strength)[: rules.MOST_OF_A_KIND]
