"""Proposes a change to a record. The card's Confirm is what makes it."""

from typing import Annotated, Literal

from pydantic import Field

from services.agent.conversation_cards import ConversationCards
from services.agent.errors import ToolError
from services.agent.task import CARD, THIS
from services.agent.tools.base import Arguments, Needed, Quoted, Result, Tool
from services.agent.tools.cards import (
    Assignee,
    Category,
    Group,
    Level,
    People,
    Person,
    card_values,
    numbers_of,
    proposed,
)
from services.control import emit
from services.events import Notice
from services.models.calling.tools import Alias, Asked, ValueFrom

EXAMPLES = """
cant go on until HP sends the fuser, pause. note: case 7731 is open with them
    update_record(this, state="On Hold", hold_reason="Awaiting Vendor",
    work_notes="case 7731 is open with them")
Let the user know that a replacement is on its way and should reach them by Friday
    update_record(this, comments="a replacement is on its way and should reach them by Friday")
Give INC0015512 to Lena Fischer
    update_record(INC0015512, assigned_to="Lena Fischer")
fixed, reinstalled the driver
    update_record(this, state="Resolved", close_code="Solution provided",
    close_notes="reinstalled the driver")
dont close it yet, just jot down rang twice no answer
    update_record(this, work_notes="rang twice no answer")
this is no p2, make it a p4 and send it to Database
    update_record(this, priority="4", assignment_group="Database")
Hand the scanner incident over to Omar
    find_records(text="scanner", state="open"); update_record(found, assigned_to="Omar")
new work note - called the user, no answer
    update_record(this, work_notes="called the user, no answer")
note: swapped the toner. Then pass it on to Facilities
    update_record(this, work_notes="swapped the toner", assignment_group="Facilities")
tell him to bring it by and set it to in progress
    update_record(this, comments="bring it by", state="In Progress")
resume, the licence key came in
    update_record(this, state="In Progress", work_notes="the licence key came in")
Close this ticket
    update_record(this, state="Resolved", close_code="none")
Raise the priority to 2
    update_record(this, priority="2")
Mark PRB0040012 as in progress
    update_record(PRB0040012, state="Fix in Progress")
Note that I left a voicemail
    update_record(this, work_notes="I left a voicemail")
Change the category of INC0010876 to software
    update_record(INC0010876, category="Software")
one notch higher on the prio pls
    update_record(this, priority="up")
I'll take this one
    update_record(this, assigned_to="me")
mine, starting on it now
    update_record(this, assigned_to="me", state="In Progress")
take me off it
    update_record(this, assigned_to="nobody")
Leave a comment on RITM0010044: which cost centre should we charge?
    update_record(RITM0010044, comments="which cost centre should we charge?")
Storage needs to look at INC0016003, escalate
    update_record(INC0016003, assignment_group="Storage")
Downgrade it from high to moderate
    update_record(this, priority="Moderate")
Reopen INC0014400, the fault is back
    update_record(INC0014400, state="In Progress", work_notes="the fault is back")
Cancel CHG0030007
    update_record(CHG0030007, state="Canceled")
The user confirmed that it works, so we can close it
    update_record(this, state="Resolved", close_code="Solution provided",
    close_notes="The user confirmed that it works")
can be resolved, same fault as INC0010500 which stays open
    update_record(this, state="Resolved", close_code="Duplicate",
    close_notes="same fault as INC0010500")
Set the state of INC0011209 to on hold
    update_record(INC0011209, state="On Hold", hold_reason="none")
park it til he answers and ask him which floor are you on
    update_record(this, state="On Hold", hold_reason="Awaiting Caller",
    comments="which floor are you on")
nothing to do until the root cause is found, suspend
    update_record(this, state="On Hold", hold_reason="Awaiting Problem")
Update INC0017781 with what I found: the disk is full, so the nightly job cannot write its logs
    update_record(INC0017781,
    work_notes="the disk is full, so the nightly job cannot write its logs")
for the team only, keep it from the customer: third time this month
    update_record(this, work_notes="third time this month")
wn checked the switch port, looks fine
    update_record(this, work_notes="checked the switch port, looks fine")
reply to Tom: please restart and try again
    update_record(this, comments="please restart and try again")
Resolve my ticket about the projector: swapped the lamp
    find_records(text="projector", mine=true, state="open");
    update_record(found, state="Resolved", close_code="Solution provided",
    close_notes="swapped the lamp")
whole site is affected, impact high but leave urgency alone
    update_record(this, impact="High")
he has a spare for now so urgency medium will do
    update_record(this, urgency="Medium")
wrong person, the caller is Ines Duarte
    update_record(this, caller="Ines Duarte")
rename it to Badge reader offline in lobby
    update_record(this, short_description="Badge reader offline in lobby")
set the description to Happens only on the guest network
    update_record(this, description="Happens only on the guest network")
subcategory should be email
    update_record(this, subcategory="Email")
INC0010301 goes to Lena, INC0010302 to Tom
    update_record(INC0010301, assigned_to="Lena"); update_record(INC0010302, assigned_to="Tom")
Bitte an Lena geben, Notiz: Gerät liegt im Lager
    update_record(this, assigned_to="Lena", work_notes="Gerät liegt im Lager")
ponlo en espera, falta la respuesta del usuario
    update_record(this, state="On Hold", hold_reason="Awaiting Caller")
"""


