"""Reads every readable row once.

ServiceNow applies the limit before its access rules, so a short or empty page does not mean the
end, and offsets slide when others write. Only `X-Total-Count` tells how many rows remain.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from services.batches import batched
from services.pages_first import giving_way
from services.servicenow.errors import CutOff, ServiceNowError
from services.servicenow.query import Query, checked_name, greater_than
from services.servicenow.records import Record
from services.servicenow.transport import Transport

ATTACHMENT_API = "/api/now/attachment"
PAGE_SIZE = 1000
ID_PAGE_SIZE = 5000
IDS_PER_QUERY = 150  # The instance refuses a URL of more than about 8,000 bytes.
MAX_OVERLAP = 50
MAX_CUT_OFFS_IN_A_ROW = 12
MAX_TIME_OUTS_IN_A_ROW = 3
CLEAN_PAGES_BEFORE_GROWING = 8


@dataclass(frozen=True)
class Batch:
    records: list[Record]
    counted: int
    """Rows that match the request, hidden ones included. Never show it to the user."""
    size: int
    """Rows that were asked for."""


class Pager:
    """Reads one table, and halves its page when the instance runs out of time.

    Threads may share one, and with it what it has learnt about page sizes.
    """

    def __init__(
        self,
        transport: Transport,
        table: str,
        fields: Sequence[str] | None,
        *,
        size: int = PAGE_SIZE,
        labels: bool = True,
    ) -> None:
        self._transport = transport
        self._table = checked_name(table)
        self._path = ATTACHMENT_API if table == "sys_attachment" else f"/api/now/table/{table}"
        names = () if fields is None else dict.fromkeys([*fields, "sys_id"])
        self._fields = ",".join(map(checked_name, names))  # Naming none asks for all.
        self._labels = labels
        self._size = self._full_size = size
        self._clean_pages = 0

    def by_sys_id(self, query: Query) -> Iterator[Batch]:
        """Complete under writes: each page starts after the last sys_id that was seen."""
        rest = query = query.unordered().order_by("sys_id")
        offset, counted_before, last_id = 0, 0, ""
        while True:
            batch = self._request(rest, offset)
            if any(record.sys_id == last_id for record in batch.records):
                raise ServiceNowError(
                    f"ServiceNow ignored the paging condition on {self._table}.",
                    "Ask an admin to let this account filter and sort by sys_id.",
                )
            gone, counted_before = counted_before - batch.counted, batch.counted
            if offset and gone > 0:
                # Rows went away while hidden ones were stepped over, so the rest moved up.
                offset = max(0, offset - gone)
                continue
            yield batch
            covered = self._rows_covered(batch, has_news=bool(batch.records))
            if batch.counted <= offset + covered:
                return
            if batch.records:
                last_id = batch.records[-1].sys_id
                rest, offset = query & greater_than("sys_id", last_id), 0
            else:
                offset += _step(covered)

    def in_order(self, query: Query) -> Iterator[Record]:
        """In the query's order, by offset. For the top of a list, not for copying a table."""
        query = query.order_by("sys_id")
        offset = 0
        seen: set[str] = set()
        while True:
            batch = self._request(query, offset)
            new = [record for record in batch.records if record.sys_id not in seen]
            yield from new
            seen.update(record.sys_id for record in new)
            covered = self._rows_covered(batch, has_news=bool(new))
            if batch.counted <= offset + covered:
                return
            offset += _step(covered)
            if batch.size == self._full_size < PAGE_SIZE:
                # A small page suits the first try; a long run of hidden rows needs long strides.
                self._size = self._full_size = min(4 * batch.size, PAGE_SIZE)

    def sample(self, query: Query, offset: int = 0) -> Batch:
        """One page, whatever it holds."""
        return self._request(query, offset)

    def _rows_covered(self, batch: Batch, *, has_news: bool) -> int:
        """The instance may cap a page, so it surely covers only as many rows as its longest had.

        A page with nothing new is taken at its full size, or hidden rows would be crawled over.
        """
        return min(batch.size, self._transport.longest_page) if has_news else batch.size

    def _request(self, query: Query, offset: int) -> Batch:
        if self._clean_pages >= CLEAN_PAGES_BEFORE_GROWING:
            self._size, self._clean_pages = min(2 * self._size, self._full_size), 0
        cut_offs, size = 0, self._size
        while True:
            try:
                batch = self._request_once(query, offset, size)
            except CutOff as error:
                cut_offs += 1
                # With no status nothing came at all, and each try costs a whole time-out.
                if cut_offs >= (MAX_CUT_OFFS_IN_A_ROW if error.status else MAX_TIME_OUTS_IN_A_ROW):
                    raise
                # Other threads may grow the page meanwhile, on queries with few rows.
                size = self._size = min(self._size, max(1, size // 2))
                self._clean_pages = 0
            else:
                self._clean_pages += 1
                self._transport.longest_page = max(self._transport.longest_page, len(batch.records))
                return batch

    def _request_once(self, query: Query, offset: int, size: int) -> Batch:
        reply = self._transport.read(
            self._path,
            {
                "sysparm_query": query.encode(),
                "sysparm_fields": self._fields,
                "sysparm_limit": size,
                "sysparm_offset": offset,
                "sysparm_display_value": "all" if self._labels else "false",
                "sysparm_exclude_reference_link": "true",
                "sysparm_suppress_pagination_header": "true",
            },
        )
        total = reply.total
        if total is None and self._path == ATTACHMENT_API:
            # This API does not promise the header, so it is read until a page is empty.
            total = offset + size + 1 if reply.result else 0
        if total is None or not isinstance(reply.result, list):
            raise ServiceNowError(
                "ServiceNow's reply has no X-Total-Count header, so rows could be missed.",
                "Ask for the proxy or gateway in front of the instance to pass that header on.",
            )
        records = [Record.from_reply(self._table, row) for row in giving_way(reply.result) if row]
        if not all(record.value("sys_id") for record in records):
            raise ServiceNowError(
                f"This account cannot read the sys_id field of {self._table}.",
                "Ask a ServiceNow admin for access to it.",
            )
        return Batch(records, total, size)


def _step(covered: int) -> int:
    """Pages overlap, so that a row which moves up between two requests is still met."""
    return covered - min(covered // 4, MAX_OVERLAP)


def id_chunks(sys_ids: Iterable[str]) -> list[list[str]]:
    """Lists that each fit in one query, without repeats."""
    return batched(dict.fromkeys(sys_ids), IDS_PER_QUERY)
