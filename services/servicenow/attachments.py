"""Files attached to records. Every call raises `Forbidden` if the account may not read them."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import quote

from services.servicenow.paging import ATTACHMENT_API, Pager, id_chunks
from services.servicenow.query import Query, one_of
from services.servicenow.transport import Transport

_FIELDS = ("table_sys_id", "file_name", "content_type", "size_bytes", "sys_updated_on")


@dataclass(frozen=True)
class Attachment:
    sys_id: str
    record_id: str
    file_name: str
    content_type: str
    size: int
    updated: str


class Attachments:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def of(self, record_ids: Iterable[str]) -> list[Attachment]:
        """By sys_id alone, since a templated article's files are filed under its child table."""
        return [
            attachment
            for chunk in id_chunks(record_ids)
            for attachment in self._matching(one_of("table_sys_id", chunk))
        ]

    def of_tables(self, tables: Iterable[str]) -> list[Attachment]:
        return self._matching(one_of("table_name", tables))

    def download(self, attachment: Attachment) -> bytes:
        """The whole file, in memory: look at `size` first."""
        return self._transport.download(
            f"{ATTACHMENT_API}/{quote(attachment.sys_id, safe='')}/file"
        )

    def _matching(self, query: Query) -> list[Attachment]:
        batches = Pager(self._transport, "sys_attachment", _FIELDS, labels=False).by_sys_id(query)
        return [
            Attachment(
                sys_id=row.sys_id,
                record_id=row.value("table_sys_id"),
                file_name=row.value("file_name"),
                content_type=row.value("content_type"),
                size=int(row.value("size_bytes") or 0),
                updated=row.value("sys_updated_on"),
            )
            for batch in batches
            for row in batch.records
        ]
