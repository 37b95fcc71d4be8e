"""Articles, then resolved incidents, then the web."""

from services.agent.flow import Move, call, say
from services.agent.playbooks.base import Playbook, on_ticket
from services.agent.settings import AgentSettings
from services.agent.task import Task
from services.agent.ticket_text import Ticket, clipped, query_for
from services.agent.tools.base import Result
from services.desk import Desk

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
    return on_ticket(_search)(desk, task, results)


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
        case [articles, incidents] if not (articles.sources or incidents.sources):
            if AgentSettings.read(desk.env).public_tools != "off":
                return call("web_search", "No article or resolved incident fits.", query=query)
    found = zip(HEADINGS, results, strict=False)
    return say(*(f"### {heading}\n{result.text}" for heading, result in found))


PLAYBOOK = Playbook(
    name="find_a_fix",
    title="Find a fix",
    purpose="Articles, then resolved incidents, then the web if neither fits.",
    examples=EXAMPLES,
    steps=steps,
)
