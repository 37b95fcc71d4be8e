"""What code puts right in a small model's calls, from what the model is not shown."""

import re

from services.agent.conversation_cards import ConversationCards
from services.agent.guards.audience import caller_words, tickets_meant
from services.agent.guards.tracing import is_typed
from services.agent.task import CARD, EACH, THESE, THIS, Task
from services.agent.tools import find_records, update_record
from services.agent.tools.cards import NOBODY
from services.agent.tools.registry import TOOLS
from services.changes.fields import JOURNALS
from services.changes.lookup import Lookups
from services.changes.model import MAX_BATCH
from services.desk import Desk
from services.models.calling.forecast import LIKELY, Forecast, value_label
from services.models.calling.syntax import Call
from services.models.calling.tools import Grounding
from services.servicenow.states import AWAITING_CALLER
from services.text.time_words import weekday_pattern
from services.text.tokens import fold_letters, starts_words_of, terms, words

TEXTS = ("work_notes", "comments", "close_notes", "short_description", "description")
LINKS = ("parent", "problem", "change", "article")
MAX_OTHER_TERMS = 3
"""With more, the message is a text of its own."""
MIN_UNASSIGN_SCORE = 0.15
MIN_TEXT_SCORE = 0.4

FIND, UPDATE = find_records.TOOL.name, update_record.TOOL.name


def with_value_replaced(desk: Desk, task: Task, call: Call) -> Call | None:
    """For a message that gives only a new day, time or number for the waiting card's text.

    The model can only quote, so it would put the message itself in the text's place.
    """
    if call.subject != CARD or not call.arguments.keys() <= {*TEXTS, "field", "value"}:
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


def as_move(task: Task, call: Call) -> Call:
    """A correction that names another ticket and nothing else moves the waiting card there."""
    named = [it for it in task.named if it not in task.waiting_numbers]
    is_bare = all(_in_full(task, str(it)) in named for it in call.arguments.values())
    if (
        len(named) == 1
        and task.waiting_numbers
        and is_bare
        and call.arguments.keys().isdisjoint(LINKS)
    ):
        return Call(name=UPDATE, subject=CARD, arguments={"move_to": named[0]})
    return call


def as_switch(call: Call) -> Call:
    """A correction whose text is only its field's name moves the card's text to that field."""
    for name, audience in (("work_notes", "internal"), ("comments", "caller")):
        said = set(terms(call.arguments.get(name, "")))
        if call.subject == CARD and said and said <= set(terms(name.replace("_", " "))):
            return Call(name=UPDATE, subject=CARD, arguments={"audience": audience})
    return call


def _in_full(task: Task, said: str) -> str:
    """The number of the record that the request names by these digits, or else the same words."""
    return next((it for it in task.named if len(said.split()) == 1 and is_typed(it, said)), said)


def without_caller_as_assignee(desk: Desk, task: Task, call: Call) -> Call:
    """Beside another change, the caller's name is part of the story. The model cannot know it."""
    name, rest = call.arguments.get("assigned_to"), dict(call.arguments)
    if call.name != UPDATE or not name or len(rest) == 1:
        return call
    if set(words(name)) <= (caller_words(desk.servicenow, task, call) or set()):
        del rest["assigned_to"]
    return call.model_copy(update={"arguments": rest})


def without_name_as_text(grounding: Grounding, call: Call) -> Call:
    """A model may give the person who is to be told as the thing to tell."""
    kept = {
        name: value
        for name, value in call.arguments.items()
        if name not in JOURNALS or not is_a_name(grounding, value)
    }
    return call.model_copy(update={"arguments": kept or call.arguments})


def is_a_name(grounding: Grounding, text: str) -> bool:
    people = grounding.candidates.get("person", ())
    return words(fold_letters(text)) in [words(fold_letters(it)) for it in people]


def without_routing_as_text(call: Call, forecast: Forecast) -> Call:
    """The words that ask for another group are no note, unless the examples expect a text."""
    group = str(call.arguments.get("assignment_group", "")).casefold()
    if not group or any(forecast.scores.get(name, 1) >= MIN_TEXT_SCORE for name in JOURNALS):
        return call
    kept = {
        k: v for k, v in call.arguments.items() if k not in JOURNALS or group not in v.casefold()
    }
    return call.model_copy(update={"arguments": kept})


