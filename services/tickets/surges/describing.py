"""From a cluster of tickets to a surge as people see it, with its parent and its likely causes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from services.events import Source
from services.servicenow.instance import ServiceNow
from services.servicenow.records import Record
from services.tickets.surges import wording
from services.tickets.surges.arrivals import Arrivals
from services.tickets.surges.detector import ALIKE, SAME_TROUBLE, Cluster
from services.tickets.surges.related import Subject, read_related
from services.tickets.surges.usual import Usual


@dataclass(frozen=True)
class Surge:
    title: str
    sentence: str
    numbers: list[str]
    """Oldest first."""
    parent: str
    """The incident to link the others under. It may be an earlier one, outside `numbers`."""
    unlinked: list[str]
    """The open ones that have no parent yet."""
    shared: list[str]
    changes: list[Source]
    problems: list[Source]
    major_incidents: list[Source]
    notes: list[str] = field(default_factory=list)
    """For people: what could not be looked at."""


def describe(
    servicenow: ServiceNow,
    clusters: Sequence[Cluster],
    records: Mapping[str, Record],
    majors: Arrivals,
    usual: Usual,
) -> list[Surge]:
    """One for each cluster. `records` are by number."""

    def source(record: Record) -> Source:
        url = servicenow.link(record.table, record.sys_id)
        return Source(number=record.number, title=record.title, url=url)

    subjects = [Subject.of([records[number] for number in each.numbers]) for each in clusters]
    related, surges = read_related(servicenow, subjects), []
    for cluster, subject in zip(clusters, subjects, strict=True):
        numbers, tickets = cluster.numbers, cluster.members.tickets
        scores = majors.similarities(cluster.members, usual.baseline.sample).mean(axis=1)
        fits = {each.number: fit for each, fit in zip(majors.tickets, scores, strict=True)}
        same = [each for each, fit in fits.items() if each in numbers or fit >= SAME_TROUBLE]
        waiting = [records[each] for each in numbers if records[each].is_open]
        parent = _parent(waiting, same)
        loose = [each.number for each in waiting if not each.value("parent_incident")]
        title, is_quoted = wording.title_of(cluster.members)
        about = f"“{title}”" if is_quoted else title
        surge = Surge(
            title=title,
            sentence=wording.sentence(tickets, about, usual.per_day(cluster.precedents)),
            numbers=numbers,
            parent=parent,
            unlinked=[each for each in loose if each != parent],
            shared=wording.shared_by(tickets, usual.baseline.term_shares),
            changes=[source(each) for each in related.changes if subject.follows(each)],
            problems=[source(each) for each in related.problems if subject.is_known_as(each)],
            major_incidents=[
                source(records[each])
                for each, fit in fits.items()
                if each in same or fit >= ALIKE or subject.is_on(records[each])
            ],
            notes=related.notes,
        )
        surges.append(surge)
    return surges


def _parent(waiting: list[Record], majors: list[str]) -> str:
    """The one that people have begun to use, else a P1 on the same trouble, else the oldest."""
    if chosen := Counter(filter(None, (each.label("parent_incident") for each in waiting))):
        return chosen.most_common(1)[0][0]
    return majors[0] if majors else waiting[0].number
