"""Finds past incidents like a given problem, with how they were fixed."""

from typing import Annotated

from pydantic import Field

from services.agent.ticket_text import Ticket, clipped
from services.agent.tools.base import Arguments, Needed, Result, Tool
from services.knowledge.codes import codes_in, is_about_another
from services.models.calling.tools import QUOTE
from services.models.models import Models
from services.servicenow.errors import Forbidden, NotFound
from services.servicenow.filter_wording import listed
from services.servicenow.instance import ServiceNow
from services.tickets.surroundings import caller_of
from services.tickets.triage.results import SimilarIncident
from services.tickets.triage.service import Triage

SHOWN = 4
CANDIDATES = 25
UNRELATED = -7.0
RESOLUTION_CHARACTERS = 400
FIX_MARK = "  Fix: "

EXAMPLES = """
What solved earlier incidents where the scanner jammed?
    similar_incidents(query="scanner jammed")
Has anyone had this before?
    similar_incidents(this)
How did we fix printers going offline before?
    similar_incidents(query="printers going offline")
Find incidents like INC0012345
    similar_incidents(INC0012345)
Show past cases that resemble a frozen till
    similar_incidents(query="frozen till")
Did other users report the same blue screen?
    similar_incidents(query="blue screen")
Similar tickets, please
    similar_incidents(this)
Has a webcam showing a black picture come up previously?
    similar_incidents(query="webcam showing a black picture")
Are there related incidents for this one?
    similar_incidents(this)
Look through the ticket history for something comparable to slow logins
    similar_incidents(query="slow logins")
Does this ring a bell? Calendar invites arrive twice
    similar_incidents(query="Calendar invites arrive twice")
Any precedent for the payroll export failing?
    similar_incidents(query="payroll export failing")
What did colleagues do when this happened in the past?
    similar_incidents(this)
Is the dropped calls thing a recurring issue?
    similar_incidents(query="dropped calls")
Check whether we already dealt with a dock that won't charge
    similar_incidents(query="dock that won't charge")
Old resolved tickets with the same symptoms as a full mailbox
    similar_incidents(query="full mailbox")
Other incidents similar to the CRM timing out
    similar_incidents(query="CRM timing out")
Is anybody else affected by this?
    similar_incidents(this)
Which earlier tickets match "cannot open shared drive"?
    similar_incidents(query="cannot open shared drive")
"""


class Problem(Arguments):
    query: Annotated[Needed, QUOTE] = Field(description="The symptoms, in words.")
    exclude: str = Field("", description="The number of the incident that is being compared.")
    resolved_only: bool = False


def find_similar(
    servicenow: ServiceNow, triage: Triage, models: Models, problem: Problem
) -> Result:
    finished = problem.resolved_only or None
    found = triage.similar(problem.query, CANDIDATES, problem.exclude or None, finished=finished)
    is_cut = len(found) == CANDIDATES
    # Something is always the nearest. A fix for some other trouble is worse than none.
    scores = models.rerank(problem.query.split("\n")[0], [each.title for each in found])
    codes = codes_in(problem.query)
    found = [
        each
        for each, score in zip(found, scores, strict=True)
        if (each.likely_duplicate or score > UNRELATED) and not is_about_another(each.title, codes)
    ]
    caller, own = _same_caller(servicenow, problem.exclude, found)
    if problem.resolved_only:
        # One fix is often pasted into many incidents.
        by_fix = {it.resolution: it for it in found[::-1] if it.resolution}
        found = sorted(by_fix.values(), key=lambda each: -each.score)
    lines, tickets = [], []
    for each in found[:SHOWN]:
        fix = clipped(each.resolution, RESOLUTION_CHARACTERS)
        lines.append(
            f"- **{each.number}** {each.title} ({each.state})"
            + f" · also from {caller}" * (each in own)
            + (fix and f"\n{FIX_MARK}{fix}")
        )
        tickets.append(Ticket(number=each.number, title=each.title, table="incident", url=each.url))
    if has_more := len(found) > SHOWN:
        among = f", among the {CANDIDATES} nearest" if is_cut else ""
        lines.append(f"\nThese are the {SHOWN} most alike of {len(found)}{among}.")
    if further := [each.number for each in own if each not in found[:SHOWN]]:
        lines.append(f"\n{caller}, the caller of this ticket, also raised {listed(further)}.")
    elif caller and lines and not own:
        lines.append(f"\nNone of these is from {caller}, the caller of this ticket.")
    kind = "resolved incident" if problem.resolved_only else "incident"
    return Result(
        text="\n".join(lines) or f"No {kind} resembles “{clipped(problem.query, 100)}”.",
        sources=[ticket.source for ticket in tickets],
        tickets=tickets,
        has_more=has_more,
    )


def _same_caller(
    servicenow: ServiceNow, number: str, found: list[SimilarIncident]
) -> tuple[str, list[SimilarIncident]]:
    """The name of that ticket's caller, and which of the incidents are theirs."""
    try:
        caller = caller_of(servicenow.get_by_number(number)) if number and found else None
    except (Forbidden, NotFound):
        caller = None
    if not (caller and caller.name):
        return "", []
    records = servicenow.get_many("incident", (each.sys_id for each in found), ["caller_id"])
    theirs = {each.sys_id for each in records if each.value("caller_id") == caller.sys_id}
    return caller.name, [each for each in found if each.sys_id in theirs]


TOOL = Tool(
    name="similar_incidents",
    title="Find similar incidents",
    purpose="Find past incidents that resemble a problem, and how they were fixed.",
    examples=EXAMPLES,
    arguments=Problem,
    run=lambda desk, problem: find_similar(
        desk.servicenow, desk.service(Triage), desk.models, problem
    ),
    about=lambda ticket: {"query": ticket.title, "exclude": ticket.number},
)
