"""Looks a subject up on Wikipedia."""

import requests
from pydantic import Field

from services.agent.errors import ToolError
from services.agent.guided.extraction import topic_of
from services.agent.settings import AgentSettings
from services.agent.tools.base import Arguments, PublicService, Query, Result, Tool, quoted, saying
from services.agent.tools.outside import get, reading
from services.desk import Desk
from services.events import Source

CLIENT = "Deskhand/0.1"
_INTRODUCTIONS = {
    "action": "query",
    "format": "json",
    "formatversion": 2,
    "generator": "search",
    "gsrlimit": 2,
    "prop": "extracts|info",
    "exintro": 1,
    "explaintext": 1,
    "exsentences": 4,
    "inprop": "url",
}

EXAMPLES = """
What is a subnet mask?
Who was Claude Shannon?
Look up public-key cryptography on Wikipedia
What does SMTP stand for?
Define virtualisation
Explain what a hash function is
When was Nokia founded?
What is the capital of Mongolia?
What is meant by two-phase commit?
How many people live in Portugal?
Overview of the OSI model
What kind of company is Siemens?
Wikipedia: Moore's law
Where does the word "spam" come from?
What was the Apollo programme?
What are the origins of Unix?
"""


class Subject(Arguments):
    query: Query = Field(description="The name of the subject.")


def look_up(desk: Desk, subject: Subject) -> Result:
    settings = AgentSettings.read(desk.env)
    about = settings.contact or "service-desk assistant"
    reply = get(
        "Wikipedia",
        f"{settings.wikipedia_url.rstrip('/')}/w/api.php",
        _INTRODUCTIONS | {"gsrsearch": subject.query},
        {"User-Agent": f"{CLIENT} ({about}) {requests.utils.default_user_agent()}"},
    )
    if reply.status_code == 403:
        raise ToolError(
            "Wikipedia refused the request.", "Set DESKHAND_CONTACT, which it asks for."
        )
    with reading("Wikipedia", reply):
        body = reply.json()
        if "error" in body:
            raise ToolError(f"Wikipedia reported an error: {body['error']['info']}")
        # With no match there is no `query`, and matches come in no particular order.
        pages = sorted(body.get("query", {}).get("pages", []), key=lambda page: page["index"])
        sources = [
            Source(
                number="Wikipedia",
                title=page["title"],
                url=page["fullurl"],
                passage=page.get("extract", "").strip(),
            )
            for page in pages
        ]
    return quoted(sources, f"Wikipedia has no page about “{subject.query}”.")


TOOL = Tool(
    name="wikipedia",
    title="Look it up on Wikipedia",
    purpose="Look up general knowledge on Wikipedia: terms, technologies, people, places, history.",
    examples=EXAMPLES,
    arguments=Subject,
    run=look_up,
    cue=saying("wikipedia|encyclopa?edia"),
    fill=lambda desk, task: {"query": topic_of(desk, task)},
    public=PublicService("Wikipedia", takes_famous_names=True),
)