class Update(Arguments):
    number: Needed = Field(
        description="From the user, the pinned ticket or a search. Never guess. "
        "Several, comma-separated, make one card. `card` corrects the waiting card."
    )
    work_notes: Annotated[Quoted, Alias("note")] = Field(
        "", description="A note that only the team sees."
    )
    comments: Annotated[Quoted, Alias("tell_caller")] = Field(
        "", description="A comment that the caller sees."
    )
    state: Annotated[str, ValueFrom("state")] = Field("", description="A label, such as On Hold.")
    hold_reason: Annotated[
        str, ValueFrom("hold_reason"), Asked(("state", "on_hold")), Alias("reason")
    ] = ""
    close_code: Annotated[str, ValueFrom("close_code"), Asked(("state", "done")), Alias("code")] = (
        ""
    )
    close_notes: Annotated[Quoted, Alias("fix")] = Field("", description="How it was resolved.")
    assigned_to: Assignee = Field("", description="A name, or `me`. `nobody` unassigns.")
    assignment_group: Group = ""
    priority: Annotated[str, ValueFrom("priority", also=("up", "down"))] = Field(
        "", description="1 (highest) to 5, or `up` or `down` by one. Only if the user asked."
    )
    impact: Level = ""
    urgency: Level = ""
    category: Category = ""
    subcategory: Annotated[str, ValueFrom("subcategory")] = ""
    caller: Person = ""
    short_description: Annotated[Quoted, Alias("title")] = ""
    description: Quoted = ""
    configuration_item: Annotated[Quoted, Alias("ci")] = ""
    service: Quoted = ""
    location: Quoted = ""
    watch_list: Annotated[People, Alias("watch")] = Field("", description="Names to add to it.")
    parent: Annotated[str, ValueFrom("incident", quote=True, also=(THIS,))] = Field(
        "", description="The incident that this is a child or a duplicate of."
    )
    problem: Annotated[str, ValueFrom("problem", quote=True)] = Field(
        "", description="Its number, or words of its title. So too `parent`, `change`, `article`."
    )
    change: Annotated[str, ValueFrom("change_request", quote=True)] = ""
    article: Annotated[str, ValueFrom("kb_knowledge", quote=True)] = Field(
        "", description="One to cite."
    )
    field: Quoted = Field("", description="Any other field, to be set to `value`.")
    value: Quoted = ""
    audience: Literal["", "internal", "caller"] = Field(
        "", description="With `card`: who is to read its text."
    )
    remove: Annotated[str, ValueFrom("on_card")] = Field(
        "", description="With `card`: a field to take off it."
    )
    move_to: Annotated[str, ValueFrom("ticket")] = Field(
        "", description="With `card`: the ticket that it should be for."
    )


_FIELD_NAMES = {"parent": "parent_incident", "problem": "problem_id", "change": "rfc"}
_JOURNAL_FOR = {"": "", "internal": "work_notes", "caller": "comments"}


def propose(cards: ConversationCards, update: Update) -> Result:
    values = {_FIELD_NAMES.get(name, name): value for name, value in card_values(update).items()}
    for name in ("number", "field", "value", "audience", "remove", "move_to"):
        values.pop(name, "")
    if update.field and update.value:
        values[update.field] = update.value
    elif update.field:
        emit(Notice(text=f"Left out, as no value was given for it: {update.field}."))
    elif update.value:
        emit(Notice(text=f"Left out, as no field was named for it: {update.value}."))
    is_correction = update.number.lower() == CARD
    if is_correction and (values or update.audience or update.remove or update.move_to):
        remove, journal = [update.remove] * bool(update.remove), _JOURNAL_FOR[update.audience]
        return proposed(cards.correct(values, remove, journal, numbers_of(update.move_to)))
    if not values:
        raise ToolError(
            f"No change to {'the card' if is_correction else update.number} was given.",
            "Say what to change, as in “Add a work note: called the user” or “Assign it to me”.",
        )
    return proposed(cards.update(numbers_of(update.number), values))


TOOL = Tool(
    name="update_record",
    title="Propose a change",
    purpose="Change an existing record: note, comment, assign, hold, resolve or set a field. "
    "It also links records, changes many at once, and corrects the waiting card. "
    "The user sees it on a card and confirms it.",
    examples=EXAMPLES,
    arguments=Update,
    propose=propose,
    standing=33,
)
