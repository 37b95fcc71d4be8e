"""One date or stretch of time, as people write it: "3 March", "Q2", "the last 2 hours"."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import cast

from dateutil.relativedelta import relativedelta

from services.text import numbers
from services.text.periods import (
    LENGTHS,
    BadPeriod,
    Calendar,
    ClockUnit,
    Dates,
    Interval,
    Period,
    Recent,
    Unit,
    start_of,
)

WEEKDAYS = tuple(calendar.day_name)
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
ORDINALS |= {"1st": 1, "2nd": 2, "3rd": 3, "4th": 4}
MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may(?! (?:i|we|be|have)\b)|june?"
    r"|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
DAY = r"(?:the )?(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
YEAR = r"(?P<year>(?:19|20)\d\d|'\d\d|(?:this|last) year)\b"
OF_YEAR = rf"(?:,? (?:of |in )?{YEAR})?"
COUNT = rf"(?P<count>\d{{1,5}}|{numbers.SPELT_NUMBER.pattern}|(?:a )?couple of|an?)"
UNIT = r"(?P<unit>minute|min|hour|hr|day|week|fortnight|month|quarter|year)s?\b"
NTH = rf"(?P<nth>{'|'.join(ORDINALS)})"
WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS).lower()})\b"

ISO_TIME = r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:\d\d)?\b"
ABSOLUTE = [
    r"(?P<year>\d{4})[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?\b(?![-/:]\d)",
    r"(?P<one>\d\d?)[/.-](?P<two>\d\d?)[/.-](?P<year>\d{4}|\d\d)\b",
    r"(?P<month>\d\d?)/(?P<year>\d{4})\b",
    rf"{DAY}[ -](?:of )?{MONTH}{OF_YEAR}",
    rf"{MONTH} {DAY}{OF_YEAR}",
    rf"(?:the month of )?{MONTH}{OF_YEAR}",
    rf"q(?P<quarter>[1-4])\b{OF_YEAR}",
    rf"{YEAR}[ -]?q(?P<quarter>[1-4])\b",
    rf"h(?P<half>[12])\b{OF_YEAR}",
    rf"(?:the )?{NTH} (?P<part>quarter|half)\b{OF_YEAR}",
    r"(?:the year )?(?P<year>(?:19|20)\d\d)\b(?![.,]\d)",
]
RELATIVE = [
    r"(?P<word>today|yesterday|tomorrow|ytd|mtd|qtd|wtd)\b",
    r"(?P<word>this|yesterday) (?P<part>morning|afternoon|evening)\b",
    r"last (?P<part>night)\b",
    rf"(?:the )?(?P<word>next|coming) (?:{COUNT} )?{UNIT}",
    rf"(?:the )?{UNIT}[ -]to[ -]date\b",
    rf"(?:the )?(?P<word>this|current|last|previous|prior|past) (?:calendar )?{UNIT}",
    rf"(?:the )?(?P<word>last|past|previous|trailing) {COUNT}[ -]?(?:{UNIT}|(?P<short>[hd])\b)",
    rf"{COUNT} {UNIT} (?P<word>ago)\b",
    rf"(?:the )?{UNIT} (?P<word>before last|before yesterday)\b",
    rf"(?P<word>last|this) {WEEKDAY}",
    rf"(?<=since ){WEEKDAY}",
    rf"(?:(?<=start of )|(?<=beginning of ))the {UNIT}",
    r"(?:last|this past|(?<=over )the) (?P<word>weekend)\b",
]
_PATTERNS = [re.compile(pattern) for pattern in (ISO_TIME, *ABSOLUTE, *RELATIVE)]
_HOURS_OF = {"morning": (0, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (-6, 8)}


@dataclass(frozen=True)
class PartialDate:
    """A date as far as it was written. It lasts a day if it has one, or else `months`."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    months: int = 1

    def dates(self, latest: date) -> Dates:
        """With no year, the last such date that is not after `latest`."""
        years = [self.year] if self.year else range(latest.year, latest.year - 5, -1)
        for year in years:
            try:
                start = datetime(year, self.month or 1, self.day or 1)
            except ValueError:
                continue
            if self.year or start.date() <= latest:
                length = LENGTHS["day"] if self.day else LENGTHS["month"] * self.months
                return Dates.of((start, start + length))
        raise ValueError("no such date")


