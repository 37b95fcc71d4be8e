"""What the passages that were found offer as the answer to one question."""

import math
import re
from dataclasses import dataclass, replace

from services.events import Source
from services.knowledge.answer.answerability import (
    Answerability,
    Candidate,
    is_factual,
    judge,
    missing_names,
)
from services.knowledge.answer.excerpts import excerpt, to_quote, wide_context
from services.knowledge.answer.lines import Line, notes_around, scored_lines
from services.knowledge.answer.narrowing import binding_codes, narrowed
from services.knowledge.answer.procedure import Section, sections_of, what_to_do
from services.knowledge.codes import codes_in, record_numbers, without_record_numbers
from services.knowledge.reading.blocks import Block, blocks, sentences
from services.knowledge.search.confirming import Article
from services.knowledge.search.retriever import Found, Hit, KnowledgeRetriever
from services.servicenow.tables import table_of_number
from services.text.tokens import terms

PASSAGES_READ_CLOSELY = 4

_ABOUT_THE_ARTICLE = frozenset(terms("say summarise summarize show open read explain article"))
_ASKS_FOR_A_LIST = re.compile(r"(?:what|which) are\b", re.I)


@dataclass(frozen=True)
class Evidence:
    question: str
    article: Article
    is_clear: bool
    """Otherwise only a large model may judge whether it answers."""
    sources: list[Source]
    """The article's own first."""
    notes: list[str]
    """The lines that bear on the question, best first."""
    procedure: list[Block]
    """What to do, to be quoted. Empty if a fact was asked for."""
    introduction: list[str]
    missing_names: list[str]


def weigh(found: Found, retriever: KnowledgeRetriever, *, must_be_clear: bool) -> Evidence | None:
    """With `must_be_clear` no model will judge the evidence, and only the best article is kept."""
    question, hits = found.query, found.hits
    table = retriever.articles.scope.table
    if named := [each for each in record_numbers(question) if table_of_number(each) == table]:
        hits = [hit for hit in hits if hit.article.number in named]
    wants_article = (
        bool(named) and set(terms(without_record_numbers(question))) <= _ABOUT_THE_ARTICLE
    )
    wants_fact = is_factual(question) and not wants_article
    hits = _about_the_asked_codes(question, hits)
    lines = scored_lines(
        question, hits[: PASSAGES_READ_CLOSELY if wants_fact else 1], retriever.models
    )
    if not lines:
        return None
    best = max(lines, key=lambda line: line.score)
    article = best.hit.article
    rival = max(
        (line.score for line in lines if line.hit.article is not article), default=-math.inf
    )
    has_its_error = not wants_fact and any(code.is_error for code in codes_in(question))
    verdict = Answerability.CLEAR
    if not wants_article and not has_its_error:
        verdict = judge(
            question,
            Candidate(best.hit, best.text, best.relevance, best.score - rival),
            retriever.models,
        )
    if verdict < (Answerability.CLEAR if must_be_clear else Answerability.POSSIBLE):
        return None

    if wants_fact:
        sections = _list_holding(best, question)
    else:
        relevance = {hit.passage: hit.relevance for hit in hits if hit.article is article}
        sections = what_to_do("" if wants_article else question, article.passages, relevance)
    shown = [passage for section in sections for passage in section] or [best.hit.passage]
    opening, introduction = article.passages[0], []
    if not wants_fact and opening not in shown and not opening.heading:
        prose = [block.text for block in blocks(opening.text)[:1] if block.kind == "prose"]
        shown, introduction = [opening, *shown], sentences("".join(prose))[:2]
    return Evidence(
        question=question,
        article=article,
        is_clear=verdict is Answerability.CLEAR,
        sources=[article.source(excerpt(shown))]
        if must_be_clear
        else wide_context(best.hit, shown, hits),
        notes=notes_around(best, lines, question),
        procedure=to_quote(question, sections, best),
        introduction=introduction,
        missing_names=missing_names(question, article),
    )


def _list_holding(best: Line, question: str) -> list[Section]:
    """The best line's section, if the answer is a list there and not that one line."""
    has_items = any(block.kind != "prose" for block in blocks(best.hit.passage.text))
    if best.text.endswith(":") or (has_items and _ASKS_FOR_A_LIST.match(question)):
        return [each for each in sections_of(best.hit.article.passages) if best.hit.passage in each]
    return []


def _about_the_asked_codes(question: str, hits: list[Hit]) -> list[Hit]:
    asked = binding_codes(question, hits)
    articles = {hit.article.number: hit.article for hit in hits}
    cut = {n: replace(each, passages=tuple(narrowed(each, asked))) for n, each in articles.items()}
    return [
        Hit(cut[hit.article.number], passage, hit.relevance)
        for hit in hits
        for passage in cut[hit.article.number].passages
        if passage.position == hit.passage.position
    ]
