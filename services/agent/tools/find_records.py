"""Lists records by typed filters. No text of the model's becomes part of a query's grammar."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field

from services.agent.ticket_text import ticket_of
from services.agent.tools.base import Arguments, Quoted, Result, Tool
from services.agent.tools.cards import NOBODY, Assignee, Category, Person
from services.models.calling.tools import Alias, ValueFrom
from services.servicenow import filters as f
from services.servicenow.filter_query import choice_filter
from services.servicenow.filter_wording import describe
from services.servicenow.instance import ServiceNow
from services.servicenow.records import format_time
from services.servicenow.states import resolved_field
from services.servicenow.tables import caller_field, table_named
from services.text.period_reader import read_period
from services.tickets.queues import View, list_tickets

MAX_ROWS = 25
PLANNING_HORIZON = timedelta(days=180)

EXAMPLES = """
open p1s and p2s of the Database team from last week
    find_records(state="open", priority="1,2", assignment_group="Database", opened="last week")
stuff on my plate
    find_records(assigned_to="me", state="open")
Which of my tickets are on hold?
    find_records(mine=true, state="On Hold")
Which tickets mention the scanner?
    find_records(text="scanner")
How many changes were raised this week?
    find_records(table="change_request", opened="this week")
changes planned for tomorrow
    find_records(table="change_request", starts="tomorrow")
Show all priority 2 incidents
    find_records(priority="2")
Anything unassigned at the moment?
    find_records(assigned_to="nobody", state="open")
Get the incidents that came in yesterday
    find_records(opened="yesterday")
Which problem records are still active?
    find_records(table="problem", state="open")
Tickets raised by Omar Haddad
    find_records(caller="Omar Haddad")
What is Lena working on?
    find_records(assigned_to="Lena", state="open")
Give me the five newest incidents
    find_records(limit=5)
Do we have any critical tickets right now?
    find_records(priority="Critical", state="open")
Search ServiceNow for incidents about payroll
    find_records(text="payroll")
my groups open stuff except whats on hold
    find_records(assignment_group="mine", state="open", not_state="On Hold")
What did my group resolve last week?
    find_records(assignment_group="mine", resolved="last week")
Fetch the pending change requests
    find_records(table="change_request", state="open")
is something down at the warehouse atm
    find_records(text="warehouse", state="open")
Find my ticket about the projector
    find_records(text="projector", mine=true)
List requested items that are waiting
    find_records(table="sc_req_item", state="open")
Count the high priority incidents in the software category
    find_records(priority="High", category="Software")
Which of my tickets are the oldest?
    find_records(mine=true, state="open", oldest_first=true)
anything of mine about to miss its sla
    find_records(assigned_to="me", near_breach=true)
List the open P1s, and for each one look online for a fix
    find_records(priority="1", state="open"); web_search(found)
welche Tickets hat Jonas offen
    find_records(assigned_to="Jonas", state="open")
"""


States = Annotated[str, ValueFrom("state", quote=True, several=True, also=("open",))]
When = Annotated[str, ValueFrom("period", quote=True)]


class RecordQuery(Arguments):
    table: Literal["incident", "problem", "change_request", "sc_req_item"] = "incident"
    text: Quoted = Field("", description="Words that must all occur. Keep to one or two.")
    state: States = Field("", description="`open`, or labels such as `On Hold`, comma-separated.")
    not_state: States = ""
    priority: Annotated[str, ValueFrom("priority", several=True)] = Field(
        "", description="1 to 5, comma-separated."
    )
    category: Category = ""
    mine: bool = Field(False, description="Assigned to the user, or raised by them.")
    assigned_to: Assignee = Field("", description="A name, `me` or `nobody`.")
    assignment_group: Annotated[
        str, ValueFrom("group", quote=True, also=("mine",), is_name=True), Alias("team")
    ] = Field("", description="A name, or `mine` for the user's groups.")
    caller: Person = ""
    opened: When = Field(
        "",
        description="In English or ISO: `last 2 hours`, `2026-03-01..2026-03-31`, `2026-03-01..`",
    )
    resolved: When = ""
    starts: When = Field("", description="A change's planned start.")
    near_breach: bool = Field(False, description="Close to breaching an SLA.")
    oldest_first: bool = False
    limit: int = Field(10, ge=1, description=f"Rows to list; at most {MAX_ROWS} are.")


def find(servicenow: ServiceNow, search: RecordQuery) -> Result:
    table, now = table_named(search.table), datetime.now(servicenow.zone)
    filters = (*_values(servicenow, search), *_people(search), *_periods(search, now))
    view = View(
        table.name,
        filters=filters,
        rows=min(search.limit, MAX_ROWS),
        fields=None,
        open_first=True,
        sort="opened_at" if search.oldest_first else "",
    )
    page = list_tickets(servicenow, view).page
    tickets = [ticket_of(servicenow, record) for record in page.records]

    found = f"{page.total_text} {table.label.lower()}{'s' * (page.total != 1)}"
    found = f"{found} {describe(filters, table.name, now)}".strip()
    if page.has_more:
        newest = "nearest to a breach" if search.near_breach else "open and newest"
        order = "open and oldest" if search.oldest_first else newest
        found = f"{len(tickets)} of {found} ({order} first)"
    heading = f"{found}, as of {format_time(now, servicenow.zone)}."
    rows = [each.row for each in tickets]
    return Result(
        text="\n".join([heading, *rows]), sources=[each.source for each in tickets], tickets=tickets
    )


def _values(servicenow: ServiceNow, search: RecordQuery) -> Iterator[f.Filter]:
    for field in ("state", "priority", "category"):
        if said := getattr(search, field):
            yield choice_filter(servicenow, search.table, field, said.split(","))
    if search.not_state:
        state = choice_filter(servicenow, search.table, "state", search.not_state.split(","))
        yield state.model_copy(update={"value": False} if state == f.OPEN else {"negate": True})
    if search.text:
        yield f.Contains(field=f.KEYWORDS, texts=[search.text])
    if search.near_breach:
        yield f.NEAR_BREACH


def _people(search: RecordQuery) -> Iterator[f.Filter]:
    if search.mine:
        yield f.MINE
    caller = caller_field(search.table)
    named: list[tuple[str, str, dict[str, f.Filter]]] = [
        (
            "assigned_to",
            search.assigned_to,
            {"me": f.ASSIGNED_TO_ME, NOBODY: f.Empty(field="assigned_to")},
        ),
        (caller, search.caller, {"me": f.RAISED_FOR_ME}),
        ("assignment_group", search.assignment_group, {"mine": f.IN_MY_GROUPS}),
    ]
    for field, name, special in named:
        if name:
            yield special.get(name.lower()) or f.Contains(field=field, texts=[name])


def _periods(search: RecordQuery, now: datetime) -> Iterator[f.Filter]:
    for field, said, latest in (
        ("opened_at", search.opened, None),
        (resolved_field(search.table), search.resolved, None),
        ("start_date", search.starts, now.date() + PLANNING_HORIZON),
    ):
        if said:
            read = read_period(said, now, latest)
            yield f.During(field=field, periods=[read.period], relation=read.relation)


TOOL = Tool(
    name="find_records",
    title="Find records",
    purpose="List or count incidents, problems, changes or requested items by filters or words.",
    examples=EXAMPLES,
    standing=20,
    arguments=RecordQuery,
    run=lambda desk, search: find(desk.servicenow, search),
)
