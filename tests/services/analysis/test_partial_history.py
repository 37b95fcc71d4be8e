"""Analyze while the first sync runs, and under a limit on the history."""

import random
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.events import AnalysisReply
from services.analysis.history import History, MissingHistory
from services.analysis.insights.answering import answer_plan
from services.analysis.measures.catalogue import CATALOGUE
from services.analysis.plan import Bucket, Measure, Plan, Scope
from services.analysis.reports.overview import overview
from services.analysis.reports.service import Reports
from services.analysis.sandbox.service import Sandbox
from services.analysis.service import Analysis
from services.analysis.ticket_data import TicketData
from services.control import Control, controlled_by
from services.events import Turn
from services.servicenow.filters import ASSIGNED_TO_ME, OPEN, During, Flag, OneOf, Range
from services.text.periods import Calendar, Recent, start_of
from tests.support.scripted_model import Call
from tests.support.staged_sync import sync_in_stages, sync_until_an_outage

SMALL = {"DESKHAND_MODEL_SMALL": "true"}
LAST_MONTH = "How many incidents were resolved last month?"
DATES = ["opened_at", "resolved_at", "closed_at", "sys_updated_on"]
PERIODS = [
    *(Calendar(unit="month", ago=ago) for ago in (0, 1, 2, 5)),
    *(Recent(unit="day", count=count) for count in (7, 40, 200)),
]


def ask(analysis, question, **options):
    return Turn(events=list(analysis.answer(question, **options))).last(AnalysisReply)


def random_plan(rng):
    during = During(
        field=rng.choice([*DATES, "left_backlog"]),
        periods=rng.sample(PERIODS, rng.choice([1, 1, 2])),
        relation=rng.choice(["in", "in", "since", "after", "before", "until"]),
        negate=rng.random() < 0.2,
    )
    filters = [
        *[during] * 4,
        OPEN,
        Flag(field="open", value=False),
        Range(field="age", above=3, negate=rng.random() < 0.5),
        OneOf(field="state", values=["On Hold", rng.choice(["New", "Closed"])]),
        OneOf(field="priority", values=["1 - Critical"]),
    ]
    plan = Plan(filters=rng.sample(filters, rng.choice([0, 1, 1])), chart="none")
    bucket = Bucket(field=rng.choice(DATES[:2]), unit="week")
    names = [name for name, each in CATALOGUE.items() if not each.table and "_sla_" not in name]
    measure = rng.choice(
        [
            {},
            {"measures": [rng.choice(names)]},
            {"measures": [rng.choice(["backlog", "backlog_age", "sla_met"])]},
            {"measure": Measure(kind="distinct", field="caller_id")},
        ]
    )
    shape = rng.choice(
        [
            {},
            {"groups": ["assignment_group"], "sort": rng.choice(["ascending", "descending"])},
            {"groups": ["cmdb_ci"], "across": "mean"},
            {"bucket": bucket, "across": rng.choice([None, "mean"])},
            {"bucket": Bucket(field="opened_at", unit="week", versus="resolved_at")},
            {"view": rng.choice(["compare", "trend"])},
            {"view": "peers", "filters": [ASSIGNED_TO_ME]},
        ]
    )
    return plan.replace(**measure, **shape, period=rng.choice([None, *PERIODS]))


def test_a_part_of_the_history_gives_the_same_result_as_all_of_it_or_none(desk):
    live, now = desk.service(Analysis).sources.dataset(), datetime.now(UTC)
    facts = {"zone": live.zone, "as_of": now, "choices": live.choices, "me": live.me}
    since = start_of("day", live.now - timedelta(days=70)).replace(tzinfo=live.zone)
    frame, history = live.frame, History(since, now, is_final=False)
    is_held = frame["active"] | (frame[DATES] >= since).any(axis="columns")
    whole = TicketData(Dataset(frame, **facts, clock=lambda: now))
    part = TicketData(Dataset(frame[is_held], **facts, clock=lambda: now, history=history))
    rng, answered, refused = random.Random(1), 0, 0
    for plan in (random_plan(rng) for _ in range(250)):
        with suppress(PlanError):
            try:
                early = answer_plan(plan, part)
            except MissingHistory:
                refused += 1
                continue
            final = answer_plan(plan, whole)
            assert sorted(map(str, early.table)) == sorted(map(str, final.table)), plan
            answered += 1
    assert answered > 50 and refused > 50


