import re
from datetime import timedelta
from functools import partial
from zoneinfo import ZoneInfo

import pytest

from demo.accounts import ANALYST, CALLER, SENIOR
from services.agent.tools.registry import TOOLS
from services.servicenow.errors import BadQuery, Forbidden
from services.store.schema import utc_now
from services.tickets.queues import View
from tests.support.small_desk import SmallDesk, ago


@pytest.fixture
def small(tmp_path):
    with SmallDesk(tmp_path) as desk:
        yield desk


@pytest.fixture
def find(small):
    return lambda **values: TOOLS["find_records"].call(small, values)


@pytest.fixture
def titles(find):
    return lambda **values: [ticket.title for ticket in find(**values).tickets]


def test_a_name_matches_whole_words_or_their_starts(small, find, titles):
    for name in ("Ann Berg", "Joanna Hall", "Annika Öst", "Lee Hann"):
        person = small.named("sys_user", name, active=str(name != "Ann Berg").lower())
        small.add(name, caller_id=person, assigned_to=person)
    for argument in ("caller", "assigned_to"):
        assert sorted(titles(**{argument: "ann"})) == ["Ann Berg", "Annika Öst"]
    assert titles(caller="Berg, Ann") == ["Ann Berg"]
    assert sorted(titles(caller="Lee, Joanna")) == ["Joanna Hall", "Lee Hann"]
    assert "with caller Ann Berg or Annika Öst" in find(caller="Ann").text


def test_a_person_is_found_by_login_and_without_accents(small, titles):
    logins = {"user_name": "rene.weiss", "email": "rw@corp.example"}
    small.add("his", caller_id=small.named("sys_user", "René Weiss", **logins))
    for said in ("Rene", "RENÉ weiss", *logins.values()):
        assert titles(caller=said) == ["his"]


@pytest.mark.parametrize(
    ("argument", "noun"),
    [
        ("caller", "person"),
        ("assigned_to", "person"),
        ("not_assigned_to", "person"),
        ("assignment_group", "group"),
        ("not_group", "group"),
        ("item", "configuration item or service"),
    ],
)
def test_a_name_that_does_not_exist_is_an_error(small, find, argument, noun):
    for table in ("sys_user", "sys_user_group", "cmdb_ci"):
        small.named(table, "Joanna")
    for said in ("anna", "^", ","):
        with pytest.raises(BadQuery, match=re.escape(f"no {noun} named “{said}”")):
            find(**{argument: said})


def test_a_name_that_fits_too_many_or_cannot_be_looked_up(small, find, titles):
    for number in range(21):
        small.named("sys_user", f"Kim {number}")
        item = small.named("cmdb_ci", f"Till {number}")
    small.add("till", cmdb_ci=item, assignment_group=small.named("sys_user_group", "Stores"))
    with pytest.raises(BadQuery, match="too many names"):
        find(caller="Kim")
    assert titles(item="Till") == ["till"]
    small.demo.policy.denied_tables.add("sys_user_group")
    assert find(assignment_group="Stores").text.startswith("1 incident with “Stores” in the")


def test_negations_keep_the_tickets_that_have_no_value(small, find, titles):
    network, security = (small.named("sys_user_group", n) for n in ("Network", "Network Security"))
    small.demo.insert("sys_user_grmember", [{"user": ANALYST.sys_id, "group": security}])
    small.add("a", assignment_group=network, assigned_to=SENIOR.sys_id)
    small.add("b", assignment_group=security, assigned_to=ANALYST.sys_id)
    small.add("c")
    assert (
        sorted(titles(not_group="network")) == sorted(titles(not_assigned_to="Omar")) == ["b", "c"]
    )
    assert sorted(titles(not_group="mine")) == sorted(titles(not_assigned_to="me")) == ["a", "c"]
    assert sorted(titles(not_assigned_to="nobody")) == ["a", "b"]
    assert "with assignment group other than Network," in find(not_group="network").text


