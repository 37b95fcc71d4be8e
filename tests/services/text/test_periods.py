from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.text.period_reader import find_periods, read_period
from services.text.periods import BadPeriod, Recent, edges, period_name

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 6, 17, 14, 30, tzinfo=BERLIN)  # A Wednesday.


def span(text):
    match = read_period(text, NOW)
    ends = edges(match.period, match.relation, NOW)
    return "..".join(f"{end:%m-%d %H:%M}".removesuffix(" 00:00") if end else "" for end in ends)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("last 2 hours", "06-17 12:30..06-17 14:30"),
        ("in the past forty-five mins", "06-17 13:45..06-17 14:30"),
        ("last_7_days", "06-11..06-18"),
        ("3 days", "06-15..06-18"),
        ("for a week", "06-11..06-18"),
        ("24h", "06-16 14:30..06-17 14:30"),
        ("over two hours", "..06-17 12:30"),
        ("Last week", "06-08..06-15"),
        ("yesterday", "06-16..06-17"),
        ("this morning", "06-17..06-17 12:00"),
        ("last night", "06-16 18:00..06-17 08:00"),
        ("Monday", "06-15..06-16"),
        ("since Friday", "06-12.."),
        ("tomorrow", "06-18..06-19"),
        ("next week", "06-22..06-29"),
        ("the next 3 days", "06-17..06-20"),
        ("older than 3 days", "..06-14 14:30"),
        ("before March", "..03-01"),
        ("2026", "01-01..01-01"),
        ("2026-03", "03-01..04-01"),
        ("2026-03-01", "03-01..03-02"),
        ("2026-03-01..2026-03-31", "03-01..04-01"),
        ("2026-03-01 to 2026-03-31", "03-01..04-01"),
        ("2026-03-01..", "03-01.."),
        ("..2026-03-31", "..04-01"),
        ("2026-03-01..now", "03-01.."),
        ("2026-03-01T08:00..2026-03-01T17:30:00", "03-01 08:00..03-01 17:30"),
        ("2026-06-01 08:00..today", "06-01 08:00..06-18"),
        ("since 2026-06-01T06:00:00Z", "06-01 08:00.."),
    ],
)
def test_a_phrase_or_iso_range_is_read(text, expected):
    assert span(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("recently", "is not a date or a period"),
        ("", "is not a date or a period"),
        ("last week or so", "is not a date or a period"),
        ("2026-02-30", "real date"),
        ("2026-03-31..2026-03-01", "real date"),
        ("3/4/2026", "the day and then the month"),
        ("last 5000 years", "before 1900"),
    ],
)
def test_anything_else_is_refused_with_its_cause(text, cause):
    with pytest.raises(BadPeriod, match=cause):
        read_period(text, NOW)


def test_periods_are_found_with_their_spans():
    text = "Zoë’s P1s opened since 3 March, resolved in the last 2 hours or on Monday."
    found = find_periods(text, NOW)
    assert [(text[each.start : each.end], each.relation) for each in found] == [
        ("since 3 March", "since"),
        ("in the last 2 hours", "in"),
        ("on Monday", "in"),
    ]


def test_what_only_looks_like_a_date_is_passed_over():
    text = "Jan says it may fail on 10.20.30.4, PC-2026-03 and v1.13.26 with error 2003, 3/4/2026"
    assert find_periods(text, NOW) == []


def test_hours_are_elapsed_time_when_the_clocks_change():
    now = datetime(2026, 3, 29, 3, 30, tzinfo=BERLIN)
    start, end = edges(Recent(unit="hour", count=2), "in", now)
    assert end.astimezone(UTC) - start.astimezone(UTC) == timedelta(hours=2)
    assert period_name(Recent(unit="hour", count=2), now).endswith("(from 29 March 2026 00:30)")


@given(st.dates(date(1900, 1, 1), date(2190, 1, 1)), st.integers(0, 2000))
def test_a_range_reads_the_same_from_iso_and_from_its_own_name(first, days):
    period = read_period(f"{first}..{first + timedelta(days)}", NOW).period
    assert (period.first, period.last) == (first, first + timedelta(days))
    if first.year < 2090:  # Years in words are those of two centuries.
        assert read_period(period_name(period, NOW), NOW).period == period


PIECES = "last next the since to .. - 0 2 31 99999 hours min week years ago may q4 half of first"
PIECES += " 2026 2026-02-30 2026-03-01T25:00 0001-01-01T00:00Z older than friday night İ"


@given(st.lists(st.sampled_from(PIECES.split()), max_size=7).map(" ".join))
def test_any_words_give_periods_that_work_or_a_clear_error(text):
    found = find_periods(text, NOW)
    try:
        found.append(read_period(text, NOW))
    except BadPeriod as error:
        assert error.next_step
    for each in found:
        assert 0 <= each.start < each.end <= len(text)
        assert any(edges(each.period, each.relation, NOW)) and period_name(each.period, NOW)


@pytest.mark.parametrize(
    ("words", "relation"),
    [
        ("since start of", "since"),
        ("from the beginning of", "since"),
        ("since the end of", "after"),
        ("until the start of", "before"),
        ("before end of", "until"),
    ],
)
def test_an_edge_of_a_period_gives_a_relation_to_all_of_it(words, relation):
    found = read_period(f"{words} March", NOW)
    assert (found.period, found.relation) == (read_period("March", NOW).period, relation)
