from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.agent.errors import ToolError
from services.agent.language.edits import read_edit
from services.agent.language.filters import read_filters
from services.agent.tools.find_records import Filters

TODAY = date(2026, 3, 11)
GROUPS = ["Network", "Service Desk"]


@pytest.mark.parametrize(
    ("request_", "fields", "assignee"),
    [
        ("Add a work note: user wants it closed", {"work_notes": "User wants it closed"}, None),
        ('Add a comment saying "Try it now."', {"comments": "Try it now."}, None),
        ("Note that I left a voicemail", {"work_notes": "I left a voicemail"}, None),
        ("Tell the caller that it ships today", {"comments": "It ships today"}, None),
        ("Tell the user we closed the port", {"comments": "We closed the port"}, None),
        ("Let the user on INC0012001 know we're on it", {"comments": "we're on it"}, None),
        ("Please assign this to the Network team", {}, "Network team"),
        ("Reassign INC0010001 from Hardware to Lena Fischer", {}, "Lena Fischer"),
        ("I'll take this one, assign it to me", {}, "me"),
        ("Unassign it", {}, ""),
        ("Raise the priority of INC0010001 to high", {"priority": "2"}, None),
        ("Escalate this to P1", {"priority": "1"}, None),
        ("Change the priority from 3 to 2", {"priority": "2"}, None),
        ("Change the category of INC0010876 to software", {"category": "software"}, None),
        ("Move PRB0040003 to in progress", {"state": "In Progress"}, None),
        ("Take it off hold", {"state": "In Progress"}, None),
        (
            "Put it on hold until the vendor replies",
            {"state": "On Hold", "hold_reason": "Awaiting Vendor"},
            None,
        ),
        (
            "Resolve INC0013090, a restart fixed it",
            {"state": "Resolved", "close_notes": "A restart fixed it"},
            None,
        ),
        (
            "The user confirmed that it works. Close it.",
            {"state": "Resolved", "close_notes": "The user confirmed that it works"},
            None,
        ),
        (
            "Resolve it as workaround provided: used the web client",
            {
                "state": "Resolved",
                "close_code": "workaround provided",
                "close_notes": "Used the web client",
            },
            None,
        ),
        (
            "Add a note that the part is ordered and assign it to Omar",
            {"work_notes": "The part is ordered"},
            "Omar",
        ),
        ('Add "on order" as a work note', {"work_notes": "on order"}, None),
        ("Add a comment asking them to restart", {"comments": "Please restart"}, None),
        (
            'Resolve it with resolution code Known error and notes "see the article"',
            {"state": "Resolved", "close_code": "Known error", "close_notes": "see the article"},
            None,
        ),
        ("Add a private comment: user is rude", {"work_notes": "User is rude"}, None),
        ("Let the team know he is abusive", {"work_notes": "He is abusive"}, None),
        ("Ask Omar if it is on hold", {"work_notes": "Ask Omar if it is on hold"}, None),
        ("Cancel the hold on INC0010001", {"state": "In Progress"}, None),
        ("Add a note to it about the P1 outage", {"work_notes": "About the P1 outage"}, None),
        (
            "Add a work note: called, and raise the priority to 2",
            {"work_notes": "Called", "priority": "2"},
            None,
        ),
        ("Note: open it, then close it", {"work_notes": "Open it, then close it"}, None),
        (
            "Close INC0010001 as a duplicate of INC0010002",
            {
                "state": "Resolved",
                "close_code": "duplicate",
                "close_notes": "Duplicate of INC0010002",
            },
            None,
        ),
        ("Don't close it", {}, None),
        ("Tell me what the last note says", {}, None),
        ("Take 3 to the fifth power", {}, None),
        ("Summarise the work notes", {}, None),
    ],
)
def test_a_change_is_read_from_the_users_words(request_, fields, assignee):
    edit = read_edit(request_)
    assert (edit.fields, edit.assignee) == (fields, assignee)


