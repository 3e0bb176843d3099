import shutil

import pytest


@pytest.fixture
def hiring(examples, tmp_path, monkeypatch):
    """A copy of the hiring example, as the working folder."""
    folder = shutil.copytree(examples / "hiring", tmp_path / "hiring")
    monkeypatch.chdir(folder)
    return folder
