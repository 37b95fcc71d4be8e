import pytest

from demo.accounts import ANALYST
from services.changes.service import Changes
from services.changes.writer import WriteTimeouts

BRISK = WriteTimeouts(no_reply=0.2, error_reply=0, poll_interval=0.02)


@pytest.fixture
def demo(empty_demo):
    """Only the accounts, and a few people and groups with names that are easy to confuse."""
    empty_demo.insert("kb_knowledge_base", [{"title": "IT"}])
    empty_demo.insert("sys_user_group", [{"name": "Network"}, {"name": "Network Security"}])
    empty_demo.insert(
        "sys_user",
        [
            {"name": "Sam Carter", "user_name": "sam", "email": "sam.c@example.com"},
            {"name": "Sam Okafor", "user_name": "sokafor", "email": "sam.o@example.com"},
            {"name": "Joanna Berg", "user_name": "jberg", "email": "jb@example.com"},
            {"name": "Lee Gone", "user_name": "lgone", "active": "false"},
        ],
    )
    return empty_demo


@pytest.fixture
def make_changes(make_desk):
    """Each one stands for a process of its own."""

    def make(user=None, timeouts=BRISK, **settings):
        changes = make_desk(user, **settings).service(Changes)
        changes.writer.timeouts = timeouts
        return changes

    return make


@pytest.fixture
def changes(make_changes):
    return make_changes()


@pytest.fixture
def number(demo):
    row = {"short_description": "Printer jams", "state": "2", "caller_id": ANALYST.sys_id}
    return demo.insert("incident", [row])[0]["number"]


@pytest.fixture
def confirm(changes):
    return lambda change: changes.confirm_all([change], wait=True)[0]
