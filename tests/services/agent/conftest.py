import pytest

from demo.accounts import ANALYST
from tests.support.outside_services import OutsideServices


@pytest.fixture
def outside():
    with OutsideServices() as services:
        yield services


@pytest.fixture
def env(env, outside):
    """No test can reach a real public service, whatever its model asks for."""
    return env | outside.env


@pytest.fixture
def add_incident(demo):
    def add(title, **fields):
        row = {"short_description": title, "state": "2", "assigned_to": ANALYST.sys_id} | fields
        return demo.insert("incident", [row])[0]["number"]

    return add
