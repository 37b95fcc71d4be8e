"""Answers questions about Deskhand itself, from its manual and its settings."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from pydantic import Field

from services.agent.settings import AgentSettings
from services.agent.tools.base import (
    Arguments,
    Query,
    Result,
    Tool,
    quoted,
)
from services.changes.settings import ChangeSettings
from services.desk import Desk
from services.events import Source
from services.knowledge.reading.chunking import chunk
from services.models.models import Models
from services.search.keywords import KeywordIndex
from services.settings import APP_FOLDER

CANDIDATES = 16
SHOWN = 2
MIN_SCORE = -8.0
SETTINGS = "Settings"

OfferedTools = Callable[[AgentSettings], Mapping[str, Tool[Any]]]

EXAMPLES = """
What can you do?
    about_assistant(query="What can you do")
How do I undo a change in Deskhand?
    about_assistant(query="undo a change")
Does anything I type leave this machine?
    about_assistant(query="anything I type leave this machine")
What ServiceNow instance are we connected to?
    about_assistant(query="instance are we connected to")
List your tools
    about_assistant(query="your tools")
What is the Analyze mode for?
    about_assistant(query="Analyze mode")
How do I switch this app to OpenAI?
    about_assistant(query="switch this app to OpenAI")
Where do you store my conversations?
    about_assistant(query="Where do you store my conversations")
Are you allowed to change tickets without asking me?
    about_assistant(query="change tickets without asking")
How does Deskhand decide which tool to use?
    about_assistant(query="decide which tool to use")
Is web search turned on here?
    about_assistant(query="web search turned on")
Am I on the demo data?
    about_assistant(query="demo data")
What are your limitations?
    about_assistant(query="your limitations")
How do I configure you to use our Confluence?
    about_assistant(query="configure you to use our Confluence")
Do you run locally or in the cloud?
    about_assistant(query="run locally or in the cloud")
Explain how this chatbot works
    about_assistant(query="how this chatbot works")
Which account am I signed in with?
    about_assistant(query="Which account am I signed in with")
Can you read attachments?
    about_assistant(query="read attachments")
"""

_PUBLIC_TOOLS = {
    "ask": "are turned on, and each query is shown for approval before it is sent",
    "allow": "are turned on, and an admin has approved their queries in advance",
    "off": "are turned off",
}


class ManualQuery(Arguments):
    query: Query = Field(description="The question about Deskhand.")


def answer(models: Models, facts: list[Source], question: ManualQuery) -> Result:
    manual, index = _manual()
    named = f"{question.query} Deskhand"
    candidates = [*facts, *(manual[row] for row in index.search(named, CANDIDATES))]
    scores = models.rerank(question.query, [f"{it.title}. {it.passage}" for it in candidates])
    ranked = sorted(zip(scores, candidates, strict=True), key=lambda pair: -pair[0])
    best = [source for score, source in ranked[:SHOWN] if score > max(MIN_SCORE, ranked[0][0] - 3)]
    return quoted(best or facts[:1], "")


@cache
def _manual() -> tuple[list[Source], KeywordIndex]:
    passages = [
        Source(
            number=path.relative_to(APP_FOLDER).as_posix(),
            title=part.heading or path.stem,
            url="",
            passage=part.text,
        )
        for path in [*APP_FOLDER.glob("README.md"), *sorted(APP_FOLDER.glob("docs/*.md"))]
        for part in chunk(path.read_text(encoding="utf-8"))
    ]
    return passages, KeywordIndex.of(f"{each.title}\n{each.passage}" for each in passages)


def _facts(desk: Desk, offered_tools: OfferedTools) -> list[Source]:
    """Only what is written out here is ever told, so that no secret can be."""
    settings = AgentSettings.read(desk.env)
    tools = "\n".join(f"- {name}: {tool.purpose}" for name, tool in offered_tools(settings).items())
    instance = "the demo instance" if desk.installation.is_demo else desk.servicenow.url
    facts = {
        "Who I am, what I can do and which tools I have": "I am Deskhand, an assistant for "
        f"service-desk analysts. In Action mode I can help you with these tools:\n{tools}",
        "Which model I am using": f"The language model that I run on is {desk.models.label}.",
        "Which instance I am connected to": f"I am connected to ServiceNow at {instance}, and "
        f"you are signed in as {desk.account}.",
        "Whether I can change tickets": "Deskhand is read-only here, so I cannot change anything."
        if ChangeSettings.read(desk.env).read_only
        else "I only propose a change to a ticket. It is made when you confirm its card.",
        "Which outside services I use": "Web search, Wikipedia and weather "
        f"{_PUBLIC_TOOLS[settings.public_tools]}. Confluence is "
        f"{'connected' if settings.confluence_url else 'not set up'}.",
    }
    return [
        Source(number=SETTINGS, title=name, url="", passage=text) for name, text in facts.items()
    ]


def make_tool(offered_tools: OfferedTools) -> Tool[ManualQuery]:
    """It tells of the other tools, so the registry hands it their list."""
    return Tool(
        name="about_assistant",
        title="Read Deskhand's manual",
        purpose="Answer questions about you, Deskhand: what you can do and how you are set up.",
        examples=EXAMPLES,
        arguments=ManualQuery,
        run=lambda desk, question: answer(desk.models, _facts(desk, offered_tools), question),
    )
