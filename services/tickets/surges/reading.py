"""What surges read from ServiceNow: a bounded number of rows, with one account's rights.

The Aggregate API would be cheaper for the baseline, but it counts rows that are hidden from it.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise

from services.servicenow import query as q
from services.servicenow.instance import ServiceNow
from services.servicenow.paging import IDS_PER_QUERY, Pager, id_chunks
from services.servicenow.records import Record
from services.servicenow.states import states_of
from services.tickets.surges.arrivals import MAX_TEXT_CHARACTERS, Arrival, Arrivals, Embed
from services.tickets.surges.baseline import PERIOD, SAMPLE_SIZE, Baseline, sampled_endings

LOOK_BACK = timedelta(hours=24)
MAX_RECENT = 750
"""As many as one request brings."""
READ_ALL_EVERY = timedelta(minutes=30)
OVERLAP = timedelta(minutes=2)
"""A write can be committed after one that has a later time."""
MAJOR_PRIORITY = "1"
MAJOR_LOOK_BACK = timedelta(days=14)
ITEM_FIELDS = ("cmdb_ci", "business_service")

_ARRIVAL_FIELDS = (
    *("number", "opened_at", "short_description", "description", *ITEM_FIELDS),
    *("category", "subcategory", "location", "caller_id"),
)
_RECENT_FIELDS = (
    *_ARRIVAL_FIELDS,
    *("state", "active", "priority", "parent_incident", "problem_id", "sys_updated_on"),
)


def as_arrival(record: Record, zone: tzinfo) -> Arrival | None:
    """None if the time of its opening is hidden."""
    if not (opened := record.time("opened_at")):
        return None
    return Arrival(
        number=record.number,
        opened=opened.astimezone(zone),
        title=record.title,
        description=" ".join(record.value("description").split())[:MAX_TEXT_CHARACTERS],
        item=next(filter(None, map(record.label, ITEM_FIELDS)), ""),
        category=record.label("category"),
        subcategory=record.label("subcategory"),
        location=record.label("location"),
        caller=record.value("caller_id"),
    )


def is_major(record: Record) -> bool:
    return record.value("priority") == MAJOR_PRIORITY and record.is_open


def read_baseline(servicenow: ServiceNow, now: datetime, embed: Embed) -> Baseline:
    until = now - LOOK_BACK
    since = until - PERIOD
    # Its counts include hidden rows, so they only set how thinly to sample, and tell of such rows.
    counter = Pager(servicenow.transport, "incident", [], size=1, labels=False)
    endings, fraction = sampled_endings(counter.sample(_opened(since, until)).counted)
    sampled = _opened(since, until) & _ending_in(endings)
    newest, limit = sampled.order_by("opened_at", descending=True), 2 * SAMPLE_SIZE
    # Should the limit be reached, the baseline is that of the fewer days which were read.
    records = servicenow.first("incident", newest, _ARRIVAL_FIELDS, limit)
    tickets = [each for record in records if (each := as_arrival(record, servicenow.zone))]
    is_whole = len(tickets) >= counter.sample(sampled).counted
    return Baseline(Arrivals.of(tickets, embed), fraction, since, until, tuple(endings), is_whole)


def sees_more_than(servicenow: ServiceNow, baseline: Baseline) -> bool:
    """Whether this account can read an incident that belongs in the sample and is not there.

    The query names those that are there, so as a rule no row is sent. To keep the address short,
    it is asked for one stretch of time after another.
    """
    if baseline.is_whole:
        return False
    tickets = baseline.sample.tickets
    starts = [each.opened for each in tickets[IDS_PER_QUERY::IDS_PER_QUERY]]
    for since, until in pairwise([baseline.since, *starts, baseline.until]):
        known = [each.number for each in tickets if since <= each.opened < until]
        others = _opened(since, until) & _ending_in(baseline.endings) & q.none_of("number", known)
        if servicenow.first("incident", others, []):
            return True
    return False


def _opened(since: datetime, until: datetime) -> q.Query:
    return q.at_least("opened_at", since) & q.less_than("opened_at", until)


def _ending_in(endings: Sequence[str]) -> q.Query:
    return q.any_of(q.ends_with("number", ending) for ending in endings)


def readable_of(servicenow: ServiceNow, tickets: Sequence[Arrival]) -> set[Arrival]:
    """Those that this account sees just as they are, with no field hidden."""
    records = (
        record
        for numbers in id_chunks(each.number for each in tickets)
        for record in servicenow.records("incident", q.one_of("number", numbers), _ARRIVAL_FIELDS)
    )
    seen = {each.number: as_arrival(each, UTC) for each in records}
    return {
        it for it in tickets if seen.get(it.number) == replace(it, opened=it.opened.astimezone(UTC))
    }


class RecentIncidents:
    """The past day's incidents and the open P1s, kept up to date with one request at a time."""

    def __init__(self, servicenow: ServiceNow) -> None:
        self.is_complete = True
        """If not, the day had more than `MAX_RECENT`, and the oldest were left out."""
        self._servicenow = servicenow
        self._records: dict[str, Record] = {}
        self._all_read_at: datetime | None = None

    def refresh(self, now: datetime, shown: Collection[str]) -> list[Record]:
        """Newest first. The sys_ids in `shown` are read again, as they may be hidden by now."""
        since = now - LOOK_BACK
        wanted = [q.at_least("opened_at", since)]
        updates = [at for each in self._records.values() if (at := each.time("sys_updated_on"))]
        is_due = self._all_read_at is None or now - self._all_read_at > READ_ALL_EVERY
        kept: dict[str, Record] = {}
        if not (reads_all := is_due or not updates or len(shown) > IDS_PER_QUERY // 2):
            news = q.at_least("sys_updated_on", min(max(updates), now) - OVERLAP)
            wanted.append(news | q.one_of("sys_id", shown) if shown else news)
            kept = {
                sys_id: each
                for sys_id, each in self._records.items()
                if sys_id not in shown and not is_major(each)
            }
        # "Wanted, or an active P1", multiplied out. As two branches, it scans the whole table.
        major = q.equals("priority", MAJOR_PRIORITY), q.equals("active", True)
        either = q.all_of(one | other for one in wanted for other in major)
        query = q.at_least("opened_at", now - MAJOR_LOOK_BACK) & either
        query = query.order_by("opened_at", descending=True)
        read = self._servicenow.first("incident", query, _RECENT_FIELDS, MAX_RECENT + 1)
        found = [
            each
            for each in (kept | {each.sys_id: each for each in read}).values()
            if each.value("state") not in states_of("incident").cancelled
            and (opened := each.time("opened_at"))
            and (opened >= since or is_major(each))
        ]
        found.sort(key=lambda each: (each.value("opened_at"), each.number), reverse=True)
        if reads_all:
            self._all_read_at, self.is_complete = now, True
        self.is_complete &= max(len(read), len(found)) <= MAX_RECENT
        self._records = {each.sys_id: each for each in found[:MAX_RECENT]}
        return list(self._records.values())
