"""An answer to the caller's last message, written from facts that they may see."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple

from services.agent.events import TextDrafted
from services.agent.flow import Move
from services.agent.playbooks.base import Job, Playbook, on_ticket
from services.agent.playbooks.relayed_notes import first_name
from services.agent.playbooks.reply_text import is_whole, or_error, reply_from, reworded
from services.agent.playbooks.wishes import About, sorted_wishes, without_subject
from services.agent.playbooks.writing import facts_shown, screened
from services.agent.tools.base import Arguments
from services.control import emit
from services.events import Notice, Text
from services.models.calling.tools import QUOTE
from services.text.languages import ENGLISH, language_asked_for, language_of
from services.tickets.account.model import Fact, last_entry

Wishes = Mapping[str, About | None]
"""With what each is about, if the model is small."""


class Courtesies(NamedTuple):
    greeting: str
    closing: str


COURTESIES = {
    "en": Courtesies("Hello", "Kind regards,"),
    "de": Courtesies("Hallo", "Viele Grüße"),
    "fr": Courtesies("Bonjour", "Cordialement,"),
    "es": Courtesies("Hola", "Un saludo,"),
    "it": Courtesies("Buongiorno", "Cordiali saluti,"),
    "pt": Courtesies("Olá", "Com os melhores cumprimentos,"),
    "nl": Courtesies("Hallo", "Met vriendelijke groet,"),
}

EXAMPLES = """
Draft a reply to the caller
    draft_reply(this)
write back to him, and ask which browser he uses
    draft_reply(this, wish="ask which browser he uses")
less stiff please
    draft_reply(this, wish="less stiff")
draft an answer in Italian
    draft_reply(this, wish="in Italian")
now cut it down to two lines
    draft_reply(this, wish="cut it down to two lines")
Write an email to the user about this ticket
    draft_reply(this)
Prepare a status update for the customer
    draft_reply(this)
What should I write back to them?
    draft_reply(this)
Compose a response for INC0012345
    draft_reply(INC0012345)
Word a message to the requester for me
    draft_reply(this)
Draft an answer I can send
    draft_reply(this)
"""


class Wish(Arguments):
    wish: Annotated[str, QUOTE] = ""


def steps(job: Job) -> Move:
    wish, last = job.task.wish, job.task.last_draft
    earlier = last.text if wish and last and last.number == job.ticket.number else ""
    # The greeting and the signature are a draft's first and last paragraph.
    body = "\n\n".join(earlier.split("\n\n")[1:-1])
    # All of a follow-up is about the draft, though a small model may quote only a part.
    asked_for = language_asked_for(wish) or (body and language_asked_for(job.task.request))
    language = asked_for or language_of(body or _callers_words(job))
    facts: list[Fact] = []
    if body:
        body, left = _trimmed(job, body, _wishes(job))
        body = reworded(job, body, language, left) if left else body
    else:
        facts, body = _first_draft(job, _wishes(job), language)
    greeting, closing = COURTESIES.get(language, COURTESIES[ENGLISH])
    opening = f"{greeting} {first_name(job)}".strip() + ","
    signature = f"{closing}\n{job.desk.servicenow.me().name}"
    cleaned = or_error(screened(job, body, "caller"))
    written, text = (f"{opening}\n\n{each}\n\n{signature}" for each in (body, cleaned))
    as_written = written * (written != text)
    draft = TextDrafted(
        number=job.ticket.number, field="comments", text=text, as_written=as_written
    )
    return Move([Text(text=text), draft, *facts_shown(job, facts)])


def _first_draft(job: Job, wishes: Wishes, language: str) -> tuple[list[Fact], str]:
    facts, kinds = _facts(job), set(wishes.values())
    if About.NEWS in kinds:
        causes = job.reader.account("cause").facts
        facts = [*(it for it in causes if it not in facts), *facts]
    elif not job.desk.models.profile.writes_prose:
        facts = _without_old_news(job, facts)
    others = {wish: about for wish, about in wishes.items() if about != About.NEWS}
    body, wish = _trimmed(job, reply_from(job, facts), others)
    if wish:
        steered = reworded(job, body, language, wish)
        if kinds & {None, About.LENGTH, About.OMISSION} or is_whole(steered, body):
            return facts, steered
        emit(Notice(text=f"The draft lost facts when it was reworded for “{wish}”, so it was not."))
    return facts, body if language == ENGLISH else reworded(job, body, language, "")


def _wishes(job: Job) -> Wishes:
    wish, models = job.task.wish, job.desk.models
    if models.profile.writes_prose:
        return {wish: None} if wish else {}
    return sorted_wishes(models, wish, job.task.request)


def _trimmed(job: Job, body: str, wishes: Wishes) -> tuple[str, str]:
    """The body without what is to be left out, and the wishes that remain for a rewording."""
    left = []
    for wish, about in wishes.items():
        less = without_subject(job.desk.models, body, wish) if about == About.OMISSION else body
        left += [wish] * (less == body)
        body = less
    return body, ", ".join(left)


def _without_old_news(job: Job, facts: list[Fact]) -> list[Fact]:
    """A small model passes on all that it is given, though the caller may have heard it."""
    if not any(it.topic == "answer" and job.reader.is_untold(it) for it in facts):
        return facts
    return [it for it in facts if it.topic not in ("cause", "answer") or job.reader.is_untold(it)]


def _facts(job: Job) -> list[Fact]:
    account = job.reader.account("fix", "workaround", "next_step", "answer", "question")
    remedies = account.about("fix") or account.about("workaround")
    asked = account.about("question") * job.reader.is_reply_due(account)
    # Whoever still has the fault also wants to know what is behind it.
    causes = [] if account.first("fix") else job.reader.account("cause").facts
    return [*causes, *remedies, *account.about("next_step", "answer"), *asked]


def _callers_words(job: Job) -> str:
    """A message starts in its own language, and may go on with a log or a quoted thread."""
    passages = job.reader.passages
    own = [it for it in passages if it.kind == "caller"]
    last = last_entry(own)[:1]
    starts = last + last_entry([it for it in own if it not in last_entry(own)])[:1]
    return " ".join(it.text for it in starts or passages[:1])


PLAYBOOK = Playbook(
    name="draft_reply",
    title="Draft reply",
    purpose="An answer to the caller's last message, in their language.",
    arguments=Wish,
    standing=9,
    examples=EXAMPLES,
    steps=on_ticket(steps),
)
