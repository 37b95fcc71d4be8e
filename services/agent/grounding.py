"""Looks up what the words of a request could mean on this instance."""

import re
from collections import defaultdict
from contextlib import suppress

from services.agent.literals import periods_in
from services.agent.task import CARD, EACH, FOUND, THESE, THIS, Task
from services.models.calling import quotes
from services.models.calling.tools import Grounding
from services.servicenow import query as q
from services.servicenow.choices import Choice
from services.servicenow.errors import BadQuery, Forbidden
from services.servicenow.instance import ServiceNow
from services.servicenow.names import in_parts, look_up, users_named_in
from services.servicenow.states import states_of
from services.servicenow.tables import ARTICLE, TABLES, TICKET_TABLES, table_named, table_of_number
from services.text.dates import COUNT, UNIT
from services.text.numbers import with_digits
from services.text.tokens import fold_letters, terms, words

MAX_CANDIDATES = 20
"""The likeliest. Any other name can still be quoted, and is then looked up for the card."""
MAX_LISTED = 10
MAX_EARLIER_CHARACTERS = 300

_CHOICE_FIELDS = ("state", "hold_reason", "close_code", "category", "subcategory")
# Code finds only English periods, so these few stand ready for the other languages.
_USUAL_PERIODS = ["today", "yesterday", "this week", "last week"]
_LENGTH = re.compile(rf"(?i)\b{COUNT}(?: {UNIT}|[hd]\b)")
_RANKED_FIELDS = ("priority", "urgency")


def ground(servicenow: ServiceNow, task: Task) -> Grounding:
    numbers = task.named[:MAX_CANDIDATES]
    by_table = {name: [it for it in numbers if table_of_number(it) == name] for name in TABLES}
    tickets = [it for it in numbers if it not in by_table[ARTICLE.name]]
    listed = task.last_listed[:MAX_LISTED] if len(task.last_listed) > 1 else []
    stand_ins = {
        THIS: bool(task.subject or task.follows_card or not (numbers or listed)),
        THESE: len(task.these()) > 1 or bool(task.ticked),
        CARD: bool(task.waiting),
    }
    tables = {table_of_number(number) for number in [*numbers, task.subject or ""]}
    earlier = task.earlier_requests[-1][:MAX_EARLIER_CHARACTERS] if task.last_calls else ""
    read = "".join(quotes.pieces_read(task.request))
    lengths = [it[0] for it in _LENGTH.finditer(read)]
    periods = [*periods_in(task.request), *lengths, *(f"over {it}" for it in lengths)]
    return Grounding(
        message=task.request,
        subjects=list(dict.fromkeys([*filter(stand_ins.get, stand_ins), *numbers, *listed])),
        later_subjects=[FOUND, EACH],
        candidates=_choices(servicenow, tables, task.request)
        | by_table
        | {
            "ticket": tickets,
            "on_card": task.waiting,
            "person": people(servicenow, read),
            "group": groups(servicenow, read),
            "period": periods or _USUAL_PERIODS,
        },
        earlier=earlier,
        earlier_calls=task.last_calls,
        listed=listed,
    )


def people(servicenow: ServiceNow, text: str) -> list[str]:
    """As much of each name as the text gives. If that fits several people, the card asks."""
    # A possessive is often typed with no apostrophe, and German has none.
    text += "".join(f" {word[:-1]}" for word in words(text) if len(word) > 4 and word[-1] == "s")
    said = set(words(fold_letters(text)))
    names = [
        " ".join(it for it in user.value("name").split() if set(words(fold_letters(it))) <= said)
        for user in users_named_in(servicenow, text)
    ]
    return sorted(set(filter(None, names)), key=lambda name: (-len(name), name))[:MAX_CANDIDATES]


def groups(servicenow: ServiceNow, text: str) -> list[str]:
    """Those that share words with the text, the most wholly named first."""
    said = [term for term in terms(text) if len(term) > 1]
    active = q.equals("active", True)
    # The stem of "delivery" is "deliveri", which no name contains.
    parts = in_parts(term.removesuffix("i") if len(term) > 3 else term for term in said)
    queries = [active & q.any_of(q.contains("name", it) for it in part) for part in parts]
    found = [it for each in queries for it in look_up(servicenow, "sys_user_group", each, ["name"])]
    shares = {
        name: len(set(own) & set(said)) / len(set(own))
        for group in found
        if (own := terms(name := group.value("name")))
    }
    return sorted(filter(shares.get, shares), key=lambda name: -shares[name])[:MAX_CANDIDATES]


def _choices(servicenow: ServiceNow, tables: set[str | None], text: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    digits = set(re.findall(r"(?<!\d)\d(?!\d)", " ".join(map(with_digits, words(text)))))
    for table in (each for each in TICKET_TABLES if each.name in {"incident", *tables}):
        states = states_of(table.name)
        for field, choices in choices_by_field(servicenow, table.name).items():
            for choice in choices:
                labels = list(filter(None, (choice.label, choice.default_label)))
                if field in _RANKED_FIELDS:
                    # People say "P2" or "high", and never "2 - High". A digit must be their own.
                    found[field] += [
                        *digits & {choice.value},
                        *(it.split(" - ")[-1] for it in labels),
                    ]
                elif field != "subcategory" or set(terms(choice.label)) & set(terms(text)):
                    found[field] += labels
                if field == "state":
                    found["on_hold"] += labels * (choice.value in states.on_hold)
                    found["done"] += labels * (choice.value in states.done)
    return {field: list(dict.fromkeys(labels)) for field, labels in found.items()}


def choices_by_field(servicenow: ServiceNow, table: str) -> dict[str, list[Choice]]:
    found = {}
    for field in (*_CHOICE_FIELDS, *_RANKED_FIELDS):
        if field in table_named(table).fields:
            with suppress(BadQuery, Forbidden):
                found[field] = servicenow.choices(table, field)
    return found
