"""What one tab has shown of a card, so that Confirm approves that and nothing else.

Every edit is saved at once as a new revision. A revision that holds only what the user typed counts
as seen. Any other, such as a name that was looked up or an edit in another tab, starts a new
`generation`. That replaces the Confirm button, so a click that is already on its way does nothing.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import streamlit as st

from components.shared.reruns import redraw_page
from components.shared.session_cache import refresh
from services.changes import flags
from services.changes.batch import shared_rows
from services.changes.builder import AS_IT_IS
from services.changes.fields import squeezed
from services.changes.model import CardChanged, Change, FieldChange, Value
from services.changes.service import Changes
from services.desk import Desk
from services.errors import DeskhandError

LATE_SECONDS = 2


@dataclass(frozen=True)
class _Input:
    key: str
    shown: str | None
    offered: dict[str, Value]


@dataclass
class ChangeForm:
    changes: Changes
    key: str
    seen: list[Change]
    """One change, or those of a batch."""
    generation: int = 0
    error: str = ""
    _inputs: dict[str, _Input] = field(default_factory=dict)
    _replaced: dict[str, tuple[str | None, float]] = field(default_factory=dict)
    """By a widget's key: the text that another took the place of, and when."""
    _ticks: dict[str, bool] = field(default_factory=dict)
    # A click starts a new run while the run that saves the text typed before it is still going.
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def of(cls, desk: Desk, card: Sequence[Change], location: str) -> Self:
        key = f"{location}-{card[0].id}"
        form: Self = st.session_state.setdefault(
            f"form-{key}", cls(desk.service(Changes), key, [*card])
        )
        if [it.revision for it in form.seen] != [it.revision for it in card]:
            form.generation += 1
        form.seen = [*card]
        form.keep_inputs_of(shared_rows(form.waiting))
        return form

    @property
    def waiting(self) -> list[Change]:
        return [change for change in self.seen if change.is_open]

    def keep_inputs_of(self, rows: Sequence[FieldChange]) -> None:
        """A row that has left the card must not come back by what its widget last held."""
        names = {row.name for row in rows}
        self._inputs = {name: it for name, it in self._inputs.items() if name in names}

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
        if earlier and earlier.key == key and earlier.shown != shown and not offered:
            self._replaced[key] = earlier.shown, time.monotonic()
        self._inputs[row.name] = _Input(key, shown, offered)
        return key

    def bind_tick(self, change: Change) -> str:
        key = self._tick_key(change)
        if key not in st.session_state or self._ticks.get(key) == change.unticked:
            st.session_state[key] = not change.unticked
        self._ticks[key] = not change.unticked
        return key

    def save(self) -> None:
        with self._catching_errors():
            self._save()

    def confirm(self, generation: int) -> None:
        with self._catching_errors():
            self._save()
            if generation == self.generation:
                self.changes.confirm_all(self.waiting or self.seen)
                refresh()
            elif flags.is_held(self.waiting):
                raise flags.TextFlagged
            elif not any(change.questions for change in self.waiting):
                raise CardChanged

    def use_cleaned(self, generation: int) -> None:
        self._settle(generation, self.changes.use_cleaned)

    def overrule(self, generation: int) -> None:
        self._settle(generation, self.changes.overrule)

    def fill_in(self, values: dict[str, str]) -> None:
        self._edit(values)

    def add_field(self, menu_key: str) -> None:
        if name := st.session_state.get(menu_key):
            self._edit({}, show=[name])

    def switch(self, journal: str) -> None:
        self._edit({}, switch=journal)

    def discard(self) -> None:
        with self._catching_errors():
            self.changes.discard_all(self.waiting or self.seen)

    def undo(self) -> None:
        with self._catching_errors():
            self.changes.undo(self.seen[0].id)

    def undo_all(self) -> None:
        with self._catching_errors():
            self.changes.undo_all(self.seen[0].id)

    def _edit(self, values: dict[str, str], show: Sequence[str] = (), switch: str = "") -> None:
        """The result does not count as seen until it is drawn."""
        with self._catching_errors():
            self._save()
            self.changes.edit_all(self.waiting or self.seen, values, show, switch)

    def _settle(self, generation: int, choice: Callable[[Sequence[Change]], object]) -> None:
        """Only for the findings that were on the page when the button was drawn."""
        with self._catching_errors():
            self._save()
            if generation != self.generation:
                raise CardChanged
            choice(self.waiting or self.seen)

    def _tick_key(self, change: Change) -> str:
        return f"tick-{change.id}-{self.key}"

    def _save(self) -> None:
        shown = _findings(self.waiting)
        self._save_ticks()
        self._save_inputs()
        if not _findings(self.waiting) <= shown:
            self.generation += 1

    def _ignore_late_texts(self) -> None:
        """A message that was on its way from the browser would put a replaced text back."""
        for widget in self._inputs.values():
            text, at = self._replaced.get(widget.key, (None, -math.inf))
            if time.monotonic() - at < LATE_SECONDS and st.session_state.get(widget.key) == text:
                st.session_state[widget.key] = widget.shown

    def _save_inputs(self) -> None:
        self._ignore_late_texts()
        entered = {
            name: now
            for name, widget in self._inputs.items()
            if (now := st.session_state.get(widget.key, widget.shown)) != widget.shown
        }
        if not entered or not (waiting := self.waiting):
            return
        # Where the tickets' values differ, a blank is how the field stands when it is left alone.
        blank = AS_IT_IS if waiting[0].batch and waiting[0].action == "update" else ""
        values = {
            name: self._inputs[name].offered.get(text or "", text or blank)
            for name, text in entered.items()
        }
        edited = self.changes.edit_all(waiting, values)
        if not all(map(partial(_is_as_entered, values), waiting, edited)):
            self.generation += 1
        self._take_as_seen(edited)
        for name, text in entered.items():
            self._inputs[name] = _Input(self._inputs[name].key, text, self._inputs[name].offered)

    def _save_ticks(self) -> None:
        stored = {change.id for change in self.waiting if not change.unticked}
        keys = {change.id: self._tick_key(change) for change in self.waiting}
        ticked = {each for each, key in keys.items() if st.session_state.get(key, each in stored)}
        if ticked != stored:
            self._take_as_seen(self.changes.tick(self.waiting, ticked))
            self._ticks |= {key: each in ticked for each, key in keys.items()}

    def _take_as_seen(self, saved: Sequence[Change]) -> None:
        self.seen = list({change.id: change for change in (*self.seen, *saved)}.values())

    @contextmanager
    def _catching_errors(self) -> Iterator[None]:
        with self._lock:
            self.error = ""
            try:
                yield
            except DeskhandError as error:
                self.error = str(error)
        redraw_page()


def _findings(card: Sequence[Change]) -> set[tuple[str, str]]:
    return {(flag.field, line) for _, flag in flags.on_card(card) for line in flags.lines(flag)}


def _is_as_entered(values: dict[str, Value | str], seen: Change, edited: Change) -> bool:
    expected = {row.name: row.after.label for row in seen.fields} | {
        name: value if isinstance(value, str) else value.label for name, value in values.items()
    }
    return set(edited.duplicates) <= set(seen.duplicates) and all(
        squeezed(row.after.label) == squeezed(expected.get(row.name, "")) for row in edited.writes
    )
