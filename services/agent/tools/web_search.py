"""Searches the web through DuckDuckGo, and no other engine."""

import re
from urllib.parse import urlsplit

from ddgs.engines.duckduckgo import Duckduckgo
from ddgs.exceptions import DDGSException, TimeoutException
from pydantic import Field

from services.agent.errors import ToolError
from services.agent.guided.extraction import topic_of
from services.agent.settings import AgentSettings
from services.agent.ticket_text import Ticket, clipped
from services.agent.tools.base import Arguments, PublicService, Query, Result, Tool, quoted, saying
from services.agent.tools.outside import TIMEOUT_SECONDS
from services.desk import Desk
from services.events import Source

RESULTS = 3
SNIPPET_CHARACTERS = 300
TICKET_QUERY_CHARACTERS = 160

EXAMPLES = """
What is the newest version of Firefox?
Look online for a fix for this
Google "kernel power event 41"
See what the internet says about docks that stop charging
Find the vendor's download page for the scanner driver
Any recent news about a Java security hole?
Check the forums for Zoom echo problems
Has Apple released a patch for the battery drain?
Use DuckDuckGo to find the manual of this router
When does support for Ubuntu 22.04 end?
What does a Dell dock cost these days?
Do an internet search on Acrobat printing blank pages
Are other companies reporting trouble with the latest update?
Try a web search
Find the release notes of the current Chrome
What does Microsoft's site recommend for a stuck OneDrive?
Who won the match last night?
Look up CVE-2023-4863 on the net
"""


class Search(Arguments):
    query: Query = Field(description="Product, symptom and error code. Nothing private.")


def search(desk: Desk, arguments: Search) -> Result:
    # `DDGS.text` reports throttling as "no results". The engine itself gives None for it.
    engine = Duckduckgo(timeout=TIMEOUT_SECONDS)
    engine.search_url = AgentSettings.read(desk.env).duckduckgo_url
    try:
        hits = engine.search(arguments.query)
    except TimeoutException as error:
        raise ToolError("DuckDuckGo did not answer in time.", "Try again later.") from error
    except DDGSException as error:
        raise ToolError("DuckDuckGo cannot be reached.", "Check the network and proxy.") from error
    if hits is None:
        raise ToolError("DuckDuckGo refused the search.", "It limits requests; try again later.")
    sources = [
        Source(
            number=(urlsplit(hit.href).hostname or "").removeprefix("www."),
            title=hit.title,
            url=hit.href,
            passage=clipped(hit.body, SNIPPET_CHARACTERS),
        )
        for hit in hits
        if re.match(r"https?://[\w.-]+(?::\d+)?(?:[/?#]|$)", hit.href)
    ]
    return quoted(sources[:RESULTS], f"DuckDuckGo found nothing for “{arguments.query}”.")


def query_for(ticket: Ticket) -> str:
    """The short description, with as much of the description as a search can use."""
    extras = re.findall(
        r"\b0x[\da-f]{4,}\b|\b(?:error|code) [\w-]*\d[\w-]*", ticket.description, re.I
    )
    if len(ticket.title.split()) < 3:
        story = re.sub(
            r"(?i)^(?:hi|hello|hey|dear|good \w+)\b[^,.\n]*[,.\n]\s*", "", ticket.description
        )
        extras.insert(0, re.split(r"(?<=[.!?])\s", story)[0])
    query = ticket.title
    for extra in extras:
        if extra.lower() not in query.lower():
            query += f" {extra}"
    return clipped(query, TICKET_QUERY_CHARACTERS).removesuffix("…").strip()


TOOL = Tool(
    name="web_search",
    title="Search the web",
    purpose="Search the public web for vendors' fixes, outages, releases and news.",
    examples=EXAMPLES,
    arguments=Search,
    run=search,
    cue=saying(r"(?:the|search) (?:web|internet)|web search|online|google|duckduckgo"),
    fill=lambda desk, task: {"query": topic_of(desk, task)},
    public=PublicService("DuckDuckGo"),
)
