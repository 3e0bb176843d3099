"""Whatever is typed, the outcome is a sound policy or a diagnostic.

Set IFONLY_FUZZ_ROUNDS for a longer run.
"""

import os
import random
import re

import pandas as pd
import pytest

from ifonly import PolicyError, load_policy
from ifonly.readers.yaml_files.definition import FEATURE_KEYS, POLICY_KEYS, RULE_KEYS
from tests.policy.helpers import FEATURES, assert_checked

ROUNDS = int(os.environ.get("IFONLY_FUZZ_ROUNDS", 400))
SOUND = (
    FEATURES
    + """\
  city: {change: never}
others: never
concepts:
  senior: age > 80
rules:
  a: senior => not fit
  b: {never: 'housing in ["rent"] and risk < 64', existing: allow}
  c:
    if: education > old(education) and city != "x"
    set: {age: old(age) + 2, housing: own, fit: s_1k}
  d: {avoid: changed(term), weight: 2}
  e: {observed: [age, gender]}
"""
)
DATA = pd.DataFrame(
    {"age": [20, 31], "gender": ["F", "M"], "x": [0, 1], "y": ["a", None], "z": [0.5, 1e17]}
)
NAMES = [
    "fit",
    "age",
    "pay",
    "gender",
    "education",
    "term",
    "housing",
    "risk",
    "savings",
    "burden",
    "city",
    "senior",
    "h_own",
    "s_1k",
    "x",
    "y",
    "z",
]
CONSTANTS = ["0", "1", "-9", "64", "0.5", "1e15", "true", "'own'", "'master'", "'[0, 64)'", "'yes'"]
SCRAPS = [
    *"{}[](),:'\"`#&*!|>-?%@\\=<+/ \n\t\r\x00\x85\u2028\ufeff¬⇒é😀",
    *("&a ", "*a", "<<: ", "---\n", "\n  ", ": ", "~", ".inf", "1e-40", "''", "? ", "|\n", "\\u"),
    *(*FEATURE_KEYS, *RULE_KEYS, *POLICY_KEYS, *NAMES, *CONSTANTS),
]
VALUES = {
    "type": ["boolean", "category", "ordinal", "number"],
    "change": ["any", "never", "never", "derived", "increase"],
    "values": ["[a, b]", "[0, 1]", "[own]", "[true, false]"],
    "order": ["[a, b]", "[1, 2, 4]", "[3, 1]", "[5]"],
    "min": ["0", "0.25", "-1e15"],
    "max": ["1", "64", "1e15"],
    "step": ["1", "0.3", "1e-20", "1e15"],
    "missing": ["[a, b]", "0", "-9"],
    "one_hot": ["[p, q]", "{p: a}", "{p: '[0, 1)', q: '[1, 1]'}", "{p: '(-inf, inf)'}", "[age]"],
    "baseline": ["b", "'[2, 3)'"],
    "thermometer": ["[p, q]", "{p: 1, q: 0}"],
    "formula": ["age", "fit or senior", "gender", "x + y"],
    "max_increase": ["1"],
    "fill": ["true"],
}


def mangled(rng):
    parts = re.findall(r"\w+|\W", SOUND)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(parts))
        parts[at : at + rng.randrange(3)] = rng.choices(SCRAPS, k=rng.randrange(3))
    return "".join(parts)


def expression(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(NAMES + CONSTANTS)
    a, b = expression(rng, depth - 1), expression(rng, depth - 1)
    function = rng.choice(["old", "delta", "changed", "missing", "rank", "abs", "count"])
    sign = rng.choice(["+", "*", "/", "==", "==", "!=", "<", ">=", "and", "=>", "<=>"])
    items = ", ".join(rng.choices(CONSTANTS, k=rng.randrange(3)))
    return rng.choice(
        [f"{function}({a})", f"({a} {sign} {b})", f"({a} {sign} {b})", f"({a} in [{items}])"]
    )


def ill_typed(rng):
    text = f"others: never\nconcepts: {{senior: age > 80}}\n{FEATURES}  city: {{change: never}}\n"
    keys = ", ".join(
        f"{key}: {rng.choice(VALUES[key])}" for key in rng.sample(list(VALUES), rng.randrange(4))
    )
    text += f"  {rng.choice('xyzw')}: {{{keys}}}\n" * rng.randrange(2)
    condition = f'"{expression(rng, rng.randint(0, 2))}"'
    assignment = f"{{set: {{{rng.choice(NAMES)}: {condition}}}}}"
    observed = f"{{observed: [{', '.join(rng.sample(NAMES, 2))}]}}"
    return (
        text + f"rules:\n  r: {rng.choice([condition, condition, assignment, observed, 'true'])}\n"
    )


@pytest.mark.parametrize("make", [mangled, ill_typed])
def test_every_outcome_is_a_policy_or_a_diagnostic(make, tmp_path):
    rng, path, loaded = random.Random(0), tmp_path / "policy.yaml", 0
    for _ in range(ROUNDS):
        text = make(rng)
        path.write_text(text, encoding="utf-8")
        try:
            assert_checked(load_policy(path, DATA))
            loaded += 1
        except PolicyError as error:
            assert str(error).startswith("error[")
            assert all(each.file and each.help for each in error.diagnostics), text
        except Exception as error:
            error.add_note(text)
            raise
    assert 0 < loaded < ROUNDS
