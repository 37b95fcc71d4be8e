import pytest

from demo.server import DemoInstance
from tests.support.demo_api import Api


@pytest.fixture
def instance(tmp_path):
    """An instance with only its accounts and choices."""
    with DemoInstance(tmp_path / "empty.sqlite", seed=False) as running:
        yield running


@pytest.fixture
def api(instance):
    return Api(instance)
