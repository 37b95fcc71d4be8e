"""Small, fixed prompts by which a weak model copies one thing out of a request."""

import re
from dataclasses import dataclass

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from services.agent.task import Task
from services.agent.ticket_text import clipped
from services.desk import Desk
from services.text.record_numbers import RECORD_NUMBER, record_numbers
from services.text.tokens import STOP_WORDS, words

REQUEST_CHARACTERS = 600


@dataclass(frozen=True)
class Extraction:
    instruction: str
    examples: dict[str, str]
    max_tokens: int = 24

    @property
    def prefix(self) -> list[BaseMessage]:
        pairs = [(HumanMessage(given), AIMessage(taken)) for given, taken in self.examples.items()]
        return [SystemMessage(self.instruction), *(message for pair in pairs for message in pair)]

    def __call__(self, desk: Desk, text: str) -> str:
        prompt = [*self.prefix, HumanMessage(clipped(text, REQUEST_CHARACTERS))]
        model = desk.models.chat(self.max_tokens)
        return model.invoke(prompt, stop=["\n"], quiet_cut_off=True).text.strip().strip('"')


TOPIC = Extraction(
    "Copy the words to search for out of the request. Leave out where to search.",
    {
        "Look on the internet for why Excel freezes when saving": "Excel freezes when saving",
        "Do we have an article about shared mailboxes?": "shared mailboxes",
        "Who was Claude Shannon, according to Wikipedia?": "Claude Shannon",
        "Has anyone had scanner error 4012 before?": "scanner error 4012",
        "Check our wiki for the naming conventions": "naming conventions",
        "Google this one for me": "this",
    },
)

_ONLY_ASKING = """
search find look lookup google check show see try web internet online wikipedia confluence wiki
knowledge base kb article articles similar related past previous earlier incident incidents ticket
tickets issue issues problem error one ones like fix solution solutions anyone seen happened up
anything something help description page pages same others
"""
_NO_TOPIC = STOP_WORDS | set(_ONLY_ASKING.split())


def topic_of(desk: Desk, task: Task) -> str:
    """What to search for: the request's own subject, else its ticket's short description."""
    request = RECORD_NUMBER.sub("this", task.request)
    said = set(words(request))
    own = [word for word in request.split() if not set(words(word)) <= _NO_TOPIC]
    if own:
        copied = [word for word in TOPIC(desk, request).split() if set(words(word)) <= said]
        if not set(words(" ".join(copied))) <= _NO_TOPIC:
            return re.sub(r"[?.!]+$", "", " ".join(copied))
    if task.pinned and task.subject == task.pinned.number:
        return task.pinned.title
    if task.subject and (not own or record_numbers(task.request)):
        return desk.servicenow.get_by_number(task.subject).title
    return re.sub(r"[?.!]+$", "", " ".join(own))
