import os
import shutil

import pytest


@pytest.fixture(scope="session")
def java():
    """CI must not pass by skipping the comparison with HermiT."""
    if shutil.which("java") is None:
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail("CI needs Java, for HermiT")
        pytest.skip("HermiT needs Java")
