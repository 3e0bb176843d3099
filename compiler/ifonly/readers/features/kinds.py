"""A feature's type, from its keys or from its column in the data."""

from typing import TYPE_CHECKING

from ifonly.ir.features import Change, Kind
from ifonly.readers.draft import FeatureDraft
from ifonly.readers.features.groups import has_numeric_levels
from ifonly.readers.literals import truth_of
from ifonly.readers.mistakes import listing, mistake

if TYPE_CHECKING:
    from ifonly.readers.sample import Profile

_NUMBER_KEYS = ("min", "max", "step", "scale")
_FOREIGN_KEYS = {
    Kind.NUMBER: ("values", "order"),
    Kind.BOOLEAN: (*_NUMBER_KEYS, "max_increase", "max_decrease", "one_hot", "thermometer"),
    Kind.CATEGORY: (*_NUMBER_KEYS, "order", "formula", "thermometer"),
    Kind.ORDINAL: (*_NUMBER_KEYS, "formula"),
}
_EXCLUSIVE_KEYS = (("one_hot", "thermometer"), ("formula", "fill"), ("thermometer", "values"))


def kind_by_keys(draft: FeatureDraft) -> Kind | None:
    """What the author's keys imply, or else what an ontology's ranges suggest."""
    for get in (draft.stated, draft.get):
        if get("type"):
            return Kind(get("type"))
        if get("order"):
            return Kind.ORDINAL
        if values := get("values"):
            words = {str(value).lower() for value in values}
            return Kind.BOOLEAN if words == {"true", "false"} else Kind.CATEGORY
        if any(get(key) is not None for key in _NUMBER_KEYS):
            return Kind.NUMBER
    return None


def kind_by_data(draft: FeatureDraft, profile: "Profile", is_counted: bool) -> Kind:
    """`is_counted` says that 0 and 1 are numbers here, and no truth values."""
    if profile.is_ordered:
        return Kind.ORDINAL
    if profile.is_boolean and (profile.words or not is_counted):
        return Kind.BOOLEAN
    if not profile.words:
        return Kind.CATEGORY if profile.is_categorical else Kind.NUMBER
    is_nearly_numeric = len(profile.numbers) >= 10 * len(profile.words)
    return (
        Kind.NUMBER if is_nearly_numeric and draft.get("change") != Change.NEVER else Kind.CATEGORY
    )


def check_keys(draft: FeatureDraft, kind: Kind) -> None:
    """Raise the first reason why the stated keys cannot belong to one feature of this kind."""
    name = draft.name
    stated = {key for key, setting in draft.keys.items() if not setting.is_guess}

    def conflict(key: str, message: str, help: str) -> Exception:
        return mistake("conflicting-keys", message, help, draft.place(key))

    for first, second in _EXCLUSIVE_KEYS:
        if first in stated and second in stated and draft.get(second):
            message = f"`{name}` cannot have both `{first}` and `{second}`"
            raise conflict(second, message, f"remove `{second}`")
    if "baseline" in stated and "one_hot" not in stated:
        raise conflict("baseline", "`baseline` goes with `one_hot`", "add `one_hot`, or remove it")
    for key in _FOREIGN_KEYS[kind]:
        if key in stated:
            help = f"remove `{key}`, or whatever makes `{name}` {article(kind)}"
            if kind is Kind.NUMBER:
                help = "give `min`, `max` and `step`; for a few fixed amounts, use `order` alone"
            raise conflict(key, f"`{name}` is {article(kind)}, which has no `{key}`", help)
    is_group = bool(stated & {"one_hot", "thermometer"})
    if is_group and draft.stated("type") not in (None, kind):
        message = f"the columns of `{name}` make it {article(kind)}"
        raise conflict("type", message, "remove `type`")
    if "one_hot" in stated and has_numeric_levels(draft) and stated & {"values", "order"}:
        key = "order" if "order" in stated else "values"
        raise conflict(key, f"the values of `{name}` are its buckets", f"remove `{key}`")
    if {"values", "order"} <= stated and set(draft.get("values")) != set(draft.get("order")):
        raise conflict("values", f"`values` and `order` of `{name}` differ", "keep only `order`")
    if kind is Kind.CATEGORY:
        _check_direction(draft, stated)


def _check_direction(draft: FeatureDraft, stated: set[str]) -> None:
    directed: list[str] = [key for key in ("max_increase", "max_decrease") if key in stated]
    if draft.get("change") in (Change.INCREASE, Change.DECREASE):
        directed.insert(0, "change")
    if directed:
        verb = draft.get("change") if directed[0] == "change" else directed[0].removeprefix("max_")
        raise mistake(
            "unordered-feature",
            f"`{draft.name}` cannot {verb}, because its values have no order",
            f"list the values of `{draft.name}` from lowest to highest under `order`",
            draft.place(directed[0]),
        )


def check_data(draft: FeatureDraft, kind: Kind, profile: "Profile") -> None:
    """Raise if the column cannot give a feature of this kind what its keys leave open."""
    has_bounds = "min" in draft.keys and "max" in draft.keys
    if kind is Kind.NUMBER and not has_bounds and not draft.get("formula"):
        strange = [word for word in profile.words if not isinstance(word, bool)]
    elif kind is Kind.BOOLEAN and not (draft.get("order") or draft.get("values")):
        letters = ("y", "n", "t", "f")
        values = profile.categories
        strange = [v for v in values if truth_of(v) is None and str(v).lower() not in letters]
    else:
        return
    if strange:
        raise mistake(
            "data-mismatch",
            f"`{draft.name}` is {article(kind)}, but in the data it holds {listing(strange, 3)}",
            "if that means 'no value', list it under `missing`; or else write `type: category`",
            draft.origin,
        )


def article(kind: Kind) -> str:
    return f"an {kind}" if kind is Kind.ORDINAL else f"a {kind}"
