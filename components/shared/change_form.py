"""What one tab has shown of a card, so that Confirm approves that and nothing else.

Every edit is saved at once as a new revision. A revision that holds only what the user typed counts
as seen. Any other, such as a name that was looked up or an edit in another tab, starts a new
`generation`. That replaces the Confirm button, so a click that is already on its way does nothing.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self

import streamlit as st

from components.shared.session_cache import refresh
from services.changes.fields import squeezed
from services.changes.model import CardChanged, Change, FieldChange, Value
from services.changes.service import Changes
from services.desk import Desk
from services.errors import DeskhandError


@dataclass(frozen=True)
class _Input:
    key: str
    shown: str | None
    offered: dict[str, Value]


@dataclass
class ChangeForm:
    changes: Changes
    key: str
    seen: Change
    generation: int = 0
    error: str = ""
    _inputs: dict[str, _Input] = field(default_factory=dict)
    # A click starts a new run while the run that saves the text typed before it is still going.
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def of(cls, desk: Desk, change: Change, location: str) -> Self:
        key = f"{location}-{change.id}"
        form: Self = st.session_state.setdefault(
            f"form-{key}", cls(desk.service(Changes), key, change)
        )
        if form.seen.revision != change.revision:
            form.generation += 1
        form.seen = change
        return form

    def bind(self, row: FieldChange, offered: dict[str, Value]) -> str:
        """The key for a row's widget, which is made to show the stored value."""
        key = f"{'pick' if offered else 'type'}-{row.name}-{self.key}"
        shown: str | None = row.after.label
        if offered:
            fitting = (text for text, each in offered.items() if each.raw == row.after.raw)
            shown = next(fitting, None) if row.after.raw else None
        earlier = self._inputs.get(row.name)
        # Left alone otherwise, since setting it would wipe out what the user is typing.
        if key not in st.session_state or earlier is None or earlier.shown != shown:
            st.session_state[key] = shown
        self._inputs[row.name] = _Input(key, shown, offered)
        return key

    def save(self) -> None:
        with self._catching_errors():
            self._save()

    def confirm(self, generation: int) -> None:
        with self._catching_errors():
            self._save()
            if generation == self.generation:
                self.changes.confirm(self.seen.id, self.seen.revision)
                refresh()
            elif not self.seen.questions:
                raise CardChanged

    def fill_in(self, values: dict[str, str]) -> None:
        with self._catching_errors():
            self._save()
            self.changes.edit(self.seen.id, self.seen.revision, values)

    def discard(self) -> None:
        with self._catching_errors():
            self.changes.discard(self.seen.id)

    def undo(self) -> None:
        with self._catching_errors():
            self.changes.undo(self.seen.id)

    def _save(self) -> None:
        entered = {
            name: now
            for name, widget in self._inputs.items()
            if (now := st.session_state.get(widget.key, widget.shown)) != widget.shown
        }
        if not entered:
            return
        values = {
            name: self._inputs[name].offered.get(text or "", text or "")
            for name, text in entered.items()
        }
        edited = self.changes.edit(self.seen.id, self.seen.revision, values)
        if not _is_as_entered(self.seen, edited, values):
            self.generation += 1
        self.seen = edited
        for name, text in entered.items():
            self._inputs[name] = _Input(self._inputs[name].key, text, self._inputs[name].offered)

    @contextmanager
    def _catching_errors(self) -> Iterator[None]:
        with self._lock:
            self.error = ""
            try:
                yield
            except DeskhandError as error:
                self.error = str(error)


def _is_as_entered(seen: Change, edited: Change, values: dict[str, Value | str]) -> bool:
    expected = {row.name: row.after.label for row in seen.fields} | {
        name: value if isinstance(value, str) else value.label for name, value in values.items()
    }
    return set(edited.duplicates) <= set(seen.duplicates) and all(
        squeezed(row.after.label) == squeezed(expected.get(row.name, "")) for row in edited.writes
    )
