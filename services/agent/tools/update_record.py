"""Proposes a change to a record. The card's Confirm is what makes it."""

import re

from pydantic import Field

from services.agent.errors import ToolError
from services.agent.language.edits import read_edit
from services.agent.task import Task
from services.agent.tools.base import Arguments, Needed, Result, Tool, Values
from services.agent.tools.find_records import group_names
from services.changes.service import Changes
from services.changes.wording import describe
from services.desk import Desk
from services.servicenow.tables import table_of_number
from services.text.tokens import words

PROPOSED = "Proposed. Nothing is saved in ServiceNow until it is confirmed."
_KINDS_OF_ENDING = ("duplicate", "work ?around", "known error", "user error")
_PLAIN_FIX = r"solution provided|^solved \(permanently"

EXAMPLES = """
Tell the caller that a replacement is on its way
Close this ticket
Give INC0015512 to Lena Fischer
Raise the priority to 2
Mark PRB0040012 as in progress
Note that I left a voicemail
Change the category of INC0010876 to software
I'll take this one, assign it to me
Leave a comment on RITM0010044 asking for the cost centre
Escalate INC0016003 to second line
Downgrade it to P4
Reopen INC0014400
Cancel CHG0030007
The user confirmed that it works, so we can close it
Set the state of INC0011209 to on hold
Update INC0017781 with what I found: the disk is full
Resolve my ticket about the projector
Hand the scanner incident over to Omar
"""


class Update(Arguments):
    number: Needed = Field(description="From the user, the pinned ticket or a search. Never guess.")
    work_notes: str | None = Field(None, description="A note that only the team sees.")
    comments: str | None = Field(None, description="A comment that the caller sees.")
    state: str | None = Field(None, description="A label, such as On Hold or Resolved.")
    hold_reason: str | None = None
    close_code: str | None = None
    close_notes: str | None = Field(None, description="How it was resolved.")
    assigned_to: str | None = Field(None, description="A name, or `me`. `nobody` unassigns.")
    assignment_group: str | None = None
    priority: str | None = Field(None, description="1 to 5, only if the user gave one.")
    impact: str | None = None
    urgency: str | None = None
    category: str | None = None
    subcategory: str | None = None
    caller: str | None = None
    short_description: str | None = None
    description: str | None = None


def propose(desk: Desk, update: Update) -> Result:
    given = update.model_dump(exclude={"number"}, exclude_none=True)
    values = {
        name: "" if (name, value.lower()) == ("assigned_to", "nobody") else value
        for name, value in given.items()
        if value.strip()
    }
    if not values:
        raise ToolError(
            f"No change to {update.number} was given.",
            "Say what to change, as in “Add a work note: called the user” or “Assign it to me”.",
        )
    change = desk.service(Changes).propose_update(update.number, values)
    return Result(text=f"{PROPOSED}\n\n{describe(change)}", change_id=change.id)


def assignee_field(desk: Desk, said: str) -> Values:
    """Whether the words name a group or a person. The card asks if several fit."""
    name = re.sub(r"(?i) (?:team|group|queue)$", "", said)
    groups = [group for group in group_names(desk) if set(words(name)) <= set(words(group))]
    if name and (groups or name != said):
        return {"assignment_group": groups[0] if len(groups) == 1 else name}
    return {"assigned_to": name or "nobody"}


def fill(desk: Desk, task: Task) -> Values:
    edit = read_edit(task.request)
    table = table_of_number(task.subject or "") or "incident"
    values: Values = {"number": task.subject} | edit.fields
    if edit.assignee is not None:
        # "Move it to Awaiting Parts" is worded just like "Move it to Network".
        states = [each.label for each in desk.servicenow.choices(table, "state")]
        state = [label for label in states if words(label) == words(edit.assignee)]
        values |= {"state": state[0]} if state else assignee_field(desk, edit.assignee)
    if table == "incident" and "close_notes" in values and "close_code" not in values:
        values |= _close_code(desk, values["close_notes"])
    return values


def _close_code(desk: Desk, notes: str) -> Values:
    """A suggestion for the card: the code that the notes name, else the one for a plain fix."""
    codes = [choice.label for choice in desk.servicenow.choices("incident", "close_code")]
    kind = next((cue for cue in _KINDS_OF_ENDING if re.search(cue, notes, re.I)), _PLAIN_FIX)
    fitting = [code for code in codes if re.search(kind, code, re.I)]
    return {"close_code": fitting[0]} if fitting else {}


TOOL = Tool(
    name="update_record",
    title="Propose a change",
    purpose="Change an existing record: note, comment, assign, hold, resolve or set a field. "
    "The user sees it on a card and confirms it.",
    examples=EXAMPLES,
    arguments=Update,
    run=propose,
    cue=lambda request: read_edit(request).is_complete,
    fill=fill,
    writes=True,
)