def date_at(text: str, at: int, now: datetime) -> tuple[int, PartialDate | Period | None]:
    """The longest reading that starts at `at` in lower-case `text`, after where it ends."""
    matches = [pattern.match(text, at) for pattern in _PATTERNS]
    match = max(filter(None, matches), key=lambda match: match.end(), default=None)
    if match is None:
        return at, None
    if match.re.pattern == ISO_TIME:
        moment = datetime.fromisoformat(match[0].upper())
        moment = (moment.astimezone(now.tzinfo) if moment.tzinfo else moment).replace(tzinfo=None)
        return match.end(), Interval(start=moment, end=moment)
    parts = {name: text for name, text in match.groupdict().items() if text}
    if match.re.pattern in RELATIVE:
        return match.end(), _relative(parts, match[0], now.replace(tzinfo=None))
    return match.end(), _written(parts, now)


def year_of(text: str | None, now: datetime) -> int | None:
    if not text:
        return None
    if text.endswith("year"):
        return now.year - text.startswith("last")
    return int(text) if len(text) == 4 else 2000 + int(text[-2:])


def _written(parts: dict[str, str], now: datetime) -> PartialDate:
    year = year_of(parts.get("year"), now)
    if "one" in parts:
        month, day = sorted((int(parts["one"]), int(parts["two"])))
        if day <= 12 and day != month:
            raise BadPeriod(
                f"Is {parts['one']}/{parts['two']} the day and then the month, or the reverse?",
                "Write the month as a word.",
            )
        return PartialDate(year, month, day)
    if size := next((size for size in ("quarter", "half") if size in parts), parts.get("part")):
        months = 3 if size == "quarter" else 6
        nth = int(parts[size]) if size in parts else ORDINALS[parts["nth"]]
        return PartialDate(year, (nth - 1) * months + 1, months=months)
    if not (name := parts.get("month")):
        return PartialDate(year, months=12)
    month = int(name) if name.isdigit() else MONTHS.index(name[:3]) + 1
    if not month or int(parts.get("day", 1)) == 0:
        raise ValueError("no such date")
    return PartialDate(year, month, int(parts["day"]) if "day" in parts else None)


def _relative(parts: dict[str, str], text: str, now: datetime) -> Period:
    word = parts.get("word", "this")
    if part := parts.get("part"):
        day = start_of("day", now) - timedelta(days=word == "yesterday")
        start, end = (day + timedelta(hours=hours) for hours in _HOURS_OF[part])
        return Interval(start=start, end=end)
    if word in ("tomorrow", "today", "yesterday"):
        return Calendar(unit="day", ago=(word == "yesterday") - (word == "tomorrow"))
    if weekday := parts.get("weekday"):
        back = now.weekday() - WEEKDAYS.index(weekday.title())
        is_this_week = "word" in parts and word == "this"
        back = back if is_this_week else back % 7 or 7 * (word == "last")
        return Calendar(unit="day", ago=back)
    if word == "weekend":
        monday = start_of("week", now)
        return Dates.of((monday - timedelta(days=2), monday))
    initials = {"y": "year", "m": "month", "q": "quarter", "w": "week", "d": "day", "h": "hour"}
    name = unit_of(parts.get("unit") or initials[parts.get("short", word)[0]])
    count = count_of(parts.get("count"))
    if word in ("next", "coming"):
        return _ahead(
            name, count, now, is_calendar=text.startswith("next") and "count" not in parts
        )
    if name == "fortnight":
        return Recent(unit="week", count=2 * count)
    if name in ("minute", "hour"):
        return Recent(unit=cast(ClockUnit, name), count=count)
    unit = cast(Unit, name)
    if word == "ago" or word.startswith("before"):
        return Calendar(unit=unit, ago=count if word == "ago" else 2)
    # "Last week" is a calendar week, while "the last week" and "the past week" end today.
    if "count" in parts or word == "past" or text.startswith("the last"):
        return Recent(unit=unit, count=count)
    return Calendar(unit=unit, ago=int(word in ("last", "previous", "prior")))


def _ahead(unit: str, count: int, now: datetime, *, is_calendar: bool) -> Period:
    """ "Next week" is a calendar week, while "the next week" starts today."""
    if unit in ("minute", "hour"):
        return Interval(start=now, end=now + length_of(unit, count))
    if is_calendar and unit != "fortnight":
        return Calendar(unit=cast(Unit, unit), ago=-1)
    today = start_of("day", now)
    return Dates.of((today, today + length_of(unit, count)))


def unit_of(written: str) -> str:
    return {"min": "minute", "hr": "hour"}.get(written, written)


def length_of(unit: str, count: int) -> relativedelta:
    return LENGTHS["week"] * 2 * count if unit == "fortnight" else LENGTHS[unit_of(unit)] * count


def count_of(written: str | None) -> int:
    """What `COUNT` matched. With none, or with "a", it is 1."""
    digits = numbers.with_digits(written or "")
    return int(digits) if digits.isdigit() else 2 if digits.endswith("couple of") else 1
