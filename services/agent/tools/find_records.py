"""Lists records by typed filters. No text of the model's becomes part of a query's grammar."""

from datetime import date, datetime, time, timedelta
from typing import Literal

from pydantic import Field

from services.agent.errors import ToolError
from services.agent.language.filters import read_filters
from services.agent.language.mentions import levels
from services.agent.ticket_text import ticket_of
from services.agent.tools.base import Arguments, Result, Tool, Values
from services.changes.lookup import matching_records
from services.desk import Desk
from services.servicenow import query as q
from services.servicenow.errors import Forbidden
from services.servicenow.instance import ServiceNow
from services.servicenow.records import format_time
from services.servicenow.tables import table_named
from services.tickets.queues import Queue, View, list_tickets

MOST_ROWS = 25
MOST_GROUPS = 2000
_CALLER = {
    "incident": "caller_id",
    "change_request": "requested_by",
    "sc_req_item": "requested_for",
}

EXAMPLES = """
List the open incidents of the Database team
What is in my queue?
Which tickets mention the scanner?
How many changes were raised this week?
Show all priority 2 incidents
Anything unassigned at the moment?
Get the incidents that came in yesterday
Which problem records are still active?
Tickets raised by Omar Haddad
What is Lena working on?
Give me the five newest incidents
Do we have any critical tickets right now?
Search ServiceNow for incidents about payroll
Show everything that is on hold
What did my group resolve last week?
Fetch the pending change requests
Are there open tickets for the warehouse?
Find my ticket about the projector
List requested items that are waiting
Count the high priority incidents in the software category
Which of my tickets are the oldest?
Retrieve all P3s assigned to me
"""


class Filters(Arguments):
    table: Literal["incident", "problem", "change_request", "sc_req_item"] = "incident"
    text: str = Field("", description="Words that must all occur. Keep to one or two.")
    state: str = Field("", description="`open`, or labels such as `On Hold`, with commas between.")
    priority: str = Field("", description="1 to 5, with commas between.")
    category: str = ""
    mine: bool = Field(False, description="Assigned to the user, or raised by them.")
    assigned_to: str = Field("", description="A name, `me` or `nobody`.")
    assignment_group: str = Field("", description="A name, or `mine` for the user's groups.")
    caller: str = ""
    opened_from: date | None = None
    opened_until: date | None = None
    resolved_from: date | None = None
    resolved_until: date | None = None
    starts_from: date | None = Field(None, description="A change's planned start.")
    starts_until: date | None = None
    near_breach: bool = Field(False, description="Close to breaching an SLA.")
    oldest_first: bool = False
    limit: int = Field(10, ge=1, description=f"Rows to list; at most {MOST_ROWS} are.")


def find(desk: Desk, filters: Filters) -> Result:
    servicenow, table = desk.servicenow, table_named(filters.table)
    conditions = _conditions(servicenow, filters) | _people(servicenow, filters)
    query = q.all_of(conditions.values()).order_by("active", descending=True)
    query = query.order_by("opened_at", descending=not filters.oldest_first)
    page = servicenow.page(table.name, query, limit=min(filters.limit, MOST_ROWS))
    tickets = [ticket_of(servicenow, record) for record in page.records]

    found = f"{page.total_text} {table.label.lower()}{'s' * (page.total != 1)}"
    if page.has_more:
        order = "oldest" if filters.oldest_first else "newest"
        found = f"{len(tickets)} of {found}, open and {order} first"
    as_of = format_time(datetime.now(servicenow.zone), servicenow.zone)
    heading = f"{found} ({'; '.join(conditions) or 'no filter'}), as of {as_of}."
    rows = [each.row for each in tickets]
    return Result(
        text="\n".join([heading, *rows]), sources=[each.source for each in tickets], tickets=tickets
    )


