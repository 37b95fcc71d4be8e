"""Turns what an analyst wants the caller told or asked into a message to that caller."""

import re

from langchain_core.messages import BaseMessage

from services.agent.guards.audience import with_roles
from services.agent.task import Task
from services.desk import Desk
from services.models.calling.syntax import Call
from services.models.few_shot import few_shot_prompt
from services.models.models import Models
from services.models.streams import is_cut_off
from services.text.tokens import terms

MAX_WORDS = 30
"""A longer text was written out for its reader."""
LEAD_WORDS = 5
MAX_NEW_WORDS = 4
"""With more, the model has made something up."""
MAX_LOST_WORDS = 3
"""With more, it has left something out."""
MAX_TOKENS = 72

TASK = """\
Each wish of a service-desk analyst becomes a short, polite message to the user who has the fault. \
Keep its facts and its language, and add none."""
ASKED = "Wish: {}\nMessage:"
EXAMPLES = {
    "let him know we ordered his new dock": "We have ordered your new dock.",
    "check with her which floor she sits on": "Could you please tell us which floor you sit on?",
    "nudge the users": "We are still waiting to hear from you. Could you please reply?",
    "tell Jo the part arrives on friday": "The part arrives on Friday.",
    "get the serial number from him": "Could you please send us the serial number?",
    "dis-lui que son compte est débloqué": "Votre compte est débloqué.",
    "tell the user to restart and try again": "Please restart and try again.",
}


def prompt_for(models: Models, wish: str = "") -> list[BaseMessage]:
    examples = [f"{ASKED.format(asked)} {message}" for asked, message in EXAMPLES.items()]
    return few_shot_prompt(models, TASK, [*examples, ASKED.format(wish)])


def with_messages(desk: Desk, task: Task, calls: list[Call]) -> list[Call]:
    return [_with_message(desk, task, call) for call in calls]


def _with_message(desk: Desk, task: Task, call: Call) -> Call:
    models, request = desk.models, task.request
    quotation = str(call.arguments.get("comments", ""))
    if not quotation or quotation not in request or len(quotation.split()) > MAX_WORDS:
        return call
    before = request.partition(quotation)[0]
    if before.rstrip().endswith((":", '"', "“")):  # It was dictated.
        return call
    # Of the rest of the request, which may be internal, only the words that lead up to it are seen.
    for name, other in call.arguments.items():
        before = before.rpartition(str(other))[2] if name != "comments" else before
    clause = task.model_copy(update={"request": re.split(r"[.,;!?\n]", before)[-1]})
    # Given the caller's name, the model would write about them, and not to them.
    lead = with_roles(desk.servicenow, clause, call).split()[-LEAD_WORDS:]
    wish = " ".join([*lead, *quotation.split()])
    reply = models.chat(MAX_TOKENS).invoke(
        prompt_for(models, wish), stop=["\n"], quiet_cut_off=True
    )
    message = reply.text.strip()
    if not message or is_cut_off(reply) or _figures(message) != _figures(quotation):
        return call
    courtesies = terms(" ".join(EXAMPLES.values()))
    if len(set(terms(message)) - set(terms(wish)) - set(courtesies)) > MAX_NEW_WORDS:
        return call
    if (
        len(set(terms(quotation)) - set(terms(message)) - set(terms(" ".join(EXAMPLES))))
        > MAX_LOST_WORDS
    ):
        return call
    return call.model_copy(update={"arguments": call.arguments | {"comments": message}})


def _figures(text: str) -> set[str]:
    return set(re.findall(r"\d+", text))