@pytest.mark.parametrize("table", ["incident", "problem", "change_request", "sc_req_item"])
def test_text_item_and_caller_work_on_every_table(small, titles, table):
    place, item = small.named("cmn_location", "Porto Depot"), small.named("cmdb_ci", "Porto Link")
    field = {"incident": "caller_id", "problem": "opened_by", "change_request": "requested_by"}
    small.add("place", table, location=place, **{field.get(table, "requested_for"): CALLER.sys_id})
    small.add("item", table, cmdb_ci=item)
    small.add("service", table, business_service=item)
    small.add("words on Porto", table)
    small.add("elsewhere", table, location=small.named("cmn_location", "Oporto"))
    assert sorted(titles(table=table, text="porto")) == [
        "item",
        "place",
        "service",
        "words on Porto",
    ]
    assert titles(table=table, not_text="porto") == ["elsewhere"]
    assert sorted(titles(table=table, item="porto link")) == ["item", "service"]
    assert titles(table=table, caller="Elena") == ["place"]


def test_one_word_may_be_the_place_and_a_hidden_field_does_not_stop_a_search(small, titles):
    porto = small.named("cmn_location", "Porto")
    small.add("Scales drift", location=porto, cmdb_ci=small.named("cmdb_ci", "Weighbridge"))
    small.add("Scales are dead")
    small.add("Door sticks", location=porto)
    assert (
        titles(text="scales porto") == titles(text="scales", not_text="dead, x") == ["Scales drift"]
    )
    small.demo.policy.hidden_fields.add("business_service")
    assert titles(text="weighbridge") == titles(item="weighbridge") == ["Scales drift"]
    small.demo.policy.denied_tables |= {"cmdb_ci", "cmn_location"}
    assert titles(text="door") == ["Door sticks"]


def test_not_text_leaves_out_whole_words_only(small, find):
    small.add("SAP is slow")
    small.add("Icon disappears")
    result = find(not_text="sap")
    assert result.text.startswith("1 incident without “sap” in the ticket")
    assert [ticket.title for ticket in result.tickets] == ["Icon disappears"]


def test_unanswered_goes_by_who_commented_last(small, find, titles):
    def held(title, *entries, reason="1", state="3"):
        row = small.add(title, state=state, hold_reason=reason, caller_id=CALLER.sys_id)
        for hours, (author, element) in enumerate(reversed(entries), 1):
            small.write(row, author, element, ago(hours))

    asked, replied = (ANALYST, "comments"), (CALLER, "comments")
    held("silent", asked)
    held("never asked")
    held("asked again", asked, replied, asked)
    held("replied", asked, replied)
    held("replied, then a note", asked, replied, (ANALYST, "work_notes"))
    held("vendor", asked, reason="4")
    held("resumed", asked, reason="4", state="2")
    assert sorted(titles(unanswered=True)) == ["asked again", "never asked", "silent"]
    assert find(unanswered=True, limit=1).text.startswith("1 of 3 incidents awaiting a caller")
    assert titles(hold_reason="vendor") == ["vendor"]
    with pytest.raises(BadQuery, match="Only an incident"):
        find(table="problem", unanswered=True)
    small.demo.policy.hidden_fields.add("comments")
    with pytest.raises(Forbidden, match="who has replied"):
        find(unanswered=True)


def test_the_last_update_is_counted_in_elapsed_time(small, find, titles):
    for hours in (1, 71, 73, 200):
        small.add(str(hours), opened_at=ago(300 + hours), sys_updated_on=ago(hours))
    for said in ("3 days", "for three days", "the last 3 days", "over 3 days", "older than 3 days"):
        assert titles(not_updated=said) == ["73", "200"]
    assert titles(updated="3 days") == ["1", "71"]
    assert titles(updated="over 3 days", not_updated="a week") == ["200"]
    assert titles(updated="2 hours") == ["1"]
    assert "1" not in titles(not_updated="yesterday")
    assert " not updated since " in find(not_updated="a week").text