def _conditions(servicenow: ServiceNow, filters: Filters) -> dict[str, q.Query]:
    """Each under the words that tell the user how the request was read."""
    found = {}
    if filters.state:
        found[filters.state.replace(",", " or ")] = q.any_of(
            q.equals("active", True) & _not_resolved(servicenow, filters.table)
            if state.strip().lower() in ("open", "active")
            else _choice(servicenow, filters.table, "state", state)
            for state in filters.state.split(",")
        )
    if filters.priority:
        if not (wanted := list(dict.fromkeys(levels(filters.priority)))):
            raise ToolError(f"“{filters.priority}” is not a priority.", "Use 1 to 5.")
        found[f"priority {' or '.join(wanted)}"] = q.one_of("priority", wanted)
    if category := filters.category:
        found[f"category {category}"] = _choice(servicenow, filters.table, "category", category)
    if filters.text:
        found[f"with the words “{filters.text}”"] = q.search(filters.text)
    if filters.near_breach:
        page = list_tickets(servicenow, View(filters.table, Queue.NEAR_BREACH)).page
        words = f"among the {len(page.records)} nearest to" if page.has_more else "near"
        found[f"{words} an SLA breach"] = q.one_of("sys_id", [it.sys_id for it in page.records])
    ended = "resolved_at" if "resolved_at" in table_named(filters.table).fields else "closed_at"
    for event, field in {"opened": "opened_at", "resolved": ended, "starts": "start_date"}.items():
        if (day := getattr(filters, f"{event}_from")) and day.year > 1:
            start = datetime.combine(day, time.min, servicenow.zone)
            found[f"{event} on or after {day}"] = q.at_least(field, start)
        if (day := getattr(filters, f"{event}_until")) and day.year < date.max.year:
            end = datetime.combine(day + timedelta(1), time.min, servicenow.zone)
            found[f"{event} on or before {day}"] = q.less_than(field, end)
    return found


def _people(servicenow: ServiceNow, filters: Filters) -> dict[str, q.Query]:
    def person(field: str, name: str) -> q.Query:
        if name.lower() == "me":
            return q.equals(field, servicenow.me().sys_id)
        return q.is_empty(field) if name.lower() == "nobody" else q.contains(f"{field}.name", name)

    found, caller = {}, _CALLER.get(filters.table, "opened_by")
    if filters.mine:
        found["assigned to you or raised for you"] = person("assigned_to", "me") | person(
            caller, "me"
        )
    if name := filters.assigned_to:
        found[f"assigned to {'you' if name == 'me' else name}"] = person("assigned_to", name)
    if name := filters.caller:
        found[f"raised for {'you' if name == 'me' else name}"] = person(caller, name)
    if filters.assignment_group == "mine":
        found["in your groups"] = q.one_of("assignment_group", servicenow.me().group_ids)
    elif name := filters.assignment_group:
        found[f"group {name}"] = q.contains("assignment_group.name", name)
    return found


def _not_resolved(servicenow: ServiceNow, table: str) -> q.Query:
    # A resolved incident stays active until it is closed, days later.
    resolved = [
        each.value for each in servicenow.choices(table, "state") if each.label == "Resolved"
    ]
    return q.none_of("state", resolved)


def _choice(servicenow: ServiceNow, table: str, field: str, said: str) -> q.Query:
    choices, said = servicenow.choices(table, field), said.strip().lower()
    exact = [each for each in choices if said in (each.label.lower(), each.value.lower())]
    if fitting := exact or [each for each in choices if said and said in each.label.lower()]:
        return q.one_of(field, [each.value for each in fitting])
    known = ", ".join(each.label for each in choices)
    raise ToolError(f"There is no {field} “{said}” here.", f"Use one of: {known}.")


def group_names(desk: Desk) -> list[str]:
    try:
        rows = desk.servicenow.first("sys_user_group", q.EVERYTHING, ["name"], MOST_GROUPS)
    except Forbidden:
        return [group.name for group in desk.servicenow.me().groups]
    return [name for row in rows if (name := row.value("name"))]


def filters_in(desk: Desk, text: str) -> Values:
    values: Values = read_filters(
        text, group_names(desk), datetime.now(desk.servicenow.zone).date()
    )
    # "For Microsoft Teams" looks like "for Ines Duarte" until the instance is asked.
    if "caller" in values and not matching_records(desk.servicenow, "sys_user", values["caller"]):
        values["text"] = f"{values.pop('caller')} {values.get('text', '')}".strip()
    return values


TOOL = Tool(
    name="find_records",
    title="Find records",
    purpose="List or count incidents, problems, changes or requested items by filters or words.",
    examples=EXAMPLES,
    arguments=Filters,
    run=find,
    fill=lambda desk, task: filters_in(desk, task.request),
)
