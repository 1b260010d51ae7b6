import pytest

from tests.queue.rig import Rig
from worker.simulation import warm_up


@pytest.fixture(scope="session", autouse=True)
def _compiled_kernels():
    """Fill the cache once, or each worker that a test kills would begin to compile anew."""
    warm_up()


@pytest.fixture
def rig(backend, tmp_path):
    with Rig(tmp_path, backend) as rig:
        yield rig


@pytest.fixture
def embedded_rig(tmp_path):
    with Rig(tmp_path) as rig:
        yield rig
