"""Reads dates and periods: each one in a message, or the one that a model wrote."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import get_args

from services.text.dates import (
    COUNT,
    DAY,
    MONTHS,
    NTH,
    OF_YEAR,
    ORDINALS,
    UNIT,
    WEEKDAY,
    WEEKDAYS,
    PartialDate,
    count_of,
    date_at,
    length_of,
    year_of,
)
from services.text.periods import (
    LENGTHS,
    BadPeriod,
    Calendar,
    Dates,
    Interval,
    Period,
    Recent,
    Relation,
    Unit,
    calendar_unit,
    checked_bounds,
    start_of,
)
from services.text.tokens import fold_letters

RELATIONS: dict[str, Relation] = {"since": "since", "starting": "since", "on or after": "since"}
RELATIONS |= {"after": "after", "later than": "after", "before": "before", "prior to": "before"}
RELATIONS |= {"earlier than": "before", "on or before": "until", "up to": "until"}
RELATIONS |= {"until": "until", "till": "until", "up until": "until", "by the end of": "until"}
RELATIONS |= {"up to and including": "until"}
RELATIONS |= {"more than": "before", "over": "before", "less than": "since"}
PREPOSITION = re.compile(
    rf"(?:({'|'.join(sorted(RELATIONS, key=len, reverse=True))}|in|on|during|within|for|from"
    r"|between|throughout) )?"
)
EDGE = re.compile(r"(?:the )?(?:(?P<start>start|beginning)|end) (?:of )?")
WEEK_OF = re.compile(rf"(?:the )?(?:{NTH} )?week (?:of|starting|beginning|commencing) ")
END_OF = re.compile(rf"(?:the )?(?P<end>first|last) (?:{COUNT} )?{UNIT} (?:of|in) ")
HALF_OF = re.compile(r"(?:the )?(?:(?P<first>first|1st)|second|2nd|last|latter) half (?:of )?")
INCLUSIVE = re.compile(r",? \(?inclusive\b")
TO = re.compile(r" ?(?:-|\b(?:to|through|thru|until|till|and)\b) ?")
BARE_DAY = re.compile(rf"{DAY}{OF_YEAR}")
ONWARDS = re.compile(r" (?:onwards?|(?:to|until) (?:now|date))\b")
AGE = re.compile(rf"(?:(?P<older>older)|newer|younger) than {COUNT} {UNIT}")
LENGTH = re.compile(
    r"(?:(?P<longer>over|(?:more|longer) than|at least) |(?:in|for|within|less than) )?"
    rf"(?P<length>{COUNT}[ -]?(?:{UNIT}|[hd]))"
)
ON_WEEKDAY = re.compile(rf"(?:on )?{WEEKDAY}")
# Not inside a code, a version or an address, such as PC-2026-03 or 10.20.30.4.
WORD_START = re.compile(r"(?<![\w.:/@#-])\w")
GOES_ON = re.compile(r"[.:/@-]\w|\w")
HOW_TO_WRITE = "Write it like “last 2 hours”, “March 2026” or 2026-03-01..2026-03-31."


@dataclass(frozen=True)
class PeriodMatch:
    """The text from `start` to `end` means a time in, since, after, before or until `period`."""

    start: int
    end: int
    period: Period
    relation: Relation = "in"


def find_periods(text: str, now: datetime) -> list[PeriodMatch]:
    """Each date or period in a message. What only looks like one is passed over."""
    reader = PeriodReader(text, now)
    found: list[PeriodMatch] = []
    for word in WORD_START.finditer(text):
        if found and word.start() < found[-1].end:
            continue
        try:
            match = reader.at(word.start())
        except BadPeriod:
            continue
        if match and not GOES_ON.match(text, match.end):
            written = text[match.start : match.end].rstrip(".")
            # Alone, a month of three letters is as likely a verb or a name: "may", "Jan".
            found += [match] * (len(written) > 3 or written[:3].lower() not in MONTHS)
    return found


def read_period(text: str, now: datetime, latest: date | None = None) -> PeriodMatch:
    """All of `text` as one period, or `BadPeriod`. Either end of `first..last` may be left out.

    A bare length, such as "3 days", is the last so many, and "over 3 days" the time before them.
    """
    phrase = " ".join(text.replace("_", " ").split())
    if length := LENGTH.fullmatch(phrase.lower()):
        phrase = f"{'before ' if length['longer'] else ''}the last {length['length']}"
    if ".." in phrase:
        first, _, last = (end.strip() for end in phrase.partition(".."))
        open_ended = f"since {first}" if first else f"until {last}"
        phrase = f"{first} to {last}" if first and last else open_ended
    for each in (phrase, f"in {phrase}"):  # A year alone needs its preposition.
        match = PeriodReader(each, now, latest).at(0)
        if match and match.end == len(each):
            return replace(match, start=0, end=len(text))
    raise BadPeriod(f"“{text}” is not a date or a period.", HOW_TO_WRITE)


def _at_the_edge(preposition: str, is_start: bool) -> Relation | None:
    """The relation to a whole period: since the end of March is after March."""
    relation = RELATIONS.get(preposition)
    if relation in ("since", "after") or (preposition == "from" and is_start):
        return "since" if is_start else "after"
    return relation and ("before" if is_start else "until")


class PeriodReader:
    """`now` is in the user's zone. `latest` is the last day that a date with no year can mean."""

    def __init__(self, text: str, now: datetime, latest: date | None = None) -> None:
        self._text, self._latest = fold_letters(text), latest or now.date()
        self._moment = now.replace(microsecond=0)
        self._now = self._moment.replace(tzinfo=None)

    def at(self, start: int) -> PeriodMatch | None:
        """The age, period or weekday that starts here, with its preposition."""
        try:
            match = self._age(start) or self._phrase(start) or self._weekday(start)
        except (ValueError, OverflowError):
            raise BadPeriod(
                f"“{self._text[start:][:40]}” does not start with a real date or period.",
                HOW_TO_WRITE,
            ) from None
        if match:
            checked_bounds(match.period, self._now)
        return match and replace(match, start=start)

    def _age(self, at: int) -> PeriodMatch | None:
        if not (age := AGE.match(self._text, at)):
            return None
        then = self._now - length_of(age["unit"], count_of(age["count"]))
        relation: Relation = "before" if age["older"] else "since"
        return PeriodMatch(at, age.end(), Interval(start=then, end=then), relation)

    def _weekday(self, at: int) -> PeriodMatch | None:
        if not (day := ON_WEEKDAY.match(self._text, at)):
            return None
        back = (self._now.weekday() - WEEKDAYS.index(day["weekday"].title())) % 7
        return PeriodMatch(at, day.end(), Calendar(unit="day", ago=back))

    def _phrase(self, start: int) -> PeriodMatch | None:
        lead = PREPOSITION.match(self._text, start)
        assert lead
        word, at = lead[1] or "", lead.end()
        edge = EDGE.match(self._text, at)
        at_edge = edge and _at_the_edge(word, is_start=bool(edge["start"]))
        at = edge.end() if edge and at_edge else at
        if found := self._half(at) or self._end_of(at) or self._range(at, word) or self._week(at):
            if word in ("over", "from"):
                return replace(found, relation="in")
            return replace(found, relation=at_edge or RELATIONS.get(word, "in"))
        end, point = self._point(at)
        if point is None or word == "between":
            return None
        is_year = isinstance(point, PartialDate) and point.month is None
        is_ago = self._text[:end].endswith("ago")
        if is_year and word in ("", "over", "up to", "within"):  # It may well be an amount.
            return None
        if word in ("more than", "less than") and not is_ago:
            return None
        relation = "in" if word == "over" and not is_ago else RELATIONS.get(word, "in")
        relation = at_edge or relation
        if is_ago and isinstance(point, Calendar) and relation in ("before", "since"):
            point = Recent(unit=point.unit, count=point.ago)
        if isinstance(point, Interval) and point.start == point.end and relation == "in":
            relation = "since"  # Nothing lies inside an instant.
        if onwards := ONWARDS.match(self._text, end):
            end, relation = onwards.end(), "since"
        return PeriodMatch(at, end, self._period(point), relation)

    def _range(self, at: int, word: str) -> PeriodMatch | None:
        end, first = self._point(at)
        if first is None and (day := BARE_DAY.match(self._text, at)):
            end, first = day.end(), PartialDate(day=int(day["day"]))
        joint = TO.match(self._text, end)
        if first is None or not joint or ("and" in joint[0]) != (word == "between"):
            return None
        end, last = self._point(joint.end())
        day = BARE_DAY.match(self._text, joint.end())
        if last is None and day and isinstance(first, PartialDate) and first.day and first.month:
            year = year_of(day["year"], self._now) or first.year
            end, last = day.end(), PartialDate(year, first.month, int(day["day"]))
        if last is None:
            return None
        if isinstance(first, Interval) or isinstance(last, Interval):
            start, stop = (self._period(each).bounds(self._now) for each in (first, last))
            return PeriodMatch(at, end, Interval(start=start[0], end=stop[1]))
        if isinstance(first, PartialDate) and first.day and not first.month:
            if not (isinstance(last, PartialDate) and last.day):
                return None
            first = replace(first, month=last.month)
        if isinstance(first, PartialDate) and first.year and isinstance(last, PartialDate):
            last_dates = last.dates(first.dates(self._latest).first + timedelta(days=364))
        else:
            last_dates = Dates.of(self._period(last).bounds(self._now))
        opening = first.dates(last_dates.last) if isinstance(first, PartialDate) else first
        if inclusive := INCLUSIVE.match(self._text, end):
            end = inclusive.end()
        return PeriodMatch(
            at, end, Dates(first=opening.bounds(self._now)[0].date(), last=last_dates.last)
        )

    def _end_of(self, at: int) -> PeriodMatch | None:
        """Such as the first 3 days of March, or the last quarter of 2025."""
        part = END_OF.match(self._text, at)
        end, point = self._point(part.end()) if part else (at, None)
        if not part or point is None or part["unit"] not in get_args(Unit):
            return None
        start, stop = self._period(point).bounds(self._now)
        length = LENGTHS[part["unit"]] * count_of(part["count"])
        is_first = part["end"] == "first"
        return PeriodMatch(
            at, end, Dates.of((start, start + length) if is_first else (stop - length, stop))
        )

    def _half(self, at: int) -> PeriodMatch | None:
        """The halves of a month part after its 15th day."""
        half = HALF_OF.match(self._text, at)
        end, point = self._point(half.end()) if half else (at, None)
        if not half or point is None:
            return None
        start, stop = self._period(point).bounds(self._now)
        middles = {"month": start + timedelta(days=15), "year": start + LENGTHS["month"] * 6}
        if not (middle := middles.get(calendar_unit((start, stop)) or "")):
            raise ValueError("no such half")
        return PeriodMatch(at, end, Dates.of((start, middle) if half["first"] else (middle, stop)))

    def _week(self, at: int) -> PeriodMatch | None:
        week = WEEK_OF.match(self._text, at)
        end, point = self._point(week.end()) if week else (at, None)
        if not week or point is None:
            return None
        start = self._period(point).bounds(self._now)[0]
        if week["nth"]:
            start += LENGTHS["week"] * (ORDINALS[week["nth"]] - 1)
        elif week[0].endswith("of "):
            start = start_of("week", start)
        return PeriodMatch(at, end, Dates.of((start, start + LENGTHS["week"])))

    def _period(self, point: PartialDate | Period) -> Period:
        return point.dates(self._latest) if isinstance(point, PartialDate) else point

    def _point(self, at: int) -> tuple[int, PartialDate | Period | None]:
        return date_at(self._text, at, self._moment)
