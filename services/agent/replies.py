"""The readings that call no tool: small talk, agreement, and a job that cannot be done here."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from langchain_core.messages import HumanMessage, SystemMessage

from services.agent.guards.claims import claims_an_action
from services.agent.task import Task
from services.agent.ticket_text import read_ticket
from services.agent.tools.base import Arguments
from services.desk import Desk
from services.events import Event, Source, Sources, Text
from services.models.calling.syntax import Call
from services.models.calling.tools import Asked, ToolSpec
from services.models.models import Models
from services.servicenow.instance import ServiceNow
from services.servicenow.tables import CATALOG_PAGE, table_of_number

CHAT_PROMPT = (
    "You are Deskhand, an assistant at an IT service desk. Reply briefly. You have changed and "
    "sent nothing, so never say that you did or will."
)
CHAT_TOKENS = 160
CANNOT = "I cannot {} from here, so nothing was done."
PRESS_CONFIRM = "Press Confirm on the card to make the change. Nothing is saved until you do."
NOTHING_TO_CONFIRM = "No card is waiting, so there is nothing to confirm."
NOT_UNDERSTOOD = "I could not tell what to do, so nothing was done. Please put it another way."

REPLY = ToolSpec(
    name="reply",
    purpose="Small talk, or rewording text.",
    arguments=Arguments,
    examples="""
Thank you, that helped
    reply()
Good morning!
    reply()
Goodbye, see you tomorrow
    reply()
Never mind
    reply()
How are you doing?
    reply()
Translate "the server is back" into German
    reply()
Make that shorter
    reply()
Write a two-line apology for a late reply
    reply()
Fix the spelling: we recieved you're request
    reply()
Tell me a joke
    reply()
Sorry, my mistake
    reply()
Say it in simpler words
    reply()
Suggest a friendly way to end a call
    reply()
Nice work
    reply()
""",
)

GO_AHEAD = ToolSpec(
    name="go_ahead",
    purpose="Agreeing to the card that was proposed.",
    arguments=Arguments,
    examples="""
yes, do it
    go_ahead()
""",
)


@dataclass(frozen=True)
class Place:
    """Where in ServiceNow a job is done that Deskhand does not do."""

    job: str
    title: str
    path: str

    def link(self, servicenow: ServiceNow) -> str:
        return f"{servicenow.url}/{self.path}"


PLACES = {
    "order": Place("order things", "Service catalog", CATALOG_PAGE),
    "approval": Place("list or give approvals", "Approvals", "sysapproval_approver_list.do"),
    "paging": Place("page anyone or see who is on call", "On-call schedules", "cmn_rota_list.do"),
    "reminder": Place("set reminders or appointments", "Reminders", "reminder_list.do"),
}


class DeclinedJob(Arguments):
    topic: Annotated[Literal["order", "approval", "paging", "reminder", "other"], Asked()]


DECLINE = ToolSpec(
    name="decline",
    purpose="A job that no other call does, such as to order, approve, page, book or delete.",
    arguments=DeclinedJob,
    standing=7,
    examples="""
get her a bigger monitor from the catalogue
    decline(topic="order")
unlock his account for me
    decline(topic="other")
sign off CHG0030007
    decline(topic="approval")
ping me about this at three
    decline(topic="reminder")
wake up whoever has the storage duty tonight
    decline(topic="paging")
delete INC0010876 for good
    decline(topic="other")
restart the print server
    decline(topic="other")
""",
)
REPLIES: list[ToolSpec[Any]] = [REPLY, GO_AHEAD, DECLINE]


def answer(desk: Desk, task: Task, call: Call) -> Iterator[Event]:
    if call.name == GO_AHEAD.name:
        yield Text(text=PRESS_CONFIRM if task.waiting else NOTHING_TO_CONFIRM)
    elif call.name == DECLINE.name:
        yield from _decline(desk.servicenow, task, PLACES.get(call.arguments.get("topic", "")))
    else:
        yield Text(text=_small_talk(desk.models, task))


def _small_talk(models: Models, task: Task) -> str:
    earlier = f"\nYour last reply was: {task.last_reply}" if task.last_reply else ""
    prompt = [SystemMessage(CHAT_PROMPT + earlier), HumanMessage(task.request)]
    text = models.chat(CHAT_TOKENS).invoke(prompt).text
    return NOT_UNDERSTOOD if claims_an_action(models, text) else text


def _decline(servicenow: ServiceNow, task: Task, place: Place | None) -> Iterator[Event]:
    """Says so, with a link to where it can be done."""
    if place:
        link = Source(number="ServiceNow", title=place.title, url=place.link(servicenow))
        yield Text(text=f"{CANNOT.format(place.job)} Use {place.title} in [{link.number}].")
    else:
        link = Source(number="ServiceNow", title="Home", url=servicenow.url)
        if number := next(iter(task.named), task.subject):
            link = read_ticket(servicenow, table_of_number(number) or "incident", number).source
        cannot = CANNOT.format("do that")
        yield Text(text=f"{cannot} If ServiceNow can, open it there: [{link.number}]")
    yield Sources(sources=[link])
