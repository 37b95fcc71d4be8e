"""The body of a reply. It is written and checked in English, and then translated."""

import re
from collections.abc import Sequence

from langchain_core.messages import AIMessage, HumanMessage

from services.agent.playbooks.base import Job
from services.agent.playbooks.relayed_notes import relayed
from services.agent.playbooks.writing import RULES, as_lines, screened, without_unsupported, write
from services.control import emit
from services.events import Notice
from services.models.errors import BadReply
from services.models.few_shot import few_shot_prompt
from services.text.languages import english_name
from services.text.literals import unsupported_figures
from services.text.sentences import sentences
from services.text.time_words import unsupported_times
from services.tickets.account.model import Fact

TASK = f"""\
Write the service desk's reply to the caller of the last ticket, in English, like the replies \
before it: a few plain sentences that answer each of the caller's questions. Leave out internal \
details. Give no advice, date or promise of your own, and no greeting or signature. {RULES}"""
ASKED = "Ticket: {title}\n{facts}\nCaller: {message}\nReply:"
NO_MESSAGE = "(is waiting for news)"
NOT_FIXED = "Not fixed yet."
WORKED = {
    ASKED.format(
        title="Badge printer prints blank cards",
        facts="Fix: Reseated the print head cable.\n"
        "For the caller: the blank cards are not damaged and can go back in the hopper.",
        message="It prints again, thanks! Do I have to throw the blank cards away?",
    ): "I am glad that it prints again. There is no need to throw the blank cards away: they are "
    "not damaged, so you can put them back in the hopper.",
    ASKED.format(
        title="Planning board does not load",
        facts=f"{NOT_FIXED}\nWorkaround: Opened it in Firefox, where the weekly export works.\n"
        "Next: Supplier to report on case 5521 by Tuesday; if not, escalate to account manager.",
        message="Firefox is clumsy. When is this solved? I have to send the export on Thursday.",
    ): "I am sorry that it is clumsy. We have no date for the fix yet, but we expect to hear from "
    "the supplier by Tuesday. The weekly export works in Firefox, so you can send it from there.",
}
SALUTATION = re.compile(r"[^\n.?!]{1,50}[,:]")
BLANK = re.compile(r"\[[^\[\]]{1,60}\]")
MIN_SHARE = 0.6
IS_PROMISE = """\
"{}"

Does that sentence say that the writer will or may fix, send or do something? Answer Yes or No."""
REWORDING = """\
Here is a service desk's message to a caller:

{body}

{wish}Write it in {language}, politely. Keep its facts and add none{unless}. Give only the \
message, with no greeting or signature."""


def reply_from(job: Job, facts: Sequence[Fact]) -> str:
    write_body = _answered if job.desk.models.profile.writes_prose else relayed
    return or_error(write_body(job, facts))


def _answered(job: Job, facts: Sequence[Fact]) -> str:
    message = " ".join(fact.text for fact in facts if fact.topic == "question")
    lines = as_lines(fact for fact in facts if fact.topic != "question")
    order = job.ticket.order_text.replace("**", "")
    known = screened(job, f"{order}\n{lines}".strip(), "caller", is_final=False)
    # An order has a state of its own, and no fault to fix.
    if not order and not any(fact.topic == "fix" for fact in facts):
        waiting = job.ticket.facts.get("hold_reason", "")
        known = f"{NOT_FIXED} {waiting}".strip() + f"\n{known}".rstrip()
    asked = ASKED.format(title=job.reader.title, facts=known, message=message or NO_MESSAGE)
    examples = [f"{each} {reply}" for each, reply in WORKED.items()]
    written = write(job, few_shot_prompt(job.desk.models, TASK, [*examples, asked]))
    return _without_promises(job, without_unsupported(written.removeprefix("Reply:"), asked), known)


def reworded(job: Job, body: str, language: str, wish: str) -> str:
    name = english_name(language)
    prompt = REWORDING.format(
        body=body,
        wish=wish and f"Change it as follows: {wish}. ",
        language=name,
        unless=", unless the change asks for it" * bool(wish),
    )
    opening, max_tokens = f"Message in {name}:\n", max(240, len(body) // 2)
    written = write(job, [HumanMessage(prompt), AIMessage(opening)], max_tokens)
    if SALUTATION.fullmatch(written):  # A small model is stopped after its first paragraph.
        opening += f"{written}\n\n"
        written = write(job, [HumanMessage(prompt), AIMessage(opening)], max_tokens)
    blanks = [it for it in sentences(written) if any(at not in body for at in BLANK.findall(it))]
    for sentence in blanks:
        written = written.replace(sentence, "")
    return or_error(without_unsupported(written.strip('"'), f"{body}\n{wish}"))


def is_whole(rewording: str, body: str) -> bool:
    """By its length and its figures, which hold in any language."""
    return len(rewording) >= MIN_SHARE * len(body) and not unsupported_figures(body, rewording)


def _without_promises(job: Job, body: str, known: str) -> str:
    """A day that only the caller has named is their wish, and must not become our deadline."""
    for sentence in (each for each in sentences(body) if unsupported_times(each, known)):
        if _is_promise(job, sentence):
            emit(Notice(text=f"Left out, as the ticket gives no such date: {sentence}"))
            body = body.replace(sentence, "")
    return re.sub(" {2,}", " ", body).strip()


def _is_promise(job: Job, sentence: str) -> bool:
    prompt = [HumanMessage(IS_PROMISE.format(sentence))]
    try:
        return job.desk.models.choose(prompt, ["Yes", "No"]) == "Yes"
    except BadReply:  # In doubt the sentence goes, and the analyst is told.
        return True


def or_error(body: str) -> str:
    if not body:
        raise BadReply("The model wrote no reply that is fit to send.")
    return body
