"""Draws a ticket's account, and keeps it so that nothing is read twice."""

import hashlib
from functools import cache, cached_property
from pathlib import Path

from pydantic import ValidationError

from services.desk import Desk
from services.disk import atomic_write
from services.servicenow.journal import JOURNAL_FIELDS, parse_journal
from services.servicenow.tables import caller_field, field_label
from services.text.secrets import without_secrets
from services.tickets.account.by_question import QuestionReader
from services.tickets.account.candidates import Candidates
from services.tickets.account.dead_ends import without_the_fix
from services.tickets.account.in_parts import read_in_parts
from services.tickets.account.model import Account, CachedAccount, Fact, Topic, passages_of
from services.tickets.screening.screen import Screen, screen_for

FORMAT = 5
"""Raise it when facts are drawn in another way, so that kept ones are drawn again."""


class TicketReader:
    """One ticket as it is now, with the person's own rights."""

    def __init__(self, desk: Desk, table: str, key: str) -> None:
        self._desk = desk
        servicenow = desk.servicenow
        self.record = servicenow.get(table, key, [*servicenow.fields(table), *JOURNAL_FIELDS])
        self.journal = parse_journal(self.record, servicenow.zone)
        self.passages = passages_of(self.record, self.journal)
        self.title = without_secrets(self.record.title)

    def account(self, *topics: Topic) -> Account:
        """The facts on these topics. What was read before a Stop or a failure is kept."""
        models, reading = self._desk.models, self._load()
        if models.profile.reads_journals:
            zone = self._desk.servicenow.zone
            for each in read_in_parts(models, self.title, self.passages, reading, zone):
                reading = self._save(each)
        else:
            for topic in topics:
                if (newer := self._by_question.read(reading, topic)) is not reading:
                    reading = self._save(newer)
        return Account(facts=without_the_fix(reading.about(*topics), reading.about("fix")))

    def next_steps(self) -> list[Fact]:
        """For a list of tickets. A small model would take minutes, so the notes are quoted."""
        if not self.journal:
            return []
        if self._desk.models.profile.reads_journals:
            return self.account("next_step").facts
        found = Candidates(self.passages)
        return [
            Fact(topic="next_step", text=text, passages=[self.passages[at]])
            for at in found.next_steps()
            if (text := self.without_remarks(self.passages[at].text))
        ]

    @property
    def has_resolution(self) -> bool:
        return any(passage.kind == "resolution" for passage in self.passages)

    def is_reply_due(self, account: Account) -> bool:
        """Whether nobody has written to the caller since their last message."""
        asked = {passage for fact in account.about("question") for passage in fact.passages}
        said = [it for it in self.passages if it.kind == "desk" or it in asked]
        return bool(said) and said[-1] in asked

    def is_untold(self, fact: Fact) -> bool:
        """Whether the desk has not written to the caller since it was noted."""
        said = [it for it in self.passages if it.kind == "desk" or it in fact.passages]
        return bool(said) and said[-1].kind != "desk"

    def without_remarks(self, text: str) -> str:
        return self._screen.clean(text, ["remark"]).text

    @property
    def hidden(self) -> list[str]:
        """The labels of the fields that the account would rest on, and this person cannot read."""
        table = self.record.table
        needed = ("description", "work_notes", "comments", caller_field(table))
        return [field_label(table, name) for name in needed if not self.record.has(name)]

    @cached_property
    def _screen(self) -> Screen:
        return screen_for(self._desk, self.record, "caller")

    @cached_property
    def _by_question(self) -> QuestionReader:
        cleaned = cache(self.without_remarks)
        return QuestionReader(self._desk.models, self.title, self.passages, cleaned)

    @cached_property
    def _file(self) -> Path:
        models = self._desk.models
        name = repr((FORMAT, models.label, models.profile, self.record.sys_id, self.title))
        return self._desk.folder / "accounts" / f"{hashlib.sha256(name.encode()).hexdigest()}.json"

    def _load(self) -> CachedAccount:
        try:
            return CachedAccount.model_validate_json(self._file.read_bytes())
        except (OSError, ValidationError):
            return CachedAccount()

    def _save(self, reading: CachedAccount) -> CachedAccount:
        with atomic_write(self._file) as file:
            file.write(reading.model_dump_json().encode())
        return reading
