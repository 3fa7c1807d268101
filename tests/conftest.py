import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets. Tests that use it are skipped without it."""
    folder = os.environ.get("BRAINMRI_TEST_DATA")
    if not folder:
        pytest.skip("BRAINMRI_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BRAINMRI_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
