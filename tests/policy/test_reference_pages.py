import re

import pytest

from ifonly.readers.yaml_files.definition import FEATURE_KEYS, POLICY_KEYS, RULE_KEYS
from tests.conftest import ROOT

ENTRIES = (ROOT / "docs" / "diagnostics" / "policy.md").read_text(encoding="utf-8").split("\n## ")
EXAMPLES = {
    entry.partition("\n")[0]: blocks
    for entry in ENTRIES[1:]
    if (blocks := re.findall(r"```yaml\n(.*?)```", entry, re.DOTALL))
}


@pytest.mark.parametrize("code", EXAMPLES)
def test_each_example_has_its_mistake_and_each_fix_loads(errors, load, code):
    wrong, right = EXAMPLES[code]
    assert [error.code for error in errors(wrong)] == [code]
    assert load(right).warnings == ()


def test_the_language_reference_names_every_key():
    page = (ROOT / "docs" / "policies.md").read_text(encoding="utf-8")
    assert [key for key in POLICY_KEYS | FEATURE_KEYS | RULE_KEYS if f"`{key}`" not in page] == []
