import time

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


class Clock:
    """Time that passes only while the model is called."""

    def __init__(self, monkeypatch):
        self.now = 0.0
        monkeypatch.setattr(time, "monotonic", lambda: self.now)

    def slowed(self, model, *, a_call=0.0, a_record=0.0):
        def slow(frame):
            self.now += a_call + a_record * len(frame)
            return model(frame)

        return slow


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)
