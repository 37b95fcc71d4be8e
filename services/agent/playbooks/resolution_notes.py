"""Resolution notes, from the work that the journal records."""

from services.agent.events import TextDrafted
from services.agent.flow import Move, say
from services.agent.playbooks.base import Playbook, on_ticket
from services.agent.playbooks.writing import story_of, work_done, write
from services.agent.ticket_text import Ticket
from services.agent.tools.base import Result
from services.desk import Desk
from services.events import Text

INSTRUCTION = "Write resolution notes: the cause if it is known, and what was done. Be brief."

EXAMPLES = """
Write the resolution notes
    resolution_notes(this)
Draft close notes for this ticket
    resolution_notes(this)
Prepare closing notes from the work notes
    resolution_notes(this)
Generate resolution notes for INC0012345
    resolution_notes(INC0012345)
What should the closure notes say?
    resolution_notes(this)
Write up how this was solved
    resolution_notes(this)
"""


def steps(desk: Desk, ticket: Ticket, results: list[Result]) -> Move:
    if not (done := work_done(ticket)):
        return say(f"{ticket.number} has no work notes to go by. Add one that says what was done.")
    # A weak model tends to turn "to try next" into "done", so it gets no say here.
    by_model = desk.models.profile.writes_prose
    written = write(desk, INSTRUCTION, story_of(desk, ticket)) if by_model else ""
    actions = "\n".join(f"- {' '.join(note.split())}" for note in done)
    text = written or f"Problem: {ticket.title}\n\nWhat was done:\n{actions}"
    return Move(
        [Text(text=text), TextDrafted(number=ticket.number, field="close_notes", text=text)]
    )


PLAYBOOK = Playbook(
    name="resolution_notes",
    title="Resolution notes",
    purpose="What was wrong and what was done, from the journal.",
    examples=EXAMPLES,
    steps=on_ticket(steps),
)
