import pytest

from demo.accounts import ANALYST, SENIOR
from services.changes import batch, wording
from services.changes.model import ChangeError


def add(demo, table, **row):
    return demo.insert(table, [row])[0]


def person(demo, user_name):
    return demo.rows("sys_user", f"user_name={user_name}")[0]["sys_id"]


def test_links_and_references_are_written_and_undone(make_changes, demo, number):
    changes = make_changes(SERVICENOW_EXTRA_FIELDS="u_site")
    linked = {
        "parent_incident": add(demo, "incident", short_description="Print server down"),
        "problem_id": add(demo, "problem", short_description="Old fusers"),
        "rfc": add(demo, "change_request", short_description="Replace fusers"),
        "cmdb_ci": add(demo, "cmdb_ci", name="prn-02"),
        "business_service": add(demo, "cmdb_ci", name="Printing"),
        "location": add(demo, "cmn_location", name="Lisbon"),
    }
    words = {name: row.get("number") or row["name"] for name, row in linked.items()}
    card = changes.propose_many([number], words | {"rfc": words["rfc"].replace("CHG00", "chg")})
    [done] = changes.confirm_all(card, wait=True)
    assert (done.values, done.not_kept) == (words, ())
    assert all(demo.get("incident", number)[name] == row["sys_id"] for name, row in linked.items())
    changes.confirm_all(changes.undo_all(done.id), wait=True)
    assert not any(demo.get("incident", number)[name] for name in linked)


def test_a_ticket_cannot_be_its_own_ancestor(changes, demo, number):
    child = add(demo, "incident", parent_incident=demo.get("incident", number)["sys_id"])
    with pytest.raises(ChangeError, match="its own parent"):
        changes.propose_update(number, {"parent_incident": number})
    with pytest.raises(ChangeError, match="its own child"):
        changes.propose_update(number, {"parent_incident": child["number"]})


def test_the_watch_list_gains_and_loses_only_those_named(changes, confirm, demo, number):
    joanna, first = person(demo, "jberg"), f"vendor@example.com,{ANALYST.sys_id}"
    demo.update("incident", number, {"watch_list": first})
    done = confirm(changes.propose_update(number, {"watch_list": "me, Joanna"}))
    assert (wording.rows(done), done.not_kept) == (["Watch list: add Joanna Berg"], ())
    assert demo.get("incident", number)["watch_list"] == f"{first},{joanna}"
    with pytest.raises(ChangeError, match="already has"):
        changes.propose_update(number, {"watch_list": "Joanna"})
    undo = changes.undo(done.id)
    demo.update("incident", number, {"watch_list": f"{first},{joanna},{SENIOR.sys_id}"}, by=SENIOR)
    undone = confirm(confirm(undo))
    assert (wording.rows(undone), undone.not_kept) == (["Watch list: remove Joanna Berg"], ())
    assert demo.get("incident", number)["watch_list"] == f"{first},{SENIOR.sys_id}"


@pytest.mark.parametrize("words", ["me, Joanna", "two@example.com; Okafor", "Ruiz, Ana"])
def test_a_watch_list_row_is_the_same_when_its_label_is_given_back(changes, demo, number, words):
    add(demo, "sys_user", name="Sam Carter", user_name="sam2", email="two@example.com")
    add(demo, "sys_user", name="Ruiz, Ana", user_name="aruiz")
    row = changes.propose_update(number, {"watch_list": words}).field("watch_list")
    assert row.differs
    assert changes.propose_update(number, {"watch_list": row.after.label}).fields == (row,)


def test_an_answer_about_one_watcher_keeps_the_others(changes, demo, number):
    asking = changes.propose_update(number, {"watch_list": "Joanna; Sam"})
    answer = asking.field("watch_list").options[1]
    row = changes.edit_all([asking], {"watch_list": answer})[0].field("watch_list")
    assert row.after.raw == f"{person(demo, 'jberg')},{person(demo, 'sokafor')}"


def test_a_watch_list_that_cannot_be_read_is_not_overwritten(changes, confirm, demo, number):
    demo.update("incident", number, {"watch_list": SENIOR.sys_id})
    demo.policy.hidden_fields.add("watch_list")
    assert confirm(changes.propose_update(number, {"watch_list": "me"})).status == "failed"
    assert demo.get("incident", number)["watch_list"] == SENIOR.sys_id


def test_an_article_is_cited_in_a_work_note_and_a_caller_gets_only_its_link(changes, demo, number):
    row = {"short_description": "Admin PIN of printers", "text": "It is 4711"}
    article = add(demo, "kb_knowledge", workflow_state="published", **row)["number"]
    link = f"{demo.url}/kb_view.do?sysparm_article={article}"
    assert changes.propose_update(number, {"article": article}).values == {
        "work_notes": f"Knowledge article {article}: Admin PIN of printers\n{link}"
    }
    assert changes.propose_update(number, {"article": article, "comments": "Try it"}).values == {
        "comments": f"Try it\n\nKnowledge article {article}\n{link}"
    }
    draft = add(demo, "kb_knowledge", **row)["number"]
    assert "not found" in changes.propose_update(number, {"article": draft}).questions[0]


