"""The gate between the shared index and a person: articles read again, with their own account."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from services.events import Source
from services.knowledge.reading.articles import Articles
from services.knowledge.reading.loader import body_document, passages_of
from services.search.keywords import KeywordIndex
from services.store.passages import Collection, Passage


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
