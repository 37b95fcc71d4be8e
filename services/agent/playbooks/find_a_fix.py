"""Articles, then resolved incidents, then the web, without what was tried already."""

from collections.abc import Collection
from itertools import pairwise

from services.agent.flow import Move, call, say
from services.agent.playbooks.base import Playbook, on_ticket
from services.agent.settings import AgentSettings
from services.agent.task import Task
from services.agent.ticket_text import Ticket, clipped, query_for
from services.agent.tools.base import Result
from services.agent.tools.record_topics import problem_text
from services.agent.tools.similar_incidents import FIX_MARK
from services.desk import Desk
from services.servicenow.errors import Forbidden
from services.servicenow.instance import ServiceNow
from services.text.secrets import without_secrets
from services.text.sentences import LIST_MARK
from services.tickets.account.dead_ends import already_tried
from services.tickets.account.service import TicketReader
from services.tickets.surroundings import linked_problem

HEADINGS = ("Knowledge base", "Resolved incidents", "The web")

EXAMPLES = """
Find a fix for this
    find_a_fix(this)
How do I fix this?
    find_a_fix(this)
What is the fix here?
    find_a_fix(this)
Suggest a solution for INC0012345
    find_a_fix(INC0012345)
What should I try on this ticket?
    find_a_fix(this)
How can this be solved?
    find_a_fix(this)
Help me troubleshoot this incident
    find_a_fix(this)
Any idea how to resolve this one?
    find_a_fix(this)
I need a workaround for this issue
    find_a_fix(this)
What are the next steps to get it working?
    find_a_fix(this)
"""


def steps(desk: Desk, task: Task, results: list[Result]) -> Move:
    if task.pinned and task.subject == task.pinned.number:
        return _search(desk, task.pinned, results)
    return on_ticket(lambda job: _search(desk, job.ticket, job.results))(desk, task, results)


def _search(desk: Desk, ticket: Ticket, results: list[Result]) -> Move:
    query = query_for(ticket)
    match results:
        case []:
            return call("search_knowledge", "Articles are tried first.", query=query)
        case [_]:
            return call(
                "similar_incidents",
                "Resolved incidents come next, for what worked before.",
                query=f"{ticket.title}\n{clipped(ticket.description, 600)}",
                exclude=ticket.number,
                resolved_only=True,
            )
    tried = (
        TicketReader(desk, ticket.table, ticket.number).account("tried").facts
        if ticket.journal
        else []
    )
    lines = [result.text.split("\n") for result in results]
    suggested = [line for line in lines[0] if LIST_MARK.match(line)]
    suggested += [line for line in lines[1] if line.startswith(FIX_MARK)]
    done = already_tried(desk.models, suggested, [fact.text for fact in tried])
    is_all_done = bool(suggested) and done.keys() == set(suggested)
    workaround = _workaround(desk.servicenow, ticket)
    is_in_vain = not workaround and (is_all_done or not any(it.sources for it in results))
    if len(results) == 2 and is_in_vain and AgentSettings.read(desk.env).public_tools != "off":
        return call("web_search", "No article or resolved incident has anything new.", query=query)
    sections = [
        f"### {heading}\n{_without(each, done) or 'All that was found has been tried.'}"
        for heading, each in zip(HEADINGS, lines, strict=False)
    ]
    if done:
        told = f"Left out, as it was tried already: {'; '.join(dict.fromkeys(done.values()))}."
    else:
        told = f"Tried already: {'; '.join(fact.text for fact in tried)}." if tried else ""
    return say(told, workaround, *sections)


def _workaround(servicenow: ServiceNow, ticket: Ticket) -> str:
    """That of the linked problem, if it has one that this account can read."""
    if "problem_id" not in ticket.facts:
        return ""
    try:
        problem = linked_problem(servicenow, servicenow.get(ticket.table, ticket.number))
    except Forbidden:
        return ""
    if not (problem and (text := problem_text(problem, "workaround"))):
        return ""
    return f"### Workaround of {problem.number}\n{without_secrets(text)}"


def _without(lines: list[str], done: Collection[str]) -> str:
    """An incident goes with its fix, which is on the next line. Steps keep their numbers."""
    kept = [
        line
        for line, following in pairwise([*lines, ""])
        if line not in done and not (following in done and following.startswith(FIX_MARK))
    ]
    return "\n".join(kept).strip()


PLAYBOOK = Playbook(
    name="find_a_fix",
    title="Find a fix",
    purpose="Articles, then resolved incidents, then the web, without what was tried.",
    examples=EXAMPLES,
    steps=steps,
)
