"""A small model can take tickets that each have their own change for a list that shares one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from services.agent.corrections import UPDATE
from services.agent.overlooked import read_alone
from services.agent.task import THESE
from services.models.calling.reader import CallReader, CallReading
from services.models.calling.syntax import Call
from services.models.calling.tools import Grounding
from services.text.tokens import terms, words

MAX_TICKETS = 6


def split_by_ticket(reader: CallReader, grounding: Grounding, reading: CallReading) -> CallReading:
    """The words after each number are read by themselves, and count if they name other values."""
    numbers = grounding.candidates["ticket"]
    parts = _parts(grounding.message, numbers) if _is_shared(reading.calls, numbers) else {}
    changes = {number: read_alone(reader, grounding, part)[0] for number, part in parts.items()}
    # Words that only describe a ticket are read as some change too, but to a value of their own.
    known = {str(value) for call in reading.calls for value in call.arguments.values()}
    known.update(["me"], *grounding.candidates.values())
    named = [
        {
            name: it
            for name, it in changes[number].items()
            if str(it) in known and _says(part, str(it))
        }
        for number, part in parts.items()
    ]
    # A part that only adds to the others, as with a reason at the end, may be meant for all.
    differ = any(
        not (one.items() <= other.items() or other.items() <= one.items())
        for one, other in pairwise(named)
    )
    if not (differ and all(named)):
        return reading
    calls = [Call(name=UPDATE, subject=number, arguments=own) for number, own in changes.items()]
    return replace(reading, calls=calls)


def _is_shared(calls: Sequence[Call], numbers: Sequence[str]) -> bool:
    subjects = {call.subject for call in calls}
    is_repeated = subjects == set(numbers) and all(
        it.arguments == calls[0].arguments for it in calls
    )
    return all(call.name == UPDATE for call in calls) and (subjects == {THESE} or is_repeated)


def _says(part: str, value: str) -> bool:
    return value in part if value.isdecimal() else not set(words(value)).isdisjoint(words(part))


def _parts(message: str, numbers: Sequence[str]) -> dict[str, str]:
    """Each number's words, after those that open the message. Empty if one has none of its own."""
    by_digits = {re.sub(r"\D", "", number).lstrip("0"): number for number in numbers}
    typed = [
        it for it in re.finditer(r"\b[A-Za-z]*(\d+)\b", message) if it[1].lstrip("0") in by_digits
    ]
    if not 1 < len(typed) == len(numbers) <= MAX_TICKETS:
        return {}
    ends = [later.start() for _, later in pairwise(typed)] + [len(message)]
    own = {
        by_digits[it[1].lstrip("0")]: message[it.end() : end]
        for it, end in zip(typed, ends, strict=True)
    }
    opening = message[: typed[0].start()]
    if len(own) < len(numbers) or not all(terms(it) or words(it)[1:] for it in own.values()):
        return {}
    return {number: f"{opening}this{said}" for number, said in own.items()}
