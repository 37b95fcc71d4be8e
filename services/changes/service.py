"""The one path by which Deskhand changes ServiceNow."""

import textwrap
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from services.changes import reversal
from services.changes.draft import Draft, Values
from services.changes.duplicates import likely_duplicates, story_of
from services.changes.errors import CardChanged, ChangeError
from services.changes.evidence import target_of, user_name
from services.changes.fields import TICKETS, TITLE, TITLE_LENGTH
from services.changes.ledger import Ledger
from services.changes.model import Change
from services.changes.required import Requirements
from services.changes.settings import ChangeSettings
from services.changes.writer import Writer
from services.control import BackgroundJob, current_turn
from services.desk import Desk
from services.events import new_id
from services.servicenow.records import Record
from services.servicenow.tables import table_named
from services.store.schema import utc_now

QUICK_SECONDS = 4

_ON_A_NEW_TICKET = ("description", "assignment_group", "assigned_to")
_ON_EVERY_NEW = {
    "incident": (*_ON_A_NEW_TICKET, "caller_id", "category", "impact", "urgency"),
    "kb_knowledge": ("kb_knowledge_base",),
}


class Changes:
    """One person's changes. Only `confirm` leads to a write."""

    def __init__(self, desk: Desk) -> None:
        self.read_only = ChangeSettings.read(desk.env).read_only
        self.ledger = Ledger(desk)
        self._desk = desk
        self._requirements = Requirements()
        self.writer = Writer(desk, self.ledger, self._requirements)
        self._jobs: dict[str, BackgroundJob] = {}

    def propose_create(self, table: str, values: Values) -> Change:
        """Store a card for a new record. `values` are in words: names, labels, a priority."""
        return self.ledger.add(self.draft(table, None, values))

    def propose_update(self, number: str, values: Values) -> Change:
        """Store a card that changes the record with this number."""
        self._require_writable()
        record = self._desk.servicenow.get_by_number(number)
        return self.ledger.add(_with_effect(self.draft(record.table, record, values)))

    def draft(
        self, table: str, record: Record | None, values: Values, show: Iterable[str] = ()
    ) -> Change:
        """A card that is not stored yet. The fields in `show` are on it, as they are."""
        return self._filled(self._blank(table, record), record, values, show)

    def get(self, change_id: str) -> Change:
        return self.ledger.get(change_id)

    def edit(self, change_id: str, revision: int, values: Values) -> Change:
        """Alter an open change, or answer its questions."""
        change = self.get(change_id)
        if not change.is_open or change.revision != revision:
            raise CardChanged
        draft = Draft(self._desk.servicenow, self._requirements, change)
        draft.set(values)
        edited = draft.finished()
        if story_of(edited) != story_of(change):
            edited = edited.having(duplicates=likely_duplicates(self._desk, edited))
        if change.approved_at:
            edited = edited.having(approved_by="", approved_at=None, turn_id=None)
        return self.ledger.save(edited, status="proposed", revision=revision + 1)

    def confirm(self, change_id: str, revision: int, *, wait: bool = False) -> Change:
        """Make the revision that the user saw, once, however often this is called.

        Without `wait`, a slow change comes back as `applying`, and goes on in the background.
        """
        self._require_writable()
        change = self.get(change_id)
        if change.status == "discarded":
            raise ChangeError("This change was discarded.", "Propose it again.")
        if change.revision != revision:
            raise CardChanged
        if change.is_open:
            self._claim(change)
            self._jobs.pop(change_id, None)  # One that handed the card back may still be ending.
        job = self._carry_on(change_id)
        deadline = time.monotonic() + QUICK_SECONDS
        while job.running and (wait or time.monotonic() < deadline):
            time.sleep(0.01)
        if job.error:
            raise job.error
        return self.get(change_id)

    def resume(self) -> None:
        """Go on, in the background, with confirmed changes that a dead process left unfinished."""
        self._jobs = {key: job for key, job in self._jobs.copy().items() if job.running}
        if not self.read_only:
            for change in self.ledger.applying():
                self._carry_on(change.id)

    def discard(self, change_id: str) -> Change:
        change = self.get(change_id)
        if change.status == "discarded":
            return change
        if not change.is_open:
            raise ChangeError("This change has already been confirmed.", "Use Undo instead.")
        return self.ledger.save(change, status="discarded", on_desk=False)

    def undo(self, change_id: str) -> Change:
        """Propose the change that takes an applied one back. It needs confirming like any other."""
        with self._desk.database.lock(f"cards/{self._desk.owner}"):
            change = self.get(change_id)
            if earlier := self.undoing(change):
                return earlier
            if change.status != "applied":
                raise ChangeError("This change has not been made, so there is nothing to undo.")
            values, limits = reversal.restoring(change), reversal.beyond_undo(change)
            if not values or change.target is None:
                raise ChangeError("Nothing in this change can be undone.", " ".join(limits))
            record = self._desk.servicenow.get(change.table, change.target.sys_id)
            blank = self._blank(change.table, record).having(
                title=f"Undo on {record.number}",
                undoes=change.id,
                turn_id=None,
                notes=(*reversal.changed_since(change, record), *limits),
            )
            undoing = self.ledger.add(_with_effect(self._filled(blank, record, values)))
            self.ledger.save(change, undone_by=undoing.id)
            return undoing

    def undoing(self, change: Change) -> Change | None:
        """The undo of this change that is under way or done."""
        found = self.get(change.undone_by) if change.undone_by else None
        return found if found and found.status != "discarded" else None

    def log(self, *, everyone: bool = False, sys_id: str = "", limit: int = 200) -> list[Change]:
        """Approved changes, newest first: all of them, or those to one record."""
        if everyone and not self._desk.is_admin:
            raise ChangeError("Only an admin may see other people's changes.")
        return self.ledger.approved(limit, everyone=everyone, sys_id=sys_id)

    def _blank(self, table: str, record: Record | None) -> Change:
        self._require_writable()
        if record and table not in TICKETS:
            raise ChangeError(f"{record.number} is not a ticket.", "Edit it in ServiceNow.")
        turn = current_turn()
        return Change(
            id=new_id(),
            table=table,
            action="update" if record else "create",
            title=f"Update {record.number}"
            if record
            else f"New {table_named(table).label.lower()}",
            fields=(),
            proposed_at=utc_now(),
            target=target_of(self._desk.servicenow, record) if record else None,
            turn_id=turn.turn_id if turn else None,
        )

    def _filled(
        self, blank: Change, record: Record | None, values: Values, show: Iterable[str] = ()
    ) -> Change:
        draft = Draft(self._desk.servicenow, self._requirements, blank, record)
        draft.set(values)
        draft.show(show)
        if record is None:
            draft.show(_ON_EVERY_NEW.get(blank.table, _ON_A_NEW_TICKET))
            draft.set(_title_that_fits(draft.finished()))
        change = draft.finished()
        return change.having(duplicates=likely_duplicates(self._desk, change))

    def _claim(self, change: Change) -> None:
        if change.questions:
            raise ChangeError(" ".join(change.questions))
        if not change.writes:
            raise ChangeError("There is nothing to change yet.", "Edit the card, or discard it.")
        approver = user_name(self._desk.servicenow)
        with suppress(CardChanged):
            self.ledger.save(
                change, status="applying", problem="", approved_by=approver, approved_at=utc_now()
            )
            return
        # Losing to another Confirm of this revision is fine; losing to an edit is not.
        now = self.get(change.id)
        if now.revision != change.revision or now.status not in ("applying", "applied"):
            raise CardChanged

    def _carry_on(self, change_id: str) -> BackgroundJob:
        work = partial(self.writer.finish, change_id)
        job = self._jobs.setdefault(change_id, BackgroundJob("change", work))
        job.start()
        return job

    def _require_writable(self) -> None:
        if self.read_only:
            raise ChangeError(
                "Deskhand is set to read-only, so it changes nothing in ServiceNow.",
                "An admin can unset DESKHAND_READ_ONLY.",
            )


def _with_effect(change: Change) -> Change:
    if not change.values:
        raise ChangeError(f"{change.number} already has those values, so nothing would change.")
    return change


def _title_that_fits(change: Change) -> Values:
    """ServiceNow would cut a long title, so the whole of it goes into the description."""
    title, description = change.new_value(TITLE), change.new_value("description")
    if len(title) <= TITLE_LENGTH or change.table not in TICKETS:
        return {}
    return {
        TITLE: textwrap.wrap(title, TITLE_LENGTH - 1)[0] + "…",
        "description": description if title in description else f"{title}\n\n{description}",
    }