def test_priority_moves_one_level_and_stops_at_the_end(changes, demo, number):
    demo.update("incident", number, {"impact": "1", "urgency": "1"})
    assert changes.propose_update(number, {"priority": "down"}).new_value("priority") == "2"
    with pytest.raises(ChangeError, match="already has the highest priority"):
        changes.propose_update(number, {"priority": "up"})


def test_a_new_incident_always_shows_its_priority(changes, confirm, demo):
    card = changes.propose_create("incident", {"title": "Mouse sticks"})
    assert card.values["priority"] == "5 - Planning"
    [card] = changes.edit_all([card], {"urgency": "High"})
    assert (
        demo.get("incident", confirm(card).number)["priority"] == card.new_value("priority") == "3"
    )


def test_a_group_clears_only_an_assignee_who_is_not_in_it(changes, confirm, demo):
    group = demo.rows("sys_user_group", "name=Network")[0]["sys_id"]
    add(demo, "sys_user_grmember", group=group, user=SENIOR.sys_id)
    numbers = [add(demo, "incident", assigned_to=it.sys_id)["number"] for it in (SENIOR, ANALYST)]
    card = changes.propose_many(numbers, {"assignment_group": "Network"})
    assert list(batch.asked_values(card)) == ["assignment_group"]
    changes.confirm_all(card, wait=True)
    assert [demo.get("incident", it)["assigned_to"] for it in numbers] == [SENIOR.sys_id, ""]
    confirm(changes.undo(card[1].id))
    assert demo.get("incident", numbers[1])["assigned_to"] == ANALYST.sys_id


def test_the_assignee_stays_if_members_cannot_be_read(changes, demo, number):
    demo.update("incident", number, {"assigned_to": ANALYST.sys_id})
    demo.policy.denied_tables.add("sys_user_grmember")
    assert changes.propose_update(number, {"group": "Network"}).values.keys() == {
        "assignment_group"
    }


def test_a_text_switches_between_work_note_and_comment(changes, number):
    card = [changes.propose_update(number, {"work_notes": "On its way", "urgency": "1"})]
    [switched] = changes.edit_all(card, {}, switch="work_notes")
    assert (switched.values["comments"], switched.field("work_notes")) == ("On its way", None)
    assert changes.edit_all([switched], {}, switch="comments")[0].values == card[0].values


@pytest.mark.parametrize(("state", "label"), [("7", "Closed"), ("8", "Canceled")])
def test_a_card_says_that_its_ticket_is_closed(changes, demo, number, state, label):
    demo.update("incident", number, {"state": state})
    card = changes.propose_update(number, {"work_notes": "Late news"})
    assert f"{number} is {label}." in wording.describe(card)


def test_a_suggested_name_that_is_no_field_is_ignored(changes, number):
    card = changes.propose_update(number, {"urgency": "1"})
    changes.mark_suggested(card.id, ["audience", "urgency"])
    assert [row.name for row in changes.get(card.id).fields if row.suggested] == ["urgency"]


def test_a_problem_that_is_described_is_found_among_the_open_ones(changes, confirm, demo, number):
    wanted = add(demo, "problem", short_description="Kiln sensors drift overnight")
    add(demo, "problem", short_description="Kiln door sticks")
    add(demo, "problem", short_description="Kiln sensor is loose", state="107", active="false")
    card = changes.propose_update(number, {"problem_id": "the kiln sensor one"})
    assert card.values == {"problem_id": f"{wanted['number']}: Kiln sensors drift overnight"}
    assert confirm(card).not_kept == ()
    assert demo.get("incident", number)["problem_id"] == wanted["sys_id"]
    for words, asked in (("kiln", "fits more than one"), ("kiln roof leaks badly", "not found")):
        assert (
            asked
            in changes.propose_update(number, {"problem_id": words}).field("problem_id").question
        )


@pytest.mark.parametrize(
    ("said", "is_found"),
    [
        ("qltyctl", True),
        ("qa ctrl", True),
        ("equipo qualite controle", True),
        ("quality control labs", False),
        ("qz", False),
    ],
)
def test_a_group_is_found_by_an_abbreviation_or_a_cognate(changes, demo, number, said, is_found):
    add(demo, "sys_user_group", name="Quality Control")
    row = changes.propose_update(number, {"assignment_group": said}).field("assignment_group")
    assert (row.after.label == "Quality Control") is is_found
