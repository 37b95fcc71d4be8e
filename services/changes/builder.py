"""Turns values in words into the rows of a card."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from services.changes.fields import EditableField, Form, as_html, place_on_card
from services.changes.lookup import choices_of, matching_choices, matching_records
from services.changes.model import Change, ChangeError, FieldChange, Value
from services.changes.rules import LOWEST, Requirements, levels_for, priority_of
from services.servicenow.default_choices import LEVELS, PRIORITIES
from services.servicenow.instance import ServiceNow
from services.servicenow.records import Record

MAX_TEXT = 60_000
MAX_QUOTED = 80

Values = Mapping[str, str | Value]
"""By field name or label. Words are looked up; a `Value` is an answer that was offered."""

_LEVEL_FIELDS = ("impact", "urgency")
_NEVER_EMPTIED = ("state", "priority", *_LEVEL_FIELDS)


class ChangeBuilder:
    """A change while its rows are being worked on. It reads from ServiceNow, and never writes."""

    def __init__(
        self,
        servicenow: ServiceNow,
        requirements: Requirements,
        change: Change,
        record: Record | None = None,
    ) -> None:
        self.form = Form(servicenow, change.table)
        self._servicenow = servicenow
        self._requirements = requirements
        self._change = change
        self._given_record = record
        self._rows = {row.name: row for row in change.fields}

    def show(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._rows:
                self._rows[name] = self.form.field(name).row(self._record)

    def set(self, values: Values) -> None:
        fields = {self.form.field(words): value for words, value in values.items()}
        self.show(field.name for field in fields)
        for field, value in fields.items():
            self._rows[field.name] = self._answered(field, value)
        given = {field.name for field in fields if self._rows[field.name].after.raw}
        if self._looks_up_priority and "priority" in given:
            self._set_levels(asked=given.intersection(_LEVEL_FIELDS))
        elif "priority" in self._rows and given.intersection(_LEVEL_FIELDS):
            self._rows["priority"] = self._rows["priority"].having(question="", options=())

    def rebase(self, record: Record) -> None:
        """Take the record as it is now for `before`. Rows that were left alone follow it."""
        self._given_record = record
        for name, row in self._rows.items():
            now = self.form.field(name).value_in(record)
            touched = row.differs or row.question
            self._rows[name] = row.having(before=now, after=row.after if touched else now)

    def build(self, also_required: Iterable[str] = ()) -> Change:
        if self._looks_up_priority and self._rows.keys() & {"priority", *_LEVEL_FIELDS}:
            self._derive_priority()
        change = self._change.having(fields=tuple(self._rows.values()))
        required = {*self._requirements.of(change), *also_required}
        self.show(sorted(required))
        rows = [row.having(required=name in required) for name, row in self._rows.items()]
        return change.having(fields=tuple(sorted(rows, key=place_on_card)))

    @cached_property
    def _record(self) -> Record | None:
        target = self._change.target
        if self._given_record or target is None:
            return self._given_record
        return self._servicenow.get(self._change.table, target.sys_id)

    @property
    def _looks_up_priority(self) -> bool:
        return bool((field := self.form.find("priority")) and field.kind == "derived")

    def _answered(self, field: EditableField, value: str | Value) -> FieldChange:
        row = self._rows[field.name].having(question="", options=(), suggested=False)
        if isinstance(value, Value):
            return row.having(after=value)
        if len(value) > MAX_TEXT:
            raise ChangeError(
                f"{field.label} has more than {MAX_TEXT:,} characters.", "Shorten it."
            )
        words = value.replace("\r\n", "\n").strip()
        if not words:
            return row.having(after=row.before if field.name in _NEVER_EMPTIED else Value())
        if words == row.before.label.replace("\r\n", "\n").strip():
            return row.having(after=row.before)
        if field.kind == "reference":
            return _picked(row, words, matching_records(self._servicenow, field.refers_to, words))
        if field.kind in ("choice", "derived") and (choices := self._choices(field.name)):
            return _picked(row, words, matching_choices(words[:MAX_QUOTED], choices), choices)
        if field.kind == "line":
            words = " ".join(words.split())
        raw = as_html(words) if field.kind == "html" else words
        return row.having(after=Value(raw=raw, label=words))

    def _set_levels(self, asked: Iterable[str]) -> None:
        self.show(_LEVEL_FIELDS)
        now = {name: self._rows[name].after.raw for name in _LEVEL_FIELDS}
        for name, level in levels_for(self._rows["priority"].after.raw, now, {*asked}).items():
            self._rows[name] = self._answered(self.form.field(name), self._choice(name, level))

    def _derive_priority(self) -> None:
        self.show(["priority", *_LEVEL_FIELDS])
        levels = [self._rows[name] for name in _LEVEL_FIELDS]
        row = self._rows["priority"]
        if row.question:
            return
        after = row.before
        if any(level.differs for level in levels):
            for level in levels:
                if not (level.after.raw or level.differs or level.question):
                    self._rows[level.name] = level.having(after=self._choice(level.name, LOWEST))
            if found := priority_of(*(self._rows[name].after.raw for name in _LEVEL_FIELDS)):
                after = self._choice("priority", found)
        self._rows["priority"] = row.having(after=after)

    def _choices(self, name: str) -> list[Value]:
        return choices_of(self._servicenow, self._change.table, name)

    def _choice(self, name: str, raw: str) -> Value:
        usual = Value(raw=raw, label=(PRIORITIES if name == "priority" else LEVELS)[raw])
        return next((choice for choice in self._choices(name) if choice.raw == raw), usual)


def _picked(
    row: FieldChange, words: str, matches: list[Value], otherwise: Iterable[Value] = ()
) -> FieldChange:
    if len(matches) == 1:
        return row.having(after=matches[0])
    asks = "fits more than one. Which do you mean?" if matches else "was not found in ServiceNow."
    return row.having(
        after=Value(label=words),
        question=f"{row.label}: “{words[:MAX_QUOTED]}” {asks}",
        options=tuple(matches or otherwise),
    )
