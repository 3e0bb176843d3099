import os

# Small models are slower on many threads, and the tests may run side by side.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and ontologies, which are not ours to ship."""
    folder = Path(os.environ.get("IFONLY_PUBLIC_FILES", ROOT.parent / "shared"))
    if not folder.is_dir():
        pytest.skip("the public data sets and ontologies are absent: set IFONLY_PUBLIC_FILES")
    return folder