def with_text_as_fix(call: Call, forecast: Forecast) -> Call:
    """The one text of a call that resolves a ticket, if the examples take it for the fix."""
    texts, scores = [it for it in TEXTS if it in call.arguments], forecast.scores
    if "close_code" not in call.arguments or len(texts) != 1 or texts[0] not in JOURNALS:
        return call
    if scores.get("close_notes", 0) <= scores.get(texts[0], 1):
        return call
    named = {"close_notes" if k in texts else k: v for k, v in call.arguments.items()}
    return call.model_copy(update={"arguments": named})


def with_assignee_taken_off(desk: Desk, task: Task, call: Call, forecast: Forecast) -> Call:
    """Whoever has the ticket already is named to be taken off it, if the examples agree."""
    name = call.arguments.get("assigned_to")
    score = forecast.scores.get(value_label("assigned_to", NOBODY), 0)
    if call.name != UPDATE or not name or score < MIN_UNASSIGN_SCORE:
        return call
    tickets = tickets_meant(desk.servicenow, task, call)
    if len(tickets) != 1 or not starts_words_of(name, tickets[0].label("assigned_to")):
        return call
    return call.model_copy(update={"arguments": call.arguments | {"assigned_to": NOBODY}})


def with_assignees_group(desk: Desk, grounding: Grounding, call: Call) -> Call:
    """A group that is named beside one of its members is meant too."""
    name, said = call.arguments.get("assigned_to"), set(terms(grounding.message))
    is_open = (
        call.name in TOOLS and TOOLS[call.name].writes and "assignment_group" not in call.arguments
    )
    if not is_open or name not in grounding.candidates.get("person", ()):
        return call
    used = terms(" ".join(str(v) for k, v in call.arguments.items() if k != "description"))
    lookups = Lookups(desk.servicenow)
    people = {it.raw for it in lookups.records("sys_user", name)}
    for group in grounding.candidates.get("group", ()):
        if set(terms(group)) <= said - set(used):
            found = lookups.records("sys_user_group", group)
            if any(people & (lookups.members(it.raw) or set()) for it in found):
                arguments = call.arguments | {"assignment_group": group}
                return call.model_copy(update={"arguments": arguments})
    return call


def with_caller_awaited(desk: Desk, task: Task, call: Call, forecast: Forecast) -> Call:
    """A ticket paused with a question to the caller waits for them, unless told otherwise."""
    reason = str(call.arguments.get("hold_reason", ""))
    if not reason or "?" not in call.arguments.get("comments", ""):
        return call
    is_said = not set(terms(reason)).isdisjoint(terms(task.request))
    if is_said or forecast.scores.get(value_label("hold_reason", reason), 1) >= LIKELY:
        return call
    reasons = {it.value: it.label for it in desk.servicenow.choices("incident", "hold_reason")}
    awaited = {"hold_reason": reasons.get(AWAITING_CALLER, reason)}
    return call.model_copy(update={"arguments": call.arguments | awaited})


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
        if call.name == UPDATE:
            arguments |= {k: _in_full(task, v) for k, v in arguments.items() if k in LINKS}
        if call.name == UPDATE and subject == THIS and task.follows_card:
            subject = CARD if not task.waiting_numbers else ",".join(task.waiting_numbers)
        elif call.name == UPDATE and subject == THIS and task.ticked and not task.pinned:
            subject = THESE
        itself = (subject, *[THIS] * (task.subject in (None, subject)))
        is_own_parent = "parent" in arguments and arguments["parent"] in itself
        if call.name == UPDATE and is_own_parent and len(arguments) > 1:
            del arguments["parent"]
        if "audience" in arguments and arguments.get("remove") in JOURNALS:
            del arguments["remove"]  # A text that changes its readers leaves its field anyway.
        if call.name == FIND and arguments.pop("more", False):
            last = next((it.arguments for it in task.last_calls if it.name == FIND), {})
            arguments = last | {"page": last.get("page", 1) + 1} if last else arguments
        if call.name == FIND and calls[-1].subject == EACH:
            arguments = {"state": "open"} | arguments | {"limit": MAX_BATCH}
        if call.name == UPDATE and arguments.keys() >= {"impact", "urgency"}:
            arguments.pop("priority", "")  # It follows from those, and may be the one to undo.
        # A priority that was named is not to be contradicted by levels that were guessed.
        if "priority" in arguments and call.name == "create_incident":
            arguments = {k: v for k, v in arguments.items() if k not in ("impact", "urgency")}
        placed.append(Call(name=call.name, subject=subject, arguments=arguments))
    return placed
