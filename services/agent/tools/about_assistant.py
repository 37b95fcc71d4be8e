"""Answers questions about Deskhand itself, from its manual and its settings."""

from functools import cache

from pydantic import Field

from services.agent.settings import AgentSettings
from services.agent.tools.base import (
    QUERY_CHARACTERS,
    Arguments,
    Query,
    Result,
    Tool,
    quoted,
    saying,
)
from services.changes.service import ChangeSettings
from services.desk import Desk
from services.events import Source
from services.knowledge.reading.chunking import chunk
from services.search.keywords import KeywordIndex
from services.settings import APP_FOLDER

CANDIDATES = 16
SHOWN = 2
LEAST_SCORE = -8.0
SETTINGS = "Settings"

EXAMPLES = """
How do I undo a change in Deskhand?
Does anything I type leave this machine?
What ServiceNow instance are we connected to?
List your tools
What is the Analyze mode for?
How do I switch this app to OpenAI?
Where do you store my conversations?
Are you allowed to change tickets without asking me?
How does Deskhand decide which tool to use?
Is web search turned on here?
Am I on the demo data?
What are your limitations?
How do I configure you to use our Confluence?
Do you run locally or in the cloud?
Explain how this chatbot works
Which account am I signed in with?
Can you read attachments?
"""

_PUBLIC_TOOLS = {
    "ask": "are turned on, and each query is shown for approval before it is sent",
    "allow": "are turned on, and an admin has approved their queries in advance",
    "off": "are turned off",
}


class Question(Arguments):
    query: Query = Field(description="The question about Deskhand.")


def answer(desk: Desk, question: Question) -> Result:
    manual, index = _manual()
    named = f"{question.query} Deskhand"
    candidates = [*_settings(desk), *(manual[row] for row in index.search(named, CANDIDATES))]
    scores = desk.models.rerank(question.query, [f"{it.title}. {it.passage}" for it in candidates])
    ranked = sorted(zip(scores, candidates, strict=True), key=lambda pair: -pair[0])
    best = [
        source for score, source in ranked[:SHOWN] if score > max(LEAST_SCORE, ranked[0][0] - 3)
    ]
    return quoted(best or _settings(desk)[:1], "")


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


def _settings(desk: Desk) -> list[Source]:
    """Only what is written out here is ever told, so that no secret can be."""
    from services.agent.tools.registry import offered_tools  # It imports this module.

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


TOOL = Tool(
    name="about_assistant",
    title="Read Deskhand's manual",
    purpose="Answer questions about you, Deskhand: what you can do, how you work and are set up.",
    examples=EXAMPLES,
    arguments=Question,
    run=answer,
    cue=saying("deskhand|this (?:app|assistant)"),
    fill=lambda desk, task: {"query": task.request[:QUERY_CHARACTERS]},
)
