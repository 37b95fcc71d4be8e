"""Where a ticket stands, for someone who has not read it."""

from services.agent.flow import Move, say
from services.agent.playbooks.base import Playbook, on_ticket
from services.agent.playbooks.writing import story_of, write
from services.agent.ticket_text import Ticket, clipped
from services.agent.tools.base import Result
from services.desk import Desk

INSTRUCTION = "Summarise the ticket in two short sentences: the problem, then what has been done."

EXAMPLES = """
Summarise this ticket
Sum up INC0012345 for me
Give me the gist of this one
Recap what has happened here so far
TL;DR please
Summarize it in a few lines
Catch me up on this incident
What is this ticket about, in short?
"""


def steps(desk: Desk, ticket: Ticket, results: list[Result]) -> Move:
    summary = write(desk, INSTRUCTION, story_of(desk, ticket)) or clipped(ticket.description, 400)
    facts = [f"- **Status** {ticket.status}"]
    opened = [ticket.facts.get("opened_at"), ticket.facts.get("caller_id")]
    if any(opened):
        facts.append(f"- **Opened** {', for '.join(filter(None, opened))}")
    resolution = ticket.facts.get("close_notes", "")
    if resolution not in summary:
        facts.append(f"- **Resolution** {clipped(resolution, 300)}")
    elif ticket.journal and not resolution:
        latest = ticket.journal[-1]
        facts.append(f"- **Latest** {clipped(latest.text, 300)} ({latest.heading})")
    return say(f"**{ticket.title}** [{ticket.number}]", summary, "\n".join(facts))


PLAYBOOK = Playbook(
    "Summarise", "The problem, the work so far and where it stands.", EXAMPLES, on_ticket(steps)
)
