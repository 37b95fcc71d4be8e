"""Files attached to records. Both calls raise `Forbidden` if the account may not read them."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import quote

from services.servicenow.paging import IDS_PER_QUERY, Pager
from services.servicenow.query import one_of
from services.servicenow.transport import Transport

_PATH = "/api/now/attachment"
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
        ids = list(dict.fromkeys(record_ids))
        pager = Pager(self._transport, "sys_attachment", _FIELDS, labels=False, path=_PATH)
        return [
            Attachment(
                sys_id=row.sys_id,
                record_id=row.value("table_sys_id"),
                file_name=row.value("file_name"),
                content_type=row.value("content_type"),
                size=int(row.value("size_bytes") or 0),
                updated=row.value("sys_updated_on"),
            )
            for start in range(0, len(ids), IDS_PER_QUERY)
            for batch in pager.by_sys_id(one_of("table_sys_id", ids[start : start + IDS_PER_QUERY]))
            for row in batch.records
        ]

    def download(self, attachment: Attachment) -> bytes:
        """The whole file, in memory: look at `size` first."""
        return self._transport.download(f"{_PATH}/{quote(attachment.sys_id, safe='')}/file")
