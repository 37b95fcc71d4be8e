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
    summarise(this)
Sum up INC0012345 for me
    summarise(INC0012345)
Give me the gist of this one
    summarise(this)
Recap what has happened here so far
    summarise(this)
TL;DR please
    summarise(this)
Summarize it in a few lines
    summarise(this)
Catch me up on this incident
    summarise(this)
What is this ticket about, in short?
    summarise(this)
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
    name="summarise",
    title="Summarise",
    purpose="The problem, the work so far and where it stands.",
    examples=EXAMPLES,
    steps=on_ticket(steps),
)
