"""Searches for one question, in each of the articles' languages, and has the best ones judged."""

from collections.abc import Collection, Generator
from dataclasses import replace

from services.events import Event, Source, Step
from services.knowledge.answer.coverage import Coverage, candidates, judge, only_names
from services.knowledge.answer.rewording import translated
from services.knowledge.answer.selection import Selector
from services.knowledge.events import Understood
from services.knowledge.retrieve.retriever import KnowledgeRetriever, SearchResults
from services.text.languages import english_name, language_of

NEAREST = 3
TITLE_LENGTH = 80
MAX_OTHER_LANGUAGES = 2


class Finder:
    def __init__(
        self, retriever: KnowledgeRetriever, asked: Understood, followed: Collection[str] = ()
    ) -> None:
        """`followed` are the articles of the last answer. For a revision they need no judge."""
        self._retriever = retriever
        self._models = retriever.models
        self._asked = asked
        self._followed = followed
        self.nearest: dict[str, Source] = {}

    def find(self, question: str) -> Generator[Event, None, Coverage]:
        found = yield from self._search(question)
        coverage = yield from self._judged(question, found)
        main, *others = self._retriever.index.languages()
        others.sort(key=lambda language: language != self._asked.language)
        for language in others[:MAX_OTHER_LANGUAGES]:
            if coverage.excerpts:
                break
            wording = translated(self._models, question, language)
            again = yield from self._search(wording, f" in {english_name(language)}")
            if _is_better(again, found, main):
                other = yield from self._judged(question, again)
                coverage = other if other.excerpts else coverage
        return coverage

    def _search(self, query: str, where: str = "") -> Generator[Event, None, SearchResults]:
        title = query if len(query) <= TITLE_LENGTH else f"{query[:TITLE_LENGTH]}…"
        step = Step(title=f"Search{where}: {title}", input=query)
        yield step
        found = self._retriever.find(query)
        articles = [hit.article for hit in found.best_of_each_article()[:NEAREST]]
        self.nearest |= {article.number: article.source() for article in articles}
        listed = "\n".join(f"{article.number} {article.title}" for article in articles)
        yield step.done(listed or "Nothing was found.")
        return found

    def _judged(self, question: str, found: SearchResults) -> Generator[Event, None, Coverage]:
        asked = self._asked
        known = [hit for hit in found.hits if hit.article.number in self._followed]
        if known and asked.revision:
            excerpts = candidates(replace(found, hits=known), self._models, asked.wants_fact)
            excerpts = excerpts if self._models.profile.reads_articles else excerpts[:1]
            wants_all = any(only_names(question, each) for each in excerpts[:1])
            return Coverage(question, excerpts, wants_all=wants_all)
        if not (excerpts := candidates(found, self._models, asked.wants_fact, self._followed)):
            return Coverage(question)
        step = Step(title=f"Read {', '.join(each.article.number for each in excerpts)}")
        yield step
        coverage = judge(
            self._models,
            question,
            excerpts,
            asked.language,
            asked.in_full(question),
            asked.wants_fact,
            self._followed,
        )
        if coverage.is_doubtful:
            selector = Selector(
                self._models, coverage.excerpts[0], asked.in_full(question), found.query
            )
            coverage = coverage if selector.has_answer() else Coverage(question)
        answering = ", ".join(each.article.number for each in coverage.excerpts)
        yield step.done(f"Answered by {answering}." if answering else "It is not covered there.")
        return coverage


def _is_better(again: SearchResults, found: SearchResults, main: str) -> bool:
    """Whether a translated question found an article in another language that is worth reading."""
    if not again.hits or language_of(again.hits[0].passage.wording) == main:
        return False
    best = again.hits[0]
    return all(
        hit.article.number != best.article.number and hit.relevance < best.relevance
        for hit in found.hits[:1]
    )
