"""Ask, for one person: search the knowledge base and answer from it."""

import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from services.changes.model import ChangeProposed
from services.changes.service import Changes
from services.control import current_turn
from services.desk import Desk
from services.events import Event, Source, Step, Text, Turn
from services.knowledge.answer.chain import MAX_QUESTIONS, answer
from services.knowledge.answer.coverage import candidates, judge
from services.knowledge.answer.rewording import translated
from services.knowledge.answer.selection import likely_text
from services.knowledge.errors import KnowledgeError
from services.knowledge.events import Declined, Unanswered, Understood
from services.knowledge.incidents import incident_after, title_of
from services.knowledge.reading.articles import Articles
from services.knowledge.request.model import Earlier, Request
from services.knowledge.request.understanding import read_request, understood_from
from services.knowledge.retrieve.retriever import KnowledgeRetriever
from services.knowledge.retrieve.sync import NO_TEXT
from services.knowledge.retrieve.syncer import Syncer, SyncReport, open_syncer
from services.knowledge.scope import EVERY_ARTICLE, USUAL_FIELDS, KnowledgeScope
from services.knowledge.verify.citations import cited_sources, without_citations
from services.servicenow.attachments import Attachment
from services.servicenow.errors import Forbidden, NoSuchTable
from services.servicenow.query import checked_name
from services.store.feedback import Feedback
from services.store.scopes import Scopes, knowledge_scopes
from services.text.languages import ENGLISH

MAX_RESULTS = 100
READY = "Glad to help. Ask whenever you have a question."
NO_VALID_TO = "has no Valid to date, so neither ServiceNow nor Ask searches it"


@dataclass(frozen=True)
class KnowledgeStatus:
    """Of the articles that the person can read."""

    current: int
    indexed: int
    bases: list[str]
    problems: dict[str, str]
    """By article number, such as "has no text"."""


