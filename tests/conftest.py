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


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """Eight synthetic patients of six slices; every fourth is healthy."""
    from brainmri_phantom.cohort import write_cohort

    return write_cohort(tmp_path_factory.mktemp("data") / "cohort", patients=8, slices=6, size=64)


@pytest.fixture
def brainmri():
    """Call the command line in this process, and check its exit status."""
    from click.testing import CliRunner

    from brainmri_framework.cli import cli

    def call(*arguments, status=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return call


@pytest.fixture
def scratch_registry():
    """Undo whatever a test registers."""
    from brainmri_framework.registry import registry

    yield registry()
    registry.cache_clear()
