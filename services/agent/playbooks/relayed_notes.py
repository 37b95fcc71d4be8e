"""A small model's reply: each work note is reworded for the caller by itself, and checked."""

import re
from collections.abc import Sequence

from langchain_core.messages import HumanMessage

from services.agent.playbooks.base import Job
from services.agent.playbooks.writing import RULES, screened, without_unsupported, write
from services.control import emit
from services.events import Notice, Progress
from services.models.few_shot import few_shot_prompt
from services.servicenow.tables import caller_field
from services.text.sentences import sentences
from services.tickets.account.model import Fact

RELAYING = f"""\
Reword each work note for the caller, as “you”, in plain, polite English. Keep its facts, \
figures and advice. Leave out tests, names and what only concerns the desk. Add nothing. {RULES}"""
NOTE = "Note on {0}'s ticket: {1}\nTo {0}:"
RELAYED = (
    (
        "Ana",
        "nb her old mail is not gone, sits in Online Archive in the left pane. search only finds "
        "it w/ scope = All Mailboxes. Tom checked 3 folders",
        "Your old mail is not lost: it is in Online Archive, in the left pane. To search it, set "
        "the scope to All Mailboxes.",
    ),
    (
        "Lee",
        "supplier (Jo) to report on case 5521 by Tues, leave open till then. think its their cert "
        "but unproven. Im off tmrw",
        "We suspect the supplier's certificate, but that is not confirmed yet. We expect to hear "
        "from them by Tuesday.",
    ),
    (
        "Ines",
        "Fix: put tray 2 back on card stock, 5 test cards fine. blank cards undamaged, can go back "
        "in hopper",
        "We have put tray 2 back on card stock. The blank cards are not damaged, so you can put "
        "them back in the hopper.",
    ),
    (
        "Karl",
        "he still hasnt returned the spare token, due 30th, no form needed. remind him + close",
        "Please bring the spare token back by the 30th. No form is needed.",
    ),
    (
        "Sam",
        "fyi Sam cant edit on archive share, read only for all per owner. needs a change -> he "
        "mails records@. not told yet",
        "The archive share is read-only for everyone, so you cannot edit there. If you need "
        "something changed, please write to records@.",
    ),
)
SETTING = re.compile(r"\w [>=] [A-Z]")
WITH_SETTING = (
    "Uma",
    "if she wants the old view back: View > Layout > Classic, NOT Reset. took 4s on mine",
    "To get the old view back, choose View > Layout > Classic. Do not choose Reset.",
)
"""For a note with a menu path or a value to set. Shown for other notes, it spoils them."""
MAIL_HEADER = re.compile(r"<[^\s<>@]+@[^\s<>@]+>")
GIST = """\
This email was sent to a service desk:
{}

Give its news in one short sentence. Name no person, and do not use “you” or “we”."""
THANKS = "Thank you for your message."
ABOUT_THE_ORDER = "This is about your order: {}."
STILL_OPEN = "We are still working on this."
IS_TRUE = """\
A technician's note on a user's ticket: {}

A sentence for the user: {}

Is all of that sentence true, going by the note? Answer Yes or No."""


def relayed(job: Job, facts: Sequence[Fact]) -> str:
    """A small model that sees a question answers it, even against the notes. So it never does."""
    topics = {fact.topic for fact in facts}
    is_asked, is_fixed = "question" in topics, "fix" in topics
    quoted = {
        passage
        for fact in facts
        if fact.topic in ("next_step", "workaround") or (fact.topic == "answer" and is_asked)
        for passage in fact.passages
    }
    notes = [
        fact.line
        for fact in facts
        if fact.topic == "cause" or (fact.topic == "fix" and not is_asked)
        if quoted.isdisjoint(fact.passages)
    ]
    # Unless it is marked, "set it to 200" reads as something for the caller to do.
    done = {passage for fact in facts if fact.topic == "fix" for passage in fact.passages}
    notes += ["Fix: " * (it in done) + it.text for it in job.reader.passages if it in quoted]
    ticket = job.ticket
    # An order is often closed with no note at all.
    is_over = bool(ticket.ordered) and not job.reader.record.is_open
    about = [ABOUT_THE_ORDER.format("; ".join(ticket.ordered))] * bool(ticket.ordered)
    opening = [THANKS] * is_asked + about + [STILL_OPEN] * (not is_fixed and not is_over)
    parts = opening.copy()
    caller = first_name(job) or "the caller"
    for note in filter(None, (_for_the_caller(job, each) for each in notes)):
        written = _to_caller(job, caller, note)
        parts.append(_borne_out(job, without_unsupported(written, note), note))
    if not any(parts[len(opening) :]):
        emit(Notice(text="The notes give no news for the caller, so add your own."))
    return " ".join(filter(None, parts))


def _to_caller(job: Job, caller: str, note: str) -> str:
    if MAIL_HEADER.search(note):  # Its “you” is the desk, and would become the caller.
        return " ".join(sentences(write(job, [HumanMessage(GIST.format(note))], 60))[:1])
    shown = [*RELAYED, *[WITH_SETTING] * bool(SETTING.search(note))]
    examples = [f"{NOTE.format(name, each)} {text}" for name, each, text in shown]
    prompt = few_shot_prompt(job.desk.models, RELAYING, [*examples, NOTE.format(caller, note)])
    written = write(job, prompt, max_tokens=100).removeprefix(f"To {caller}:").strip()
    # The draft has a greeting already.
    return re.sub(rf"^(?:\w+ )?{re.escape(caller)}[,.!] (.)", lambda it: it[1].upper(), written)


def first_name(job: Job) -> str:
    name = job.reader.record.label(caller_field(job.ticket.table))
    return "".join(name.split(",")[-1].split()[:1])


def _for_the_caller(job: Job, note: str) -> str:
    """What is left of a sentence with a remark in it is seldom fit to be reworded."""
    kept = [it for it in re.split(r"(?<=[.!?]) ", note) if job.reader.without_remarks(it) == it]
    return screened(job, " ".join(kept), "caller", is_final=False)


def _borne_out(job: Job, written: str, note: str) -> str:
    """A small model misreads jargon as it writes, and mostly sees that when it is asked."""
    emit(Progress(label="Checking the draft"))
    doubted = []
    for sentence in sentences(written):
        prompt = [HumanMessage(IS_TRUE.format(note, sentence))]
        if job.desk.models.probability(prompt, ["Yes", "No"], otherwise=1) < 0.5:
            doubted.append(sentence)
    if doubted:
        emit(Notice(text=f"Left out, as the ticket may not say it: {' '.join(doubted)}"))
    return " ".join(it for it in sentences(written) if it not in doubted)
