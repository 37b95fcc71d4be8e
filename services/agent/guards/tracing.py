"""Traces each value of a change to the user's words, the context or a tool's result."""

import re
from dataclasses import dataclass, field
from typing import Any

from services.agent.events import TicketSummary
from services.agent.task import CARD, Task
from services.agent.tools.base import Result, Tool, Values
from services.agent.tools.cards import numbers_of
from services.text.record_numbers import RECORD_NUMBER, record_numbers, spellings
from services.text.tokens import STOP_WORDS, fold_letters, words

TARGET_ARGUMENTS = ("number", "move_to", "incidents")


@dataclass
class Traced:
    invented: list[str] = field(default_factory=list)
    """The arguments that name a person who is nowhere to be found."""
    inferred: list[str] = field(default_factory=list)
    """Those whose value the user may have meant, and did not say."""
    as_typed: dict[str, str] = field(default_factory=dict)
    """Of a name that the model completed, the user's part. The card asks if several fit it."""


def trace(tool: Tool[Any], values: Values, task: Task, results: list[Result]) -> Traced:
    typed = fold_letters(RECORD_NUMBER.sub(" ", task.own_words))
    said = {*words(typed), *re.findall(r"\d+", typed)}
    people = [_plain_words(name) for ticket in _known(task, results) for name in ticket.people]
    traced = Traced()
    for name, value in values.items():
        source = parameter.source if (parameter := tool.parameters.get(name)) else None
        parts = _plain_words(str(value or ""))
        if source is None or parts <= said or record_numbers(str(value)):
            continue
        if source.candidates is None:
            # A large model words every text. With a small one, only a message to the caller is.
            traced.inferred += [name] * (task.route is not None)
            continue
        is_a_name = source.candidates == "person" and str(value).lower() not in source.also
        if not is_a_name or any(parts <= person for person in people):
            traced.inferred.append(name)
        elif own_part := _typed_part(str(value), said):
            traced.as_typed[name] = own_part
        else:
            traced.invented.append(name)
    return traced


def _typed_part(name: str, said: set[str]) -> str:
    """Neither a particle nor a name that is a common word shows that the user meant someone."""
    parts = (part for part in name.split() if part[0].isupper() and part.lower() not in STOP_WORDS)
    return " ".join(part for part in parts if _plain_words(part) <= said)


def _plain_words(text: str) -> set[str]:
    return set(words(fold_letters(text)))


def unknown_number(values: Values, task: Task, results: list[Result]) -> str:
    """The reason to refuse a call that holds a record number from nowhere."""
    # A number that a ticket's text mentions may be quoted in a note, but is no record to change.
    targets = {*spellings(task.own_words), *(it.number for it in _known(task, results))}
    targets |= {*task.named, *task.ticked}
    given = numbers_of(",".join(str(values.get(name) or "") for name in TARGET_ARGUMENTS))
    for target in given:
        if target not in (*targets, CARD.upper()) and not is_typed(target, task.own_words):
            return f"{target} came from neither the user nor a search. Use find_records first."
    read = [task.last_reply, task.pinned.in_full() if task.pinned else ""]
    read += [result.text for result in results if not result.failed]
    quotable = targets | set(record_numbers(" ".join(read))) | set(given)
    invented = [n for n in record_numbers(" ".join(map(str, values.values()))) if n not in quotable]
    return f"{invented[0]} came from neither the user nor a tool. Leave it out." if invented else ""


def is_typed(number: str, text: str) -> bool:
    """Whole, whatever its prefix, or as its digits alone."""
    digits = re.sub(r"^\D*0*", "", number)
    return number in spellings(text) or any(
        word == number.casefold() or (len(digits) >= 4 and word.lstrip("0") == digits)
        for word in words(text)
    )


def _known(task: Task, results: list[Result]) -> list[TicketSummary]:
    found = [ticket for result in results for ticket in result.tickets]
    return [*task.earlier_tickets, *found, *filter(None, [task.pinned])]
