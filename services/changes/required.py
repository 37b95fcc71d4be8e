"""Which fields a change must fill in: ServiceNow's usual ones, and those the instance asks for."""

import re
from collections import defaultdict
from collections.abc import Iterable

from services.changes.fields import TITLE
from services.changes.model import Change

AWAITING_CALLER = "1"

_RESOLUTION = ("close_code", "close_notes")
_FOR_STATE: dict[tuple[str, str], tuple[str, ...]] = {
    ("incident", "3"): ("hold_reason",),
    ("incident", "6"): _RESOLUTION,
    ("incident", "7"): _RESOLUTION,
    ("problem", "106"): ("cause_notes", "fix_notes"),
    ("change_request", "3"): _RESOLUTION,
}
_MANDATORY = re.compile(r"fields are mandatory: ([^.]+)")


class Requirements:
    """A plain itil account cannot read data policies, so they are learnt from refusals."""

    def __init__(self) -> None:
        self._learnt: defaultdict[tuple[str, str, str], set[str]] = defaultdict(set)

    def of(self, change: Change) -> set[str]:
        names = {*_FOR_STATE.get((change.table, _new_state(change)), ())}
        names |= self._learnt[_occasion(change)]
        if change.action == "create" or (TITLE in change.values and not change.undoes):
            names |= {TITLE, "text"} if change.table == "kb_knowledge" else {TITLE}
        reason = change.field("hold_reason")
        if reason and reason.differs and reason.after.raw == AWAITING_CALLER and not change.undoes:
            names.add("comments")
        return names

    def learn(self, change: Change, names: Iterable[str]) -> None:
        # A refusal of any other update may be about this ticket alone.
        if change.action == "create" or _new_state(change):
            self._learnt[_occasion(change)].update(names)


def labels_called_mandatory(refusal: str) -> list[str]:
    found = _MANDATORY.search(refusal)
    return [label.strip() for label in found[1].split(",")] if found else []


def _new_state(change: Change) -> str:
    state = change.field("state")
    return state.after.raw if state and state.differs else ""


def _occasion(change: Change) -> tuple[str, str, str]:
    return change.table, change.action, _new_state(change)
