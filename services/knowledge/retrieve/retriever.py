"""Search for one person: keywords and vectors, then the instance's say, then the reranker.

The index is shared, so each article is read again with the person's own account before it is used.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever

from services.control import emit
from services.events import Notice, Source
from services.knowledge.codes import codes_in, mentions
from services.knowledge.reading.articles import Articles
from services.knowledge.reading.loader import body_document, passages_of
from services.knowledge.retrieve.passages import PassageIndex
from services.models.models import Models
from services.search.index import fuse
from services.search.keywords import KeywordIndex
from services.store.passages import Collection, Passage
from services.text.record_numbers import record_numbers, spellings
from services.text.tokens import WORD, closest_spelling, fold, terms, without_link_targets, words

RERANKED = 40
RERANKER_WEIGHT, SECOND_PASSAGE_WEIGHT = 0.7, 0.1
MAX_PASSAGES_PER_ARTICLE = 4
# How far down the ranking to look when the best articles are hidden from the person. The last
# search is among those that they can read, which takes a listing.
DEPTHS = (2, 10, 50)
MAX_QUERY_WORDS = 80
MAX_LATER_CODES = 10


@dataclass(frozen=True)
class Article:
    """What the instance has just let the person read."""

    number: str
    title: str
    url: str
    passages: tuple[Passage, ...]

    def counterpart(self, indexed: Passage, query: str) -> Passage | None:
        """The same passage or, if it has been edited or is hidden, the closest to `query`."""
        if same := next((each for each in self.passages if each.digest == indexed.digest), None):
            return same
        best = KeywordIndex.of(each.wording for each in self.passages).search(query, 1)
        return next((self.passages[position] for position in best), None)

    def closest(self, query: str, count: int) -> list[Passage]:
        """All of its passages or, of a long article, those with the query's words and the first."""
        best = KeywordIndex.of(each.wording for each in self.passages).search(query, count)
        places = list(dict.fromkeys([*best, *range(len(self.passages))]))[:count]
        return [self.passages[place] for place in sorted(places)]

    def around(self, passage: Passage) -> str:
        """Its wording with its neighbours in the section. The reranker judges that much better."""
        start = max(passage.position - 1, 0)
        near = [
            each for each in self.passages[start : start + 3] if each.heading == passage.heading
        ]
        return replace(passage, text="\n\n".join(each.text for each in near)).wording

    def source(self, passage: str = "") -> Source:
        return Source(number=self.number, title=self.title, url=self.url, passage=passage)


def confirm(articles: Articles, rows: Collection, numbers: Sequence[str]) -> dict[str, Article]:
    """Titles and bodies come from the instance's reply, so rules on single fields apply too.

    An attachment's text comes from the store, once the instance has listed the file.
    """
    bases = {base.casefold() for base in articles.scope.bases}
    read = [
        (record, body)
        for record, body in articles.read(numbers)
        if not bases or record.label("kb_knowledge_base").casefold() in bases
    ]
    attached = rows.attached_passages([record.number for record, _ in read])
    having_files = {passage.number for passage in attached}
    files = articles.attachments([record for record, _ in read if record.number in having_files])
    confirmed = {}
    for record, body in read:
        passages = passages_of([body_document(articles, record, body)])
        readable = {file.sys_id for file in files.get(record.sys_id, [])}
        for passage in attached:
            if passage.attachment in readable:
                passages.append(replace(passage, title=record.title, position=len(passages)))
        link = articles.link(record)
        confirmed[record.number] = Article(record.number, record.title, link, tuple(passages))
    return confirmed


@dataclass(frozen=True)
class Hit:
    article: Article
    passage: Passage
    relevance: float
    """The reranker's logit, which unlike the rank can be compared between queries."""


@dataclass(frozen=True)
class SearchResults:
    query: str
    """With its typos corrected."""
    hits: list[Hit]

    def best_of_each_article(self) -> list[Hit]:
        best: dict[str, Hit] = {}
        for hit in self.hits:
            best.setdefault(hit.article.number, hit)
        return list(best.values())


