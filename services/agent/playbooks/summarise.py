"""What a colleague needs to take a ticket over, in five lines."""

from services.agent.flow import Move
from services.agent.playbooks.base import Job, Playbook, on_ticket
from services.agent.playbooks.writing import as_sentence, facts_shown
from services.events import Text
from services.tickets.account.model import LABELS, Fact

NOTHING_TRIED = f"**{LABELS['tried']}:** Nothing is recorded."

EXAMPLES = """
Summarise this ticket
    summarise(this)
Sum up INC0012345 for me
    summarise(INC0012345)
Give me the gist of this one
    summarise(this)
Recap what has happened here so far
    summarise(this)
TL;DR please
    summarise(this)
Summarize it in a few lines
    summarise(this)
Catch me up on this incident
    summarise(this)
What is this ticket about, in short?
    summarise(this)
"""


def steps(job: Job) -> Move:
    account = job.reader.account(
        "problem", "tried", "cause", "fix", "workaround", "next_step", "question"
    )
    tried = "; ".join(fact.text.rstrip(".") for fact in account.about("tried"))
    # A fix makes its workaround history.
    remedy = account.about("fix") or account.about("workaround")
    is_open = not job.reader.has_resolution
    waiting = account.about("question") if is_open and job.reader.is_reply_due(account) else []
    ahead = [*account.about("next_step"), *waiting]
    # The order says what such a ticket is about, and it need not have a fault, a cause or a fix.
    order = job.ticket.order_text
    problem = [] if order and not job.ticket.description else account.about("problem")
    lines = [
        (_line(problem), f"**{LABELS['problem']}:** {job.reader.title}"),
        (tried and f"**{LABELS['tried']}:** {as_sentence(tried)}", NOTHING_TRIED),
        (_line(account.about("cause")), f"**{LABELS['cause']}:** None was found."),
        (_line(remedy), f"**{LABELS['fix']}:** None was found."),
    ]
    told = [line or otherwise for line, otherwise in lines if line or not order]
    told.append(_line(ahead) or f"**{LABELS['next_step']}:** No step is recorded.")
    heading = f"**{job.reader.title}** [{job.ticket.number}] ({job.ticket.status})"
    text = "\n".join([heading, *(f"- {line}" for line in told), "", order]).strip()
    facts = [*problem, *account.about("tried", "cause"), *remedy, *ahead]
    return Move([Text(text=text), *facts_shown(job, facts)])


def _line(facts: list[Fact]) -> str:
    labels = dict.fromkeys(fact.label for fact in facts)
    parts = [
        " ".join([f"**{label}:**", *(as_sentence(it.text) for it in facts if it.label == label)])
        for label in labels
    ]
    return " ".join(parts)


PLAYBOOK = Playbook(
    name="summarise",
    title="Summarise",
    purpose="The problem, dead ends, cause, fix and next step, from the whole journal.",
    examples=EXAMPLES,
    steps=on_ticket(steps),
)
