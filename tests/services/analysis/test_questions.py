"""Ready-made questions, follow-ups and a hosted model's plans, from the question to the reply."""

import io
from datetime import timedelta

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from services.analysis.events import AnalysisReply
from services.analysis.examples import READY_MADE, RECURRING, WEEKLY_REVIEW
from services.analysis.plan import Plan, Scope
from services.analysis.reports.downloads import as_html
from services.analysis.reports.service import Reports
from services.analysis.service import Analysis
from services.events import Notice, Turn
from services.servicenow.filters import Flag
from services.text.periods import Dates
from tests.support.incident_table import incident_rows
from tests.support.scripted_model import Call, Refusal, prompt_of

SMALL = {"DESKHAND_MODEL_SMALL": "true"}
DF = pd.DataFrame(incident_rows())


def converse(analysis, scope, *questions):
    history = []
    for question in questions:
        events = list(analysis.answer(question, history, scope=scope, use_code=False))
        history.append(Turn(request=question, events=events))
    return history[-1]


def asking(desk):
    """About a file of `DF`."""
    analysis, file = desk.service(Analysis), io.BytesIO(DF.to_csv(index=False).encode())
    scope = Scope(source=analysis.sources.upload("tickets.csv", file).id)
    return lambda *questions: converse(analysis, scope, *questions)


def column(turn, place=0):
    return [list(row.values())[place] for row in turn.last(AnalysisReply).table]


def test_each_ready_made_question_is_answered_from_the_instance_with_no_chat_model(
    desk, demo, model
):
    analysis = desk.service(Analysis)
    replies = {
        question: converse(analysis, Scope(), question).last(AnalysisReply)
        for plans in READY_MADE.values()
        for question in plans
    }
    assert [question for question, reply in replies.items() if not reply.answered] == []
    assert not model.requests

    codes = pd.DataFrame(demo.rows("change_request", "")).close_code.value_counts().drop("")
    counts = f"({codes.sum() - codes['unsuccessful']} of {codes.sum()})"
    assert counts in replies["Change success rate"].sentence

    targets = {row["sys_id"]: row["target"] for row in demo.rows("contract_sla", "")}
    slas = pd.DataFrame(demo.rows("task_sla", "stage!=cancelled"))
    slas = slas[slas.task.isin(desk.snapshot.frame().sys_id) & slas.sla.map(targets).eq("response")]
    ended = slas[slas.stage.eq("completed") | slas.has_breached.eq("true")]
    rows = replies["Response and resolution SLAs by priority"].table
    told = [row["Response SLA met (%): counts"].split(" of ") for row in rows]
    totals = pd.DataFrame(filter(all, told)).astype(int).sum().tolist()
    assert totals == [ended.has_breached.eq("false").sum(), len(ended)]

    problems = {row["sys_id"]: row["state"] for row in demo.rows("problem", "")}
    linked = [problems[row["problem_id"]] for row in demo.rows("incident", "problem_idISNOTEMPTY")]
    of_open = analysis.run(Plan(filters=[Flag(field="problem_open")])).rows_used
    assert 0 < of_open == sum(state not in ("106", "107") for state in linked) < len(linked)

    themes = replies[RECURRING]
    demo.insert("incident", [{"short_description": "Something else"}])
    desk.snapshot.sync()
    embedded, largest = len(model.embedded), themes.table[0]
    assert analysis.tickets(themes, [largest["Theme"]]).rows_used == largest["Tickets"]
    assert len(model.embedded) == embedded

    outage = demo.get("incident", desk.snapshot.frame().parent_incident.mode()[0])
    day, change = (
        pd.Timestamp(outage["opened_at"]).date(),
        demo.get("change_request", outage["caused_by"]),
    )
    days = Dates(first=day - timedelta(days=1), last=day + timedelta(days=1))
    why = analysis.run(Plan(view="why", measures=["opened"], period=days))
    assert f"planned start of {change['number']} on Single Sign-On" in why.sentence


