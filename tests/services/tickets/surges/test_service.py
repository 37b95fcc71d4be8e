from datetime import timedelta

import pytest

from demo.accounts import ADMIN, ANALYST, SENIOR
from demo.data.values import stamp, sys_id
from services.servicenow.errors import Forbidden
from services.store.schema import utc_now
from services.tickets.surges import baseline, reading
from services.tickets.surges.service import Surges
from tests.support.triage import signed_in_as

TITLES = (
    "Badge reader rejects card",
    "Turnstile badge reader rejects everyone",
    "Lobby badge reader rejects visitors",
    "Badge reader rejects staff",
    "Garage badge reader rejects drivers",
)


def ago(**span):
    return stamp((utc_now() - timedelta(**span)).replace(tzinfo=None))


def report(demo, titles=TITLES, minutes_ago=40, **fields):
    rows = [
        {"short_description": title, "category": "", "opened_at": ago(minutes=minutes_ago - 5 * at)}
        | fields
        for at, title in enumerate(titles)
    ]
    return [row["number"] for row in demo.insert("incident", rows)]


def about_badges(surges):
    """The demo may have a surge of its own."""
    return next((each for each in surges.current() if "badge" in each.title.lower()), None)


@pytest.fixture
def surges(desk):
    return desk.service(Surges)


@pytest.fixture
def readers(demo):
    return demo.insert("cmdb_ci", [{"name": "Badge Readers"}])[0]["sys_id"]


def test_a_surge_says_what_its_tickets_share_and_what_may_explain_it(demo, surges, readers, model):
    numbers = report(demo, TITLES[:2], cmdb_ci=readers, location=sys_id("cmn_location", "Berlin"))
    numbers += report(demo, TITLES[2:], 30, location=sys_id("cmn_location", "Berlin"))
    on_item = {"cmdb_ci": readers, "short_description": "Firmware"}
    change, *_ = demo.insert(
        "change_request",
        [
            on_item | {"start_date": ago(hours=3), "end_date": ago(hours=2), "state": "3"},
            on_item | {"start_date": ago(hours=3), "end_date": ago(hours=2), "state": "4"},
            on_item | {"start_date": ago(days=9), "end_date": ago(days=8), "state": "3"},
            on_item | {"start_date": ago(minutes=5), "end_date": ago(hours=-2), "state": "-1"},
        ],
    )
    problem, _ = demo.insert("problem", [on_item | {"state": "102"}, on_item | {"state": "107"}])
    major = {"priority": "1", "state": "2", "opened_at": ago(days=2)}
    (major,) = demo.insert("incident", [on_item | major])

    surge = about_badges(surges)

    assert surge.sentence == "5 tickets about Badge Readers in 20 minutes; usually under 1 a month"
    assert (surge.numbers, surge.parent, surge.unlinked) == (numbers, numbers[0], numbers[1:])
    assert surge.shared == ["Site: Berlin", "Words: badge, reader, rejects"]
    assert [each.number for each in surge.changes] == [change["number"]]
    assert [each.number for each in surge.problems] == [problem["number"]]
    assert [each.number for each in surge.major_incidents] == [major["number"]]
    assert not model.requests


def test_a_refresh_makes_three_requests_and_reads_only_what_is_new_or_shown(
    demo, surges, make_desk, readers, model
):
    report(demo, cmdb_ci=readers)
    report(demo, ["Chair squeaks"], 300, sys_updated_on=ago(hours=5))
    surges.current()
    first = demo.traffic.requests(path="/incident")[0].rows
    demo.traffic.clear()
    model.embedded.clear()

    assert about_badges(surges)
    assert demo.traffic.total == 3
    assert demo.traffic.requests(path="/incident")[0].rows < first
    assert not model.embedded

    demo.traffic.clear()
    assert about_badges(make_desk().service(Surges))
    assert not [each for each in demo.traffic.requests() if "opened_at<" in each.query]


def test_a_dismissed_surge_stays_away_for_that_person_until_it_grows(demo, surges, make_desk):
    numbers = report(demo)
    surges.dismiss(about_badges(surges))

    restarted = make_desk().service(Surges)
    assert about_badges(restarted) is None
    assert restarted.of(numbers[1].lower()).numbers == numbers
    assert about_badges(make_desk(SENIOR).service(Surges))
    demo.delete("incident", numbers[-1])
    assert about_badges(restarted) is None
    new = report(demo, ["Badge reader rejects contractors"], 1)
    assert about_badges(restarted).numbers == numbers[:-1] + new


