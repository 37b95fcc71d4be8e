from datetime import timedelta

from sqlalchemy import select

from services.agent.events import ApprovalNeeded
from services.agent.service import Agent
from services.store.conversations import conversations, events
from services.store.schema import utc_now
from services.upkeep.retention import delete_expired
from tests.support.scripted_model import Call
from tests.support.turns import converse


def test_only_old_conversations_go_and_with_them_what_they_left_waiting(
    make_desk, either_store, model
):
    desk = make_desk(**either_store)
    agent = desk.service(Agent)
    model.script(Call("web_search", query="printer error 49"), "Hello.")
    old, paused = converse(desk, "action", "Search the web for printer error 49", agent.act)
    recent, kept = converse(desk, "action", "Hello", agent.act)
    assert agent.is_waiting(paused.last(ApprovalNeeded))
    with desk.database.begin() as connection:
        long_ago = utc_now() - timedelta(days=31)
        connection.execute(conversations.update().filter_by(id=old.id).values(updated_at=long_ago))

    assert delete_expired(desk.database, retention_days=30) == 1

    assert [each.id for each in desk.conversations.recent("action")] == [recent.id]
    assert not agent.is_waiting(paused.last(ApprovalNeeded))
    with desk.database.begin() as connection:
        assert set(connection.scalars(select(events.c.turn_id))) == {kept.id}
