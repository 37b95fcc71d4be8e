"""Proposes a new incident. The card's Confirm is what creates it."""

import re

from pydantic import Field

from services.agent.guided.extraction import Extraction
from services.agent.language.mentions import PERSON, PRIORITY, priorities
from services.agent.task import Task
from services.agent.ticket_text import clipped
from services.agent.tools.base import Arguments, Needed, Result, Tool, Values
from services.agent.tools.update_record import PROPOSED, assignee_field
from services.changes.service import Changes
from services.changes.wording import describe
from services.desk import Desk
from services.text.tokens import terms

TITLE_CHARACTERS = 120

EXAMPLES = """
Log an incident: the reception phone is dead
Raise a ticket for Priya Nair, her badge stopped working
The projector in room 4 shows no picture. Please open a ticket.
Create an incident about the slow intranet
File a ticket, a user spilled tea on their keyboard
Can you put in a ticket for a cracked phone screen?
I need a new incident for the scanner in the mail room
Report an outage of the booking system
Tom rang, his account is locked again. Get that logged.
Submit an incident saying that backups failed overnight
Make a ticket for this call: no sound in meetings
Open a case for the warehouse, label printer out of order
Somebody walked up with a dead tablet, record it as an incident
Start a new ticket about phishing emails in Finance
Please register a high priority incident for the core switch
Add an incident to ServiceNow for missing calendar entries
Write up a ticket: user cannot reach the shared drive
Sales can't sign in to the CRM, we need an incident raised
Log a call from a customer whose oven won't heat
"""

TITLE = Extraction(
    "Write the short description of the incident: the fault, in a few words.",
    {
        "For Priya Nair, her badge stopped working": "Badge stopped working",
        "A user phoned because Excel crashes on start. Log it.": "Excel crashes on start",
        "Someone rang about a broken lift display in building C.": (
            "Broken lift display in building C"
        ),
        "Tom says that he gets error 691 from the VPN": "VPN error 691",
    },
)

ASKS_TO_CREATE = re.compile(
    r"(?:\b(?:please|can you|could you) )*\b(?:create|log|raise|open|file|submit|make|start"
    r"|register|record|report|put in|write up|add|need|^new)"
    r"(?: (?:him|her|them|me|an?|new|another|one|service ?now|urgent"
    r"|p[1-5]|critical|(?:high|medium|low)[ -]priority|priority \d))*"
    r" (?:incident|ticket|case|p[1-5])\b(?: (?:in|to) service ?now)?",
    re.I,
)
_LEAD_OUT = re.compile(
    r"^(?: (?:for|about) (?:this|that|it|them|him|her)(?: issue| problem| call)?(?=\W*$|[.:,]))?"
    r"(?:,? please)?(?:[.:,]| -| about| saying(?: that)?| that| because| for(?! [A-Z]))?",
)
_CALLER = re.compile(
    rf"(?i:(?:ticket|incident|case|p[1-5]) for|behalf of|call from|reported by|caller(?: is|:)?) "
    rf"({PERSON})|({PERSON}) (?:from \w+ )?(?:has |just )*"
    r"(?:called|rang|phoned|emailed|reports|reported|says)"
)
_ASSIGN = re.compile(r"(?:,| and|\.)? (?:assign|route)(?:ed)?(?: it)? to (?:the )?([^.,:]+)", re.I)
_FIELDS = {
    **dict.fromkeys(["short description", "title", "titled"], "short_description"),
    **{name: name for name in ("description", "category")},
}
_QUOTED_FIELD = re.compile(rf"(?i)\b({'|'.join(_FIELDS)}):? [\"'\u201c](.+?)[\"'\u201d](?!\w)")
_NOT_A_NAME = {"customer", "user", "caller", "someone", "somebody", "he", "she", "they", "the"}


class NewIncident(Arguments):
    short_description: Needed = Field(description="The fault, in one line.")
    description: str = Field("", description="What the user said of it. Add nothing.")
    caller: str = Field("", description="Only if the user named them.")
    priority: str = Field("", description="1 to 5, only if the user gave one.")
    impact: str = ""
    urgency: str = ""
    category: str = ""
    assignment_group: str = ""
    assigned_to: str = ""


def propose(desk: Desk, incident: NewIncident) -> Result:
    values = incident.model_dump(exclude_defaults=True)
    change = desk.service(Changes).propose_create("incident", values)
    return Result(text=f"{PROPOSED}\n\n{describe(change)}", change_id=change.id)


def fill(desk: Desk, task: Task) -> Values:
    values: Values = {}
    story = task.request
    if assigned := _ASSIGN.search(story):
        values |= assignee_field(desk, assigned[1].strip())
        story = story.replace(assigned[0], "")
    if named := priorities(story):
        values["priority"] = named[0]
    caller = _CALLER.search(story)
    if caller and (name := caller[1] or caller[2]).split()[0].lower() not in _NOT_A_NAME:
        values["caller"] = re.sub(r"['\u2019]s\b.*", "", name)
    if spelt_out := {_FIELDS[name.lower()]: text for name, text in _QUOTED_FIELD.findall(story)}:
        return (
            {"short_description": clipped(spelt_out.get("description", ""), TITLE_CHARACTERS)}
            | spelt_out
            | values
        )
    description = _without_command(story)
    if not terms(PRIORITY.sub("", description)):
        return {"short_description": "", **values}
    title = TITLE(desk, description).rstrip(".")
    said, written = set(terms(story)), terms(title)
    if not written or sum(term in said for term in written) < 0.75 * len(written):
        title = description
    return {
        "short_description": clipped(title, TITLE_CHARACTERS),
        "description": description,
    } | values


def _without_command(story: str) -> str:
    if command := ASKS_TO_CREATE.search(story):
        before = re.sub(r"(?i)(?:,? (?:so|and|i|we))+\s*$|,\s*$", "", story[: command.start()])
        after = _LEAD_OUT.sub("", story[command.end() :], count=1)
        before = "" if before.strip().lower() in ("i", "we") else before
        story = f"{before.strip()} {after.strip(' ?')}".strip()
    return story[:1].upper() + story[1:]


TOOL = Tool(
    name="create_incident",
    title="Propose a new incident",
    purpose="Log a new incident. The user sees it on a card and confirms it.",
    examples=EXAMPLES,
    arguments=NewIncident,
    run=propose,
    cue=ASKS_TO_CREATE.search,
    fill=fill,
    writes=True,
)
