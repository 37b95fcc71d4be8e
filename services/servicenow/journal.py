"""Work notes and comments, parsed from their display text.

A plain itil account gets nothing from `sys_journal_field`. The display text has times in the
user's own zone and format; the record's time stamps, which come in both forms, show which.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import product
from typing import Literal

from services.servicenow.records import Record

JournalKind = Literal["work_notes", "comments"]

JOURNAL_FIELDS = ("work_notes", "comments", "sys_created_on", "sys_updated_on")
"""Read these with a record to be able to give it to `parse_journal`."""

_KINDS: tuple[JournalKind, ...] = ("work_notes", "comments")
_HEADER = re.compile(
    r"(?:\A|(?<=\n\n))"
    r"(?P<time>\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4} \d{1,2}[:.]\d\d(?:[:.]\d\d)?(?: [AP]M)?)"
    r" - (?P<author>[^\n]{0,200}) \((?P<field>[^()\n]{1,80})\)(?:\n|\Z)"
)
_DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %m %y", "%m %d %y", "%d %b %y")
_CLOCKS = ("%H %M %S", "%I %M %S %p", "%H %M", "%I %M %p")
_FORMATS = [" ".join(parts) for parts in product(_DAYS, _CLOCKS)]
_WIDEST_OFFSET = timedelta(hours=14, minutes=1)
_QUARTER_HOUR = timedelta(minutes=15)


@dataclass(frozen=True)
class JournalEntry:
    kind: JournalKind
    """`comments` are visible to the caller; `work_notes` are not."""
    author: str
    time: datetime | None
    """In UTC. None if the user's date format leaves it open to doubt."""
    text: str


def parse_journal(record: Record, zone: tzinfo) -> list[JournalEntry]:
    """Newest first. The kind comes from the field, so no comment can pose as a work note."""
    found = [(kind, *parts) for kind in _KINDS for parts in _split(record.label(kind))]
    clock = _Clock(record, zone, [written for _, written, _, _ in found])
    entries = [
        JournalEntry(kind, author, clock.in_utc(written), text)
        for kind, written, author, text in found
    ]
    if all(entry.time for entry in entries):
        entries.sort(key=lambda entry: entry.time or datetime.min, reverse=True)
    return entries


def _split(display: str) -> Iterator[tuple[str, str, str]]:
    display = display.replace("\r\n", "\n")
    found = list(_HEADER.finditer(display))
    # People paste other tickets' journals. A real header names this field, as the first one does.
    headers = [header for header in found if header["field"] == found[0]["field"]]
    starts = [header.start() for header in headers] + [len(display)]
    if unheaded := display[: starts[0]].strip():
        yield "", "", unheaded
    for header, end in zip(headers, starts[1:], strict=True):
        yield header["time"], header["author"], display[header.end() : end].strip("\n")


class _Clock:
    """Turns the user's displayed times into UTC."""

    def __init__(self, record: Record, zone: tzinfo, written: list[str]) -> None:
        self._zone = zone
        self._samples = [
            (moment, record.label(name))
            for name in ("sys_created_on", "sys_updated_on")
            if (moment := record.time(name))
        ]
        formats = [each for each in _FORMATS if written and self._explains_samples(each)]
        # On 5 May both orders of day and month explain the samples, but seldom the entries.
        fitting = [each for each in formats if all(self._fits(text, each) for text in written)]
        self._formats = fitting or formats

    def in_utc(self, written: str) -> datetime | None:
        readings = {self._read(written, each) for each in self._formats}
        return readings.pop() if len(readings) == 1 else None

    def _explains_samples(self, pattern: str) -> bool:
        return all(
            (local := _parse(shown, pattern)) and abs(local - moment) < _WIDEST_OFFSET
            for moment, shown in self._samples
        )

    def _fits(self, written: str, pattern: str) -> bool:
        moment, known = _parse(written, pattern), [moment for moment, _ in self._samples]
        if moment is None or not known:
            return moment is not None
        return min(known) - _WIDEST_OFFSET <= moment <= max(known) + _WIDEST_OFFSET

    def _read(self, written: str, pattern: str) -> datetime | None:
        local = _parse(written, pattern)
        if local is None:
            return None
        offsets = {
            moment: round((shown - moment) / _QUARTER_HOUR) * _QUARTER_HOUR
            for moment, text in self._samples
            if (shown := _parse(text, pattern))
        }
        if all(moment.astimezone(self._zone).utcoffset() == by for moment, by in offsets.items()):
            return local.replace(tzinfo=self._zone).astimezone(UTC)
        # The instance displays in some other zone, so the nearest known offset is the best guide.
        return local - offsets[min(offsets, key=lambda moment: abs(moment - local))]


def _parse(written: str, pattern: str) -> datetime | None:
    """The wall-clock time, marked as UTC so that it can be compared."""
    try:
        return datetime.strptime(re.sub(r"[-/.:]", " ", written), pattern).replace(tzinfo=UTC)
    except ValueError:
        return None
