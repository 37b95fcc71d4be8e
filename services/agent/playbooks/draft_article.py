"""Turns a ticket's fix into a knowledge article, which is saved as a draft once confirmed."""

import re

from services.agent.flow import Move, call, say
from services.agent.playbooks.base import Playbook, on_ticket
from services.agent.playbooks.writing import story_of, work_done, write
from services.agent.ticket_text import Ticket, query_for
from services.agent.tools.base import Result
from services.changes.model import ChangeProposed
from services.changes.service import Changes
from services.desk import Desk
from services.events import Text
from services.text.redaction import anonymised

INSTRUCTION = (
    "Write a knowledge article in plain text, under the headings Symptoms, Cause (only if known) "
    "and Resolution, which has numbered steps. Name no person."
)

EXAMPLES = """
Draft an article from this fix
    draft_article(this)
Turn this into a knowledge article
    draft_article(this)
Write a KB from the resolution of INC0012345
    draft_article(INC0012345)
Make a knowledge base draft out of this ticket
    draft_article(this)
Document this fix as a new article
    draft_article(this)
Create an article so that others can solve this
    draft_article(this)
"""


def steps(desk: Desk, ticket: Ticket, results: list[Result]) -> Move:
    if not (done := work_done(ticket)):
        return say(f"{ticket.number} records no fix yet. Resolve it, or add a work note, first.")
    if not results:
        return call("search_knowledge", "An article may cover it already.", query=query_for(ticket))
    by_model = desk.models.profile.writes_prose
    written = write(desk, INSTRUCTION, story_of(desk, ticket)) if by_model else ""
    actions = [each for note in done for each in re.split(r"(?<=\.)\s+(?=[A-Z])|\n+", note) if each]
    numbered = "\n".join(f"{place}. {action}" for place, action in enumerate(actions, start=1))
    body = (
        written or f"Symptoms\n\n{ticket.description or ticket.title}\n\nResolution\n\n{numbered}"
    )
    change = desk.service(Changes).propose_create(
        "kb_knowledge",
        {
            "short_description": anonymised(ticket.title, ticket.people),
            "text": f"{anonymised(body, ticket.people)}\n\nWritten from {ticket.number}.",
        },
    )
    text = "Here is the draft to check. Saving it does not publish it."
    if covering := ", ".join(f"{each.title} [{each.number}]" for each in results[0].sources):
        text += f"\n\nThis may be covered already: {covering}."
    return Move([Text(text=text), ChangeProposed(change_id=change.id)])


PLAYBOOK = Playbook(
    name="draft_article",
    title="Draft an article",
    purpose="A knowledge article from this fix, saved as a draft once you confirm it.",
    examples=EXAMPLES,
    steps=on_ticket(steps),
)
