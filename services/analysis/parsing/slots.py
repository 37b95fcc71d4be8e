"""The choices that make up a reading. An empty label means that nothing of the kind was asked."""

from collections.abc import Collection
from typing import Protocol

from services.analysis.plan import TicketTable

Labels = dict[tuple[str, int | None], str]
"""By slot, and by the place of the mention that it is about, if any."""


class Choose(Protocol):
    def __call__(self, slot: str, at: int | None = None, options: Collection[str] = ()) -> str:
        """A slot's label, for the question or for its mention at `at`."""


TABLES: dict[str, TicketTable] = {"incident": "incident", "problem": "problem"}
TABLES |= {"change": "change_request", "request": "sc_req_item"}
WORDS = {
    "head": "count list share mean median sum min max percentile distinct themes review",
    "follow": "same those",
    "view": "compare trend why spike peers",
    "rank": "most least best worst",
    "summary": "average how_many_groups",
}
SLOT_OF_WORD = {word: slot for slot, words in WORDS.items() for word in words.split()}
CHAIN = ("table", "follow", "head", "use", "view", "of", "by", "per", "rank", "date")
"""These are chosen in this order, before the rest. Each choice is a feature for the later ones."""
FLAGS = (
    *("open", "breached", "reopened", "reassigned", "first_contact", "failed", "idle"),
    *("unassigned", "weekend", "mine", "my_team", "open_problem"),
)
IMPLIED = ("contact_type", "hold_reason", "state", "priority", "category", "location", "type")
"""Columns whose standard values people speak of without naming them, as in "they rang"."""
OF_A_QUESTION = (
    *WORDS,
    *FLAGS,
    *(f"implied.{column}" for column in IMPLIED),
    *("table", "date", "of", "by", "by.second", "has", "no", "per", "chart", "unit", "sla"),
    *("versus", "each", "drop", "earlier", "also"),
)
SIDE_BY_SIDE = {
    **{name: name for name in ("opened", "resolved", "closed", "backlog")},
    "mean_time": "mean_time_to_resolve",
    "median_time": "time_to_resolve",
    "sla": "sla_met",
    "response_sla": "response_sla_met",
    "resolution_sla": "resolution_sla_met",
    "first_contact": "first_contact_resolution",
    **{name: name for name in ("reopen_rate", "reassignment_rate")},
}
DURATIONS = ("age", "idle", "time_to_resolve", "time_to_close", "time_to_fulfil")
COUNTERS = ("reassignment_count", "reopen_count", "sys_mod_count")
OF_A_NUMBER = (
    *DURATIONS,
    *COUNTERS,
    *("when", "against", "top", "having", "target", "percentile", "band", "hour"),
)
