"""Finds past incidents like a given problem, with how they were fixed."""

from pydantic import Field

from services.agent.guided.extraction import topic_of
from services.agent.task import Task
from services.agent.ticket_text import Ticket, clipped
from services.agent.tools.base import Arguments, Needed, Result, Tool, Values, saying
from services.desk import Desk
from services.knowledge.codes import codes_in, is_about_another

SHOWN = 4
CANDIDATES = 25
UNRELATED = -7.0
RESOLUTION_CHARACTERS = 400
SAME_FIX_CHARACTERS = 100

EXAMPLES = """
Has anyone had this problem before?
Find incidents like INC0012345
Show past cases that resemble a frozen till
Did other users report the same blue screen?
Similar tickets, please
What solved earlier incidents where the scanner jammed?
Has a webcam showing a black picture come up previously?
Are there related incidents for this one?
Look through the ticket history for something comparable to slow logins
Does this ring a bell? Calendar invites arrive twice
Any precedent for the payroll export failing?
What did colleagues do when this happened in the past?
Is the dropped calls thing a recurring issue?
Check whether we already dealt with a dock that won't charge
Old resolved tickets with the same symptoms as a full mailbox
Other incidents similar to the CRM timing out
Is anybody else affected by this?
Which earlier tickets match "cannot open shared drive"?
"""


class Problem(Arguments):
    query: Needed = Field(description="The symptoms, in words.")
    exclude: str = Field("", description="The number of the incident that is being compared.")
    resolved_only: bool = False


def find_similar(desk: Desk, problem: Problem) -> Result:
    from services.tickets.triage.service import (
        Triage,  # Loads pandas, which other tools do without.
    )

    found = desk.service(Triage).similar(problem.query, CANDIDATES, exclude=problem.exclude or None)
    # Something is always the nearest. A fix for some other trouble is worse than none.
    scores = desk.models.rerank(problem.query.split("\n")[0], [each.title for each in found])
    codes = codes_in(problem.query)
    found = [
        each
        for each, score in zip(found, scores, strict=True)
        if (each.likely_duplicate or score > UNRELATED) and not is_about_another(each.title, codes)
    ]
    if problem.resolved_only:
        # One fix is often pasted into many incidents.
        by_fix = {it.resolution[:SAME_FIX_CHARACTERS]: it for it in found[::-1] if it.resolution}
        found = sorted(by_fix.values(), key=lambda each: -each.score)
    lines, tickets = [], []
    for each in found[:SHOWN]:
        fix = clipped(each.resolution, RESOLUTION_CHARACTERS)
        lines.append(
            f"- **{each.number}** {each.title} ({each.state})" + (fix and f"\n  Fix: {fix}")
        )
        tickets.append(Ticket(number=each.number, title=each.title, table="incident", url=each.url))
    kind = "resolved incident" if problem.resolved_only else "incident"
    return Result(
        text="\n".join(lines) or f"No {kind} resembles “{clipped(problem.query, 100)}”.",
        sources=[ticket.source for ticket in tickets],
        tickets=tickets,
    )


def fill(desk: Desk, task: Task) -> Values:
    return {"query": topic_of(desk, task)} | ({"exclude": task.subject} if task.subject else {})


TOOL = Tool(
    name="similar_incidents",
    title="Find similar incidents",
    purpose="Find past incidents that resemble a problem, and how they were fixed.",
    examples=EXAMPLES,
    arguments=Problem,
    run=find_similar,
    cue=saying(r"similar|dup(?:licate|e)s?|before|previous(?:ly)?|last time|other \w+ like"),
    fill=fill,
)
