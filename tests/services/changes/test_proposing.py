import pytest
from hypothesis import given
from hypothesis import strategies as st

from demo.accounts import ANALYST, SENIOR
from services.changes.buttons import ButtonCards, buttons_for
from services.changes.fields import as_html, as_text, squeezed
from services.changes.lookup import matching_choices
from services.changes.model import CardChanged, ChangeError, Value
from services.changes.rules import LEVELS, levels_for, priority_of
from services.changes.service import Changes
from services.changes.wording import describe
from services.servicenow.default_choices import INCIDENT_STATES


def test_a_proposal_shows_before_and_after_and_writes_nothing(changes, demo, number):
    change = changes.propose_update(number, {"Assigned to": "me", "group": "network"})

    assert change.values == {"assignment_group": "Network", "assigned_to": ANALYST.name}
    assert change.field("assigned_to").after.raw == ANALYST.sys_id
    assert "State: In Progress → New" in describe(changes.propose_update(number, {"state": "new"}))
    assert demo.traffic.writes() == []


def test_an_ambiguous_name_is_asked_about_and_blocks_confirm(changes, confirm, demo, number):
    change = changes.propose_update(number, {"assigned_to": "Sam"})
    options = change.field("assigned_to").options

    assert [option.label for option in options] == [
        "Sam Carter (sam.c@example.com)",
        "Sam Okafor (sam.o@example.com)",
    ]
    with pytest.raises(ChangeError, match="Which do you mean"):
        confirm(change)
    confirm(changes.edit_all([change], {"assigned_to": options[1]})[0])
    assert demo.get("incident", number)["assigned_to"] == options[1].raw


def test_a_name_is_asked_about_though_many_others_contain_it(changes, demo, number):
    names = ["Abe Lee", *(f"Ashlee Smith{place}" for place in range(60)), "Zoe Lee"]
    demo.insert("sys_user", [{"name": name, "user_name": name.lower()} for name in names])

    row = changes.propose_update(number, {"assigned_to": "Lee"}).field("assigned_to")

    assert [option.label for option in row.options] == ["Abe Lee (abe lee)", "Zoe Lee (zoe lee)"]


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("okafor", "Sam Okafor"),
        ("Berg, Joanna", "Joanna Berg"),
        ("sam.c@example.com", "Sam Carter"),
        ("jberg", "Joanna Berg"),
        ("Anna", None),
        ("Lee Gone", None),
        ("x^ORactive=true", None),
    ],
)
def test_a_person_is_found_by_name_email_or_user_name_and_never_guessed(changes, words, found):
    row = changes.propose_create("incident", {"title": "x", "caller": words}).field("caller_id")

    assert (None if row.question else row.after.label) == found


@pytest.mark.parametrize(
    ("words", "labels"),
    [
        ("resolve", ["Resolved"]),
        ("on-hold", ["On Hold"]),
        ("cancelled", ["Canceled"]),
        ("7", ["Closed"]),
        ("c", ["Closed", "Canceled"]),
        ("done", []),
    ],
)
def test_a_choice_is_found_by_value_label_or_the_start_of_one(words, labels):
    choices = [Value(raw=raw, label=label) for raw, label in INCIDENT_STATES.items()]

    assert [each.label for each in matching_choices(words, choices)] == labels


def test_priority_is_written_as_impact_and_urgency(changes, confirm, demo, number):
    done = confirm(changes.propose_update(number, {"priority": "P1"}))

    assert demo.traffic.writes()[0].json() == {"impact": "1", "urgency": "1"}
    assert (done.values["priority"], done.not_kept) == ("1 - Critical", ())


def test_a_priority_that_contradicts_the_given_impact_is_refused(changes, number):
    with pytest.raises(ChangeError, match="does not follow"):
        changes.propose_update(number, {"priority": "1", "impact": "Low"})


@given(st.sampled_from("12345"), st.sampled_from(LEVELS), st.sampled_from(LEVELS))
def test_the_levels_give_the_priority_and_move_only_if_they_must(priority, impact, urgency):
    now = {"impact": impact, "urgency": urgency}
    levels = levels_for(priority, now, set())

    assert priority_of(**levels) == priority
    assert (levels == now) == (priority_of(**now) == priority)


def test_resolving_and_holding_ask_for_what_they_require(changes, number):
    resolve = changes.propose_update(number, {"state": "Resolved"})
    hold = changes.propose_update(number, {"state": "hold", "hold_reason": "caller"})

    assert resolve.questions == ["Resolution code is required.", "Resolution notes is required."]
    assert hold.questions == ["Comment to caller is required."]


