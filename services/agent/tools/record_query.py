"""The arguments of `find_records`, and the filters that they stand for.

No text of the model's becomes part of a query's grammar.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from services.agent.tools.base import Arguments, Quoted
from services.agent.tools.cards import NOBODY, Assignee, Category, Person
from services.models.calling.tools import Alias, ValueFrom
from services.servicenow import filters as f
from services.servicenow.errors import BadQuery, Forbidden, NoSuchTable
from services.servicenow.filter_query import choice_filter
from services.servicenow.instance import ServiceNow
from services.servicenow.names import PEOPLE, TooManyNamed, item_fields, records_named
from services.servicenow.states import resolved_field, states_of
from services.servicenow.tables import caller_field, table_named
from services.text.period_reader import read_period
from services.tickets import time_filters

MAX_ROWS = 200
PLANNING_HORIZON = timedelta(days=180)

TicketTable = Literal[
    "incident", "problem", "change_request", "sc_req_item", "sc_request", "sc_task"
]
States = Annotated[str, ValueFrom("state", quote=True, several=True, also=("open",))]
When = Annotated[str, ValueFrom("period")]

_NOUNS = {PEOPLE: "person", "sys_user_group": "group"}
_OWNERS: Mapping[str, f.Filter] = {"me": f.ASSIGNED_TO_ME, NOBODY: f.Empty(field="assigned_to")}
_GROUPS: Mapping[str, f.Filter] = {"mine": f.IN_MY_GROUPS}


class RecordQuery(Arguments):
    table: TicketTable = Field(
        "incident",
        description="`sc_req_item` (RITM) is what someone ordered, `sc_request` (REQ) the whole "
        "order, and `sc_task` (SCTASK) a catalog task that fulfils an item.",
    )
    text: Quoted = Field(
        "", description="Words that must all occur, or the name of a place. Keep to one or two."
    )
    not_text: Quoted = Field("", description="Leaves out what `text` would find. Comma-separated.")
    state: States = Field("", description="`open`, or labels such as `On Hold`, comma-separated.")
    not_state: States = ""
    hold_reason: Annotated[str, ValueFrom("hold_reason", quote=True, several=True)] = Field(
        "", description="Such as `Awaiting Vendor`."
    )
    unanswered: bool = Field(False, description="On hold awaiting a caller who has not replied.")
    priority: Annotated[str, ValueFrom("priority", several=True)] = Field(
        "", description="1 to 5, comma-separated."
    )
    category: Category = ""
    item: Quoted = Field("", description="The name of a configuration item or service.")
    mine: bool = Field(False, description="Assigned to the user, or raised by them.")
    assigned_to: Assignee = Field("", description="A name, `me` or `nobody`.")
    # Neither negation is marked `is_name`, by which a name could be moved to its opposite.
    not_assigned_to: Annotated[str, ValueFrom("person", quote=True, also=("me", NOBODY))] = ""
    assignment_group: Annotated[
        str, ValueFrom("group", quote=True, also=("mine",), is_name=True), Alias("team")
    ] = Field("", description="A name, or `mine` for the user's groups.")
    not_group: Annotated[str, ValueFrom("group", quote=True, also=("mine",))] = ""
    caller: Person = Field("", description="Who it was raised or requested for, or `me`.")
    opened: When = Field(
        "",
        description="In English or ISO: `last 2 hours`, `2026-03-01..2026-03-31`, `2026-03-01..`",
    )
    updated: When = Field("", description="When it was last updated.")
    not_updated: When = Field("", description="How long it has had no update, such as `3 days`.")
    resolved: When = ""
    starts: When = Field("", description="When a change is, or was, planned to run.")
    near_breach: bool = Field(False, description="Close to breaching an SLA.")
    order: Literal["newest", "oldest", "priority"] = Field(
        "newest", description="`priority` is the order to work in: ties go to the nearest breach."
    )
    limit: int = Field(10, ge=1, description=f"Rows to a page; at most {MAX_ROWS} are listed.")
    page: int = Field(1, ge=1, le=1_000_000)
    more: SkipJsonSchema[bool] = False
    """How a small model asks for the next page of the last search. Code then sets `page`."""


class Conditions:
    """Making one looks the names up on the instance."""

    def __init__(self, servicenow: ServiceNow, search: RecordQuery, now: datetime) -> None:
        self._servicenow, self._search, self._now = servicenow, search, now
        self.names: dict[str, str] = {}
        """Of the sys_ids in the filters."""
        self.filters = [*self._values(), *self._names(), *self._periods()]
        self.as_raised: list[f.Filter] = []
        """The filters of the other reading, when `opened` was taken as a change's planned time."""
        if not search.opened:
            return
        said = read_period(search.opened, now)
        opened = f.During(field="opened_at", periods=[said.period], relation=said.relation)
        if search.table == "change_request" and not search.starts:
            # "Changes yesterday" are those that were made then. Most were raised long before.
            self.as_raised = [*self.filters, opened]
            opened = time_filters.planned(said, now)
        self.filters.append(opened)

    def _values(self) -> Iterator[f.Filter]:
        search = self._search
        for field in ("state", "hold_reason", "priority", "category"):
            if said := getattr(search, field):
                yield self._choice(field, said)
        if search.hold_reason and search.state.lower() in ("", f.OPEN.field):
            # The reason can stay on a ticket that is no longer on hold.
            yield self._choice("state", ",".join(states_of(search.table).on_hold))
        if search.not_state:
            yield _negated(self._choice("state", search.not_state))
        if search.text:
            yield f.Contains(field=f.KEYWORDS, texts=[search.text])
        if unwanted := _listed(search.not_text):
            yield f.Contains(field=f.KEYWORDS, texts=unwanted, negate=True)
        flags = (search.unanswered, f.UNANSWERED), (search.near_breach, f.NEAR_BREACH)
        yield from (flag for is_set, flag in (*flags, (search.mine, f.MINE)) if is_set)

    def _names(self) -> Iterator[f.Filter]:
        search = self._search
        for field, wanted, unwanted, special in (
            ("assigned_to", search.assigned_to, search.not_assigned_to, _OWNERS),
            (caller_field(search.table), search.caller, "", {"me": f.RAISED_FOR_ME}),
            ("assignment_group", search.assignment_group, search.not_group, _GROUPS),
            (f.ITEM, search.item, "", {}),
        ):
            if said := wanted.strip():
                yield special.get(said.lower()) or self._named(field, said)
            if said := unwanted.strip():
                yield _negated(special.get(said.lower()) or self._named(field, said))

    def _periods(self) -> Iterator[f.Filter]:
        search, now = self._search, self._now
        if search.resolved:
            said, field = read_period(search.resolved, now), resolved_field(search.table)
            yield f.During(field=field, periods=[said.period], relation=said.relation)
        if search.updated:
            yield time_filters.updated(read_period(search.updated, now), now)
        if search.not_updated:
            yield time_filters.not_updated(read_period(search.not_updated, now), now)
        if search.starts:
            latest = now.date() + PLANNING_HORIZON
            yield time_filters.planned(read_period(search.starts, now, latest), now)

    def _choice(self, field: str, said: str) -> f.Filter:
        return choice_filter(self._servicenow, self._search.table, field, said.split(","))

    def _named(self, field: str, said: str) -> f.Filter:
        known = table_named(self._search.table).fields
        fields = item_fields(self._search.table) if field == f.ITEM else [field]
        tables = list(dict.fromkeys(known[name].refers_to for name in fields))
        try:
            # "Rossi, Elena" is one name, and "Network, Hardware" two.
            found = self._look_up(tables, said) or {
                sys_id: name
                for part in _listed(said) or [said]
                for sys_id, name in (self._look_up(tables, part) or _missing(tables, part)).items()
            }
        except (Forbidden, NoSuchTable, TooManyNamed) as error:
            if field != f.ITEM and isinstance(error, TooManyNamed):
                raise
            # The heading then says that the words were looked for inside the name.
            return f.Contains(field=field, texts=[said])
        self.names |= found
        return f.OneOf(field=field, values=list(found))

    def _look_up(self, tables: list[str], said: str) -> dict[str, str]:
        each = (records_named(self._servicenow, table, said) for table in tables)
        return {sys_id: name for found in each for sys_id, name in found.items()}


def _missing(tables: list[str], said: str) -> dict[str, str]:
    noun = _NOUNS.get(tables[0], "configuration item or service")
    raise BadQuery(f"There is no {noun} named “{said}” that you can see.", "Check the spelling.")


def _negated(condition: f.Filter) -> f.Filter:
    change = {"value": False} if isinstance(condition, f.Flag) else {"negate": True}
    return condition.model_copy(update=change)


def _listed(said: str) -> list[str]:
    return [part.strip() for part in said.split(",") if part.strip()]
