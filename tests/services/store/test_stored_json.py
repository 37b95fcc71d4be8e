"""The JSON that past releases stored reads back as typed objects, with nothing lost.

A released store is never written again. So a kind of event that is added later gets a line in
`later-events.jsonl`, and a line that has been released is never changed.
"""

import importlib
import json

import pytest

from services.agent.events import ApprovalNeeded
from services.agent.service import Agent
from services.analysis.events import AnalysisReply
from services.analysis.reports.service import Reports
from services.analysis.service import Analysis
from services.changes.service import Changes
from services.events import Event, Progress, read_event
from services.knowledge.service import Knowledge
from services.settings import APP_FOLDER
from services.store.report_pins import ReportPins
from services.upkeep.backup import restore
from tests.support.stored import (
    AS_STORED,
    FIXTURES,
    STORES,
    cards_of,
    events_of,
    instance_with_the_records,
    select,
)

LATER_EVENTS = FIXTURES / "later-events.jsonl"


@pytest.fixture
def demo(tmp_path):
    with instance_with_the_records(tmp_path) as instance:
        yield instance


@pytest.fixture(params=STORES, ids=lambda file: file.stem)
def file(request):
    return request.param


@pytest.fixture
def desk(make_desk, either_store, file):
    desk = make_desk(**AS_STORED, **either_store)
    restore(desk.database, file)
    return desk


def cut_to(stored, read):
    """`read` without the keys that later releases have added, at any depth."""
    if isinstance(stored, dict) and isinstance(read, dict):
        return {key: cut_to(stored[key], value) for key, value in read.items() if key in stored}
    if isinstance(stored, list) and isinstance(read, list) and len(stored) == len(read):
        return list(map(cut_to, stored, read))
    return read


def assert_whole(read, stored):
    assert cut_to(stored, json.loads(read.model_dump_json())) == stored


def assert_same_event(event, stored):
    assert type(event).model_fields["kind"].default == stored["kind"]
    assert_whole(event, stored)


def turns_of(desk, modes=("ask", "action", "analyze")):
    conversations = [each for mode in modes for each in desk.conversations.recent(mode)]
    return {turn.id: turn for each in conversations for turn in desk.installation.turns.of(each)}


def kinds_in_the_code():
    for path in APP_FOLDER.glob("services/**/*.py"):
        if "kind: Literal[" in path.read_text(encoding="utf-8"):
            importlib.import_module(".".join(path.relative_to(APP_FOLDER).with_suffix("").parts))
    classes = Event.__subclasses__()
    for each in classes:
        classes.extend(each.__subclasses__())
    ours = [each for each in classes if each.__module__.startswith("services.")]
    return {each.model_fields["kind"].default for each in ours if not issubclass(each, Progress)}


def test_every_kind_of_event_has_a_stored_example():
    kinds = kinds_in_the_code()
    stored = {row["kind"] for file in STORES for row in select(file, "SELECT kind FROM events")}
    for line in LATER_EVENTS.read_text(encoding="utf-8").splitlines():
        example = json.loads(line)
        assert_same_event(read_event(example["kind"], line), example)
        stored.add(example["kind"])
    assert kinds == stored, f"Add each new kind's `model_dump_json()` to {LATER_EVENTS.name}."


def test_turns_and_their_events_read_back_whole(desk, file):
    turns, rows = turns_of(desk), select(file, "SELECT * FROM turns")
    assert len(turns) == len(rows)
    for row in rows:
        turn = turns[row["id"]]
        status = "interrupted" if row["status"] == "running" else row["status"]
        assert (turn.request, turn.status, turn.seconds) == (row["request"], status, row["seconds"])
        for event, stored in zip(turn.events, events_of(file, turn.id), strict=True):
            assert_same_event(event, stored)


def test_cards_read_back_whole(desk, file):
    cards = cards_of(file)
    statuses = {card["status"] for card in cards.values()}
    assert statuses >= {"proposed", "applying", "applied", "failed", "discarded"}
    for change_id, stored in cards.items():
        assert_whole(desk.service(Changes).get(change_id), stored)


def test_pins_read_back_whole_and_give_the_tables_that_they_gave(desk, file):
    recipes, turns = ReportPins(desk.database, desk.owner).recipes(), turns_of(desk, ["analyze"])
    rows = select(file, "SELECT * FROM report_pins ORDER BY pinned_at")
    replies = desk.service(Reports).run().replies
    assert list(replies) == [row["id"] for row in rows] != []
    for row in rows:
        recipe = AnalysisReply.model_validate_json(recipes[row["id"]])
        assert_whole(recipe, json.loads(row["recipe"]))
        first, again = turns[row["id"]].last(AnalysisReply), replies[row["id"]]
        # The first release misspelt one heading.
        stored = json.loads(json.dumps(first.table).replace("categorys", "categories"))
        assert again.table == stored != [], again.sentence
        assert (again.rows_left_out, len(again.figures)) == (
            first.rows_left_out,
            len(first.figures),
        )


def test_choices_thumbs_and_waiting_queries_are_kept(desk, file):
    knowledge, turns = desk.service(Knowledge), turns_of(desk)
    for table, service in (("knowledge_scopes", Knowledge), ("analysis_scopes", Analysis)):
        [row] = select(file, f"SELECT scope FROM {table}")
        assert_whole(desk.service(service).chosen_scope, json.loads(row["scope"]))

    thumbs = select(file, "SELECT * FROM knowledge_feedback WHERE signal != 'declined'")
    ratings = {row["signal"]: knowledge.rating(turns[row["turn_id"]]) for row in thumbs}
    assert ratings == {"helpful": True, "unhelpful": False}

    pauses = [event for turn in turns.values() for event in turn.find(ApprovalNeeded)]
    waiting = {pause.run_id for pause in pauses if desk.service(Agent).is_waiting(pause)}
    assert waiting == {row["thread_id"] for row in select(file, "SELECT * FROM checkpoints")}
    assert 0 < len(waiting) < len(pauses)
