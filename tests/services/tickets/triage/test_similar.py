import re

import pytest

from demo.accounts import CALLER, SENIOR
from services.agent.tools.registry import TOOLS
from services.servicenow.errors import Forbidden
from tests.support.triage import add_history, add_incident


def numbers(found):
    return [each.number for each in found]


def test_the_closest_incident_comes_first_with_its_fix_and_no_chat_call(demo, triage, model):
    add_history(demo, 12)
    number = add_incident(demo, "Badge reader offline", state="7", close_notes="Reseated a cable.")
    best = triage.similar("badge readers are offline")[0]
    assert (best.number, best.state, best.is_open) == (number, "Closed", False)
    assert best.resolution == "Reseated a cable."
    assert best.url == f"{demo.url}/incident.do?sys_id={best.sys_id}"
    assert model.requests == []


def test_only_a_close_match_is_a_likely_duplicate(demo, triage):
    same = add_incident(demo, "Badge reader offline at the north gate")
    other = add_incident(demo, "Badge printer ribbon torn at the gate")
    found = triage.similar("Badge reader offline at north gate")
    assert [(e.number, e.likely_duplicate) for e in found] == [(same, True), (other, False)]


def test_an_incident_is_not_similar_to_itself_and_equals_come_newest_first(demo, triage):
    old, own, new = (
        add_incident(demo, "Till frozen", opened_at=f"2025-01-0{day} 09:00:00") for day in "123"
    )
    assert numbers(triage.similar("Till frozen", exclude=own.lower())) == [new, old]
    sys_id = demo.get("incident", own)["sys_id"]
    assert numbers(triage.similar("Till frozen", exclude=sys_id)) == [new, old]


@pytest.mark.parametrize("text", ["sourdough starter", "???", ""])
def test_a_text_that_resembles_nothing_finds_nothing(demo, triage, text):
    add_history(demo, 6)
    assert triage.similar(text) == []


def test_what_was_hidden_deleted_or_changed_since_the_sync_is_shown_as_it_is_now(demo, triage):
    rows = [add_incident(demo, "Till frozen") for _ in range(14)]
    triage.learn()
    demo.hide("incident", *rows[2:])
    demo.delete("incident", rows[1])
    demo.update("incident", rows[0], {"short_description": "Till frozen (name removed)"})
    assert [each.title for each in triage.similar("Till frozen", k=2)] == [
        "Till frozen (name removed)"
    ]


def test_an_account_that_loses_the_table_keeps_no_index(demo, desk, triage):
    add_history(demo, 6)
    triage.learn()
    demo.policy.denied_tables.add("incident")
    with pytest.raises(Forbidden):
        triage.learn()
    assert not triage.ready
    assert not list(desk.installation.folder.rglob("*.npz"))


def test_fields_that_the_account_cannot_read_are_done_without(demo, triage):
    add_history(demo, 6)
    demo.policy.hidden_fields |= {"description", "assignment_group", "close_notes"}
    assert {each.resolution for each in triage.similar("printer toner paper")} == {""}
    suggestion = triage.suggest("printer toner paper")
    assert (suggestion.group, suggestion.category.value) == (None, "Hardware")


def test_the_tool_points_out_the_same_callers_incidents_by_name(demo, desk):
    def add(count, caller):
        row = {"short_description": "Label printer skips labels", "caller_id": caller.sys_id}
        return [each["number"] for each in demo.insert("incident", [row] * count)]

    def call(exclude):
        values = {"query": "Label printer skips labels", "exclude": exclude}
        return TOOLS["similar_incidents"].call(desk, values)

    (own, *hers), [his] = add(6, CALLER), add(1, SENIOR)
    result = call(own)
    told = [line for line in result.text.split("\n") if "Elena Rossi" in line]
    assert sorted(re.findall(r"INC\d+", " ".join(told))) == hers
    assert "the 4 most alike of 6" in result.text and result.has_more
    assert "None of these is from Omar Haddad" in call(his).text
    assert "Elena" not in call("").text
