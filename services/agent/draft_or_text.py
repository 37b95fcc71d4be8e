"""A request to compose a reply is easily taken for the text of a note or a comment."""

from services.agent.corrections import UPDATE
from services.agent.playbooks import draft_reply
from services.agent.task import THIS
from services.changes.fields import JOURNALS
from services.models.calling import quotes
from services.models.calling.reader import CallReader, CallReading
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


def with_draft_offered(
    models: Models, reader: CallReader, grounding: Grounding, readings: list[CallReading]
) -> list[CallReading]:
    calls, kind = [call for each in readings for call in each.calls], draft_reply.PLAYBOOK.name
    is_text = [(it.name, it.subject) for it in calls] == [(UPDATE, THIS)] and (
        len(calls[0].arguments) == 1 and calls[0].arguments.keys() <= set(JOURNALS)
    )
    is_dictated = ":" in grounding.message or '"' in grounding.message
    if not is_text or is_dictated or reader.score(kind, grounding) < MIN_SCORE:
        return readings
    examples = [ASKED.format(message) + answer for message, answer in EXAMPLES.items()]
    asked = ASKED.format("".join(quotes.pieces_read(grounding.message)))
    prompt = few_shot_prompt(models, TASK, [*examples, asked])
    if models.probability(prompt, [COMPOSE, GIVEN], otherwise=0) < MIN_PROBABILITY:
        return readings
    draft = reader.read_as(kind, grounding)
    return [draft, *readings] if draft.calls else readings
