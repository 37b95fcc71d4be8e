"""Keeps a scope's index fresh: when to sync, in the background or not, and with whose account."""

import time
from contextlib import suppress
from dataclasses import dataclass

from services.control import BackgroundJob, current_turn, emit
from services.desk import Desk, Installation
from services.errors import DeskhandError
from services.events import Notice, Progress
from services.knowledge.reading.articles import Articles
from services.knowledge.retrieve.passages import PassageIndex
from services.knowledge.retrieve.sync import sync_passages, sync_vectors
from services.knowledge.scope import EVERY_ARTICLE, KnowledgeScope
from services.knowledge.settings import KnowledgeSettings
from services.store.passages import Collection


@dataclass(frozen=True)
class SyncReport:
    read: int
    removed: int
    embedded: int

    def __str__(self) -> str:
        articles = f"{self.read:,} articles read, {self.removed:,} removed"
        return f"{articles}, {self.embedded:,} passages embedded"


class Syncer:
    def __init__(
        self, installation: Installation, index: PassageIndex, articles: Articles, sees_all: bool
    ) -> None:
        self.index = index
        self._installation = installation
        self._articles = articles
        self._sees_all = sees_all
        self._fresh_for = 60 * KnowledgeSettings.read(installation.env).sync_minutes
        self._tried_at = -float("inf")
        self._has_passages = False
        self._reading = BackgroundJob("knowledge-passages", self._read_then_embed)
        self._embedding = BackgroundJob("knowledge-vectors", self._embed)

    @property
    def progress(self) -> Progress | None:
        return self._reading.progress or self._embedding.progress

    @property
    def warning(self) -> str:
        refused = "Attachments are not searched: the account that syncs may not read them."
        return refused if self._articles.attachments_refused else ""

    @property
    def syncing(self) -> bool:
        return self._reading.running or self._embedding.running

    @property
    def error(self) -> DeskhandError | None:
        return self._reading.error or self._embedding.error

    def sync(self) -> SyncReport:
        read, removed = self._read()
        return SyncReport(read, removed, self._embed())

    def start_sync(self, *, force: bool = False) -> None:
        if force or self._is_due():
            self._tried_at = time.monotonic()
            self._reading.start()

    def make_ready(self) -> None:
        """A command waits for the whole sync. A chat waits only for the first passages."""
        if self.index.rows.is_empty():  # A private index is deleted after long disuse.
            self._has_passages = False
        if current_turn() is None:
            if self._is_due() or not self._has_passages:
                self.sync()
            return
        self.start_sync(force=not self._has_passages)
        if not self._has_passages:
            self._reading.wait()

    def empty(self) -> None:
        for job in (self._reading, self._embedding):
            job.stop()
            with suppress(DeskhandError):
                job.wait()
        self.index.rows.remove(list(self.index.rows.articles()))
        self.index.refresh()
        self._has_passages, self._tried_at = False, -float("inf")

    def _is_due(self) -> bool:
        return time.monotonic() - self._tried_at >= self._fresh_for

    def _read(self) -> tuple[int, int]:
        database, rows = self._installation.database, self.index.rows
        changed = sync_passages(database, rows, self._articles, sees_all=self._sees_all)
        self._tried_at, self._has_passages = time.monotonic(), True
        if self.warning:
            emit(Notice(text=self.warning))
        return changed.read, changed.removed

    def _embed(self) -> int:
        made = sync_vectors(self._installation.database, self.index.rows, self._installation.models)
        self.index.refresh()
        return made

    def _read_then_embed(self) -> None:
        self._read()
        self._embedding.start()


def open_syncer(desk: Desk, scope: KnowledgeScope) -> Syncer:
    """The knowledge base is indexed once for everyone. Any other scope is its owner's alone."""
    installation = desk.installation
    if not scope.is_shared:
        rows = Collection(desk.database, scope.collection(desk.servicenow.key, desk.owner))
        index = PassageIndex(rows, desk.models.search_embeddings_id, desk.folder / "knowledge")
        return Syncer(installation, index, Articles(desk.servicenow, scope), sees_all=True)
    if installation.indexer is not None:
        return installation.service(_service_account_syncer)
    index = installation.service(_shared_index)
    return Syncer(installation, index, Articles(desk.servicenow, EVERY_ARTICLE), sees_all=False)


def _service_account_syncer(installation: Installation) -> Syncer:
    assert installation.indexer is not None
    articles = Articles(installation.indexer, EVERY_ARTICLE)
    return Syncer(installation, installation.service(_shared_index), articles, sees_all=True)


def _shared_index(installation: Installation) -> PassageIndex:
    rows = Collection(
        installation.database, EVERY_ARTICLE.collection(installation.instance.key, "")
    )
    return PassageIndex(
        rows, installation.models.search_embeddings_id, installation.home / "knowledge"
    )