def test_a_custom_choice_field_is_set_by_its_label(make_changes, demo, number):
    demo.insert("incident", [{"u_site": "berlin"}])
    changes = make_changes(SERVICENOW_EXTRA_FIELDS="u_site")
    change = changes.propose_update(number, {"Site": "Berlin"})
    changes.confirm_all([change], wait=True)

    assert demo.get("incident", number)["u_site"] == "berlin"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sys_id": "x"}, "not a field"),
        ({"state": "In Progress"}, "already has"),
        ({"state": ""}, "already has"),
        ({"work_notes": "x" * 60_001}, "more than 60,000"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused_with_its_cause(changes, number, values, message):
    with pytest.raises(ChangeError, match=message):
        changes.propose_update(number, values)


def test_a_title_too_long_for_servicenow_is_kept_whole_in_the_description(changes, confirm, demo):
    title = "The scanner " + "really " * 30 + "fails"
    done = confirm(changes.propose_create("incident", {"short_description": title}))

    assert done.not_kept == ()
    assert demo.get("incident", done.number)["description"] == title


def test_creating_warns_of_an_open_ticket_like_it(changes, demo, number):
    demo.insert("incident", [{"short_description": "Printer jams", "state": "7"}])
    change = changes.propose_create("incident", {"short_description": "printer jams"})
    [other] = changes.edit_all([change], {"short_description": "No sound in calls"})

    assert [ticket.number for ticket in change.duplicates] == [number]
    assert number in describe(change)
    assert other.duplicates == ()


def test_an_article_is_saved_as_a_draft_whose_text_stays_text(changes, confirm, demo):
    values = {"short_description": "Fix", "text": "Type <b>\n\n<script>x</script> & go"}
    done = confirm(changes.propose_create("kb_knowledge", values))
    article = demo.get("kb_knowledge", done.number)

    assert (article["workflow_state"], done.not_kept) == ("draft", ())
    assert article["text"] == "<p>Type &lt;b&gt;</p><p>&lt;script&gt;x&lt;/script&gt; &amp; go</p>"


@given(st.text(st.sampled_from("ab <>&\"'/p;#\n")))
def test_text_survives_the_way_into_html_and_back(text):
    assert squeezed(as_text(as_html(text))) == squeezed(text)


@pytest.mark.parametrize("table", ["problem", "change_request"])
def test_the_other_ticket_tables_take_the_same_path(changes, confirm, demo, table):
    made = confirm(changes.propose_create(table, {"short_description": "Old", "priority": "2"}))
    done = confirm(changes.propose_update(made.number, {"title": "New", "work_notes": "Renamed"}))

    assert made.not_kept == done.not_kept == ()
    assert [(row["short_description"], row["priority"]) for row in demo.rows(table)] == [
        ("New", "2")
    ]


def test_confirm_refuses_a_revision_that_has_been_edited_since(changes, confirm, demo, number):
    seen = changes.propose_update(number, {"work_notes": "First"})
    changes.edit_all([seen], {"work_notes": "From another tab"})

    with pytest.raises(CardChanged):
        confirm(seen)
    with pytest.raises(CardChanged):
        changes.edit_all([seen], {"work_notes": "Overwrites the other tab"})
    assert demo.traffic.writes() == []


def test_a_discarded_change_cannot_be_confirmed(changes, confirm, demo, number):
    change = changes.discard(changes.propose_update(number, {"work_notes": "No"}).id)

    with pytest.raises(ChangeError, match="discarded"):
        confirm(change)
    assert demo.traffic.writes() == []


def test_read_only_refuses_new_cards_and_those_made_before(changes, make_changes, demo, number):
    earlier = changes.propose_update(number, {"work_notes": "Note"})
    locked = make_changes(DESKHAND_READ_ONLY="true")

    with pytest.raises(ChangeError, match="read-only"):
        locked.propose_create("incident", {"short_description": "x"})
    with pytest.raises(ChangeError, match="read-only"):
        locked.confirm_all([earlier])
    assert demo.traffic.writes() == []


def test_no_one_else_can_read_or_act_on_a_change(make_changes, number):
    change = make_changes(ANALYST).propose_update(number, {"work_notes": "Mine"})
    other = make_changes(SENIOR)

    for act in (other.get, other.discard, other.undo, lambda _: other.confirm_all([change])):
        with pytest.raises(ChangeError, match="someone else's"):
            act(change.id)


def test_a_buttons_card_is_made_once_and_outlives_the_process(desk, make_desk, number):
    ticket = desk.servicenow.get("incident", number)
    note, comment, *_ = buttons_for(ticket)
    cards = desk.service(ButtonCards)
    card = cards.press(note, ticket)
    desk.service(Changes).edit_all([card], {"work_notes": "Half typed"})
    cards.press(note, ticket)
    cards.press(comment, ticket)
    later = make_desk().service(ButtonCards)

    assert [each.values for [each] in later.beside(ticket)] == [{}, {"work_notes": "Half typed"}]
    assert later.beside(None) == []
    assert [each.id for each in later.waiting_elsewhere(None)] == [card.id]
