"""A change may name only records, people and priorities that came from somewhere."""

import re
from dataclasses import dataclass, field

from services.agent.events import Mention
from services.agent.language.edits import read_edit
from services.agent.language.mentions import levels, priorities
from services.agent.task import Task
from services.agent.tools.base import Result, Values
from services.text.record_numbers import record_numbers
from services.text.tokens import words

_PEOPLE = ("assigned_to", "caller")
_ABOUT_ME = {"me", "my", "myself", "i", "mine", "take", "claim"}
_ABOUT_URGENCY = re.compile(r"(?i)\b(?:impact|urgen\w+)\b")


@dataclass
class Grounded:
    values: Values
    left_out: list[str] = field(default_factory=list)
    refusal: str = ""


def ground(values: Values, task: Task, results: list[Result], my_name: str) -> Grounded:
    """An invented number refuses the call. An invented person or priority is left out of it."""
    found = [ticket for result in results for ticket in result.tickets]
    known: list[Mention] = [*task.earlier_tickets, *found, *filter(None, [task.pinned])]
    if refusal := _unknown_number(values, task, results, known):
        return Grounded(values, refusal=refusal)
    grounded = Grounded(dict(values))
    for name, value in values.items():
        if value and not _holds(name, str(value), task, known, my_name):
            grounded.left_out.append(f"{name.replace('_', ' ')} “{grounded.values.pop(name)}”")
    if grounded.left_out and not any(
        grounded.values[name] for name in grounded.values.keys() - {"number"}
    ):
        grounded.refusal = (
            f"Nobody gave the {' or the '.join(grounded.left_out)}. Ask the user, and do not guess."
        )
    return grounded


def _unknown_number(values: Values, task: Task, results: list[Result], known: list[Mention]) -> str:
    # A number that a ticket's text mentions may be quoted in a note, but is no record to change.
    targets = {*record_numbers(task.own_words), *(ticket.number for ticket in known)}
    target = str(values.get("number") or "").strip().upper()
    if target and target not in targets and target not in task.own_words.upper().split():
        return f"{target} came from neither the user nor a search. Use find_records first."
    asked_for = read_edit(task.request).numbers
    in_view = [*record_numbers(task.request), task.pinned.number if task.pinned else ""]
    if target and asked_for and target not in in_view:
        return f"The user asked to change {', '.join(asked_for)}, not {target}."
    read = [task.last_reply, task.pinned.in_full() if task.pinned else ""]
    read += [result.text for result in results if not result.failed]
    quotable = targets | set(record_numbers(" ".join(read))) | {target}
    invented = [n for n in record_numbers(" ".join(map(str, values.values()))) if n not in quotable]
    return f"{invented[0]} came from neither the user nor a tool. Leave it out." if invented else ""


def _holds(name: str, value: str, task: Task, known: list[Mention], my_name: str) -> bool:
    said = set(words(task.own_words))
    if name in _PEOPLE:
        if value.lower() in ("me", my_name.lower()) and said & _ABOUT_ME:
            return True
        if value.lower() == "nobody" and any(word.startswith("unassign") for word in said):
            return True
        sources = [said, *(set(words(person)) for ticket in known for person in ticket.people)]
        return any(set(words(value)) <= source for source in sources)
    given = [*priorities(task.own_words), read_edit(task.request).fields.get("priority")]
    if name == "priority":
        # What the user asked for outranks what some listed ticket happens to have.
        allowed = set(filter(None, given)) or {ticket.priority for ticket in known}
        return bool(levels(value)) and set(levels(value)) <= allowed
    if name in ("impact", "urgency"):
        return bool(_ABOUT_URGENCY.search(task.own_words))
    return True
