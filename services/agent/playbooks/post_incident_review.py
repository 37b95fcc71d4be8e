"""What happened, when, why, and what is left to do. Code computes the times and counts."""

from datetime import UTC, datetime

from services.agent.flow import Move
from services.agent.playbooks.base import Job, Playbook, on_ticket
from services.agent.playbooks.writing import as_sentence, facts_shown, heading_of
from services.agent.ticket_text import ticket_of
from services.events import Text
from services.servicenow.errors import Forbidden
from services.servicenow.records import Record, format_time
from services.tickets.account.model import LABELS, Account, Fact, Topic
from services.tickets.impact import RelatedChange, began, children_of, ended, related_changes
from services.tickets.slas import length_text
from services.tickets.surroundings import linked_problem, start_of_change

EXAMPLES = """
Write the post-incident review
    post_incident_review(this)
PIR for INC0012345 please
    post_incident_review(INC0012345)
Draft a postmortem of this outage
    post_incident_review(this)
I need the major incident report with a timeline
    post_incident_review(this)
lessons learned write-up for this one
    post_incident_review(this)
Put together the RCA document
    post_incident_review(this)
give me a timeline of what happened here
    post_incident_review(this)
rédige le post-mortem de cet incident
    post_incident_review(this)
"""


def steps(job: Job) -> Move:
    servicenow, record, now = job.desk.servicenow, job.reader.record, datetime.now(UTC)
    account = job.reader.account("problem", "tried", "cause", "workaround", "fix")
    children = children_of(servicenow, record)
    try:
        changes, no_change = related_changes(servicenow, record, now), "None was found."
    except Forbidden as error:
        changes, no_change = [], error.cause
    next_steps = job.reader.next_steps()

    def row(each: Record) -> str:
        return ticket_of(servicenow, each).row

    sections = {
        "What happened": [*_facts(account, "problem"), _duration(job, children, now)],
        "Cause and fix": [
            *(_facts(account, "cause") or [f"- **{LABELS['cause']}:** None was found."]),
            *_facts(account, "workaround"),
            *(_facts(account, "fix") or [f"- **{LABELS['fix']}:** None was found."]),
        ],
        "Timeline": _timeline(job, account, children, changes),
        f"Child tickets ({len(children)})": [*map(row, children)] or ["None."],
        "Related change": [f"{row(it.change)}, {it.relation}" for it in changes] or [no_change],
        "Open actions": _open_actions(job, next_steps, children) or ["None was found."],
    }
    parts = ["\n".join([f"### {heading}", *lines]) for heading, lines in sections.items()]
    title = f"**Post-incident review: {job.reader.title}** [{record.number}]"
    return Move(
        [Text(text="\n\n".join([title, *parts])), *facts_shown(job, account.facts + next_steps)]
    )


def _facts(account: Account, topic: Topic) -> list[str]:
    return [f"- **{fact.label}:** {as_sentence(fact.text)}" for fact in account.about(topic)]


def _duration(job: Job, children: list[Record], now: datetime) -> str:
    start, end = began(job.reader.record, children), ended(job.reader.record)
    if not start:
        return "- **Duration:** Unknown, as this account cannot read when it was opened."
    until = "from the first report to the resolution" if end else "so far, and it is not resolved"
    return f"- **Duration:** {length_text((end or now) - start)} {until}."


def _timeline(
    job: Job, account: Account, children: list[Record], changes: list[RelatedChange]
) -> list[str]:
    record = job.reader.record
    events = [
        (start_of_change(it.change), f"{it.change.number} was due to start.") for it in changes
    ]
    events.append((record.time("opened_at"), f"{record.number} was opened."))
    ends = dict(zip(("first", "last"), children[:1] + children[1:][-1:], strict=False))
    events += [
        (child.time("opened_at"), f"The {which} child, {child.number}, was opened.")
        for which, child in ends.items()
    ]
    facts = account.about("tried", "cause", "workaround", "fix")
    # An attempt is known to have failed only at its last entry.
    events += [
        (it.passages[-1 if it.topic == "tried" else 0].time, f"{it.label}: {as_sentence(it.text)}")
        for it in facts
    ]
    events.append((ended(record), f"{record.number} was resolved."))
    dated = sorted(((time, text) for time, text in events if time), key=lambda event: event[0])
    return [f"- {format_time(time, job.desk.servicenow.zone)}: {text}" for time, text in dated]


def _open_actions(job: Job, next_steps: list[Fact], children: list[Record]) -> list[str]:
    zone = job.desk.servicenow.zone
    lines = [
        f"- {as_sentence(fact.text)} ({heading_of(fact.passages[-1], zone)})" for fact in next_steps
    ]
    try:
        linked = [
            *children,
            *filter(None, [linked_problem(job.desk.servicenow, job.reader.record)]),
        ]
    except Forbidden as error:
        linked, lines = children, [*lines, f"- {error.cause}"]
    still_open = [it.number for it in linked if it.is_open]
    return lines + [f"- Still open: {', '.join(still_open)}."] * bool(still_open)


PLAYBOOK = Playbook(
    name="post_incident_review",
    title="Post-incident review",
    purpose="The timeline, duration, child tickets, related change, cause and open actions.",
    examples=EXAMPLES,
    steps=on_ticket(steps),
    is_rare=True,
)
