"""The cause and the fix, for a field that the caller sees."""

import re

from services.agent.events import TextDrafted
from services.agent.flow import Move
from services.agent.playbooks.base import Job, Playbook, on_ticket
from services.agent.playbooks.writing import as_sentence, facts_shown, screened
from services.events import Text

NO_FIX = "There is no permanent fix yet."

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


def steps(job: Job) -> Move:
    account = job.reader.account("cause", "fix", "workaround")
    causes, remedies = account.about("cause"), account.about("fix") or account.about("workaround")
    facts, number = [*causes, *remedies], job.ticket.number
    lines = [f"{fact.label}: {as_sentence(fact.text)}" for fact in facts]
    if not remedies:
        missing = f"I found no fix in {number}. Add a work note that says what was done."
        return Move([Text(text="\n\n".join([missing, *lines])), *facts_shown(job, facts)])
    ordered = [f"Ordered: {as_sentence(name)}" for name in job.ticket.ordered]
    written = "\n".join([*ordered, *lines, *[NO_FIX] * (not account.first("fix"))])
    # A name at the start of a fact becomes "a colleague".
    text = re.sub(
        r"(?m)^([^:\n]+: )(\w)", lambda it: it[1] + it[2].upper(), screened(job, written, "caller")
    )
    as_written = written * (written != text)
    draft = TextDrafted(number=number, field="close_notes", text=text, as_written=as_written)
    return Move([Text(text=text), draft, *facts_shown(job, facts)])


PLAYBOOK = Playbook(
    name="resolution_notes",
    title="Resolution notes",
    purpose="The cause and the fix, fit for the caller to read.",
    examples=EXAMPLES,
    steps=on_ticket(steps),
)
