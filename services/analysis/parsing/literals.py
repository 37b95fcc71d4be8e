"""Finds the periods, amounts and quotations in a question."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime

from services.analysis.parsing.date_words import PlainText
from services.analysis.parsing.mentions import Amount, Mention, stems
from services.text.dates import MONTHS, WEEKDAY
from services.text.numbers import SPELT_NUMBER, with_digits
from services.text.period_reader import (
    GOES_ON,
    WORD_START,
    PeriodMatch,
    PeriodReader,
    read_period,
)
from services.text.periods import ONE_DAY, BadPeriod, Dates

QUOTED = re.compile(r"[\"“„«]\s?([^\"“”»]{1,200}?)\s?[\"”“»]|(?<!\w)'([^']{1,200})'(?!\w)")
# Each period has one of these, at most so many characters from its start.
IN_A_PERIOD, REACH = (
    re.compile(
        r"\d\d|\d[/.-]\d|\b[qh]\d|[ymqw]td\b|day|week|month|quarter|year|night|hour|minute|half"
        rf"|morning|afternoon|evening|tomorrow|\b(?:{'|'.join(MONTHS)})"
    ),
    32,
)
CAN_START = re.compile(
    r"\d|[qh]\d|[ymqw]td|(?:the|this|last|past|pr[ei]|next|coming|current|trailing|since|start|on"
    r"|after|later|before|earlier|up|until|till|by|more|over|less|in|from|between|first|second"
    rf"|third|fourth|to[dm]|yester|week|month|quarter|year|an?\b|couple|{'|'.join(MONTHS)})"
    rf"|{WEEKDAY}|{SPELT_NUMBER.pattern}"
)
PREPOSITION = re.compile(r"(?:in|on|for|from|during|over|within|throughout) ")
_RELATION = r"\b(?P<relation>since|after|before|until|till|up to)"
WEEKDAYS_IN_GENERAL = re.compile(r"(?:on |from )?[a-z]+day ?(?:-|to|through|thru) ?[a-z]+day\b")
_NUMBER = r"\d{1,3}(?:,\d{3})+(?!\d)|\d{1,15}(?:\.\d+)?"
_UNIT = r"(?:minute|min|hour|day|week|fortnight|month|quarter|year)(?=s?\b)"
CLOCK = re.compile(
    r"\b(?:(?P<hour>\d\d?)(?:(?:[:.](?P<minute>\d\d))? ?(?P<half>[ap])\.?m|:(?P<past>\d\d)| uhr)"
    r"|noon|midday|midnight)\b"
)
# "After hours" and "before noon" are whole by themselves.
CUT_OFF = re.compile(rf"{_RELATION} (?:the )?(?!{_UNIT}|{CLOCK.pattern})[a-z]{{1,20}}(?: of)? $")
AMOUNT = re.compile(
    rf"(?:(?P<code>(?<=[a-z]))|(?<![a-z]))(?<![\d.])"  # In P2 or p95, no unit follows.
    rf"(?P<number>{_NUMBER}|{SPELT_NUMBER.pattern}|\b(?:an?|couple of)(?= {_UNIT}))"
    rf"(?P<thousand>k\b)?(?:(?: ?- ?| to )(?P<high>{_NUMBER}))?"
    rf"(?:(?(code)(?!))\+? ?(?P<unit>{_UNIT}|%|percent\b|times\b|x\b|(?<=\d)(?:st|nd|rd|th)\b)s?)?"
)
UNITS = {"min": "minute", "percent": "%", "x": "times", "st": "th", "nd": "th", "rd": "th"}


def find_literals(question: str, now: datetime, latest: date) -> Iterator[Mention]:
    """They may overlap. Raises `BadPeriod` for a date that is unreal or reads two ways."""
    for quote in QUOTED.finditer(question):
        yield Mention("quote", *quote.span(quote.lastindex or 0), stems(quote[0]))
    plain = PlainText(question)
    for period in _sharing_years(list(_periods(plain.text, now, latest)), plain.text):
        _check_its_relation(period, plain, question)
        written, place = plain.text[period.start : period.end], (period.start, period.end)
        ends = _ends(written, now, latest) if period.relation == "in" else ()
        yield Mention("period", *plain.origin(*place), stems(written), period=period, ends=ends)
    for pattern, read in ((CLOCK, _clock), (AMOUNT, _amount)):
        for match in pattern.finditer(plain.text):
            words = stems(match[0])
            yield Mention("amount", *plain.origin(*match.span()), words, amount=read(match))


def _periods(text: str, now: datetime, latest: date) -> Iterator[PeriodMatch]:
    reader, done = PeriodReader(text, now, latest), 0
    for word in WORD_START.finditer(text):
        start = word.start()
        is_likely = CAN_START.match(text, start) and IN_A_PERIOD.search(text, start, start + REACH)
        if start < done or not is_likely:
            continue
        if (days := WEEKDAYS_IN_GENERAL.match(text, start)) and re.search(WEEKDAY, days[0]):
            done = days.end()
            continue
        try:
            match = reader.at(start)
        except BadPeriod:
            # "This month to last month" runs backwards, so it is two. With a day, it is a slip.
            match = PeriodReader(text.replace(" to ", " vs "), now, latest).at(start)
            if not match or _is_written_day(match):
                raise
        if not match or GOES_ON.match(text, match.end):
            continue
        done = match.end
        if match.relation == "in" and (lead := PREPOSITION.match(text, start)):
            match = replace(match, start=lead.end())
        yield _with_its_edge(match, text, now)


def _check_its_relation(match: PeriodMatch, plain: PlainText, question: str) -> None:
    """Read as the period alone, "since mid March" would give a wrong number."""
    if match.relation != "in" or not (cut := CUT_OFF.search(plain.text[: match.start])):
        return
    typed = question[slice(*plain.origin(cut.start(), match.end))]
    # "After closure last week" and "desde Lima ayer" are in the period.
    if isinstance(match.period, Dates) or typed.lower().startswith("since"):
        raise BadPeriod(
            f"I cannot tell which day “{typed}” means.",
            f"Give the day or the month alone, as in “{cut['relation']} 15 March”.",
        )


def _ends(written: str, now: datetime, latest: date) -> tuple[PeriodMatch, ...]:
    first, joint, last = written.partition(" to ")
    if not joint:
        return ()
    try:
        one, other = (read_period(each, now, latest) for each in (first, last))
    except BadPeriod:
        return ()
    other = replace(other, start=len(first + joint), end=len(written))
    return tuple(_sharing_years([one, other], written))


def _is_written_day(match: PeriodMatch) -> bool:
    return isinstance(match.period, Dates) and match.period.first == match.period.last


def _sharing_years(periods: list[PeriodMatch], text: str) -> list[PeriodMatch]:
    """In "March or May 2025", both are of 2025."""
    for at in reversed(range(len(periods) - 1)):
        first, second = periods[at : at + 2]
        is_listed = text[first.end : second.start].strip() in (",", "and", "or", "vs", "to")
        has_year = [bool(re.search(r"\d{4}", text[it.start : it.end])) for it in (first, second)]
        if (
            is_listed
            and has_year == [False, True]
            and isinstance(first.period, Dates)
            and isinstance(second.period, Dates)
        ):
            periods[at] = replace(first, period=first.period.in_year(second.period.first.year))
    return periods


def _with_its_edge(match: PeriodMatch, text: str, now: datetime) -> PeriodMatch:
    """Deadlines, and the moment at which a period starts."""
    before = text[: match.start]
    if match.relation != "in":
        return match
    if re.search(r"\b(?:by|through|bis|d'ici) $", before) and not text.startswith("'", match.end):
        is_deadline = not re.search(r"\b(?:came|come|coming|got|get|went|put) through $", before)
        return replace(match, relation="until") if is_deadline else match
    if re.search(r"\b(?:start|beginning) of $", before):
        eve = match.period.bounds(now.replace(tzinfo=None))[0].date() - ONE_DAY
        return replace(match, period=Dates(first=eve, last=eve))
    return match


def _clock(match: re.Match[str]) -> Amount:
    hour = int(match["hour"] or 12 * (match[0] != "midnight"))
    hour = hour % 12 + 12 * (match["half"] == "p") if match["half"] else hour
    return Amount(hour + int(match["minute"] or match["past"] or 0) / 60, "clock")


def _amount(match: re.Match[str]) -> Amount:
    digits = with_digits(match["number"]).replace(",", "")
    number = float(digits) if digits[0].isdigit() else 2 if digits == "couple of" else 1
    high = float(match["high"].replace(",", "")) if match["high"] else None
    unit = match["unit"] or ""
    return Amount(number * (1000 if match["thousand"] else 1), UNITS.get(unit, unit), high)
