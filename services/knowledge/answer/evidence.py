"""Whether the passages that were found answer a question, and which of their lines do."""

from dataclasses import dataclass, replace

from services.events import Source
from services.knowledge.answer.answerability import Answerability, is_factual, judge
from services.knowledge.answer.narrowing import binding_codes, narrowed
from services.knowledge.answer.procedure import (
    Section,
    is_remedy,
    own_heading,
    says_something,
    sections_of,
    what_to_do,
)
from services.knowledge.answer.quoting import row_as_sentence
from services.knowledge.codes import record_numbers, without_record_numbers
from services.knowledge.reading.blocks import LIST_MARK, Block, blocks, sentences
from services.knowledge.search.confirming import Article
from services.knowledge.search.retriever import Found, Hit, KnowledgeRetriever
from services.knowledge.words import terms, without_link_targets
from services.servicenow.tables import table_of_number
from services.store.passages import Passage

PASSAGES_READ_CLOSELY = 4
MOST_NOTES = 3
# In the reranker's logits: how far behind the best a line or a passage may be and still count.
NOTE_MARGIN = 2.0
CONTEXT_MARGIN = 7.0
CONTEXT_ARTICLES = 4
CONTEXT_CHARACTERS = 4000
LONGEST_PROSE = 700

_ABOUT_THE_ARTICLE = frozenset(terms("say summarise summarize show open read explain article"))


@dataclass(frozen=True)
class Line:
    hit: Hit
    block: Block
    text: str
    relevance: float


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


def weigh(found: Found, retriever: KnowledgeRetriever, *, for_small_model: bool) -> Evidence | None:
    question, hits = found.query, found.hits
    if named := [number for number in record_numbers(question) if _is_in_scope(number, retriever)]:
        hits = [hit for hit in hits if hit.article.number in named]
    is_whole_article = named and set(terms(without_record_numbers(question))) <= _ABOUT_THE_ARTICLE
    hits = _about_the_asked_codes(question, hits)
    lines = _lines(question, hits[:PASSAGES_READ_CLOSELY], retriever)
    if not lines:
        return None
    wants_fact = is_factual(question) and not is_whole_article
    if not wants_fact:
        lines = [line for line in lines if line.hit is lines[0].hit]
    best = max(lines, key=lambda line: line.relevance + line.hit.relevance)
    verdict = (
        Answerability.CLEAR
        if is_whole_article
        else judge(question, best.hit, best.text, best.relevance, retriever)
    )
    if verdict < (Answerability.CLEAR if for_small_model else Answerability.POSSIBLE):
        return None

    article = best.hit.article
    near = [
        line
        for line in lines
        if line.hit is best.hit and best.relevance - line.relevance < NOTE_MARGIN
    ]
    notes = [line.text for line in sorted(near, key=lambda line: -line.relevance)[:MOST_NOTES]]
    shown, procedure, introduction = [best.hit.passage], [], []
    if not wants_fact or best.text.endswith(":"):
        own = {hit.passage: hit.relevance for hit in hits if hit.article is article}
        sections = what_to_do("" if is_whole_article else question, article.passages, own)
        if wants_fact:
            sections = [each for each in sections_of(article.passages) if best.hit.passage in each]
        shown = [passage for section in sections for passage in section]
        procedure = _procedure(question, sections, best)
        opening = article.passages[0]
        if opening not in shown and not opening.heading and blocks(opening.text)[0].kind == "prose":
            shown, introduction = [opening, *shown], sentences(blocks(opening.text)[0].text)[:2]
    sources = (
        [article.source(_excerpt(shown))] if for_small_model else _context(best.hit, shown, hits)
    )
    return Evidence(
        question, article, verdict is Answerability.CLEAR, sources, notes, procedure, introduction
    )


def _is_in_scope(number: str, retriever: KnowledgeRetriever) -> bool:
    return table_of_number(number) == retriever.articles.scope.table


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


def _lines(question: str, hits: list[Hit], retriever: KnowledgeRetriever) -> list[Line]:
    found = [
        (hit, block, text)
        for hit in hits
        for block in blocks(hit.passage.text)
        for text in _lines_of(block)
    ]
    scores = retriever.models.rerank(question, [without_link_targets(text) for *_, text in found])
    return [Line(*each, score) for each, score in zip(found, scores, strict=True)]


def _lines_of(block: Block) -> list[str]:
    if block.kind == "row":
        return [row_as_sentence(block)]
    if block.kind == "code":
        return [
            f"`{line.strip()}`"
            for line in block.text.split("\n")
            if line.strip() and "`" not in line
        ]
    lines = [
        LIST_MARK.sub("", line, 1) if LIST_MARK.match(line) else line
        for line in block.text.split("\n")
    ]
    return (
        sentences(" ".join(" ".join(lines).split()))
        if block.kind == "prose"
        else [" ".join(" ".join(lines).split())]
    )


def _procedure(question: str, sections: list[Section], best: Line) -> list[Block]:
    """Whole sections, except that of a table or of long prose only the part that was asked about."""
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


def _context(best: Hit, shown: list[Passage], hits: list[Hit]) -> list[Source]:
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
        sources.append(article.source(_excerpt(chosen)))
    return sources


def _excerpt(passages: list[Passage]) -> str:
    parts = []
    for section in sections_of(sorted(passages, key=lambda passage: passage.position)):
        parts += [f"## {section[0].heading}"] if section[0].heading else []
        parts += [passage.text for passage in section]
    return "\n\n".join(parts)
