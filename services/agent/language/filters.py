"""Reads which records a request is after. Words that fit no filter are searched for as text."""

import re
from calendar import monthrange
from collections.abc import Sequence
from datetime import date, timedelta

from services.agent.errors import ToolError
from services.agent.language.mentions import PERSON, PRIORITY, priorities
from services.text.numbers import with_digits
from services.text.tokens import STOP_WORDS

_TABLES = {
    "change_request": r"change (?:requests?|records?|tickets?)|changes",
    "problem": r"problem (?:records?|tickets?)|problems(?! with)",
    "sc_req_item": r"requested items?|ritms?|(?:service|catalog(?:ue)?) requests?",
}
_STATES = {
    "open": r"(?:not|\w+n't)(?: been| yet)* (?:resolved|closed|fixed)|unresolved|outstanding|active"
    r"|(?<!^)open|open(?! (?:my|the|a|up)\b)|backlog|ongoing",
    "In Progress": r"in progress|being worked on",
    "On Hold": r"on[ -]hold|pending",
    "Resolved": r"resolved?",
    "Closed": r"closed?",
    "Canceled": r"cancell?ed",
    "New": r"new",
}
_FILLER = """
show list find get give fetch retrieve pull bring display see view look looking search check count
tell want need like know many much number total every everything anything something up out now
right currently current still yet ever far got come came servicenow service-now system table ticket
tickets incident incidents record records case cases ones items issue issues mention mentions
mentioning mentioned contain contains containing regarding related relating concerning involving
talk opened logged raised created reported submitted assigned latest newest recent recently most
last first top state status description descriptions word team group queue open marked set sitting
there's what's let's i've i'm do don't us left around exist available work working since
"""
_NOT_SEARCHED = STOP_WORDS | set(_FILLER.split())
_WORKLOAD = re.compile(r"(?i)\b(?:queue|plate|workload|working on)\b")
_UNASSIGNED = (
    r"unassigned|(?:not|\w+n't)(?: been| yet)* assigned(?! to (?!any))"
    r"|(?:nobody|no 1) (?:\w+ )?(?:picked|owns)"
)
_SUBJECT = (
    r"(?:about(?! to\b)|regarding|mentions?|mentioning) (.+?)(?=\W*$|,| (?:that|which|opened|raised"
    r"|created|logged|assigned|from|since|with|are|is|today|yesterday|this|last"
    r"|in (?:the last|my))\b)"
)
_NEAR_BREACH = (
    r"(?:(?:near|nearing|close to|about to|at risk of) )(?:an? )?"
    r"(?:sla )?breach\w*(?: (?:their |its )?slas?)?"
)
_NEGATED = (
    r"(?:\bnot|n't|\bnon-?|\bexcept|\bexcluding|\bother than|\bwithout)(?: assigned| in)? *\|"
)
# Searching for these as words would give a count that looks right and is not.
_CONDITIONS = (
    r"\b(?:january|february|march|april|in may|june|july|august|september|october|november|december"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|weekend|quarter|ago|before|after|between|(?:19|20)\d\d|\d+/\d+|breach\w*|sla|overdue"
    r"|higher|lower|above|below|than|reopened|reassigned|updated|impact|urgency|per|average)\b"
)
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}


class _Request:
    """The words of a request that no filter has claimed yet."""

    def __init__(self, text: str) -> None:
        self.left = text

    def take(self, pattern: str, flags: int = re.I) -> re.Match[str] | None:
        if match := re.search(rf"\b(?:{pattern})\b", self.left, flags):
            self.left = f"{self.left[: match.start()]} | {self.left[match.end() :]}"
        return match


def read_filters(text: str, groups: Sequence[str], today: date) -> dict[str, object]:
    """The arguments of `find_records`."""
    request = _Request(with_digits(text.replace("\u2019", "'")))
    found: dict[str, object] = {}
    # What follows "about" is a subject, even if it has "new" or "open" in it.
    subject = request.take(_SUBJECT)
    if request.take(_NEAR_BREACH):
        found["near_breach"] = True
    if table := next((name for name, cue in _TABLES.items() if request.take(cue)), None):
        found["table"] = table
    if levels := priorities(request.left):
        if beyond := request.take(r"(?:or|and) (higher|above|worse|lower|below)"):
            less_urgent = beyond[1].lower() in ("lower", "below")
            edge = levels[0]
            levels = [n for n in "12345" if (n >= edge if less_urgent else n <= edge)]
        found["priority"] = ",".join(levels)
        request.left = PRIORITY.sub(" | ", request.left)
    states = [name for name, cue in _STATES.items() if request.take(cue)]
    event = (
        "starts" if table == "change_request" and request.take("scheduled|planned") else "opened"
    )
    if (period := _period(request, today)) and states in (["Resolved"], ["Closed"]):
        event, states = "resolved", []  # Most of what was resolved then has been closed since.
    if event == "starts":
        period = _ahead(period, text, today)
    found |= {f"{event}_{end}": day.isoformat() for end, day in period.items()}
    found |= _people(request, groups)
    if "open" in states and set(states) & {"New", "In Progress", "On Hold"}:
        states.remove("open")
    is_workload = _WORKLOAD.search(text) or found.get("assigned_to") == "nobody"
    if states or (is_workload and not period):
        found["state"] = ",".join(states) or "open"
    if re.search(_NEGATED, request.left, re.I):
        raise ToolError("A list cannot leave things out.", "Say which records it should have.")
    if unread := re.search(_CONDITIONS, request.left, re.I):
        raise ToolError(
            f"“{unread[0].strip()}” is a condition that a list cannot apply.",
            "Use dates like 2026-03-01 or “last week”, or ask in Analyze.",
        )
    if count := request.take(
        r"(?:top|first|last|latest|newest) (\d+)|(\d+) (?:most|latest|newest)"
    ):
        found["limit"] = max(int(count[1] or count[2]), 1)
    if request.take("oldest"):
        found["oldest_first"] = True
    if category := request.take(r"(?:in )?(?:the )?(?:(\w+) category|category (?:is )?(\w+))"):
        found["category"] = category[1] or category[2]
    left = re.findall(r"\w(?:[\w'.-]*\w)?", f"{subject[1] if subject else ''} {request.left}")
    if searched := [word for word in left if word.lower() not in _NOT_SEARCHED]:
        found["text"] = " ".join(searched)
    return found


