"""Finds the period, if any, that starts at a place in a question."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import cast

from services.analysis.errors import Unclear
from services.analysis.periods import (
    LENGTHS,
    Calendar,
    Dates,
    Period,
    Recent,
    Unit,
    calendar_unit,
    start_of,
)
from services.analysis.plan import Relation
from services.analysis.terms import WEEKDAYS
from services.text.numbers import NUMBER_WORDS

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
ORDINALS = {
    "first": 1,
    "1st": 1,
    "second": 2,
    "2nd": 2,
    "third": 3,
    "3rd": 3,
    "fourth": 4,
    "4th": 4,
}
MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may(?! (?:i|we|be|have)\b)|june?"
    r"|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
DAY = r"(?:the )?(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
YEAR = r"(?P<year>(?:19|20)\d\d|'\d\d|(?:this|last) year)\b"
OF_YEAR = rf"(?:,? (?:of |in )?{YEAR})?"
COUNT = rf"(?P<count>\d{{1,5}}|{'|'.join(NUMBER_WORDS)}|couple of|an?)"
UNIT = r"(?P<unit>hour|day|week|fortnight|month|quarter|year)s?\b"
NTH = rf"(?P<nth>{'|'.join(ORDINALS)})"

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
    r"(?P<word>today|yesterday|ytd|mtd|qtd|wtd)\b",
    rf"(?:the )?{UNIT}[ -]to[ -]date\b",
    rf"(?:the )?(?P<word>this|current|last|previous|prior|past) (?:calendar )?{UNIT}",
    rf"(?:the )?(?P<word>last|past|previous|trailing) {COUNT}[ -]?(?:{UNIT}|(?P<short>[hd])\b)",
    rf"{COUNT} {UNIT} (?P<word>ago)\b",
    rf"(?:the )?{UNIT} (?P<word>before last|before yesterday)\b",
    rf"(?P<word>last|this) (?P<weekday>{'|'.join(WEEKDAYS).lower()})\b",
    rf"(?<=since )(?P<weekday>{'|'.join(WEEKDAYS).lower()})\b",
    rf"(?:(?<=start of )|(?<=beginning of ))the {UNIT}",
    r"(?:last|this past|(?<=over )the) (?P<word>weekend)\b",
]
RELATIONS: dict[str, Relation] = {"since": "since", "starting": "since", "on or after": "since"}
RELATIONS |= {"after": "after", "later than": "after", "before": "before", "prior to": "before"}
RELATIONS |= {"earlier than": "before", "on or before": "until", "up to": "until"}
RELATIONS |= {"until": "until", "till": "until", "up until": "until", "by the end of": "until"}
RELATIONS |= {"up to and including": "until"}
RELATIONS |= {"more than": "before", "over": "before", "less than": "since"}
PREPOSITION = re.compile(
    rf"(?:({'|'.join(sorted(RELATIONS, key=len, reverse=True))}|in|on|during|within|for|from"
    r"|between|throughout) )?(?:(?:(?<=since )|(?<=from ))the (start|beginning) of )?"
)
WEEK_OF = re.compile(rf"(?:the )?(?:{NTH} )?week (?:of|starting|beginning|commencing) ")
END_OF = re.compile(rf"(?:the )?(?P<end>first|last) (?:{COUNT} )?{UNIT} (?:of|in) ")
HALF_OF = re.compile(r"(?:the )?(?:(?P<first>first|1st)|second|2nd|last|latter) half (?:of )?")
INCLUSIVE = re.compile(r",? \(?inclusive\b")
TO = re.compile(r" ?(?:-|\b(?:to|through|thru|until|till|and)\b) ?")
BARE_DAY = re.compile(rf"{DAY}{OF_YEAR}")
ONWARDS = re.compile(r" (?:onwards?|(?:to|until) (?:now|date))\b")


@dataclass(frozen=True)
class Found:
    end: int
    period: Period
    relation: Relation = "in"


@dataclass(frozen=True)
class Written:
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


class DateFinder:
    """`latest` is the last day that a date with no year can mean."""

    def __init__(self, text: str, now: datetime, latest: date) -> None:
        self._text, self._now, self._latest = text, now, latest

    def at(self, start: int) -> Found | None:
        try:
            return self._phrase(start)
        except (ValueError, OverflowError):
            raise Unclear(
                f"“{self._text[start:][:40]}” does not start with a real date or period.",
                "Write it like 1 March 2026 to 7 March 2026.",
            ) from None

    def _phrase(self, start: int) -> Found | None:
        lead = PREPOSITION.match(self._text, start)
        assert lead
        word, at = lead[1] or "", lead.end()
        if found := self._half(at) or self._end_of(at) or self._range(at, word) or self._week(at):
            return replace(found, relation=RELATIONS.get(word, "in") if word != "over" else "in")
        end, point = self._point(at)
        if point is None or word == "between":
            return None
        is_year = isinstance(point, Written) and point.month is None
        is_ago = self._text[:end].endswith("ago")
        if is_year and word in ("", "over", "up to", "within"):  # It may well be an amount.
            return None
        if word in ("more than", "less than") and not is_ago:
            return None
        relation = "in" if word == "over" and not is_ago else RELATIONS.get(word, "in")
        relation = "since" if lead[2] else relation
        if is_ago and isinstance(point, Calendar) and relation in ("before", "since"):
            point = Recent(unit=point.unit, count=point.ago)
        if onwards := ONWARDS.match(self._text, end):
            end, relation = onwards.end(), "since"
        return Found(end, self._period(point), relation)

    def _range(self, at: int, word: str) -> Found | None:
        end, first = self._point(at)
        if first is None and (day := BARE_DAY.match(self._text, at)):
            end, first = day.end(), Written(day=int(day["day"]))
        joint = TO.match(self._text, end)
        if first is None or not joint or ("and" in joint[0]) != (word == "between"):
            return None
        end, last = self._point(joint.end())
        day = BARE_DAY.match(self._text, joint.end())
        if last is None and day and isinstance(first, Written) and first.day and first.month:
            year = self._year(day["year"]) or first.year
            end, last = day.end(), Written(year, first.month, int(day["day"]))
        if last is None:
            return None
        if isinstance(first, Written) and first.day and not first.month:
            if not (isinstance(last, Written) and last.day):
                return None
            first = replace(first, month=last.month)
        if isinstance(first, Written) and first.year and isinstance(last, Written):
            last_dates = last.dates(first.dates(self._latest).first + timedelta(days=364))
        else:
            last_dates = Dates.of(self._period(last).bounds(self._now))
        opening = first.dates(last_dates.last) if isinstance(first, Written) else first
        if inclusive := INCLUSIVE.match(self._text, end):
            end = inclusive.end()
        return Found(end, Dates(first=opening.bounds(self._now)[0].date(), last=last_dates.last))

    def _end_of(self, at: int) -> Found | None:
        """Such as the first 3 days of March, or the last quarter of 2025."""
        part = END_OF.match(self._text, at)
        end, point = self._point(part.end()) if part else (at, None)
        if not part or point is None or part["unit"] in ("hour", "fortnight"):
            return None
        start, stop = self._period(point).bounds(self._now)
        length = LENGTHS[part["unit"]] * _count(part["count"])
        is_first = part["end"] == "first"
        return Found(end, Dates.of((start, start + length) if is_first else (stop - length, stop)))

    def _half(self, at: int) -> Found | None:
        """The halves of a month part after its 15th day."""
        half = HALF_OF.match(self._text, at)
        end, point = self._point(half.end()) if half else (at, None)
        if not half or point is None:
            return None
        start, stop = self._period(point).bounds(self._now)
        middles = {"month": start + timedelta(days=15), "year": start + LENGTHS["month"] * 6}
        if not (middle := middles.get(calendar_unit((start, stop)) or "")):
            raise ValueError("no such half")
        return Found(end, Dates.of((start, middle) if half["first"] else (middle, stop)))

    def _week(self, at: int) -> Found | None:
        week = WEEK_OF.match(self._text, at)
        end, point = self._point(week.end()) if week else (at, None)
        if not week or point is None:
            return None
        start = self._period(point).bounds(self._now)[0]
        if week["nth"]:
            start += LENGTHS["week"] * (ORDINALS[week["nth"]] - 1)
        elif week[0].endswith("of "):
            start = start_of("week", start)
        return Found(end, Dates.of((start, start + LENGTHS["week"])))

    def _period(self, point: Written | Period) -> Period:
        return point.dates(self._latest) if isinstance(point, Written) else point

    def _point(self, at: int) -> tuple[int, Written | Period | None]:
        matches = [re.compile(p).match(self._text, at) for p in ABSOLUTE + RELATIVE]
        match = max(filter(None, matches), key=lambda match: match.end(), default=None)
        if match is None:
            return at, None
        parts = {name: text for name, text in match.groupdict().items() if text}
        is_relative = match.re.pattern in RELATIVE
        return match.end(), self._relative(parts, match[0]) if is_relative else self._written(parts)

    def _year(self, text: str | None) -> int | None:
        if not text:
            return None
        if text.endswith("year"):
            return self._now.year - text.startswith("last")
        return int(text) if len(text) == 4 else 2000 + int(text[-2:])

    def _written(self, parts: dict[str, str]) -> Written:
        year = self._year(parts.get("year"))
        if "one" in parts:
            month, day = sorted((int(parts["one"]), int(parts["two"])))
            if day <= 12 and day != month:
                raise Unclear(
                    f"Is {parts['one']}/{parts['two']} the day and then the month, or the reverse?",
                    "Write the month as a word.",
                )
            return Written(year, month, day)
        if size := next((size for size in ("quarter", "half") if size in parts), parts.get("part")):
            months = 3 if size == "quarter" else 6
            nth = int(parts[size]) if size in parts else ORDINALS[parts["nth"]]
            return Written(year, (nth - 1) * months + 1, months=months)
        if not (name := parts.get("month")):
            return Written(year, months=12)
        month = int(name) if name.isdigit() else MONTHS.index(name[:3]) + 1
        if not month or int(parts.get("day", 1)) == 0:
            raise ValueError("no such date")
        return Written(year, month, int(parts["day"]) if "day" in parts else None)

    def _relative(self, parts: dict[str, str], text: str) -> Period:
        word = parts.get("word", "this")
        if word in ("today", "yesterday"):
            return Calendar(unit="day", ago=int(word == "yesterday"))
        if weekday := parts.get("weekday"):
            back = self._now.weekday() - WEEKDAYS.index(weekday.title())
            is_this_week = "word" in parts and word == "this"
            back = back if is_this_week else back % 7 or 7 * (word == "last")
            return Calendar(unit="day", ago=back)
        if word == "weekend":
            monday = start_of("week", self._now)
            return Dates.of((monday - timedelta(days=2), monday))
        initials = {"y": "year", "m": "month", "q": "quarter", "w": "week", "d": "day", "h": "hour"}
        name = parts.get("unit") or initials[parts.get("short", word)[0]]
        count = _count(parts.get("count"))
        if name == "fortnight":
            return Recent(unit="week", count=2 * count)
        if name == "hour":
            return Recent(unit="hour", count=count)
        unit = cast(Unit, name)
        if word == "ago" or word.startswith("before"):
            return Calendar(unit=unit, ago=count if word == "ago" else 2)
        # "Last week" is a calendar week, while "the last week" and "the past week" end today.
        if "count" in parts or word == "past" or text.startswith("the last"):
            return Recent(unit=unit, count=count)
        return Calendar(unit=unit, ago=int(word in ("last", "previous", "prior")))


def _count(written: str | None) -> int:
    if written == "couple of":
        return 2
    return int(written) if written and written.isdigit() else NUMBER_WORDS.get(written or "", 1)