@pytest.mark.parametrize(
    ("request_", "numbers"),
    [
        ("Close INC0010001 as a duplicate of INC0010002", ["INC0010001"]),
        ("Close this as a duplicate of INC0010002", []),
        ("This is a duplicate of INC0010002, close it", []),
        ("Put it on hold pending CHG0030001", []),
        ("Resolve INC0010001 and not INC0010002", ["INC0010001"]),
        ("Assign INC0010001 and INC0010002 to me", ["INC0010001", "INC0010002"]),
    ],
)
def test_a_record_that_is_only_referred_to_is_not_changed(request_, numbers):
    assert read_edit(request_).numbers == numbers


def test_a_number_inside_a_note_is_not_the_record_to_change():
    assert read_edit("Add a note to INC0010001: same as INC0010002").numbers == ["INC0010001"]
    assert read_edit("Add a note that this repeats INC0010002").numbers == []


@pytest.mark.parametrize(
    ("request_", "described"),
    [
        ("Close my ticket about the printer", "my ticket about the printer"),
        ("Assign the scanner incident to me", "the scanner incident"),
        ("Close the ticket", ""),
        ("Put it on hold pending the network change", ""),
    ],
)
def test_a_record_can_be_described_instead_of_numbered(request_, described):
    assert read_edit(request_).described == described


@pytest.mark.parametrize(
    ("request_", "filters"),
    [
        ("Retrieve a list of ServiceNow incidents of priority 1", {"priority": "1"}),
        ("any P1s or P2s open?", {"priority": "1,2", "state": "open"}),
        ("Which of my tickets are on hold?", {"mine": True, "state": "On Hold"}),
        ("Tickets that are not resolved yet about VPN", {"state": "open", "text": "VPN"}),
        ("Open incidents of the Network team", {"state": "open", "assignment_group": "Network"}),
        ("Open tickets about new starters", {"state": "open", "text": "new starters"}),
        ("What is about to breach its SLA?", {"near_breach": True}),
        (
            "Which changes are scheduled for this week?",
            {"table": "change_request", "starts_from": "2026-03-09", "starts_until": "2026-03-15"},
        ),
        ("Priority 2 or higher since 2026-03-01", {"priority": "1,2", "opened_from": "2026-03-01"}),
        ("Show network incidents", {"text": "network"}),
        ("What is Lena working on?", {"assigned_to": "Lena", "state": "open"}),
        ("How many incidents did Maria Lopez report?", {"caller": "Maria Lopez"}),
        ("Which incidents haven't been assigned yet?", {"assigned_to": "nobody", "state": "open"}),
        ("Give me the five newest problems", {"table": "problem", "limit": 5}),
        ("Changes raised this week", {"table": "change_request", "opened_from": "2026-03-09"}),
        (
            "What did my group resolve yesterday?",
            {
                "assignment_group": "mine",
                "resolved_from": "2026-03-10",
                "resolved_until": "2026-03-10",
            },
        ),
    ],
)
def test_filters_are_read_from_the_users_words(request_, filters):
    assert read_filters(request_, GROUPS, TODAY) == filters


@pytest.mark.parametrize(
    "condition",
    ["not on hold", "non-critical", "not assigned to me", "opened in March", "that breached SLA"],
)
def test_a_condition_that_cannot_be_read_is_refused_and_not_searched_for(condition):
    with pytest.raises(ToolError, match="cannot"):
        read_filters(f"Incidents {condition}", GROUPS, TODAY)


WORDS = (
    'close assign to my the ticket about note : , " that P1 last 3 days top 0 on hold INC0010001'
)


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=12).map(" ".join))
def test_any_request_can_be_read(request_):
    assert all(number in request_.upper() for number in read_edit(request_).numbers)
    with suppress(ToolError):
        Filters.model_validate(read_filters(request_, GROUPS, TODAY))
