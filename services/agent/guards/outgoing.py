"""Cleans a query for a public service, with the help of the instance's list of people."""

import re

from services.agent.grounding import users_named_in
from services.agent.task import Task
from services.agent.tools.base import PublicService, Result, Values
from services.desk import Desk
from services.text.redaction import Redacted, redact

SEPARATOR = "; "


def text_of(service: PublicService, values: Values) -> str:
    given = values.get(service.argument) or ""
    return SEPARATOR.join(map(str, given)) if isinstance(given, list) else str(given)


def values_of(service: PublicService, text: str) -> Values:
    parts = [part.strip() for part in text.split(SEPARATOR.strip()) if part.strip()]
    return {service.argument: parts if service.takes_a_list else text.strip()}


def cleaned(
    desk: Desk, service: PublicService, text: str, task: Task, results: list[Result]
) -> Redacted:
    tickets = [*filter(None, [task.pinned]), *(it for result in results for it in result.tickets)]
    involved = {name for ticket in [*tickets, *task.earlier_tickets] for name in ticket.people}
    staff, user_names = _people_named_in(desk, text)
    names = involved | staff | user_names
    if not service.takes_famous_names:
        # Alone, a name counts only with its capital: "Mark" may be a person, "mark" is a verb.
        capitalised = set(re.findall(r"\b[^\W\d_a-z]\w+", text))
        names |= {part for name in involved | staff for part in name.split() if part in capitalised}
    items = [ticket.facts.get("cmdb_ci", "") for ticket in tickets]
    hosts = [item for item in items if re.fullmatch(r"\S*[\d_-]\S*", item)]
    parts = text.split(SEPARATOR) if service.takes_a_list else [text]
    each = [
        redact(part, names=names, hosts=hosts, guess_names=not service.takes_famous_names)
        for part in parts
    ]
    removed = list(dict.fromkeys(kind for part in each for kind in part.removed))
    return Redacted(SEPARATOR.join(part.text for part in each if part.text), removed)


def _people_named_in(desk: Desk, text: str) -> tuple[set[str], set[str]]:
    """The full names of the people who share a word with the text, and user names in it."""
    people = users_named_in(desk.servicenow, text)
    user_names = {person.value("user_name") for person in people} - {"admin", "guest", "system"}
    return {person.label("name") for person in people}, user_names
