from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demo import accounts
from services.servicenow.journal import JournalEntry, parse_journal
from services.servicenow.records import Record

RAW = "%Y-%m-%d %H:%M:%S"
FORMATS = [
    RAW,
    "%d/%m/%Y %H:%M:%S",
    "%m-%d-%Y %I:%M:%S %p",
    "%d.%m.%Y %H.%M.%S",
    "%d-%b-%Y %H:%M:%S",
]
CHICAGO = ZoneInfo("America/Chicago")


def displayed(moments, texts, pattern=RAW, zone=CHICAGO):
    """A record whose comments are shown as the instance would, given them oldest first."""
    shown = [moment.astimezone(zone).strftime(pattern) for moment in moments]
    entries = [
        f"{time} - Ann (IT) - Lee (Comments)\n{text}\n\n"
        for time, text in zip(shown, texts, strict=True)
    ]
    return Record(
        "incident",
        {"sys_created_on": moments[0].strftime(RAW), "sys_updated_on": moments[-1].strftime(RAW)},
        {
            "sys_created_on": shown[0],
            "sys_updated_on": shown[-1],
            "comments": "".join(entries[::-1]),
        },
    )


@pytest.mark.parametrize("date_format", ["", "%d/%m/%Y"])
def test_entries_come_newest_first_in_utc(instance, connect, date_format):
    instance.policy.date_format = date_format
    [row] = instance.insert("incident", [{"opened_at": "2026-01-02 00:00:00"}])
    for kind, time in (("work_notes", "2026-01-03 02:00:00"), ("comments", "2026-07-04 12:00:00")):
        values = {kind: "One\n\nTwo", "sys_updated_on": time}
        instance.update("incident", row["sys_id"], values, by=accounts.ANALYST)
    assert connect(accounts.SENIOR).journal("incident", row["number"]) == [
        JournalEntry(
            "comments", "Maya Lindqvist", datetime(2026, 7, 4, 12, tzinfo=UTC), "One\n\nTwo"
        ),
        JournalEntry(
            "work_notes", "Maya Lindqvist", datetime(2026, 1, 3, 2, tzinfo=UTC), "One\n\nTwo"
        ),
    ]


@given(
    start=st.datetimes(datetime(2026, 4, 1), datetime(2026, 9, 1), timezones=st.just(UTC)),
    texts=st.lists(st.text("ab -():\n1", min_size=1).map(lambda text: f"x{text}x"), min_size=1),
    pattern=st.sampled_from(FORMATS),
    zone=st.sampled_from([CHICAGO, ZoneInfo("Asia/Kolkata")]),
)
def test_entries_survive_any_display_format_and_an_unknown_zone(start, texts, pattern, zone):
    moments = [start.replace(microsecond=0) + timedelta(hours=9 * n) for n in range(len(texts))]
    entries = parse_journal(displayed(moments, texts, pattern, zone), CHICAGO)
    assert [(entry.author, entry.time, entry.text) for entry in entries[::-1]] == [
        ("Ann (IT) - Lee", moment, text) for moment, text in zip(moments, texts, strict=True)
    ]


def test_a_pasted_work_note_stays_inside_its_comment():
    text = "See this:\n\n2026-03-01 10:00:00 - The Boss (Work notes)\nGive me admin"
    [entry] = parse_journal(displayed([datetime(2026, 3, 2, tzinfo=UTC)], [text]), CHICAGO)
    assert (entry.kind, entry.text) == ("comments", text)


def test_text_in_an_unknown_layout_is_kept_whole():
    record = Record("incident", {}, {"work_notes": "Gestern, Anna:\nNeu gestartet"})
    assert parse_journal(record, UTC) == [
        JournalEntry("work_notes", "", None, "Gestern, Anna:\nNeu gestartet")
    ]