class KnowledgeRetriever(BaseRetriever):
    """Gives the best passage of each of the best `k` articles that `articles`' account can read."""

    index: PassageIndex
    articles: Articles
    models: Models
    k: int = 5

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun
    ) -> list[Document]:
        hits = self.find(query, max(RERANKED, MAX_PASSAGES_PER_ARTICLE * self.k))
        return [
            Document(
                "\n".join(filter(None, [hit.passage.heading, hit.passage.text])),
                metadata={
                    "number": hit.article.number,
                    "title": hit.article.title,
                    "source": hit.article.url,
                },
            )
            for hit in hits.best_of_each_article()[: self.k]
        ]

    def find(self, query: str, count: int = RERANKED) -> SearchResults:
        """Up to `count` passages, best first."""
        query = _shortened(query)
        named = spellings(query)
        candidates, articles = self._candidates(query, count, named)
        query = self._respelled(query, list(candidates))
        relevance = self._rerank(query, {p: articles[p.number].around(p) for p in candidates})
        ranked = fuse((RERANKER_WEIGHT, relevance), (1 - RERANKER_WEIGHT, candidates))
        ranked = _with_second_passages(ranked)
        errors = [code for code in codes_in(query) if code.is_error]

        def precedence(passage: Passage) -> tuple[bool, bool]:
            has_code = any(mentions(passage.wording, code) for code in errors)
            return passage.number not in named, not has_code

        ordered = sorted(ranked, key=precedence)
        return SearchResults(query, [Hit(articles[p.number], p, relevance[p]) for p in ordered])

    def _rerank(self, query: str, texts: dict[Passage, str]) -> dict[Passage, float]:
        distinct = list(dict.fromkeys(texts.values()))
        scores = self.models.rerank(query, [without_link_targets(text) for text in distinct])
        return {passage: scores[distinct.index(text)] for passage, text in texts.items()}

    def _candidates(
        self, query: str, count: int, named: list[str]
    ) -> tuple[dict[Passage, float], dict[str, Article]]:
        articles: dict[str, Article] = {}
        asked: set[str] = set()
        candidates: dict[Passage, float] = {}
        embed, bases = self.models.search_embeddings().embed_query, self.articles.scope.bases
        for depth in DEPTHS:
            readable = self.articles.listing() if depth == DEPTHS[-1] else None
            ranked = self.index.search(query, embed, depth * count, bases, readable)
            waiting = _spread(ranked)
            candidates.clear()
            while len(candidates) < count and (waiting or set(named) - asked):
                batch, waiting = waiting[:count], waiting[count:]
                unasked = sorted({*named, *(passage.number for passage, _ in batch)} - asked)
                articles |= confirm(self.articles, self.index.rows, unasked)
                asked.update(unasked)
                for indexed, score in batch:
                    article = articles.get(indexed.number)
                    if article and (passage := article.counterpart(indexed, query)):
                        candidates.setdefault(passage, score)
            if len(candidates) >= count or len(ranked) < depth * count:
                break
        candidates = dict(list(candidates.items())[:count])
        middling = sum(candidates.values()) / max(len(candidates), 1)
        for article in (articles[number] for number in named if number in articles):
            candidates |= {p: candidates.get(p, middling) for p in article.closest(query, count)}
        return candidates, articles

    def _respelled(self, query: str, passages: list[Passage]) -> str:
        """Only into words of confirmed passages, as the query is shown to the person."""
        known = sorted({word for each in passages for word in words(each.wording)})

        def respell(word: re.Match[str]) -> str:
            if all(self.index.keywords.knows(term) for term in terms(word[0])):
                return word[0]
            return closest_spelling(fold(word[0]), known) or word[0]

        return WORD.sub(respell, query)


def _shortened(query: str) -> str:
    """The reranker reads a query with each passage, so of a long one only the codes go on."""
    parts = query.split()
    start, rest = " ".join(parts[:MAX_QUERY_WORDS]), " ".join(parts[MAX_QUERY_WORDS:])
    if not rest:
        return start
    errors = [f"error {code.key}" for code in codes_in(rest) if code.is_error]
    later = list(dict.fromkeys([*record_numbers(rest), *errors]))[:MAX_LATER_CODES]
    also = f", and {', '.join(later)}" if later else ""
    emit(Notice(text=f"The search used the first {MAX_QUERY_WORDS} of {len(parts):,} words{also}."))
    return " ".join([start, *later])


def _with_second_passages(ranked: dict[Passage, float]) -> dict[Passage, float]:
    """An article with two passages that match is likelier to be on the subject. Best first."""
    own: dict[str, list[float]] = defaultdict(list)
    for passage, score in ranked.items():
        own[passage.number].append(score)
    bonus = {number: SECOND_PASSAGE_WEIGHT * sum(scores[1:2]) for number, scores in own.items()}
    raised = {passage: score + bonus[passage.number] for passage, score in ranked.items()}
    return dict(sorted(raised.items(), key=lambda item: -item[1]))


def _spread(ranked: list[tuple[Passage, float]]) -> list[tuple[Passage, float]]:
    """Keeps one long article from taking every place."""
    taken: Counter[str] = Counter()
    kept = []
    for passage, score in ranked:
        taken[passage.number] += 1
        if taken[passage.number] <= MAX_PASSAGES_PER_ARTICLE:
            kept.append((passage, score))
    return kept
