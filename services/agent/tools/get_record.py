"""Reads one record, or one kind of fact around it."""

from typing import Annotated, Literal

from pydantic import Field

from services.agent.errors import ToolError
from services.agent.ticket_text import read_ticket
from services.agent.tools.base import Arguments, Needed, Result, Tool, quoted
from services.agent.tools.record_topics import TOPICS
from services.events import Source
from services.models.calling.tools import Asked
from services.servicenow.instance import ServiceNow
from services.servicenow.tables import table_of_number
from services.text.markup import from_html
from services.text.wiki import from_wiki

ARTICLE_CHARACTERS = 6000

EXAMPLES = """
are we close to breaching on INC0010876
    get_record(INC0010876, topic="sla")
what laptop has he got
    get_record(this, topic="devices")
is he a regular with us
    get_record(this, topic="caller_tickets")
anything rolled out on that server lately
    get_record(this, topic="changes")
what does the log file show
    get_record(this, topic="attachments")
does the known error help here
    get_record(this, topic="problem")
pull up INC0010301 + INC0010302
    get_record(these, topic="details")
When is CHG0030007 scheduled?
    get_record(CHG0030007, topic="details")
What did the last work note on this ticket say?
    get_record(this, topic="details")
Read me the description of PRB0041100
    get_record(PRB0041100, topic="details")
Who reported this?
    get_record(this, topic="details")
What priority does it have?
    get_record(this, topic="details")
Which group has INC0010876?
    get_record(INC0010876, topic="details")
Why is this ticket on hold?
    get_record(this, topic="details")
How was INC0014400 resolved?
    get_record(INC0014400, topic="details")
Give me everything on CHG0031234
    get_record(CHG0031234, topic="details")
Where do we stand with RITM0012001?
    get_record(RITM0012001, topic="details")
Tell me about INC0016003
    get_record(INC0016003, topic="details")
When was this one opened?
    get_record(this, topic="details")
What were the latest comments in INC0012777?
    get_record(INC0012777, topic="details")
"""


class Lookup(Arguments):
    number: Needed = Field(description="Such as INC0012345. Never guess one.")
    topic: Annotated[
        Literal["details", "sla", "caller_tickets", "devices", "problem", "changes", "attachments"],
        Asked(),
    ] = Field(
        "details",
        description="`details`: its fields and journal. `sla`: time left. `caller_tickets` and "
        "`devices`: its caller's. `problem`: the linked one, with its workaround. `changes`: "
        "recent ones on its item. `attachments`: what its files say.",
    )


def look_up(servicenow: ServiceNow, arguments: Lookup) -> Result:
    table = table_of_number(arguments.number) or "incident"
    if arguments.topic != "details":
        if table == "kb_knowledge" and arguments.topic != "attachments":
            raise ToolError(f"{arguments.number} is an article, and only a ticket has that.")
        return TOPICS[arguments.topic](servicenow, servicenow.get(table, arguments.number))
    if table == "kb_knowledge":
        return _article(servicenow, arguments.number)
    ticket = read_ticket(servicenow, table, arguments.number)
    return Result(text=ticket.in_full(), sources=[ticket.source], tickets=[ticket])


def _article(servicenow: ServiceNow, number: str) -> Result:
    record = servicenow.get("kb_knowledge", number)
    body = from_html(record.value("text")) or from_wiki(record.value("wiki"))
    if len(body) > ARTICLE_CHARACTERS:
        told = f"These are the first {ARTICLE_CHARACTERS:,} of its {len(body):,} characters."
        body = f"{body[:ARTICLE_CHARACTERS]}…\n\n{told}"
    source = Source(
        number=record.number,
        title=f"{record.title} ({record.label('workflow_state')})",
        url=servicenow.article_link(record.number),
        passage=body,
    )
    return quoted([source], "")


TOOL = Tool(
    name="get_record",
    title="Read the record",
    purpose="Read one record by its number: its details and journal, or one topic around it.",
    examples=EXAMPLES,
    arguments=Lookup,
    standing=10,
    run=lambda desk, lookup: look_up(desk.servicenow, lookup),
)