def test_the_parent_is_the_one_in_use_and_a_surge_ends_when_nobody_waits(demo, surges):
    numbers = report(demo)
    demo.update("incident", numbers[2], {"impact": "1", "urgency": "1", "priority": "1"})
    assert about_badges(surges).parent == numbers[2]

    parent = demo.get("incident", numbers[1])["sys_id"]
    demo.update("incident", numbers[3], {"parent_incident": parent})
    demo.update("incident", numbers[0], {"state": "6"})
    surge = about_badges(surges)
    assert (surge.parent, surge.unlinked) == (numbers[1], [numbers[2], numbers[4]])

    for number in numbers:
        demo.update("incident", number, {"state": "6"})
    assert about_badges(surges) is None


def test_a_new_incident_is_compared_with_the_surges_without_a_request(demo, surges):
    report(demo)
    surge = about_badges(surges)
    demo.traffic.clear()

    assert surges.like("Badge reader rejects me") == surge
    assert surges.like("Keyboard sticks", "Coffee spilt") is None
    assert surges.like(" ") is None
    assert demo.traffic.total == 0


def test_hidden_tickets_count_neither_in_a_surge_nor_in_what_is_usual(demo, surges, make_desk):
    numbers = report(demo)
    past = [report(demo, TITLES[:1], days * 24 * 60 + 600)[0] for days in range(2, 10)]
    demo.hide("incident", *past)
    assert about_badges(surges).sentence.endswith("usually under 1 a month")

    demo.hide("incident", numbers[0])
    assert about_badges(surges).numbers == numbers[1:]
    seen_by_senior = about_badges(make_desk(SENIOR).service(Surges))
    assert seen_by_senior.numbers == numbers
    assert seen_by_senior.sentence.endswith("usually 1 a week")


def samples_read(demo):
    sampling = (each for each in demo.traffic.requests() if "opened_at<" in each.query)
    return {each.user for each in sampling if each.rows}


def test_the_desks_baseline_is_read_once_and_counts_only_what_the_person_can_read(
    demo, make_desk, model
):
    report(demo)
    past = [report(demo, TITLES[:1], days * 24 * 60 + 600)[0] for days in range(2, 10)]
    demo.hide("incident", *past)
    senior, analyst = (make_desk(each, **signed_in_as(SENIOR)) for each in (SENIOR, ANALYST))

    assert about_badges(senior.service(Surges)).sentence.endswith("usually 1 a week")
    assert samples_read(demo) == {SENIOR.user_name}
    demo.traffic.clear()
    assert about_badges(analyst.service(Surges)).sentence.endswith("usually under 1 a month")
    assert samples_read(demo) == set()


def test_with_no_account_one_persons_baseline_serves_those_who_see_no_more(demo, make_desk):
    report(demo)
    past = [report(demo, TITLES[:1], days * 24 * 60 + 600)[0] for days in range(2, 10)]
    demo.hide("incident", *past)

    def usually(user):
        demo.traffic.clear()
        desk = make_desk(user)
        desk.installation.indexer = None
        return about_badges(desk.service(Surges)).sentence.partition("usually ")[2]

    assert (usually(ANALYST), samples_read(demo)) == ("under 1 a month", {ANALYST.user_name})
    assert (usually(ANALYST), samples_read(demo)) == ("under 1 a month", set())
    assert (usually(SENIOR), samples_read(demo)) == ("1 a week", {SENIOR.user_name})


def test_a_hidden_ticket_or_field_neither_makes_nor_names_a_surge(demo, make_desk, readers):
    numbers = report(demo, cmdb_ci=readers)
    demo.policy.hidden_fields.add("cmdb_ci")
    admin = make_desk(**signed_in_as(ADMIN))
    assert about_badges(admin.service(Surges)).title == "Badge Readers"

    demo.traffic.clear()
    surges = make_desk(ANALYST, **signed_in_as(ADMIN)).service(Surges)
    assert about_badges(surges).title in TITLES
    assert samples_read(demo) == {ANALYST.user_name}  # The desk's baseline goes by that field.
    demo.hide("incident", *numbers[1:])
    assert about_badges(surges) is None


def test_a_closed_table_is_named_and_never_passes_for_empty(demo, surges, readers):
    report(demo, cmdb_ci=readers)
    demo.policy.denied_tables.add("change_request")
    assert about_badges(surges).notes == ["This account cannot read changes."]

    demo.policy.denied_tables.add("incident")
    with pytest.raises(Forbidden):
        surges.current()
    assert surges.like(TITLES[0]) is None


def test_a_busy_desk_is_sampled_and_told_what_was_left_out(demo, surges, monkeypatch):
    monkeypatch.setattr(baseline, "SAMPLE_SIZE", 100)
    monkeypatch.setattr(reading, "MAX_RECENT", 12)
    report(demo, minutes_ago=21)

    assert about_badges(surges)
    sample = next(each for each in demo.traffic.requests() if "numberENDSWITH" in each.query)
    assert 50 < sample.rows <= 110
    assert "incidents only" in surges.note
