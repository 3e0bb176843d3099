"""What a column's name suggests. These are guesses, so the draft comments on each."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_PROTECTED = re.compile(
    "age|birth.*|dob|sex|gender|(fe)?male|wom[ae]n|race|racial|ethnic.*|religio.*|caste|"
    "nationality|native|citizen.*|foreign|marital|married|marriage|single|divorced|widowed|"
    "relationship|pregnan.*|disab.*|orientation|veteran"
)
_ID_WORDS = frozenset({"id", "uuid", "guid", "no", "nr", "number", "key", "ref", "reference"})
_LABELS = frozenset({"label", "target", "outcome", "decision", "prediction", "y"})


def word_spans(name: str) -> list[tuple[int, int]]:
    """Where the words are in `snake_case`, `CamelCase` or plain text."""
    return [found.span() for found in _WORD.finditer(name)]


def words(name: str) -> list[str]:
    return [name[start:end].lower() for start, end in word_spans(name)]


def looks_protected(name: str) -> bool:
    return any(map(_PROTECTED.fullmatch, words(name)))


def looks_like_id(name: str) -> bool:
    parts = words(name)
    return bool(parts) and (parts[-1] in _ID_WORDS or parts[0] == "id")


def looks_like_label(name: str) -> bool:
    return name.strip().lower() in _LABELS


def rule_name(*parts: object) -> str:
    return "-".join(word for part in parts for word in words(str(part)))[:70].rstrip("-") or "rule"
