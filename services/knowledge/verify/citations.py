"""The marks that tie a sentence to a source: ` [1]` is the first in the turn's `Sources`."""

import re
from collections.abc import Iterable, Sequence

from services.events import Source, Sources, Turn
from services.knowledge.events import Declined

CITATION = re.compile(r" \[(\d)\](?=\s|$|<)")


def tagged(sources: Sequence[Source]) -> str:
    """For a prompt. Each has its position as its id."""
    return "\n\n".join(
        f'<source id="{at}">\n{each.number}: {each.title}\n{each.passage}\n</source>'
        for at, each in enumerate(sources, 1)
    )


def with_citations(text: str, positions: Iterable[int]) -> str:
    """Nothing may follow the fence that closes code, so code rests on its neighbours' marks."""
    marks = "".join(f" [{position}]" for position in positions)
    return text if text.endswith("```") else text + marks


def without_citations(text: str) -> str:
    parts = re.split(r"(```.*?```|`[^`\n]*`)", text, flags=re.S)
    return "".join(part if at % 2 else CITATION.sub("", part) for at, part in enumerate(parts))


def cited_sources(turn: Turn) -> dict[int, Source]:
    shown = turn.last(Sources)
    if shown is None or turn.last(Declined):
        return {}
    numbered = dict(enumerate(shown.sources, 1))
    positions = {int(position) for position in CITATION.findall(turn.text)}
    return {at: source for at, source in numbered.items() if at in positions} or numbered


def as_plain_text(text: str) -> str:
    """For pasting into an email or a ticket, where Markdown's marks would show."""
    bare = re.sub(r"(?m)^ *```.*\n?", "", without_citations(text))
    return re.sub(r"`([^`\n]*)`|\*\*([^*\n]+)\*\*", lambda it: it[1] or it[2] or "", bare).strip()
