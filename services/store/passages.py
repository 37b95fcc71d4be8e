"""Articles, their passages and their vectors. Each process builds its indexes from these rows."""

import hashlib
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from uuid import uuid4

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from services.batches import batched
from services.store.database import Database
from services.store.schema import metadata

BATCH = 500

collections = Table(
    "knowledge_collections",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("revision", String(32), nullable=False),
)
articles = Table(
    "knowledge_articles",
    metadata,
    Column("collection", String(64), primary_key=True),
    Column("number", Text, primary_key=True),
    Column("base", Text, nullable=False),
    Column("version", String(64), nullable=False),
    Column("problem", Text, nullable=False),
)
passages = Table(
    "knowledge_passages",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("collection", String(64), nullable=False),
    Column("number", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("heading", Text, nullable=False),
    Column("attachment", Text, nullable=False),
    Column("digest", String(32), nullable=False, index=True),
    Column("text", Text, nullable=False),
    Index("ix_knowledge_passages_article", "collection", "number", "digest", "id"),
)
vectors = Table(
    "knowledge_vectors",
    metadata,
    Column("model", Text, primary_key=True),
    Column("digest", String(32), primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)


@dataclass(frozen=True)
class Passage:
    number: str
    title: str
    position: int
    heading: str
    text: str
    attachment: str = ""
    """The sys_id of the file that it is from. Empty for the article's own body."""

    @property
    def wording(self) -> str:
        """The passage with the context that it needs to be found."""
        return "\n".join(part for part in (self.title, self.heading, self.text) if part)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.wording.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class IndexedArticle:
    number: str
    base: str
    version: str
    problem: str = ""


_PASSAGE_COLUMNS = [passages.c[field.name] for field in fields(Passage)]


class Collection:
    """The rows of one scope. Whoever writes holds the sync's lock; `revision` tells the others."""

    def __init__(self, database: Database, name: str) -> None:
        self.name = name
        self._begin = database.begin
        self._mine = passages.c.collection == name

    def revision(self) -> str | None:
        query = select(collections.c.revision).where(collections.c.name == self.name)
        with self._begin() as db:
            revision: str | None = db.scalar(query)
        return revision

    def is_empty(self) -> bool:
        with self._begin() as db:
            return not db.scalar(select(exists().where(self._mine)))

    def articles(self) -> dict[str, IndexedArticle]:
        columns = [articles.c[field.name] for field in fields(IndexedArticle)]
        with self._begin() as db:
            rows = db.execute(select(*columns).where(articles.c.collection == self.name))
            return {row.number: IndexedArticle(*row) for row in rows}

    def replace(self, read: Sequence[tuple[IndexedArticle, Sequence[Passage]]]) -> None:
        heads = [asdict(article) | {"collection": self.name} for article, _ in read]
        rows = [
            asdict(each) | {"id": self._id(each), "collection": self.name, "digest": each.digest}
            for _, its_passages in read
            for each in its_passages
        ]
        with self._begin() as db:
            self._delete(db, [article.number for article, _ in read])
            for table, values in ((articles, heads), (passages, rows)):
                if values:
                    db.execute(insert(table), values)
            self._revise(db)

    def remove(self, numbers: Sequence[str]) -> None:
        with self._begin() as db:
            self._delete(db, numbers)
            self._revise(db)

    def drop(self) -> None:
        """Delete every row, and the vectors that no other collection uses."""
        used = exists().where(passages.c.digest == vectors.c.digest)
        with self._begin() as db:
            if db.execute(delete(articles).filter_by(collection=self.name)).rowcount:
                db.execute(delete(passages).where(self._mine))
                db.execute(delete(vectors).where(~used))
                self._revise(db)

    def passage_ids(
        self, bases: Sequence[str] = (), numbers: Container[str] | None = None
    ) -> list[int]:
        query = select(passages.c.id, passages.c.number).where(self._mine)
        if bases:
            in_bases = select(articles.c.number).where(
                articles.c.collection == self.name,
                func.lower(articles.c.base).in_([func.lower(base) for base in bases]),
            )
            query = query.where(passages.c.number.in_(in_bases))
        with self._begin() as db:
            return [row.id for row in db.execute(query) if numbers is None or row.number in numbers]

    def passages(self, ids: Sequence[int]) -> Iterator[tuple[int, Passage]]:
        for batch in batched(ids, BATCH):
            query = select(passages.c.id, *_PASSAGE_COLUMNS).where(passages.c.id.in_(batch))
            with self._begin() as db:
                rows = db.execute(query).all()
            yield from ((row[0], Passage(*row[1:])) for row in rows)

    def attached_passages(self, numbers: Sequence[str]) -> list[Passage]:
        query = select(*_PASSAGE_COLUMNS).where(
            self._mine, passages.c.number.in_(numbers), passages.c.attachment != ""
        )
        with self._begin() as db:
            return [Passage(*row) for row in db.execute(query.order_by(passages.c.position))]

    def unembedded(self, model: str) -> list[int]:
        """One passage for each wording that has no vector from `model`."""
        done = exists().where(vectors.c.model == model, vectors.c.digest == passages.c.digest)
        query = select(func.min(passages.c.id)).where(self._mine, ~done).group_by(passages.c.digest)
        with self._begin() as db:
            return list(db.scalars(query))

    def vectors(self, model: str, ids: Sequence[int]) -> dict[int, bytes]:
        query = (
            select(passages.c.id, vectors.c.vector)
            .join(vectors, vectors.c.digest == passages.c.digest)
            .where(vectors.c.model == model, passages.c.id.in_(ids))
        )
        with self._begin() as db:
            return {row.id: row.vector for row in db.execute(query)}

    def add_vectors(self, model: str, by_digest: Iterable[tuple[str, bytes]]) -> None:
        made = dict(by_digest)
        with self._begin() as db:
            db.execute(delete(vectors).where(vectors.c.model == model, vectors.c.digest.in_(made)))
            rows = [{"model": model, "digest": key, "vector": made[key]} for key in made]
            db.execute(insert(vectors), rows)
            # Collections share the vectors of equal wordings.
            db.execute(update(collections).values(revision=uuid4().hex))

    def prune_vectors(self, model: str) -> None:
        used = exists().where(passages.c.digest == vectors.c.digest)
        with self._begin() as db:
            db.execute(delete(vectors).where((vectors.c.model != model) | ~used))

    def _id(self, passage: Passage) -> int:
        """Made from the content, so an index cached on disk is right even after a restore."""
        key = f"{self.name}/{passage.number}/{passage.position}/{passage.digest}"
        return int.from_bytes(hashlib.sha256(key.encode()).digest()[:8]) >> 1

    def _delete(self, db: Connection, numbers: Sequence[str]) -> None:
        for batch in batched(numbers, BATCH):
            for table in (passages, articles):
                mine = table.c.collection == self.name
                db.execute(delete(table).where(mine, table.c.number.in_(batch)))

    def _revise(self, db: Connection) -> None:
        db.execute(delete(collections).where(collections.c.name == self.name))
        db.execute(insert(collections).values(name=self.name, revision=uuid4().hex))