def test_changes_in_a_period_are_those_that_ran_in_it(small, find, titles):
    def change(title, start, end, raised=400):
        times = {"start_date": ago(start), "end_date": ago(end), "opened_at": ago(raised)}
        small.add(title, "change_request", **times)

    change("ran", 47, 46, raised=300)
    change("ran on into it", 60, 40)
    change("ended before", 60, 49)
    change("to come", -1, -2, raised=3)
    for argument in ("opened", "starts"):
        result = find(table="change_request", **{argument: "in the last two days"})
        assert [ticket.title for ticket in result.tickets] == ["ran", "ran on into it"]
        assert result.text.startswith("2 change requests planned to run from ")
    assert "raised instead, the count is 1." in find(table="change_request", opened="2 days").text
    assert titles(table="change_request", starts="next 3 hours") == ["to come"]
    assert titles(table="change_request", opened="5 hours", starts="next 3 hours") == ["to come"]


def test_priority_order_breaks_ties_by_the_nearest_breach(small, find, titles, monkeypatch):
    def add(title, priority, due=None, state="2", **sla):
        row = small.add(title, priority=priority, state=state, opened_at=ago(len(title)))
        if due is not None:
            small.sla(row, due, **sla)

    add("resolved P1", "1", state="6")
    add("P3 soon", "3", 1)
    add("P2, and paused", "2", 1, stage="paused")
    add("P2 much later", "2", 30)
    add("P2 soon", "2", 2)
    add("P2 past", "2", -1, has_breached="true")
    add("no priority", "")
    order = ["P2 past", "P2 soon", "P2 much later", "P2, and paused", "P3 soon", "no priority"]
    assert titles(order="priority") == [*order, "resolved P1"]
    assert [titles(order="priority", limit=2, page=n) for n in (1, 2)] == [order[:2], order[2:4]]
    assert titles(order="priority", near_breach=True) == ["P2 soon", "P3 soon"]
    assert titles(near_breach=True) == ["P3 soon", "P2 soon"]
    small.demo.policy.denied_tables.add("task_sla")
    assert "SLA times are left out" in find(order="priority").text
    monkeypatch.setattr("services.agent.tools.find_records.View", partial(View, count_up_to=3))
    assert "Only the first 3 by priority" in find(order="priority", limit=2).text


def test_a_long_list_says_how_to_get_the_rest(small, find, titles):
    rows = [{"short_description": str(n), "opened_at": ago(n)} for n in range(205)]
    small.demo.insert("incident", rows)
    first, second = (find(limit=999, page=page) for page in (1, 2))
    assert [ticket.title for ticket in first.tickets + second.tickets] == list(map(str, range(205)))
    assert re.match(r"200 of 205 incidents .* ask for page 2\.\n", first.text) and first.has_more
    assert second.text.startswith("201–205 of 205") and second.has_more
    assert "page 2, or for up to 200 rows" in find().text
    assert "There is no page 30: the last is 21." in find(page=30).text
    assert titles(order="oldest", limit=1) == ["204"]
    assert not find(opened="last 90 minutes").has_more


def test_rows_carry_dates_the_sla_and_links(small, find):
    times = {"opened_at": "2024-05-01 08:00:00", "sys_updated_on": "2024-05-02 09:30:00"}
    problem = small.add("Cause", "problem")
    due = (utc_now() + timedelta(days=2)).replace(second=0)
    row = small.add("Scales", problem_id=problem["sys_id"], **times)
    small.sla(row, 0, planned_end_time=f"{due:%Y-%m-%d %H:%M:%S}")
    small.add("Headset", "sc_req_item", stage="delivery")
    small.add(
        "Swap", "change_request", start_date=times["opened_at"], end_date="2024-05-01 10:00:00"
    )
    shown = f"{due.astimezone(ZoneInfo(ANALYST.time_zone)):%Y-%m-%d %H:%M}"
    assert find().text.endswith(
        " · opened 2024-05-01 10:00 · updated 2024-05-02 11:30 · SLA due "
        f"{shown} · problem {problem['number']}"
    )
    assert " · stage delivery · " in find(table="sc_req_item").text
    assert "planned 2024-05-01 10:00 to 2024-05-01 12:00" in find(table="change_request").text
