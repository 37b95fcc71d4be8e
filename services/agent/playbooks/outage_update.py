"""A plain notice for all staff. Code gives the status, the times and the count."""

from datetime import datetime

from langchain_core.messages import HumanMessage

from services.agent.flow import Move
from services.agent.playbooks.base import Job, Playbook, on_ticket
from services.agent.playbooks.writing import (
    RULES,
    as_lines,
    as_sentence,
    facts_shown,
    screened,
    without_unsupported,
    write,
)
from services.events import Text
from services.tickets.impact import began, ended, other_reports

PROMPT = """\
An IT fault: {title}
{facts}

Tell all staff what {tense} not working for them, in one plain sentence with no jargon. {more} \
{rules}"""
BARE = "Give no cause, time, advice or apology."
IN_FULL = (
    "Say from when to when, if the facts do. If they give something that all who were hit must do, "
    "say it in one more sentence. Give no cause or apology."
)

EXAMPLES = """
Write an outage update
    outage_update(this)
Draft a notice for all staff about this
    outage_update(this)
I need something to post company-wide about INC0012345
    outage_update(INC0012345)
Word a service status message for the intranet
    outage_update(this)
comms for everyone on this outage please
    outage_update(this)
Prepare the all-clear announcement
    outage_update(this)
write a broadcast saying its down
    outage_update(this)
Störungsmeldung an alle Mitarbeiter entwerfen
    outage_update(this)
"""


def steps(job: Job) -> Move:
    servicenow, record = job.desk.servicenow, job.reader.record
    account = job.reader.account("problem", "fix", "workaround")
    others, end = other_reports(job.desk, record), ended(record)

    def at(moment: datetime) -> str:
        return f"{moment.astimezone(servicenow.zone):%A %d %B, %H:%M %Z}"

    # A small model would make advice up.
    in_full = job.desk.models.profile.writes_prose
    news = job.reader.account("answer").facts if in_full else []
    known = screened(job, as_lines([*account.about("problem"), *news]), "anyone", is_final=False)
    prompt = PROMPT.format(
        title=job.reader.title,
        facts=known,
        tense="was" if end else "is",
        more=IN_FULL if in_full else BARE,
        rules=RULES,
    )
    effect = without_unsupported(write(job, [HumanMessage(prompt)], max_tokens=60), prompt)
    lines = [effect or as_sentence(job.reader.title)]
    if start := began(record, others):
        lines.append(f"It was first reported on {at(start)}.")
    if others:
        lines.append(f"We have had {len(others) + 1} reports.")
    workarounds = [] if end or account.first("fix") else account.about("workaround")
    if end:
        status = f"It was resolved on {at(end)}. If it still happens to you, please tell us."
    elif account.first("fix"):
        status = "A fix is in place, and we are checking that it holds."
    else:
        status = "We are working on it. There is no need to report it again."
    stopgap = [f"Meanwhile: {as_sentence(fact.text)}" for fact in workarounds]
    # A title is often one caller's own words, which do not suit a notice.
    subject = record.label("business_service") or record.label("cmdb_ci") or job.reader.title
    parts = [f"{'Resolved' if end else 'Outage'}: {subject}", " ".join(lines), status, *stopgap]
    text = screened(job, "\n\n".join(parts), "anyone")
    text += f"\n\nService Desk, {at(datetime.now(servicenow.zone))} ({record.number})"
    return Move([Text(text=text), *facts_shown(job, account.facts + news)])


PLAYBOOK = Playbook(
    name="outage_update",
    title="Outage update",
    purpose="A plain notice for all staff.",
    examples=EXAMPLES,
    steps=on_ticket(steps),
    is_rare=True,
)
