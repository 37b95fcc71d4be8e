import pytest

from services.analysis.events import AnalysisReply
from services.errors import DeskhandError
from services.events import Step, Text, Turn
from services.store import conversations as store
from services.store.conversations import TITLE_LENGTH
from services.store.turn_records import TurnRecords


def stored(desk, request, *events, mode="ask", subject=""):
    conversation, turn = desk.conversations.create(mode, subject, "Title"), Turn(request=request)
    records = TurnRecords(desk.database)
    records.add(conversation, turn, "gone")
    records.save(turn.id, 0, events, "done", 1)
    return conversation.id


def test_a_search_finds_what_was_said_and_nothing_else(make_desk, either_store, monkeypatch):
    monkeypatch.setattr(store, "SEARCH_BATCH", 2)
    desk = make_desk(**either_store)
    pieces = Text(text=r"Open \\srv\share and the prin"), Step(title="Trail"), Text(text="ter.")
    printer = stored(desk, "Zoë's disk is 100% full", *pieces)
    count = stored(desk, "How many?", AnalysisReply(sentence="412 printer faults."))
    ticket = stored(desk, "Summarise", subject="INC0010001")
    stored(desk, "Printer", mode="action")
    desk.conversations.rename(count, "Für Montag")

    expected = {
        "PRINTER": [count, printer],
        "printer ZOE": [printer],
        r"\\srv\share": [printer],
        "%": [printer],
        "fur 412": [count],
        "inc0010001": [ticket],
        "_": [],
        "trail": [],
        "kind": [],
        "printer summarise": [],
    }
    found = {q: [each.id for each in desk.conversations.search("ask", q)] for q in expected}
    assert found == expected


def test_a_renamed_chat_keeps_its_date(desk):
    before = desk.conversations.create("ask", "", "First words")
    desk.conversations.rename(before.id, " VPN\n for\0 Ana ")
    after = desk.conversations.get(before.id)
    assert (after.title, after.updated_at) == ("VPN for Ana", before.updated_at)

    for name, cause in ((" ", "empty"), ("x" * (TITLE_LENGTH + 1), "limit")):
        with pytest.raises(DeskhandError, match=cause):
            desk.conversations.rename(before.id, name)
