"""A year of incidents: everyday trouble, one outage and the work that is open today."""

from dataclasses import replace
from datetime import datetime, timedelta
from random import Random

from demo.data import schedule, stories
from demo.data.company import MONITORING, Company, Person
from demo.data.stories import OpenWork
from demo.data.ticket import Report, Ticket
from demo.data.troubles import Trouble, troubles
from demo.data.values import flag, read_toml
from demo.schema import RESTRICTED

FIRST_NUMBER = 10001
OUTAGE = "sign-on-outage"
_EVERYDAY_COUNT = 1940
_OUTAGE_REPORTS = 36
_OUTAGE_LENGTH = timedelta(hours=3, minutes=10)
_REPEAT_WITHIN = timedelta(days=45)
# The weights of priorities 1 to 5.
_PRIORITIES = {
    "minor": (0, 0, 10, 55, 35),
    "person": (0, 3, 40, 50, 7),
    "urgent": (0, 45, 55, 0, 0),
    "team": (5, 27, 53, 15, 0),
    "site": (85, 15, 0, 0, 0),
}
_DEPARTMENTS = {
    "SmartCool Cloud": ("Customer Care",),
    "Warehouse System": ("Logistics",),
    "Warehouse Database": ("Logistics",),
    "CRM": ("Sales",),
    "SAP ERP": ("Finance", "Procurement", "Logistics", "Sales"),
}


def outage_start(now: datetime) -> datetime:
    return schedule.tuesday_before(now - timedelta(days=45))


def make_tickets(random: Random, company: Company, now: datetime) -> list[Ticket]:
    """Every incident, numbered in the order of opening."""
    planned: list[tuple[Report, OpenWork | None]] = [
        *((report, None) for report in _everyday_reports(random, company, now)),
        *((report, None) for report in _outage_reports(random, company, outage_start(now))),
        *_backlog(company, now),
    ]
    planned.sort(key=lambda entry: entry[0].opened)
    tickets: list[Ticket] = []
    latest: dict[tuple[str, str], Ticket] = {}
    major: Ticket | None = None
    for number, (report, open_work) in enumerate(planned, FIRST_NUMBER):
        ticket = Ticket(f"INC{number:07}", report, company, now)
        if open_work:
            stories.still_open(ticket, company, open_work)
        elif report.trouble.name == OUTAGE:
            major = major or ticket
            stories.outage(ticket, company, major, major.report.opened + _OUTAGE_LENGTH)
        else:
            stories.everyday(ticket, company)
        key = (report.caller.name, report.trouble.name)
        if key in latest:
            _mention_earlier(ticket, latest[key])
        if report.trouble.restricted:
            ticket.row[RESTRICTED] = flag(True)
        latest[key] = ticket
        tickets.append(ticket)
    return tickets


def _everyday_reports(random: Random, company: Company, now: datetime) -> list[Report]:
    kinds = list(troubles().values())
    drawn = random.choices(kinds, [kind.weight for kind in kinds], k=_EVERYDAY_COUNT)
    moments = schedule.arrivals(random, now, _EVERYDAY_COUNT)
    return [
        Report(
            opened,
            trouble,
            _caller(random, company, trouble),
            random.choices(range(1, 6), _PRIORITIES[trouble.scope])[0],
        )
        for opened, trouble in zip(moments, drawn, strict=True)
    ]


def _caller(random: Random, company: Company, trouble: Trouble) -> Person:
    if trouble.monitored:
        return MONITORING
    departments = ("People",) if trouble.restricted else _DEPARTMENTS.get(trouble.ci)
    return random.choice(
        [
            person
            for person in company.callers
            if not departments or person.department in departments
        ]
    )


def _outage_reports(random: Random, company: Company, start: datetime) -> list[Report]:
    first, *others = random.sample(company.callers, _OUTAGE_REPORTS + 1)
    major = Report(start, troubles()[OUTAGE], first, 1, read_toml("tasks.toml")["outage"]["title"])
    return [
        major,
        *(
            replace(
                major,
                opened=start + timedelta(seconds=int(random.triangular(120, 9000, 900))),
                caller=caller,
                priority=random.choice([2, 2, 3]),
                title="",
            )
            for caller in others
        ),
    ]


def _backlog(company: Company, now: datetime) -> list[tuple[Report, OpenWork]]:
    entries = [OpenWork(**entry) for entry in read_toml("backlog.toml")["incident"]]
    return [
        (
            Report(
                now - timedelta(seconds=round(work.hours * 3600)),
                troubles()[work.trouble],
                company.people[work.caller],
                work.priority,
                work.title,
            ),
            work,
        )
        for work in entries
    ]


def _mention_earlier(ticket: Ticket, earlier: Ticket) -> None:
    resolved = earlier.row.get("resolved_at")
    if not resolved or ticket.report.trouble.monitored:
        return
    if timedelta() < ticket.report.opened - datetime.fromisoformat(resolved) < _REPEAT_WITHIN:
        ticket.row["description"] += "\n\n" + ticket.words.line("repeat", earlier=earlier.number)
