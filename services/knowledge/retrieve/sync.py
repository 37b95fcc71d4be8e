"""Brings a collection's passages, and then its vectors, in step with the instance."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from services.batches import batched
from services.control import check_stop, emit, stop_signal
from services.events import Progress
from services.knowledge.reading.articles import BODIES_PER_REQUEST, Articles
from services.knowledge.reading.loader import ServiceNowLoader, passages_of
from services.models.models import Models
from services.search.vectors import unit_vectors
from services.servicenow.attachments import Attachment
from services.servicenow.records import Record
from services.store.database import Database
from services.store.passages import Collection, IndexedArticle, Passage
from services.text.attachments import is_readable
from services.text.tokens import without_link_targets

# Raise it when articles are read or cut differently, so that all of them are read again.
READING_VERSION = 4
EMBEDDING_BATCH_SIZE = 64
NO_TEXT = "has no text"
T = TypeVar("T")


@dataclass(frozen=True)
class Changed:
    read: int
    removed: int


def sync_passages(
    database: Database, rows: Collection, articles: Articles, *, sees_all: bool
) -> Changed:
    """Unless the account `sees_all` that belongs here, what it cannot see is left in place."""
    with _only_process(database, f"passages/{rows.name}"):
        emit(Progress(label="Looking for new articles"))
        listed, stored = articles.listing(), rows.articles()
        files = articles.attachments(listed.values(), everything=True)
        versions = {
            number: _version(record, files.get(record.sys_id, []))
            for number, record in listed.items()
        }
        stale = [n for n in listed if n not in stored or stored[n].version != versions[n]]
        gone = [number for number in stored if number not in listed]
        if gone := gone if sees_all else articles.withdrawn(gone):
            rows.remove(gone)
        for numbers in _with_progress("Reading articles", stale, BODIES_PER_REQUEST):
            rows.replace(list(_read(ServiceNowLoader(articles, numbers, files), versions)))
        return Changed(read=len(stale), removed=len(gone))


def sync_vectors(database: Database, rows: Collection, models: Models) -> int:
    """Embeds the wordings that have no vector yet, and says how many. It resumes if cut short."""
    with _only_process(database, "vectors"):
        model, made = models.search_embeddings_id, 0
        while missing := rows.unembedded(model):
            for ids in _with_progress(
                "Indexing by meaning. Search by keyword works meanwhile.",
                missing,
                EMBEDDING_BATCH_SIZE,
            ):
                if found := [passage for _, passage in rows.passages(ids)]:
                    texts = [without_link_targets(passage.wording) for passage in found]
                    vectors = unit_vectors(
                        models.search_embeddings().embed_documents(texts)
                    ).astype("<f4")
                    rows.add_vectors(
                        model,
                        [(p.digest, v.tobytes()) for p, v in zip(found, vectors, strict=True)],
                    )
                    made += len(found)
        rows.prune_vectors(model)
        return made


def _read(
    loader: ServiceNowLoader, versions: dict[str, str]
) -> Iterator[tuple[IndexedArticle, list[Passage]]]:
    for number, group in groupby(loader.lazy_load(), lambda each: each.metadata["number"]):
        documents = list(group)
        passages = passages_of(documents)
        problems = [each.metadata["problem"] for each in documents if "problem" in each.metadata]
        problem = "; ".join(problems if passages else [NO_TEXT, *problems])
        yield (
            IndexedArticle(number, documents[0].metadata["base"], versions[number], problem),
            passages,
        )


def _version(record: Record, files: list[Attachment]) -> str:
    """Attaching a file, or renaming a base, does not touch the article's own row."""
    marks = [record.value(name) for name in ("sys_id", "sys_updated_on", "sys_mod_count")]
    marks += sorted(f"{f.sys_id} {f.updated} {f.size}" for f in files if is_readable(f.file_name))
    marks += [record.label("kb_knowledge_base"), str(READING_VERSION)]
    return hashlib.sha256("\n".join(marks).encode()).hexdigest()[:32]


def _with_progress(label: str, items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """As a share, since a count would tell of articles that the watcher cannot read."""
    for done, batch in enumerate(batched(items, size)):
        check_stop()
        percent = 100 * done * size // len(items)
        emit(Progress(label=label, done=percent, total=100))
        yield batch


@contextmanager
def _only_process(database: Database, name: str) -> Iterator[None]:
    while True:
        with database.lock(f"knowledge/{name}", wait=False) as taken:
            if taken:
                yield
                return
        emit(Progress(label="Waiting for another sync to finish"))
        stop_signal().wait(0.2)
        check_stop()
