"""The incident that a conversation in Ask is about."""

import textwrap

from services.events import Turn
from services.knowledge.events import Understood
from services.knowledge.verify.citations import cited_sources
from services.text.sentences import sentences

MAX_TITLE_LENGTH = 160


def title_of(problem: str) -> str:
    """What is wrong, without the question about it, if the two can be told apart."""
    statements = [each for each in sentences(problem) if not each.endswith("?")]
    title = textwrap.shorten(" ".join(statements) or problem, MAX_TITLE_LENGTH, placeholder="...")
    return title[:1].upper() + (title[1:] if title.endswith("...") else title[1:].rstrip("."))


def incident_after(turn: Turn, understood: Understood) -> dict[str, str]:
    """Articles go in a work note, since the caller sees the description but may not read them."""
    cited = ", ".join(source.number for source in cited_sources(turn).values())
    return {
        "short_description": title_of(understood.problem),
        "description": "\n".join(understood.messages) or understood.topic,
        "work_notes": f"Knowledge consulted: {cited}." if cited else turn.text,
    }
