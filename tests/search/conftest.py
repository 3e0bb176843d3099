import pytest

import ifonly


@pytest.fixture
def policy_of(tmp_path):
    def load(text, data=None):
        (tmp_path / "policy.yaml").write_text(text, encoding="utf-8")
        return ifonly.load_policy(tmp_path / "policy.yaml", data=data)

    return load


@pytest.fixture
def rule_model(tmp_path):
    def write(condition):
        path = tmp_path / "model.yaml"
        path.write_text(
            f"rules:\n- if: {condition}\n  then: good\ndefault: bad\n", encoding="utf-8"
        )
        return ifonly.load_model(path)

    return write
