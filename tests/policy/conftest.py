from textwrap import dedent

import pytest

from ifonly import PolicyError, load_policy


@pytest.fixture
def write(tmp_path):
    def write(text, name="policy.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(dedent(text), encoding="utf-8")
        return path

    return write


@pytest.fixture
def load(write):
    return lambda text, **options: load_policy(write(text), **options)


@pytest.fixture
def errors(load):
    def errors(text, **options):
        with pytest.raises(PolicyError) as raised:
            load(text, **options)
        return raised.value.diagnostics

    return errors
