import pytest

from demo.server import DemoInstance
from services.tickets.triage.service import Triage


@pytest.fixture
def demo(tmp_path):
    """With no incidents, so that each test states its own history."""
    with DemoInstance(tmp_path / "empty.sqlite", seed=False) as instance:
        yield instance


@pytest.fixture
def triage(desk):
    return desk.service(Triage)
