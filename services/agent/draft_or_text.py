"""A request to compose a reply, or to change one, is easily taken for a text for the ticket."""

from langchain_core.messages import BaseMessage

from services.agent.corrections import UPDATE
from services.agent.playbooks import draft_reply
from services.agent.task import THIS, Task
from services.agent.tools import take_back
from services.changes.fields import JOURNALS
from services.models.calling import quotes
from services.models.calling.reader import CallReader, CallReading
from services.models.calling.syntax import Call
from services.models.calling.tools import Grounding
from services.models.few_shot import few_shot_prompt
from services.models.models import Models

MIN_SCORE = 0.15
MIN_PROBABILITY = 0.9
"""The model is too often wrong to decide, so from here the user is offered both."""
TASK = """\
For each message of a service-desk analyst, say whether it gives the facts to record or pass on, \
or leaves it to you to compose a reply from the ticket."""
ASKED = "Message: {}\nText:"
GIVEN, COMPOSE = " given", " compose"
EXAMPLES = {
    "tell him the dock arrives friday": GIVEN,
    "write to Jo about the backup thing, be kind": COMPOSE,
    "rang her, no answer": GIVEN,
    "ask which floor she is on": GIVEN,
    "knock up smth telling him where it stands": COMPOSE,
    "reply that we reset it, pls retry": GIVEN,
    "answer her on the licence question": COMPOSE,
    "chase the user": GIVEN,
}
TEXTS = {*JOURNALS, "description", "short_description"}
AFTER_A_DRAFT = """\
You have drafted an email for a service-desk analyst. For each message that follows, say whether \
it asks you to edit the draft, or gives something to record on the ticket."""
FOLLOW_UP = "Message: {}\nAsks to:"
EDIT, RECORD = " edit", " record"
FOLLOW_UPS = {
    "lose the part on the courier": EDIT,
    "rang her, no answer": RECORD,
    "note that the dock was swapped": RECORD,
    "too pushy, and add the room nr": EDIT,
    "description should say 2nd floor": RECORD,
    "friday not thursday": EDIT,
    "removed the old profile, waiting on reboot": RECORD,
}


def with_redraft_offered(
    models: Models, task: Task, readings: list[CallReading]
) -> list[CallReading]:
    """A wish just after a draft can be in any words, so the examples often mislead."""
    draft = task.last_draft
    names = {call.name for each in readings for call in each.calls}
    is_idle = names <= {"decline", take_back.TOOL.name} and not task.waiting
    if not draft or not (is_idle or _is_one_text(readings, TEXTS)):
        return readings
    prompt = _prompt(models, AFTER_A_DRAFT, FOLLOW_UP, FOLLOW_UPS, task.request)
    if models.probability(prompt, [EDIT, RECORD], otherwise=0) < 0.5:
        return readings
    call = Call(
        name=draft_reply.PLAYBOOK.name, subject=draft.number, arguments={"wish": task.request}
    )
    return [CallReading([call], "It may be about the draft."), *readings]


def with_draft_offered(
    models: Models, reader: CallReader, grounding: Grounding, readings: list[CallReading]
) -> list[CallReading]:
    is_text, kind = _is_one_text(readings, set(JOURNALS)), draft_reply.PLAYBOOK.name
    is_dictated = ":" in grounding.message or '"' in grounding.message
    if not is_text or is_dictated or reader.score(kind, grounding) < MIN_SCORE:
        return readings
    prompt = _prompt(models, TASK, ASKED, EXAMPLES, grounding.message)
    if models.probability(prompt, [COMPOSE, GIVEN], otherwise=0) < MIN_PROBABILITY:
        return readings
    draft = reader.read_as(kind, grounding)
    return [draft, *readings] if draft.calls else readings


def _prompt(
    models: Models, task: str, form: str, examples: dict[str, str], message: str
) -> list[BaseMessage]:
    answered = [form.format(each) + answer for each, answer in examples.items()]
    asked = form.format("".join(quotes.pieces_read(message)))
    return few_shot_prompt(models, task, [*answered, asked])


def _is_one_text(readings: list[CallReading], fields: set[str]) -> bool:
    calls = [call for each in readings for call in each.calls]
    return [(it.name, it.subject) for it in calls] == [(UPDATE, THIS)] and (
        len(calls[0].arguments) == 1 and calls[0].arguments.keys() <= fields
    )