def test_a_question_is_answered_once_its_incidents_have_come_and_another_waits(
    make_desk, demo, monkeypatch
):
    sync_in_stages(monkeypatch, 800)
    desk, release = make_desk(**SMALL), threading.Event()
    analysis, snapshot = desk.service(Analysis), desk.snapshot
    far_enough = datetime.now(UTC) - timedelta(days=70)
    demo.faults.before_request = lambda request: (
        "sys_updated_on<" in request.params.get("sysparm_query", "")
        and (extent := snapshot.extent)
        and (extent.since or far_enough) < far_enough
        and release.wait(60)
    )
    early = ask(analysis, LAST_MONTH)
    sla = Plan(measures=["resolution_sla_met"], period=Calendar(unit="month", ago=1))
    early_sla, dataset = analysis.run(sla), analysis.sources.dataset()
    assert "copied so far (complete from" in early.basis and snapshot.as_of is None
    assert overview(dataset, Scope()).previous
    tiles = overview(dataset, Scope(period=Recent(unit="day", count=300)))
    assert not tiles.headlines and "complete only for the open incidents and those" in tiles.caption
    with pytest.raises(MissingHistory, match="needs the rest"):
        analysis.rerun(AnalysisReply(sentence="", plan=sla.replace(view="review", measures=[])))

    def note(event):
        if getattr(event, "label", "").startswith("Waiting for the sync, as this needs all"):
            release.set()

    with controlled_by(Control(note)):
        everything = ask(analysis, "How many incidents are there?")
    assert release.is_set() and everything.table == [{"Incidents": snapshot.row_count}]
    assert "so far" not in everything.basis
    assert (ask(analysis, LAST_MONTH).table, analysis.run(sla).table) == (
        early.table,
        early_sla.table,
    )


def test_code_waits_for_every_incident_and_says_when_some_are_never_copied(
    make_desk, demo, model, monkeypatch
):
    sync_in_stages(monkeypatch, 800)
    desk = make_desk(SERVICENOW_HISTORY_MONTHS="3")
    if reason := desk.installation.service(Sandbox).why_off(wait=True):
        pytest.skip(reason)
    sync_until_an_outage(demo, desk.snapshot, lambda extent: True)
    count = Call("python_repl_ast", query="len(df)")
    model.script(count, count, "Done.")
    reply = ask(desk.service(Analysis), "How many?", use_code=True)
    assert list(reply.table[0].values()) == [desk.snapshot.row_count]
    assert "Only the open incidents and those from 1 " in reply.sentence


def test_a_question_beyond_the_limit_says_so_and_one_with_no_period_gets_the_limit(make_desk, cli):
    limit = SMALL | {"SERVICENOW_HISTORY_MONTHS": "3"}
    questions = ["How many incidents were opened last year?", "How many incidents?", LAST_MONTH]
    beyond, undated, within = cli("analyze", "--json", stdin="\n".join(questions), **limit).objects
    assert not beyond["answered"] and "SERVICENOW_HISTORY_MONTHS" in beyond["answer"]
    assert "This is for the last 3 months" in undated["answer"]
    assert within["answered"] and "copied (complete from 1 " in within["basis"]

    desk = make_desk(**limit)
    reports, old = desk.service(Reports), Plan(period=Calendar(unit="month", ago=6))
    for name, plan in {"old": old, "undated": Plan()}.items():
        reports.pin(name, AnalysisReply(sentence="", plan=plan), name)
    replies = reports.run().replies
    assert not replies["old"].answered and "are copied from ServiceNow" in replies["old"].sentence
    assert replies["undated"].table == undated["table"]
