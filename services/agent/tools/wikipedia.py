"""Looks a subject up on Wikipedia."""

import requests
from pydantic import Field

from services.agent.errors import ToolError
from services.agent.settings import AgentSettings
from services.agent.tools.base import Arguments, PublicService, Query, Result, Tool, quoted
from services.agent.tools.outside import get, reading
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
Who was Claude Shannon?
    wikipedia(query="Claude Shannon")
What is a subnet mask?
    wikipedia(query="subnet mask")
Look up public-key cryptography on Wikipedia
    wikipedia(query="public-key cryptography")
What does SMTP stand for?
    wikipedia(query="SMTP")
Define virtualisation
    wikipedia(query="virtualisation")
Explain what a hash function is
    wikipedia(query="hash function")
When was Nokia founded?
    wikipedia(query="Nokia")
What is the capital of Mongolia?
    wikipedia(query="capital of Mongolia")
What is meant by two-phase commit?
    wikipedia(query="two-phase commit")
How many people live in Portugal?
    wikipedia(query="Portugal")
Overview of the OSI model
    wikipedia(query="OSI model")
What kind of company is Siemens?
    wikipedia(query="Siemens")
Wikipedia: Moore's law
    wikipedia(query="Moore's law")
Where does the word "spam" come from?
    wikipedia(query="spam")
What was the Apollo programme?
    wikipedia(query="Apollo programme")
What are the origins of Unix?
    wikipedia(query="Unix")
"""


class Subject(Arguments):
    query: Query = Field(description="The name of the subject.")


def look_up(settings: AgentSettings, subject: Subject) -> Result:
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
    run=lambda desk, subject: look_up(AgentSettings.read(desk.env), subject),
    public=PublicService("Wikipedia", takes_famous_names=True),
)
