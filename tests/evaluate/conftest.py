import textwrap

import pytest

import ifonly


@pytest.fixture
def policy_of(tmp_path):
    def load(text):
        path = tmp_path / "policy.yaml"
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return ifonly.load_policy(path)

    return load
