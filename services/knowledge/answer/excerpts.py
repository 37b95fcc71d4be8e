"""As much of an article as a model is given to read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from services.events import Source
from services.knowledge.retrieve.retriever import Article, Hit
from services.store.passages import Passage

CHARACTERS, SHORT_CHARACTERS = 4000, 2600
LIKELY_MATCH, CLEAR_MATCH, FACT_MARGIN, FACT_PASSAGES = 0.0, 4.0, 3.0, 2
"""In the reranker's logits. Where it is sure of a fact's passage, the rest need not be read."""

Section = list[Passage]


@dataclass(frozen=True)
class Excerpt:
    article: Article
    passages: list[Passage]
    """In the article's order."""
    best: Hit

    @property
    def text(self) -> str:
        return text_of(self.passages)

    @property
    def source(self) -> Source:
        return self.article.source(self.text)


def excerpt_of(
    article: Article, hits: Sequence[Hit], *, is_short: bool = False, wants_fact: bool = False
) -> Excerpt:
    """The whole article if it fits, or else its best passages and those that follow them."""
    own = [hit for hit in hits if hit.article is article]
    best, at = own[0], own[0].passage.position
    is_long = sum(len(each.text) for each in article.passages) > SHORT_CHARACTERS
    if wants_fact and best.relevance >= (LIKELY_MATCH if is_long else CLEAR_MATCH):
        near = [hit.passage for hit in own if best.relevance - hit.relevance < FACT_MARGIN]
        return Excerpt(article, _in_order(near[:FACT_PASSAGES]), best)
    rest = sorted(article.passages, key=lambda it: (it.position < at, abs(it.position - at)))
    chosen, room = [], SHORT_CHARACTERS if is_short else CHARACTERS
    for passage in dict.fromkeys([*(hit.passage for hit in own), *rest]):
        if len(passage.text) <= room:
            chosen.append(passage)
            room -= len(passage.text)
    return Excerpt(article, _in_order(chosen or [best.passage]), best)


def sections_of(passages: Iterable[Passage]) -> list[Section]:
    return [list(section) for _, section in groupby(passages, lambda each: each.heading)]


def text_of(passages: Iterable[Passage]) -> str:
    parts = []
    for section in sections_of(passages):
        parts += [f"## {section[0].heading}"] if section[0].heading else []
        parts += [passage.text for passage in section]
    return "\n\n".join(parts)


def _in_order(passages: Iterable[Passage]) -> list[Passage]:
    return sorted(passages, key=lambda passage: passage.position)
