"""Lists records by typed filters, and says what the list rests on."""

from datetime import datetime
from math import ceil

from services.agent.ticket_text import ticket_of, ticket_rows
from services.agent.tools.base import Result, Tool
from services.agent.tools.record_query import MAX_ROWS, Conditions, RecordQuery
from services.servicenow.filter_wording import describe
from services.servicenow.instance import Page, ServiceNow
from services.servicenow.records import format_time
from services.servicenow.tables import table_named
from services.tickets.queues import View, list_tickets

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
is something down at the warehouse atm
    find_records(text="warehouse", state="open", order="priority")
Show all priority 2 incidents
    find_records(priority="2")
Anything unassigned at the moment?
    find_records(assigned_to="nobody", state="open")
anything from Ines Duarte this month
    find_records(caller="Ines Duarte", opened="this month")
has the monitor Tom ordered shipped
    find_records(table="sc_req_item", caller="Tom")
mine that nobody touched for 5 days, skip the printer ones
    find_records(assigned_to="me", state="open", not_updated="5 days", not_text="printer")
list mine by priority
    find_records(assigned_to="me", state="open", order="priority")
was anything deployed to payroll yesterday
    find_records(table="change_request", text="payroll", starts="yesterday")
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
Find my ticket about the projector
    find_records(text="projector", mine=true)
List requested items that are waiting
    find_records(table="sc_req_item", state="open")
Count the high priority incidents in the software category
    find_records(priority="High", category="Software")
Which of my tickets are the oldest?
    find_records(mine=true, state="open", order="oldest")
anything of mine about to miss its sla
    find_records(assigned_to="me", near_breach=true)
List the open P1s, and for each one look online for a fix
    find_records(priority="1", state="open"); web_search(found)
welche Tickets hat Jonas offen
    find_records(assigned_to="Jonas", state="open")
catalog tasks
    find_records(table="sc_task")
outstanding sctasks
    find_records(table="sc_task", state="open")
Noor's REQs
    find_records(table="sc_request", caller="Noor")
active REQ numbers
    find_records(table="sc_request", state="open")
"""


def find(servicenow: ServiceNow, search: RecordQuery) -> Result:
    now = datetime.now(servicenow.zone)
    conditions = Conditions(servicenow, search, now)
    view = View(
        search.table,
        filters=tuple(conditions.filters),
        page=search.page - 1,
        rows=min(search.limit, MAX_ROWS),
        fields=None,
        open_first=True,
        most_urgent_first=search.order == "priority",
        sort="opened_at" if search.order == "oldest" else "",
    )
    listing = list_tickets(servicenow, view)
    page = listing.page
    found = f"{_counted(page, search)} {describe(view.filters, view.table, now, conditions.names)}"
    found = found.strip()
    is_part = page.has_more or bool(page.offset and page.total)
    if is_part and page.records:
        last = page.offset + len(page.records)
        span = f"{page.offset + 1:,}–{last:,}" if page.offset else f"{last}"
        found = f"{span} of {found} ({_order(search)})"
    heading = [f"{found}, as of {format_time(now, servicenow.zone)}."]
    if page.has_more:
        more = f", or for up to {MAX_ROWS} rows at once" if view.rows < MAX_ROWS else ""
        heading.append(f"For the rest, ask for page {search.page + 1}{more}.")
    elif is_part and not page.records:
        pages = ceil(page.total / view.rows)
        heading.append(f"There is no page {search.page:,}: the last is {pages:,}.")
    if listing.is_order_partial:
        heading.append(f"Only the first {page.total:,} by priority were ranked by their SLAs.")
    if raised := conditions.as_raised:
        other = list_tickets(servicenow, View(view.table, filters=tuple(raised), rows=0)).page
        heading.append(f"Going by when they were raised instead, the count is {other.total_text}.")
    tickets = [ticket_of(servicenow, record) for record in page.records]
    return Result(
        text="\n".join([" ".join(heading), *ticket_rows(servicenow, page.records)]),
        sources=[each.source for each in tickets],
        tickets=tickets,
        has_more=is_part,
    )


def _counted(page: Page, search: RecordQuery) -> str:
    return f"{page.total_text} {table_named(search.table).label.lower()}{'s' * (page.total != 1)}"


def _order(search: RecordQuery) -> str:
    if search.order == "priority":
        return "open first, by priority and then the nearest SLA breach"
    if search.near_breach:
        return "oldest first" if search.order == "oldest" else "nearest to a breach first"
    return f"open and {search.order} first"


TOOL = Tool(
    name="find_records",
    title="Find records",
    purpose="List or count incidents, problems, changes or requested items by filters or words.",
    examples=EXAMPLES,
    standing=22,
    arguments=RecordQuery,
    run=lambda desk, search: find(desk.servicenow, search),
)
