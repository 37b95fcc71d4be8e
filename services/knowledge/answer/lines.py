"""The single sentences, steps and rows of the best passages, scored against the question."""

import re
from dataclasses import dataclass

from services.knowledge.answer.quoting import row_as_sentence
from services.knowledge.reading.blocks import LIST_MARK, Block, blocks, sentences
from services.knowledge.search.retriever import Hit
from services.models.catalog import Models
from services.text.tokens import terms, without_link_targets

MOST_NOTES = 3
# In the reranker's logits: how far behind the best a line may be and still count.
NOTE_MARGIN = 2.0

_LEANS_BACK = re.compile(r"(?:It|They|This|These)\b(?! is important)")


@dataclass(frozen=True)
class Line:
    hit: Hit
    block: Block
    text: str
    relevance: float

    @property
    def score(self) -> float:
        return self.relevance + self.hit.relevance


def scored_lines(question: str, hits: list[Hit], models: Models) -> list[Line]:
    found = [
        (hit, block, text)
        for hit in hits
        for block in blocks(hit.passage.text)
        for text in _texts(block)
    ]
    scores = models.rerank(question, [without_link_targets(text) for *_, text in found])
    return [Line(*each, score) for each, score in zip(found, scores, strict=True)]


def notes_around(best: Line, lines: list[Line], question: str) -> list[str]:
    """The best line, then those of its passage that score as well or cover more of the question."""
    own = [line for line in lines if line.hit is best.hit]
    at = own.index(best)
    before = own[at - 1 : at] if _LEANS_BACK.match(best.text) else []
    notes = [" ".join(line.text for line in [*before, best])]
    uncovered = set(terms(question)) - set(terms(f"{notes[0]} {best.hit.article.title}"))
    for line in sorted(own, key=lambda line: -line.relevance):
        covers = uncovered.intersection(terms(line.text))
        if line not in [*before, best] and (
            covers or best.relevance - line.relevance < NOTE_MARGIN
        ):
            notes.append(line.text)
            uncovered -= covers
    return notes[:MOST_NOTES]


def _texts(block: Block) -> list[str]:
    if block.kind == "row":
        return [row_as_sentence(block)]
    if block.kind == "code":
        commands = [line.strip() for line in block.text.split("\n") if "`" not in line]
        return [f"`{command}`" for command in commands if command]
    mark = LIST_MARK.match(block.text)
    text = " ".join(block.text[mark.end() if mark else 0 :].split())
    return [text] if mark else sentences(text)
