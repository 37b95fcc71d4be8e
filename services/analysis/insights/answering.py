"""Any plan to its reply, its whole table or its tickets, with no chat model."""

from collections.abc import Sequence

import pandas as pd

from services.analysis.events import AnalysisReply
from services.analysis.history import MissingHistory
from services.analysis.insights.comparison import Comparison
from services.analysis.insights.recurring import by_theme, recurring
from services.analysis.insights.review import headlines, review
from services.analysis.insights.trend import timeline, trend
from services.analysis.insights.why import Why
from services.analysis.measures.dated import dated_measures, plain_plan
from services.analysis.plan import Plan
from services.analysis.running import plan_table, run_plan, tickets_plan
from services.analysis.ticket_data import TicketData
from services.servicenow.filter_wording import lower_first
from services.servicenow.filters import During
from services.text.periods import Recent

FOR_THE_PRESENT = "The period does not apply to {}, which is known only for the present."


def answer_plan(plan: Plan, data: TicketData) -> AnalysisReply:
    """Under a limit on the history, a plan with no period gets the months that are copied."""
    try:
        return _answer(plan, data)
    except MissingHistory as missing:
        history = data.main.history
        is_dated = plan.period or any(isinstance(each, During) for each in plan.filters)
        if missing.will_come or missing.start or is_dated or not (history and history.months):
            raise
    reply = _answer(plan.replace(period=Recent(unit="month", count=history.months)), data)
    months = f"{history.months} months" if history.months > 1 else "month"
    told = f"This is for the last {months}, as older incidents are not copied from ServiceNow."
    return reply.model_copy(update={"sentence": f"{reply.sentence}\n{told}"})


def _answer(plan: Plan, data: TicketData) -> AnalysisReply:
    dataset = data.dataset_for(plan)
    if plan.is_plain:
        return run_plan(plan, dataset)
    if plan.view == "review":
        return review(plan, dataset, data, answer_plan)
    if plan.view == "why":
        return Why(plan, dataset, data).reply()
    if plan.view == "themes":
        return recurring(plan, dataset, data)
    measures = dated_measures(plan, dataset)
    if plan.view == "trend":
        reply = trend(plan, dataset)
    elif plan.is_one_result:
        reply = run_plan(plain_plan(plan, dataset), dataset)
    else:
        reply = Comparison(plan, dataset).compute().reply()
    undated = [
        lower_first(each.label) if measures[1:] else "this"
        for each in measures
        if each.period and each.timing == "now"
    ]
    notes = [FOR_THE_PRESENT.format(each) for each in undated]
    reading = dict.fromkeys([*reply.reading, *(each.definition for each in measures)])
    return reply.model_copy(
        update={"plan": plan, "notes": notes + reply.notes, "reading": list(filter(None, reading))}
    )


def whole_table(plan: Plan, data: TicketData) -> pd.DataFrame:
    if not plan.is_one_result:
        return pd.DataFrame(answer_plan(plan, data).table)
    dataset = data.dataset_for(plan)
    return plan_table(plain_plan(plan, dataset), dataset)


def tickets_behind(plan: Plan, labels: Sequence[str], data: TicketData) -> AnalysisReply:
    dataset = data.dataset_for(plan)
    if plan.view == "why":
        return Why(plan, dataset, data).tickets(labels)
    if plan.is_one_result:
        listing = tickets_plan(plain_plan(plan, dataset), labels, dataset)
    elif plan.view == "trend":
        listing = tickets_plan(timeline(plan, dataset), labels, dataset)
    elif plan.view == "themes":
        listing = tickets_plan(by_theme(plan, dataset), labels, dataset)
    else:
        compared = headlines(plan, dataset) if plan.view == "review" else plan
        listing = Comparison(compared, dataset).tickets(labels)
    return run_plan(listing, dataset)