def _people(request: _Request, groups: Sequence[str]) -> dict[str, object]:
    found: dict[str, object] = {}
    if request.take(_UNASSIGNED):
        found["assigned_to"] = "nobody"
    if request.take(r"(?:my|our) (?:team|group)s?(?:'s)?"):
        found["assignment_group"] = "mine"
    for group in sorted(groups, key=len, reverse=True):
        # "Network incidents" may be about the network; "the Network team" is a group.
        name = re.escape(group)
        named = rf"{name}(?:'s)? (?:team|group|queue)|(?:assigned to|group|with) (?:the )?{name}"
        if request.take(f"{named}|{name}" if " " in group else named):
            found["assignment_group"] = group
            break
    if request.take(r"assigned to (?:me|myself)|my (?:queue|plate|list)|(?:am i|i am|i'm) working"):
        found["assigned_to"] = "me"
    elif request.take(r"my|mine|(?:do|did|have) i|i (?:have|opened|raised|logged|own)"):
        found["mine"] = True
    elif person := request.take(
        rf"(?i:assigned to|owned by) ({PERSON}|[a-z.]+(?: [a-z]+(?=\W*$))?)", 0
    ) or request.take(rf"({PERSON}) (?:is )?working on", 0):
        found["assigned_to"] = person[1]
    if caller := request.take(
        rf"(?i:by|from|caller(?: is)?) ({PERSON})"
        rf"|(?:did|has) ({PERSON}) (?:raise|report|log|open)\w*"
        rf"|([A-Z][a-z]+(?: [A-Z][a-z]+)?)(?<!What)(?<!There)'s|for (?=\S+ [A-Z])({PERSON})",
        0,
    ):
        name = next(group for group in caller.groups() if group)
        found["caller"] = re.sub(rf"^(?i:{'|'.join(_NOT_SEARCHED)}) ", "", name)
    return found


def _ahead(period: dict[str, date], text: str, today: date) -> dict[str, date]:
    """Nothing was opened in the future, but plans lie there, so "this week" needs an end."""
    ends = {
        "today": today,
        "this week": today + timedelta(6 - today.weekday()),
        "this month": today.replace(day=monthrange(today.year, today.month)[1]),
    }
    end = next((day for words, day in ends.items() if words in text.lower()), None)
    return (period or {"from": today}) | ({"until": end} if end else {})


def _period(request: _Request, today: date) -> dict[str, date]:
    """`from` and `until` are both included."""
    monday, first = today - timedelta(today.weekday()), today.replace(day=1)
    yesterday, last_month = today - timedelta(1), first - timedelta(1)
    if span := request.take(
        r"(older than|more than|last|past) (\d{1,3}|a) (hour|day|week|month|year)s?(?: old| ago)?"
    ):
        count = 1 if span[2] == "a" else int(span[2])
        days = count * _DAYS[span[3].lower()] if span[3].lower() in _DAYS else -(-count // 24)
        return {"until" if "than" in span[1] else "from": today - timedelta(days)}
    if dated := request.take(r"(since|from|on|until) (\d{4}-\d\d-\d\d)"):
        try:
            day = date.fromisoformat(dated[2])
        except ValueError as error:
            raise ToolError(f"{dated[2]} is not a date.") from error
        ends = {"on": ["from", "until"], "until": ["until"]}.get(dated[1].lower(), ["from"])
        return dict.fromkeys(ends, day) | _period(request, today)
    named = {
        r"today|this (?:morning|afternoon)": {"from": today},
        r"since yesterday|overnight|last night": {"from": yesterday},
        r"yesterday": {"from": yesterday, "until": yesterday},
        r"tomorrow": {"from": today + timedelta(1), "until": today + timedelta(1)},
        r"next week": {"from": monday + timedelta(7), "until": monday + timedelta(13)},
        r"this week": {"from": monday},
        r"(?:the last|past) week": {"from": today - timedelta(7)},
        r"last week": {"from": monday - timedelta(7), "until": monday - timedelta(1)},
        r"this month": {"from": first},
        r"(?:the last|past) month": {"from": today - timedelta(30)},
        r"last month": {"from": last_month.replace(day=1), "until": last_month},
        r"this year": {"from": first.replace(month=1)},
    }
    return next((period for cue, period in named.items() if request.take(cue)), {})