def test_the_review_has_three_sentences_and_its_sections_in_a_pin_and_its_download(desk):
    reply = asking(desk)(WEEKLY_REVIEW).last(AnalysisReply)
    reports = desk.service(Reports)
    reports.pin("review", reply, WEEKLY_REVIEW)

    page = BeautifulSoup(as_html(reports.run()), "html.parser")

    assert len(reply.sentence.splitlines()) == 3
    assert "Top themes: “" in reply.sections[-2].sentence
    oldest = DF[DF.resolved_at.isna()].nsmallest(5, "opened_at").number.tolist()
    assert [row["Number"] for row in reply.sections[-1].table] == oldest
    titles = [each.title for each in (reply, *reply.sections)]
    assert [section.h2.text for section in page("section")] == titles


def test_a_follow_up_keeps_the_limits_of_a_ranking_and_the_name_of_a_measure(make_desk):
    ask, sizes = asking(make_desk(**SMALL)), DF.assignment_group.value_counts()

    top = column(ask("top 2 groups"))
    listed = column(ask("top 2 groups", "show me those tickets"))
    assert set(listed) == set(DF.number[DF.assignment_group.isin(top)])
    assert len(listed) == sizes.head(2).sum()
    assert sum(column(ask("5 oldest open incidents", "by priority"), 1)) == 5
    assert sum(column(ask("top 2 groups", "by priority instead"), 1)) == len(DF)

    compared = "Opened, resolved and backlog against the period before"
    assert len(column(ask(compared, "list them"))) == column(ask(compared), 1)[0] < len(DF)
    assert ask(WEEKLY_REVIEW, "only London").last(AnalysisReply).sections

    reply = ask("First-contact resolution", "only London", "what about March").last(AnalysisReply)
    assert reply.title == "First-contact resolution"
    assert "resolved in March 2026 with location London" in reply.sentence


def test_a_share_over_time_is_of_each_period_and_a_count_says_what_is_open(make_desk):
    ask = asking(make_desk(**SMALL))
    months = DF.opened_at.dt.strftime("%Y-%m")
    turn = ask("phone tickets per month and what share of total")
    hers = DF[DF.assigned_to == "Ann Lee"]

    shares = 100 * DF.contact_type.eq("Phone").groupby(months).mean()
    assert column(turn, 1) == pytest.approx(shares.tolist())
    assert column(turn, 2) == DF.contact_type.eq("Phone").groupby(months).sum().tolist()
    assert any(each.plan.measure.where == [] for each in turn.last(AnalysisReply).offers)
    assert ask("How many are assigned to Ann Lee?").last(AnalysisReply).sentence == (
        f"There are {len(hers)} incidents assigned to Ann Lee. "
        f"That counts the finished ones too: {hers.resolved_at.isna().sum()} are open."
    )


def test_without_code_a_hosted_model_writes_the_plan_and_the_classifiers_stand_in_if_it_fails(
    desk, model
):
    ask, plan = asking(desk), {"view": "compare", "period": "March 2026"}
    model.script(
        Call("run_plan", top=0, **plan),
        Call("run_plan", measures=["fixed"], **plan),
        Call("run_plan", measures=["resolved"], **plan),
    )
    turn = ask("Did we get more done in March?")

    resolved = DF.resolved_at.dt.month.value_counts()
    assert (column(turn, 1), column(turn, 2)) == ([resolved[3]], [resolved[2]])
    assert [tool["function"]["name"] for tool in model.requests[0]["tools"]] == ["run_plan"]
    assert "top: Input should be greater than or equal to 1." in prompt_of(model.requests[1])
    assert "No measure is called “fixed”" in prompt_of(model.requests[2])

    model.script("Cannot answer: no column has costs.")
    assert not ask("How many incidents?").last(AnalysisReply).answered
    model.script(Refusal(400, "No."))
    turn = ask("How many incidents?")
    assert column(turn) == [len(DF)]
    assert turn.last(Notice).text.endswith("read without it.")
