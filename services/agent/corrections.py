"""What code puts right in a small model's calls, from what the model is not shown."""

import re

from services.agent.conversation_cards import ConversationCards
from services.agent.guards.audience import caller_words
from services.agent.task import CARD, EACH, THESE, THIS, Task
from services.agent.tools import find_records, update_record
from services.changes.model import MAX_BATCH
from services.desk import Desk
from services.models.calling.forecast import Forecast
from services.models.calling.syntax import Call
from services.text.record_numbers import record_numbers
from services.text.time_words import weekday_pattern
from services.text.tokens import terms, words

TEXTS = ("work_notes", "comments", "close_notes", "short_description", "description")
MAX_OTHER_TERMS = 3
"""With more, the message is a text of its own."""
MIN_CLAUSE_TERMS = 3

FIND, UPDATE = find_records.TOOL.name, update_record.TOOL.name


def with_value_replaced(desk: Desk, task: Task, call: Call) -> Call | None:
    """For a message that gives only a new day, time or number for the waiting card's text.

    The model can only quote, so it would put the message itself in the text's place.
    """
    if call.subject != CARD or not call.arguments.keys() <= set(TEXTS):
        return None
    card = next(iter(ConversationCards(desk, task.cards).waiting()), None)
    texts = {name: card.values[name] for name in TEXTS if card and name in card.values}
    for kind in (weekday_pattern(), r"\b\d\d?[:.]\d\d\b", r"(?<![\w:.])\d+(?![\w:]|\.\d)"):
        said = {it.casefold(): it for it in re.findall(kind, task.request)}
        there = {it.casefold() for text in texts.values() for it in re.findall(kind, text)}
        old, new = there & said.keys() or there, said.keys() - there
        is_short = len(terms(re.sub(kind, "", task.request))) <= MAX_OTHER_TERMS
        if is_short and len(old) == len(new) == 1:
            value = said[new.pop()].capitalize()
            place = re.compile(rf"(?i)(?<![\w:.]){re.escape(old.pop())}(?![\w:]|\.\d)")
            edited = {k: place.sub(value, text) for k, text in texts.items() if place.search(text)}
            return call.model_copy(update={"arguments": edited})
    return None


def without_caller_as_assignee(desk: Desk, task: Task, call: Call) -> Call:
    """Beside another change, the caller's name is part of the story. The model cannot know it."""
    name, rest = call.arguments.get("assigned_to"), dict(call.arguments)
    if call.name != UPDATE or not name or len(rest) == 1:
        return call
    if set(words(name)) <= (caller_words(desk.servicenow, task, call) or set()):
        del rest["assigned_to"]
    return call.model_copy(update={"arguments": rest})


def with_whole_note(request: str, calls: list[Call], forecast: Forecast) -> list[Call]:
    """The model often ends a note at a comma. If nothing else is asked, the sentence goes on."""
    if len(calls) > 1 or not calls or calls[0].arguments.keys() != {"work_notes"}:
        return calls
    note = calls[0].arguments["work_notes"]
    rest = re.match(r",.*?(?=[.!?](?:\s|$)|$)", request.partition(note)[2])
    is_more_asked = forecast.in_a_clause - {"work_notes"}
    if not rest or is_more_asked or record_numbers(rest[0]) or "note" in terms(rest[0]):
        return calls
    whole = note + rest[0] * (len(terms(rest[0])) >= MIN_CLAUSE_TERMS)
    return [calls[0].model_copy(update={"arguments": {"work_notes": whole}})]


def joined_by_ticket(calls: list[Call]) -> list[Call]:
    """Changes to one ticket go on one card."""
    joined: list[Call] = []
    for call in calls:
        last = joined[-1] if joined else None
        if last and last.name == call.name == UPDATE and last.subject == call.subject:
            call = call.model_copy(update={"arguments": last.arguments | call.arguments})
            joined.pop()
        joined.append(call)
    return joined


def in_context(task: Task, calls: list[Call]) -> list[Call]:
    """What the calls mean beside the conversation, which the model sees little of."""
    placed = []
    for call in calls:
        subject, arguments = call.subject, dict(call.arguments)
        if call.name == UPDATE and subject == THIS and task.follows_card:
            subject = CARD if not task.waiting_numbers else ",".join(task.waiting_numbers)
        elif call.name == UPDATE and subject == THIS and task.ticked and not task.pinned:
            subject = THESE
        itself = (subject, *[THIS] * (task.subject in (None, subject)))
        is_own_parent = "parent" in arguments and arguments["parent"] in itself
        if call.name == UPDATE and is_own_parent and len(arguments) > 1:
            del arguments["parent"]
        if call.name == FIND and arguments.pop("more", False):
            last = next((it.arguments for it in task.last_calls if it.name == FIND), {})
            arguments = last | {"page": last.get("page", 1) + 1} if last else arguments
        if call.name == FIND and calls[-1].subject == EACH:
            arguments = {"state": "open"} | arguments | {"limit": MAX_BATCH}
        # A priority that was named is not to be contradicted by levels that were guessed.
        if "priority" in arguments and call.name == "create_incident":
            arguments = {k: v for k, v in arguments.items() if k not in ("impact", "urgency")}
        placed.append(Call(name=call.name, subject=subject, arguments=arguments))
    return placed
