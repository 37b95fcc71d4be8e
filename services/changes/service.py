"""The one path by which Deskhand changes ServiceNow."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager

from services.changes.approval import Approvals
from services.changes.batch import by_card, distinct_numbers
from services.changes.builder import Values
from services.changes.fields import Form
from services.changes.flags import TextFlagged, is_held, on_card
from services.changes.model import CardChanged, Change, ChangeError
from services.changes.proposals import Proposals, with_effect
from services.changes.rules import Requirements
from services.changes.screening import CardScreen
from services.changes.settings import ChangeSettings
from services.changes.store import ChangeStore
from services.changes.writer import ChangeWriter
from services.desk import Desk
from services.servicenow.instance import EVERY_FIELD


class Changes:
    """One person's changes. Only `confirm_all` leads to a write.

    A card holds one change, or a batch with one for each ticket. Where a method takes `seen`,
    those are changes of one card as the user saw them.
    """

    def __init__(self, desk: Desk) -> None:
        self.read_only = ChangeSettings.read(desk.env).read_only
        self.store = ChangeStore(desk)
        self._desk = desk
        self._requirements = Requirements()
        self.writer = ChangeWriter(desk, self.store, self._requirements)
        self._approvals = Approvals(desk.servicenow, self.store, self.writer)

    def proposals(self) -> Proposals:
        """For a card that is not to be stored as it is."""
        self._require_writable()
        return Proposals(self._desk, self.store, self._requirements)

    def lock(self) -> AbstractContextManager[bool]:
        """Held while looking for a card and adding it, so that a second click finds the first's."""
        return self._desk.database.lock(f"cards/{self._desk.owner}")

    def propose_create(self, table: str, values: Values) -> Change:
        """Store a card for a new record. `values` are in words: names, labels, a priority."""
        return self.store.add(self.proposals().one(table, None, values))

    def propose_update(self, number: str, values: Values) -> Change:
        """Store a card that changes the record with this number."""
        proposals = self.proposals()
        record = self._desk.servicenow.get_by_number(number, EVERY_FIELD)
        return self.store.add(with_effect(proposals.one(record.table, record, values)))

    def propose_many(self, numbers: Sequence[str], values: Values) -> list[Change]:
        """One card for all of them. It names those that it leaves out."""
        if not (numbers := distinct_numbers(numbers)):
            raise ChangeError("No ticket was given.", "Name one, or tick some in the grid.")
        if len(numbers) == 1:
            return [self.propose_update(numbers[0], values)]
        return self.store.add_all(self.proposals().many(numbers, values))

    def propose_problem(self, values: Values, incidents: Sequence[str]) -> list[Change]:
        """One card: a new problem, then the incidents that are attached to it once it exists."""
        return self.store.add_all(self.proposals().problem(values, distinct_numbers(incidents)))

    def mark_suggested(self, change_id: str, names: Iterable[str]) -> None:
        """For a card that has not been shown yet. A name that is no field is ignored."""
        change = self.get(change_id)
        form = Form(self._desk.servicenow, change.table)
        fields = {field.name for name in names if (field := form.find(name))}
        rows = [row.having(suggested=row.differs and row.name in fields) for row in change.fields]
        self.store.save(change, fields=tuple(rows))

    def get(self, change_id: str) -> Change:
        return self.store.get(change_id)

    def card_of(self, change_id: str) -> list[Change]:
        """The change's whole batch, or just it."""
        return self.store.on_card(self.get(change_id).card)

    def edit_all(
        self, seen: Sequence[Change], values: Values, show: Sequence[str] = (), switch: str = ""
    ) -> list[Change]:
        """Alter an open card, or answer its questions.

        `show` adds fields as they are. `switch` moves that journal's text to the other one.
        """
        now = self._still_open(seen)
        return self._saved(now, self.proposals().edited(now, values, show, switch))

    def tick(self, seen: Sequence[Change], ticked: Collection[str]) -> list[Change]:
        """Leave only the changes with these ids ticked. A new problem always is."""
        now = self._still_open(seen)
        toggled = [
            change.having(unticked=not change.unticked, revision=change.revision + 1)
            for change in now
            if change.action == "update" and change.unticked == (change.id in ticked)
        ]
        return self._saved(now, toggled)

    def use_cleaned(self, seen: Sequence[Change]) -> list[Change]:
        """Put the cleaned texts that the card offers in the place of the flagged ones."""
        now = self._still_open(seen)
        return self._saved(now, self.proposals().cleaned(now))

    def overrule(self, seen: Sequence[Change]) -> list[Change]:
        """Let the flagged texts through. That holds for these texts and these findings only."""
        now = self._still_open(seen)
        shown = {flag for _, flag in on_card(now)}
        overruled = [
            change.having(
                flagged=tuple(
                    it.having(overruled=it.overruled or it in shown) for it in change.flagged
                ),
                revision=change.revision + 1,
            )
            for change in now
        ]
        return self._saved(now, overruled)

    def confirm_all(self, seen: Sequence[Change], *, wait: bool = False) -> list[Change]:
        """Make each ticked one as the user saw it, once, however often this is called.

        The others are discarded. If one has changed since, none is made. Without `wait`, a slow
        change comes back as `applying`, and goes on in the background.
        """
        self._require_writable()
        self._screen_again(seen)
        return self._approvals.confirm(seen, wait)

    def resume(self) -> None:
        """Go on, in the background, with confirmed changes that a dead process left unfinished."""
        if not self.read_only:
            self._approvals.resume()

    def discard(self, change_id: str) -> Change:
        return self.discard_all([self.get(change_id)])[0]

    def discard_all(self, seen: Sequence[Change], *, replaced: bool = False) -> list[Change]:
        now = [change for change in self.store.reread(seen) if change.status != "discarded"]
        if not all(change.is_open for change in now):
            raise ChangeError("This change has already been confirmed.", "Use Undo instead.")
        self.store.save_all(change.discarded().having(replaced=replaced) for change in now)
        return self.store.reread(seen)

    def replace(self, old: Sequence[Change], new: Sequence[Change]) -> None:
        """A corrected card takes the place of an open one. What was unticked stays so."""
        try:
            unticked = {it.number for it in self.discard_all(old, replaced=True) if it.unticked}
        except ChangeError as error:
            self.discard_all(new)
            raise ChangeError(
                "The card was confirmed before this correction reached it.",
                "Undo it, or ask for the correction as a new change.",
            ) from error
        if unticked and new[0].batch:
            self.tick(new, {change.id for change in new if change.number not in unticked})

    def undo(self, change_id: str) -> Change:
        """Propose the change that takes an applied one back. It needs confirming like any other."""
        with self.lock():
            change = self.get(change_id)
            if earlier := self.undoing(change):
                return earlier
            undoing = self.store.add(self.proposals().undoing(change))
            self.store.save(change, undone_by=undoing.id)
            return undoing

    def undo_all(self, change_id: str) -> list[Change]:
        """One card that takes back all that was made of the change's batch, or just the change."""
        if not self.get(change_id).batch:
            return [self.undo(change_id)]
        with self.lock():
            card = self.card_of(change_id)
            if any(change.status == "applying" for change in card):
                raise ChangeError("This card is still being sent.", "Undo it once it is done.")
            made = {change.id: change for change in card if change.status == "applied"}
            if not made:
                raise ChangeError("This change has not been made, so there is nothing to undo.")
            earlier = {key: found for key, it in made.items() if (found := self.undoing(it))}
            if waiting := [it for it in earlier.values() if it.is_open and it.batch]:
                return self.store.on_card(waiting[0].card)
            if not (rest := [change for key, change in made.items() if key not in earlier]):
                raise ChangeError("Each of these changes has an undo already.")
            undoing = self.store.add_all(self.proposals().undoing_all(rest))
            self.store.save_all(made[it.undoes or ""].having(undone_by=it.id) for it in undoing)
            return undoing

    def undoing(self, change: Change) -> Change | None:
        """The undo of this change that is under way or done."""
        found = self.store.find(change.undone_by) if change.undone_by else None
        return found if found and found.status != "discarded" else None

    def undo_cards(self, card: Sequence[Change]) -> list[list[Change]]:
        """The whole cards that are taking back any of these changes, or have done so."""
        found: dict[str, Change] = {}
        for change in card:
            if change.undone_by not in found and (undoing := self.undoing(change)):
                found |= {each.id: each for each in self.store.on_card(undoing.card)}
        return by_card(found.values())

    def log(self, *, everyone: bool = False, sys_id: str = "", limit: int = 200) -> list[Change]:
        """Approved changes, newest first: all of them, or those to one record."""
        if everyone and not self._desk.is_admin:
            raise ChangeError("Only an admin may see other people's changes.")
        return self.store.approved(limit, everyone=everyone, sys_id=sys_id)

    def _screen_again(self, seen: Sequence[Change]) -> None:
        """The journal may have gained a secret, and an earlier release's card was never checked."""
        pairs = list(zip(self.store.reread(seen), seen, strict=True))
        if any(it.revision != was.revision for it, was in pairs):
            return  # The approval refuses it.
        waiting = [change for change, _ in pairs if change.is_open]
        screened = CardScreen(self._desk).screened(waiting)
        if is_held(screened):
            self.store.save_all(
                now.having(revision=now.revision + 1)
                for now, before in zip(screened, waiting, strict=True)
                if now.flagged != before.flagged
            )
            raise TextFlagged

    def _still_open(self, seen: Sequence[Change]) -> list[Change]:
        now = self.store.reread(seen)
        if any(
            not it.is_open or it.revision != was.revision for it, was in zip(now, seen, strict=True)
        ):
            raise CardChanged
        return now

    def _saved(self, card: Sequence[Change], altered: Iterable[Change]) -> list[Change]:
        """Not read again, since the caller takes the result for seen."""
        saved = {change.id: change for change in self.store.save_all(altered)}
        return [saved.get(change.id, change) for change in card]

    def _require_writable(self) -> None:
        if self.read_only:
            raise ChangeError(
                "Deskhand is set to read-only, so it changes nothing in ServiceNow.",
                "An admin can unset DESKHAND_READ_ONLY.",
            )
