"""The marks that tie a sentence to a source: ` [1]` is the first in the turn's `Sources`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from services.events import Source, Sources, Turn
from services.knowledge.events import Declined
from services.knowledge.reading.blocks import Block, joined, row_as_sentence

CITATION = re.compile(r" \[(\d)\](?=\s|$|<)")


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


def quoted(procedure: Sequence[Block], position: int) -> Iterator[str]:
    """The article's own blocks one by one, cited, since a small model drops and invents steps."""
    cited = [_cited(block, position) for block in procedure]
    shown = ""
    for count in range(1, len(cited) + 1):
        text = joined(cited[:count])
        yield text.removeprefix(shown)
        shown = text


def _cited(block: Block, position: int) -> Block:
    if block.kind == "row":
        return Block("bullet", with_citations(f"- {row_as_sentence(block)}", [position]))
    if block.kind in ("code", "heading"):
        return block
    return replace(block, text=with_citations(block.text, [position]))