class Knowledge:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._feedback = Feedback(desk.database, desk.servicenow.key, desk.owner)
        self._scopes = Scopes(desk.database, knowledge_scopes)
        self._syncers: dict[str, Syncer] = {}
        self._opening = threading.Lock()

    def ask(
        self, question: str, history: list[Turn], scope: KnowledgeScope = EVERY_ARTICLE
    ) -> Iterator[Event]:
        """Steps, then `Sources`, then the checked answer as `Text`; or `Declined`."""
        retriever = self._filled_retriever(scope)
        last = next((turn for turn in reversed(history) if turn.last(Understood)), None)
        before = last.last(Understood) if last else None
        earlier = None
        if last and before:
            articles = [each.number for each in cited_sources(last).values()]
            earlier = Earlier(before, without_citations(last.text), articles)
        step = Step(title="Read the question")
        yield step
        request = read_request(self._desk, question, earlier, retriever)
        yield step.done(
            "\n".join(request.questions) if request.kind == "question" else request.kind
        )
        if request.kind == "thanks":
            is_english = request.language == ENGLISH
            models = self._desk.models
            yield Text(text=READY if is_english else translated(models, READY, request.language))
        elif request.kind == "incident":
            title = {"short_description": title_of(request.questions[0])}
            fields = incident_after(last, before) if last and before and request.follows else title
            yield from self._propose_incident(fields)
        else:
            asked = understood_from(request, question, before)
            last = last if request.follows or asked.revision else None
            yield from self._answer(question, asked, last, retriever)

    def as_email(self, request: str, turn: Turn, scope: KnowledgeScope) -> Iterator[Event]:
        before = turn.last(Understood)
        wish = Request("revision", form="email", language=before.language if before else ENGLISH)
        asked = understood_from(wish, request, before)
        return self._answer(request, asked, turn, self._filled_retriever(scope))

    def log_incident(self, turn: Turn, understood: Understood) -> Iterator[Event]:
        return self._propose_incident(incident_after(turn, understood))

    def _propose_incident(self, fields: dict[str, str]) -> Iterator[Event]:
        change = self._desk.service(Changes).propose_create("incident", fields)
        yield ChangeProposed(change_id=change.id)

    def _answer(
        self, request: str, asked: Understood, last: Turn | None, retriever: KnowledgeRetriever
    ) -> Iterator[Event]:
        ids = current_turn()
        gaps: list[str] = []
        for event in answer(request, asked, last, retriever, self._sender()):
            if isinstance(event, Declined | Unanswered) and not asked.revision:
                gaps = event.questions if isinstance(event, Unanswered) else asked.questions
            yield event
        # What is missing from one base, or from tickets, may well be in the knowledge base.
        for gap in gaps[:MAX_QUESTIONS] if retriever.articles.scope == EVERY_ARTICLE else []:
            self._feedback.note_declined(ids.turn_id if ids else None, gap)

    def _filled_retriever(self, scope: KnowledgeScope) -> KnowledgeRetriever:
        retriever = self.retriever(scope)
        if retriever.index.rows.is_empty():
            raise KnowledgeError(
                f"There is nothing to search: {scope.table} has no current record with text.",
                "Publish an article, check the account's rights, or search something else.",
            )
        return retriever

    def search(
        self,
        text: str,
        k: int = 5,
        *,
        relevant_only: bool = False,
        scope: KnowledgeScope = EVERY_ARTICLE,
    ) -> list[Source]:
        """The best passage of each of the best `k` articles that this person may read.

        With `relevant_only`, just those that answer `text`, each with all of its steps.
        """
        if not 1 <= k <= MAX_RESULTS:
            raise KnowledgeError(f"{k} results were asked for.", f"Ask for 1 to {MAX_RESULTS}.")
        retriever = self.retriever(scope, k)
        if relevant_only:
            models = self._desk.models
            found = judge(models, text, candidates(retriever.find(text), models, False)).excerpts
            return [each.article.source(likely_text(each)) for each in found[:k]]
        return [
            Source(
                number=each.metadata["number"],
                title=each.metadata["title"],
                url=each.metadata["source"],
                passage=each.page_content,
            )
            for each in retriever.invoke(text)
        ]

    def retriever(self, scope: KnowledgeScope = EVERY_ARTICLE, k: int = 5) -> KnowledgeRetriever:
        """A LangChain retriever that reads as this person. It syncs first if it needs to."""
        syncer = self.syncer(scope)
        syncer.make_ready()
        articles = Articles(self._desk.servicenow, scope)
        return KnowledgeRetriever(
            index=syncer.index, articles=articles, models=self._desk.models, k=k
        )

    def sync(self) -> SyncReport:
        """Bring passages and vectors up to date, and wait for it."""
        return self.syncer().sync()

    def start_sync(self) -> None:
        """Sync in the background, unless that was done a short while ago."""
        self.syncer().start_sync()

    def syncer(self, scope: KnowledgeScope = EVERY_ARTICLE) -> Syncer:
        name = scope.collection(self._desk.servicenow.key, self._desk.owner)
        with self._opening:
            if name not in self._syncers:
                self._syncers[name] = open_syncer(self._desk, scope)
            return self._syncers[name]

    def overview(self) -> KnowledgeStatus:
        """Lists the articles as this person, so it is too slow for every run of a page."""
        articles = Articles(self._desk.servicenow, EVERY_ARTICLE)
        listed = articles.listing()
        stored = [a for a in self.syncer().index.rows.articles().values() if a.number in listed]
        bases = sorted({record.label("kb_knowledge_base") for record in listed.values()} - {""})
        faulty = [(listed[each.number], each.problem) for each in stored if each.problem]
        files = articles.attachments([record for record, _ in faulty])
        problems = {
            record.number: shown
            for record, problem in faulty
            if (shown := _of_readable_files(problem, files.get(record.sys_id, [])))
        }
        problems |= dict.fromkeys(articles.without_valid_to() - listed.keys(), NO_VALID_TO)
        return KnowledgeStatus(len(listed), len(stored), bases, dict(sorted(problems.items())))

    def rate(self, turn: Turn, helpful: bool | None) -> None:
        understood = turn.last(Understood)
        self._feedback.rate(turn.id, understood.topic if understood else turn.request, helpful)

    def rating(self, turn: Turn) -> bool | None:
        return self._feedback.rating(turn.id)

    @property
    def chosen_scope(self) -> KnowledgeScope:
        saved = self._scopes.of(self._desk.owner)
        return KnowledgeScope.model_validate_json(saved) if saved else EVERY_ARTICLE

    def choose_scope(self, scope: KnowledgeScope) -> None:
        """The passages of a private scope are deleted when it is left."""
        self.check_scope(scope)
        left = self.chosen_scope
        self._scopes.save(self._desk.owner, scope.model_dump_json())
        if not left.is_shared and (syncer := self.syncer(left)) is not self.syncer(scope):
            syncer.empty()

    def check_scope(self, scope: KnowledgeScope) -> None:
        """Raises the error that names what is wrong. The instance would ignore it in silence."""
        if scope.table not in USUAL_FIELDS:
            raise KnowledgeError(
                f"{scope.table} cannot be searched.", f"Choose one of {', '.join(USUAL_FIELDS)}."
            )
        if (scope.fields and scope.is_articles) or (scope.bases and not scope.is_articles):
            raise KnowledgeError(
                "Bases apply to articles, and fields to the other tables.", "Leave one of them out."
            )
        for encoded in [
            scope.filter,
            *(f"{checked_name(name)}ISNOTEMPTY" for name in scope.fields),
        ]:
            if encoded:
                self._desk.servicenow.filter(scope.table, encoded)
        known = self.overview().bases if scope.bases else []
        for base in scope.bases:
            if base.casefold() not in map(str.casefold, known):
                raise KnowledgeError(
                    f"You can read no articles in a knowledge base named “{base}”.",
                    f"Choose from: {', '.join(known)}." if known else "",
                )

    def _sender(self) -> str:
        with suppress(Forbidden, NoSuchTable):
            return self._desk.servicenow.me().name or "Service Desk"
        return "Service Desk"


def _of_readable_files(problem: str, files: list[Attachment]) -> str:
    """The account that synced may have met files whose names this person cannot see."""
    starts = "|".join(map(re.escape, [NO_TEXT, *(f"{file.file_name} " for file in files)]))
    return "; ".join(re.findall(rf"(?:^|; )((?:{starts})[^;]*)", problem))
