import io
from collections import Counter

import pytest

from demo.accounts import SENIOR
from services.analysis.events import MAX_STORED_ROWS, AnalysisReply
from services.analysis.plan import Scope
from services.analysis.service import Analysis
from services.changes.service import Changes
from services.errors import DeskhandError
from services.events import Turn
from services.exports.errors import AmbiguousDates
from services.text.periods import Recent

SMALL = {"DESKHAND_MODEL_SMALL": "true"}
AMBIGUOUS = b"""number,opened_at,priority
INC1,02/03/2026 08:00,1 - Critical
INC2,04/03/2026 09:00,4 - Low
"""


def converse(analysis, *questions, scope=Scope(), history=None):  # noqa: B008
    history = [] if history is None else history
    for question in questions:
        history.append(Turn(events=list(analysis.answer(question, history, scope=scope))))
    return history[-1].last(AnalysisReply)


def test_questions_cover_every_incident_and_follow_the_scope_unless_they_name_their_own(
    make_desk, model
):
    desk = make_desk(**SMALL)
    analysis = desk.service(Analysis)
    records = list(desk.servicenow.records("incident", fields=["priority", "assignment_group"]))
    by_group = Counter(record.label("assignment_group") for record in records)

    reply = converse(analysis, "Plot a bar chart of incidents by priority")
    assert reply.rows_read == len(records)
    counts = {row["Priority"]: row["Incidents"] for row in reply.table}
    assert counts == Counter(record.label("priority") for record in records)
    assert not model.requests

    history, network = [], Scope(groups=["Network"], period=Recent(unit="year", count=5))
    scoped = converse(analysis, "How many incidents?", scope=network, history=history)
    assert scoped.table == [{"Incidents": by_group["Network"]}]
    named = converse(analysis, "How many are assigned to Hardware?", scope=network)
    assert named.table == [{"Incidents": by_group["Hardware"]}]
    assert converse(analysis, "by priority", history=history).rows_used == len(records)

    either = converse(analysis, "How many Network incidents?")
    other = analysis.run(either.offers[0].plan)
    readings = {each.plan.filters[0].field: each for each in (either, other)}
    assert "with category Network" in readings["category"].sentence
    assert readings["assignment_group"].table == scoped.table
    assert not model.requests


def test_a_count_includes_the_incident_that_was_just_confirmed(make_desk):
    desk = make_desk(**SMALL)
    analysis, changes = desk.service(Analysis), desk.service(Changes)
    before = converse(analysis, "How many incidents?").rows_read
    card = changes.propose_create("incident", {"short_description": "No sound"})
    changes.confirm_all([card], wait=True)
    assert converse(analysis, "How many incidents?").table == [{"Incidents": before + 1}]


@pytest.mark.parametrize("unit", ["day", "week"])
def test_the_ticks_of_a_timeline_fall_on_whole_days(make_desk, unit):
    reply = converse(make_desk(**SMALL).service(Analysis), f"Incidents per {unit} last month")
    assert reply.figures[0]["layout"]["xaxis"]["dtick"] % (24 * 60 * 60 * 1000) == 0


@pytest.mark.parametrize(("rows", "step"), [(2, 1), (200, None)])
def test_the_ticks_of_a_small_count_are_whole(make_desk, rows, step):
    analysis = make_desk(**SMALL).service(Analysis)
    lines = ["number,category", *(f"INC{each},Network" for each in range(rows))]
    file = analysis.sources.upload("a.csv", io.BytesIO("\n".join(lines).encode()))
    reply = converse(analysis, "incidents by category", scope=Scope(source=file.id))
    assert reply.figures[0]["layout"]["yaxis"].get("dtick") == step


def test_an_upload_is_private_and_is_there_for_another_process(make_desk, either_store):
    def analysis(user=None):
        return make_desk(user, **either_store, **SMALL).service(Analysis)

    mine = analysis()
    with pytest.raises(AmbiguousDates):
        mine.sources.upload("march.csv", io.BytesIO(AMBIGUOUS))
    assert not mine.sources.uploads.all()
    scope = Scope(source=mine.sources.upload("march.csv", io.BytesIO(AMBIGUOUS), "day-first").id)
    mine.choose_scope(scope)

    later, theirs = analysis(), analysis(SENIOR)
    reply = converse(later, "incidents per month", scope=later.chosen_scope)
    assert reply.table == [{"Month": "2026-03", "Incidents": 2}]
    assert theirs.chosen_scope == Scope()
    theirs.sources.uploads.delete(scope.source)
    with pytest.raises(DeskhandError, match="removed"):
        converse(theirs, "incidents per month", scope=scope)
    assert mine.chosen_scope == scope

    mine.sources.uploads.delete(scope.source)
    assert later.chosen_scope == Scope()
    with pytest.raises(DeskhandError, match="removed"):
        converse(later, "incidents per month", scope=scope)


def test_the_command_prints_a_whole_table_and_one_reply_for_each_line(cli, tmp_path):
    count = MAX_STORED_ROWS + 20
    file = tmp_path / "callers.csv"
    file.write_text("caller_id,priority\n" + "".join(f"User {n},4 - Low\n" for n in range(count)))

    outcome = cli(
        "analyze", "--json", "--file", file, stdin="tickets by caller\nmean cost\n", **SMALL
    )

    chart, declined = outcome.objects
    assert outcome.code == 0
    assert (chart["answered"], chart["rows_read"], len(chart["table"])) == (True, count, count)
    assert chart["figure"]["data"][0]["type"] == "bar"
    assert "px.bar" in chart["code"]
    assert (declined["answered"], declined["table"], declined["figure"]) == (False, [], None)
    assert "“cost”" in declined["answer"]


def test_the_command_asks_for_the_date_order_and_then_prints_text(cli, tmp_path):
    file = tmp_path / "march.csv"
    file.write_bytes(AMBIGUOUS)

    asked = cli("analyze", "--file", file, "incidents per month", **SMALL)
    told = cli(
        "analyze", "--plan", "--file", file, "--date-order", "month-first", "tickets per month"
    )

    assert asked.code != 0
    assert "--date-order" in asked.err
    assert "2026-03          0" in told.out
    assert "Used 2 of 2 incidents in march.csv." in told.out


def test_an_instance_with_no_incidents_gives_the_next_step(cli, demo):
    demo.delete("incident", *(row["sys_id"] for row in demo.rows("incident", "")))

    outcome = cli("analyze", "How many incidents?", **SMALL)

    assert outcome.code != 0
    assert "no incidents" in outcome.err
    assert "upload an export" in outcome.err
