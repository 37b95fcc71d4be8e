"""Between the shared index and a person: each hit is read again with their own account.

The index only proposes. All that is shown or counted comes from the instance's reply, so its rules
for rows and for single fields both apply.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from services.desk import Desk
from services.search.embeddings import digests_of
from services.search.keywords import Rows, Scores
from services.servicenow.errors import Forbidden
from services.servicenow.instance import ServiceNow
from services.servicenow.paging import ID_PAGE_SIZE, IDS_PER_QUERY, Pager
from services.servicenow.query import EVERYTHING, NOTHING, at_least
from services.servicenow.records import Record
from services.tickets.triage.history import FIELDS, MAX_INCIDENTS, History, plain_text
from services.tickets.triage.results import SimilarIncident
from services.tickets.triage.similarity import (
    LIKELY_DUPLICATE,
    MIN_SIMILARITY,
    IncidentIndex,
    similarities_to,
)

SPARE_CANDIDATES = 5
REQUESTS_BEFORE_LISTING = 4
REQUESTS_AFTER_LISTING = 8
MAX_ROWS_READ = 300
"""For one search. Only what the person can read counts, as nothing else is sent."""
MAX_LISTED = 5000
MAX_LISTING_REQUESTS = 2 * MAX_INCIDENTS // ID_PAGE_SIZE + 1
"""A page starts after the last readable row, so it takes up to two to pass a page's worth."""
LISTING_LASTS_SECONDS = 600
MAX_EMBEDDED_AGAIN = 50

_READ_FIELDS = (
    *("number", "short_description", "description", "state", "active", "close_notes"),
    *("sys_updated_on", *FIELDS.values()),
)


@dataclass(frozen=True)
class Hit:
    row: int
    incident: SimilarIncident
    is_unchanged: bool
    """It has not been updated since it was indexed."""
    shows_state: bool


class Listing:
    """The sys_ids that a person can read. It is cheap for one who reads few, and others stop early.

    It only chooses what to ask about, so one that is out of date shows nothing that it should not.
    """

    def __init__(self, servicenow: ServiceNow) -> None:
        self._servicenow = servicenow
        self._found: tuple[float, list[str], bool] | None = None

    def sort_out(self, history: History, rows: Rows) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Marks for those that were listed, and for those that the listing did not reach."""
        if self._found is None or time.monotonic() - self._found[0] > LISTING_LASTS_SECONDS:
            self._found = time.monotonic(), *self._list(history)
        _, listed, is_whole = self._found
        asked: pd.Index = history.sys_ids[rows]
        return asked.isin(listed), np.asarray(asked > max(listed, default="")) & (not is_whole)

    def _list(self, history: History) -> tuple[list[str], bool]:
        query = at_least("opened_at", history.since) if history.since else EVERYTHING
        pager = Pager(self._servicenow.transport, "incident", [], size=ID_PAGE_SIZE, labels=False)
        listed: list[str] = []
        with suppress(Forbidden):  # The time of opening is hidden from them.
            for requests, batch in enumerate(pager.by_sys_id(query), 1):
                listed += [each.sys_id for each in batch.records]
                if len(listed) >= MAX_LISTED or requests >= MAX_LISTING_REQUESTS:
                    break
            else:
                return listed, True
        return listed, False


class Search:
    """One text against the index, for one person. No incident is asked for twice."""

    def __init__(
        self, desk: Desk, listing: Listing, index: IncidentIndex, text: str, exclude: str | None
    ) -> None:
        self.text = plain_text(text)
        self.own = index.history.rows_of(exclude)
        """Where the text's own incident is."""
        self.scores: Scores = index.similarities(self.text)
        """By the index, so never to be shown."""
        self.scores[self.own] = 0
        self._desk = desk
        self._listing = listing
        self._index = index
        self._asked: dict[int, Hit | None] = {}
        self._rows_read = 0

    def hits(self, rows: Rows) -> list[Hit]:
        """Those of the rows that the person can read, and that resemble the text as they see it."""
        if new := [row for row in dict.fromkeys(rows.tolist()) if row not in self._asked]:
            self._asked |= dict.fromkeys(new) | {hit.row: hit for hit in self._confirmed(new)}
        return [hit for row in rows.tolist() if (hit := self._asked[row])]

    def best(self, ranked: Rows, count: int, keep: Callable[[Hit], bool] = bool) -> list[Hit]:
        """Goes down the ranking until it has `count` hits to keep. Best first."""
        if not len(ranked) and not self._asked and not self._desk.is_indexer:
            # Else someone who is denied the table would be told so only when something matches.
            self._desk.servicenow.first("incident", NOTHING, [])
        found: list[Hit] = []
        for batch in self._batches(ranked, count + SPARE_CANDIDATES):
            found += filter(keep, self.hits(batch))
            if len(found) >= count or self._rows_read >= MAX_ROWS_READ:
                break
        return sorted(found, key=lambda hit: -hit.incident.score)[:count]

    def _batches(self, rows: Rows, size: int) -> Iterator[Rows]:
        for _ in range(REQUESTS_BEFORE_LISTING):
            yield rows[:size]
            rows, size = rows[size:], min(4 * size, IDS_PER_QUERY)
        reach = REQUESTS_AFTER_LISTING * IDS_PER_QUERY
        if len(rows) > reach:
            is_listed, is_unknown = self._listing.sort_out(self._index.history, rows)
            # Should the listing be cut short, those on it still get a turn, in the last request.
            likeliest = rows[is_listed | is_unknown][: reach - IDS_PER_QUERY]
            rows = np.concatenate([likeliest, rows[is_listed & ~np.isin(rows, likeliest)]])
        starts = islice(range(0, len(rows), IDS_PER_QUERY), REQUESTS_AFTER_LISTING)
        yield from (rows[start : start + IDS_PER_QUERY] for start in starts)

    def _confirmed(self, rows: list[int]) -> Iterator[Hit]:
        history = self._index.history
        row_of = dict(zip(history.sys_ids[rows], rows, strict=True))
        records = self._desk.servicenow.get_many("incident", row_of, _READ_FIELDS)
        self._rows_read += len(records)
        rows = [row_of[each.sys_id] for each in records]
        for row, record, score in zip(rows, records, self._as_seen(rows, records), strict=True):
            if score >= MIN_SIMILARITY:
                yield Hit(
                    row,
                    _shown(self._desk.servicenow, record, float(score)),
                    is_unchanged=record.time("sys_updated_on") == history.updated[row],
                    shows_state=record.has("state") or record.has("active"),
                )

    def _as_seen(self, rows: list[int], records: list[Record]) -> Scores:
        """A text that is not as indexed is scored again, or a hit could betray a hidden field."""
        texts = [plain_text(f"{each.title} {each.value('description')}") for each in records]
        scores = self.scores[rows]
        differing = np.flatnonzero(digests_of(texts) != self._index.history.digests[rows])
        if len(differing):
            by_meaning = self._index.has_vectors and len(differing) <= MAX_EMBEDDED_AGAIN
            models = self._desk.models if by_meaning else None
            scores[differing] = similarities_to(self.text, [texts[at] for at in differing], models)
        return scores


def _shown(servicenow: ServiceNow, record: Record, score: float) -> SimilarIncident:
    return SimilarIncident(
        number=record.number,
        title=record.title,
        url=servicenow.link("incident", record.sys_id),
        sys_id=record.sys_id,
        state=record.label("state"),
        is_open=record.is_open,
        group=record.label("assignment_group"),
        category=record.label("category"),
        resolution=record.value("close_notes"),
        score=score,
        likely_duplicate=score >= LIKELY_DUPLICATE,
    )
