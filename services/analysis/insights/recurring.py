"""Recurring issues: the themes of the chosen tickets, and what covers each."""

from contextlib import suppress

import pandas as pd

from services.analysis import wording
from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.events import AnalysisReply
from services.analysis.fields import literal
from services.analysis.insights.script import Script
from services.analysis.measures.catalogue import table_of
from services.analysis.measures.dated import plain_plan
from services.analysis.measures.periods import data_end
from services.analysis.plan import THEME, UNRANKED, Plan
from services.analysis.roles import find_roles
from services.analysis.themes.summary import NONE_FOUND, ROLES_READ, summarise_themes
from services.analysis.ticket_data import TicketData
from services.servicenow.errors import Forbidden
from services.servicenow.filter_wording import first_few
from services.text.periods import checked_bounds

NAMED, MAX_BARS = 3, 15


def by_theme(plan: Plan, dataset: Dataset) -> Plan:
    """The plain count that picks the tickets."""
    is_shaped = plan.bucket or plan.against or plan.having or plan.target is not None
    if is_shaped or plan.groups not in ([], [THEME]) or len(plan.measures) > 1:
        raise PlanError("The table of themes has its own columns.", "Group by `theme` instead.")
    counted = plain_plan(plan.replace(**UNRANKED, groups=[THEME], view="result"), dataset)
    if counted.measure.kind != "count" or counted.groups != [THEME]:
        raise PlanError("The table of themes counts tickets.", "Group by `theme` instead.")
    return counted


def recurring(plan: Plan, dataset: Dataset, data: TicketData) -> AnalysisReply:
    assert data.embed
    counted, script = by_theme(plan, dataset), Script(dataset)
    script.measure(counted.replace(groups=[]))
    until = data_end(dataset)
    until = min(until, checked_bounds(plan.period, dataset.now)[1]) if plan.period else until
    script.names |= {
        "summarise_themes": summarise_themes,
        "themes": data.themes(table_of(plan)),
        "embed": data.embed,
        "covers": _covers(data),
        "until": until.replace(tzinfo=dataset.moment.tzinfo),
    }
    columns = [
        name for role, name in find_roles(dataset.frame.columns).items() if role in ROLES_READ
    ]
    script.run(
        "",
        "# Deskhand supplies the themes of all the tickets, and the titles that may cover them.",
        f"tickets = df[{literal(columns)}].loc[data.index]",
        "summary = summarise_themes(tickets, themes, embed, until=until, **covers)",
        "table = summary.table",
    )
    table, rows = script.names["table"], len(script.names["data"])
    among = wording.rows_of(counted, dataset, rows)
    sentence = _sentence(table, among, script.names["summary"].left_out)
    if plan.top and plan.top < len(table):
        script.run(f"table = table.head({plan.top})")
        script.notes.append(f"The table has the largest {plan.top:,} of {len(table):,} themes.")
    if len(table) and plan.chart != "none":
        _draw(script, wording.conditions(counted.filters, dataset))
    reading = [*wording.coverage(counted, dataset), *script.names["summary"].notes]
    return script.reply(plan, sentence, "Recurring issues", reading)


def _covers(data: TicketData) -> dict[str, dict[str, str]]:
    """The summary's notes say what was not searched."""
    found = {}
    if data.read_articles:
        with suppress(Forbidden):
            found["articles"] = data.read_articles()
        with suppress(Forbidden):
            problems = data.table("problem").frame
            if {"number", "short_description"} <= set(problems.columns):
                titles = problems.set_index("number")["short_description"].dropna()
                found["problems"] = dict(zip(titles.index, titles, strict=True))
    return found


def _sentence(table: pd.DataFrame, among: str, left_out: int) -> str:
    if table.empty:
        return f"Nothing recurs among {among}."

    def named(rows: pd.DataFrame, of_all: bool = True) -> str:
        each = [f"“{theme}” ({count:,})" for theme, count in rows[["Theme", "Tickets"]].to_numpy()]
        return first_few(each if of_all else each[:NAMED], NAMED)

    themes = "is 1 theme" if len(table) == 1 else f"are {len(table):,} themes"
    rest = f", and {left_out:,} that fit none" * bool(left_out)
    told = [f"Among {among}, there {themes}{rest}. Largest: {named(table, of_all=False)}."]
    for column, value, start in (
        ("Trend", "Rising", "Rising"),
        ("Article", NONE_FOUND, "No article was found for"),
    ):
        if column in table and len(rows := table[table[column] == value]):
            told.append(f"{start}: {named(rows)}.")
    return "\n".join(told)


def _draw(script: Script, rows: str) -> None:
    count = len(script.names["table"])
    if count > MAX_BARS:
        script.notes.append(f"The chart shows {MAX_BARS} of the {count:,} themes in the table.")
    script.draw(
        "bar",
        f'table[["Theme", "Tickets"]].head({MAX_BARS})',
        "Recurring issues",
        rows,
        x="Tickets",
        y="Theme",
        custom_data=["Theme"],
        text_auto=True,
        height=170 + 26 * min(count, MAX_BARS),
    )
    script.run('fig.update_yaxes(title=None, type="category", autorange="reversed")')
