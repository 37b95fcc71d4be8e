"""A LangChain document loader for ServiceNow, and its documents cut into passages."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document

from services.batches import batched
from services.knowledge.reading.articles import BODIES_PER_REQUEST, Articles
from services.knowledge.reading.chunking import chunk
from services.servicenow.attachments import Attachment
from services.servicenow.errors import Forbidden, NotFound
from services.servicenow.records import Record
from services.store.passages import Passage
from services.text.attachments import is_readable, read_attachment
from services.text.errors import UnreadableAttachment


class ServiceNowLoader(BaseLoader):
    """One Markdown document for each article's body, then one for each of its attachments.

    The metadata has `number`, `title`, `source` (the link) and `base`. An attachment's also has
    `attachment` (its sys_id) and `file_name`, and `problem` if it could not be read.

    Without `numbers` it loads every current article. `files` saves listing the attachments again.
    """

    def __init__(
        self,
        articles: Articles,
        numbers: Sequence[str] | None = None,
        files: Mapping[str, list[Attachment]] | None = None,
    ) -> None:
        self._articles = articles
        self._numbers = numbers
        self._files = files

    def lazy_load(self) -> Iterator[Document]:
        numbers = list(self._articles.listing()) if self._numbers is None else self._numbers
        for batch in batched(numbers, BODIES_PER_REQUEST):
            read = self._articles.read(batch)
            files = self._files
            if files is None:
                files = self._articles.attachments([record for record, _ in read])
            for record, body in read:
                document = body_document(self._articles, record, body)
                yield document
                for file in files.get(record.sys_id, []):
                    if is_readable(file.file_name):
                        yield self._file_document(file, document)

    def _file_document(self, file: Attachment, article: Document) -> Document:
        metadata = article.metadata | {"attachment": file.sys_id, "file_name": file.file_name}
        download = partial(self._articles.servicenow.attachments.download, file)
        try:
            return Document(read_attachment(file.file_name, file.size, download), metadata=metadata)
        except UnreadableAttachment as error:
            problem = error.cause
        except (Forbidden, NotFound):
            problem = "could not be downloaded"
        return Document("", metadata=metadata | {"problem": f"{file.file_name} {problem}"})


def body_document(articles: Articles, record: Record, body: str) -> Document:
    metadata = {
        "number": record.number,
        "title": record.title,
        "source": articles.link(record),
        "base": record.label("kb_knowledge_base"),
    }
    return Document(body, metadata=metadata)


def passages_of(documents: Iterable[Document]) -> list[Passage]:
    """The passages of one article's documents, in reading order."""
    found: list[Passage] = []
    for document in documents:
        about = document.metadata
        for part in chunk(document.page_content, about["title"]):
            heading = " > ".join(filter(None, [about.get("file_name"), part.heading]))
            attachment = about.get("attachment", "")
            found.append(
                Passage(about["number"], about["title"], len(found), heading, part.text, attachment)
            )
    return found
