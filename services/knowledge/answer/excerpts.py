"""What of an article is quoted in the answer, and what is shown as its source."""

from services.events import Source
from services.knowledge.answer.lines import Line
from services.knowledge.answer.procedure import (
    Section,
    is_remedy,
    own_heading,
    says_something,
    sections_of,
)
from services.knowledge.reading.blocks import Block, blocks
from services.knowledge.search.retriever import Hit
from services.store.passages import Passage
from services.text.tokens import terms

# In the reranker's logits: how far behind the best a passage may be and still be context.
CONTEXT_MARGIN = 7.0
CONTEXT_ARTICLES = 4
CONTEXT_CHARACTERS = 4000
LONGEST_PROSE = 700


def to_quote(question: str, sections: list[Section], best: Line) -> list[Block]:
    """Whole sections, but of a table or of long prose only the part that was asked about."""
    quoted: list[Block] = []
    for section in sections:
        parts = [block for passage in section for block in blocks(passage.text)]
        heading = own_heading(section).rstrip(":")
        if says_something(heading, section[0].title) or (heading and len(sections) > 1):
            quoted.append(Block("heading", f"{heading}:"))
        if best.block in parts and not is_remedy(section):
            parts = _around(best.block, parts, question)
        quoted += parts
    return quoted


def _around(best: Block, parts: list[Block], question: str) -> list[Block]:
    if best.kind == "row":
        asked = set(terms(question))
        rows = [part for part in parts if part.kind == "row"]
        shared = [len(asked & set(terms(row.text))) for row in rows]
        return [best] if shared[rows.index(best)] > min(shared) or len(rows) > 8 else parts
    if sum(len(part.text) for part in parts) <= LONGEST_PROSE:
        return parts
    kept = [best]
    for part in parts[parts.index(best) + 1 :]:
        if part.kind == "prose" and sum(len(each.text) for each in [*kept, part]) > LONGEST_PROSE:
            break
        kept.append(part)
    return kept


def wide_context(best: Hit, shown: list[Passage], hits: list[Hit]) -> list[Source]:
    """For a large model: the best articles, whole if they are short enough."""
    close = [best, *(hit for hit in hits if best.relevance - hit.relevance < CONTEXT_MARGIN)]
    sources = []
    for article in list({hit.article.number: hit.article for hit in close}.values())[
        :CONTEXT_ARTICLES
    ]:
        chosen = list(shown) if article is best.article else []
        for passage in [
            *(hit.passage for hit in close if hit.article is article),
            *article.passages,
        ]:
            fits = sum(len(each.text) for each in [*chosen, passage]) <= CONTEXT_CHARACTERS
            if fits and passage not in chosen:
                chosen.append(passage)
        sources.append(article.source(excerpt(chosen)))
    return sources


def excerpt(passages: list[Passage]) -> str:
    parts = []
    for section in sections_of(sorted(passages, key=lambda passage: passage.position)):
        parts += [f"## {section[0].heading}"] if section[0].heading else []
        parts += [passage.text for passage in section]
    return "\n\n".join(parts)
