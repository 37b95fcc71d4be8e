"""Cleans a text for its reader, with what the ticket and the instance say about people."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import get_args

from services.desk import Desk
from services.servicenow.names import BUILT_IN_ACCOUNTS, users_named_in
from services.servicenow.records import Record
from services.text.secrets import WITHHELD, secret_spans
from services.tickets.screening.clauses import without_remarks
from services.tickets.screening.details import address_edits, device_edits, number_edits
from services.tickets.screening.findings import Cleaned, Edit, Finding, Kind, Reader, edited
from services.tickets.screening.names import Person, introduced_in, name_edits
from services.tickets.screening.remarks import Remarks
from services.tickets.screening.ticket import TicketDetails

EVERY_KIND: tuple[Kind, ...] = get_args(Kind)
MAX_PASSES = 3


class Screen:
    """For a text that goes on each of `records`. It reads them once, so do not keep it."""

    def __init__(
        self, desk: Desk, records: Sequence[Record], reader: Reader, caller: str = ""
    ) -> None:
        """`caller` is the caller of a ticket that does not exist yet, or is getting another."""
        self._desk = desk
        self._reader = reader
        self._tickets = [TicketDetails(desk.servicenow, record) for record in records]
        self._caller = caller
        self.other_names: list[str] = []
        """Of people whom neither the ticket's fields nor the instance know."""
        self._users_named_in = cache(partial(users_named_in, desk.servicenow))

    def clean(self, text: str, kinds: Collection[Kind] = EVERY_KIND) -> Cleaned:
        """Raises a `DeskhandError` if the embedding model or the instance fails."""
        # Secrets go first, so that none is sent to a model or put in a query.
        steps: dict[Kind, Callable[[str], Cleaned]] = {
            "secret": self._without_secrets,
            "remark": self._without_remarks,
            "contact": self._without_contacts,
            "device": self._without_devices,
            "name": self._without_names,
        }
        findings: list[Finding] = []
        # What is left of a sentence may score higher than the whole did.
        for _ in range(MAX_PASSES):
            before = text
            for step in (steps[kind] for kind in steps if kind in kinds):
                cleaned = step(text)
                text, findings = cleaned.text, findings + cleaned.findings
            if text == before:
                break
        return Cleaned(text, list(dict.fromkeys(findings)))

    def _without_secrets(self, text: str) -> Cleaned:
        spans = secret_spans(text, [each for it in self._tickets for each in it.secrets])
        return edited(text, (Edit(a, b, WITHHELD, Finding("secret", text[a:b])) for a, b in spans))

    def _without_remarks(self, text: str) -> Cleaned:
        return without_remarks(text, self._desk.installation.service(Remarks).scores)

    def _without_contacts(self, text: str) -> Cleaned:
        if self._reader == "anyone":
            return edited(text, [*address_edits(text), *number_edits(text)])
        return edited(text, address_edits(text, self._people_in(text)) if "@" in text else ())

    def _without_devices(self, text: str) -> Cleaned:
        tickets = self._tickets if self._reader == "anyone" else []
        return edited(text, device_edits(text, [name for it in tickets for name in it.devices]))

    def _without_names(self, text: str) -> Cleaned:
        edits = list(name_edits(text, self._people_in(text)))
        cleaned = edited(text, edits).text
        return Cleaned(cleaned.strip() if edits else cleaned, [edit.found for edit in edits])

    def _people_in(self, text: str) -> list[Person]:
        """Those whom a shared name is likelier to mean come first."""
        me, stays = self._desk.servicenow.me(), self._reader == "caller"
        callers = {self._caller} if self._caller else {it.caller for it in self._tickets}
        # With several callers, each one's name would be read by the others.
        is_own = len(callers) == 1
        involved = [
            *(
                Person(it, is_involved=True, is_caller=is_own, stays=stays and is_own)
                for it in callers
            ),
            *(person for ticket in self._tickets for person in ticket.people),
        ]
        involved.insert(is_own, Person(me.name, me.user_name, is_involved=True, stays=stays))
        by_name = {person.name: person for person in reversed(involved)}
        users = [
            replace(by_name.get(name, Person(name)), user_name=user.value("user_name"))
            for user in self._users_named_in(text)
            if (name := user.label("name")) and user.value("user_name") not in BUILT_IN_ACCOUNTS
        ]
        others = [Person(name, is_involved=True) for name in self.other_names]
        people = dict.fromkeys([*involved, *introduced_in(text), *users, *others])
        return [person for person in people if person.is_human]


def screen_for(desk: Desk, record: Record | None, reader: Reader) -> Screen:
    return Screen(desk, [record] if record else [], reader)
