"""A procedure in the article's own words, since a small model drops and invents steps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from services.knowledge.answer.citations import with_citations
from services.knowledge.reading.blocks import Block, cells, joined, sentences

_MUST_STAY = re.compile(r"\b(?:not|never|must|only|warning|before|first)\b|n't|[`\\\d]", re.I)


def quoted(procedure: Sequence[Block], position: int) -> Iterator[str]:
    """The blocks one by one, each with its citation."""
    cited = [_cited(block, position) for block in procedure]
    shown = ""
    for count in range(1, len(cited) + 1):
        text = joined(cited[:count])
        yield text.removeprefix(shown)
        shown = text


def essentials(procedure: Sequence[Block]) -> list[Block]:
    """Every step, but of each only its first sentence and those that warn or give a value."""
    kept = []
    for block in procedure:
        if block.kind == "step" and "\n" not in block.text:
            first, *rest = sentences(block.text)
            kept.append(replace(block, text=" ".join([first, *filter(_MUST_STAY.search, rest)])))
        elif block.kind != "prose" or block.text.endswith(":") or _MUST_STAY.search(block.text):
            kept.append(block)
    if all(block.kind == "heading" for block in kept):
        return [replace(each, text=sentences(each.text)[0]) for each in procedure[: len(kept) + 1]]
    return kept


def row_as_sentence(row: Block) -> str:
    """A row means little without its table's header."""
    names, values = cells(row.header.split("\n")[0]), cells(row.text)
    if len(names) != len(values):
        names = [""] * len(values)
    labelled = [
        f"{name}: {value}" if name else value
        for name, value in zip(names, values, strict=True)
        if value
    ]
    return "; ".join(part.rstrip(".") for part in labelled) + "."


def _cited(block: Block, position: int) -> Block:
    if block.kind == "row":
        return Block("bullet", with_citations(f"- {row_as_sentence(block)}", [position]))
    if block.kind in ("code", "heading"):
        return block
    return replace(block, text=with_citations(block.text, [position]))
