import pytest

from tests.queue.rig import Rig


@pytest.fixture
def rig(backend, tmp_path):
    with Rig(tmp_path, backend) as rig:
        yield rig


@pytest.fixture
def embedded_rig(tmp_path):
    with Rig(tmp_path) as rig:
        yield rig
