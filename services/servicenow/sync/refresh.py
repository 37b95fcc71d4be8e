"""Brings a copy up to date, as far back as it reaches."""

from datetime import UTC, datetime
from functools import partial

import pyarrow as pa

from services.servicenow.errors import CutOff, Forbidden, NoSuchTable
from services.servicenow.instance import ServiceNow
from services.servicenow.sync.files import Manifest
from services.servicenow.sync.mirror import HELD, Mirror, SyncState, survey
from services.servicenow.sync.renames import rows_with_old_names
from services.servicenow.sync.segments import EARLIEST, keys_of
from services.servicenow.sync.slas import SLA_STAMP, SlaMirror
from services.servicenow.sync.stages import CannotLimitHistory
from services.servicenow.sync.stored import StoredTable, TableFiles
from services.servicenow.transport import workers
from services.servicenow.users import rows_of_user


def rights_of(servicenow: ServiceNow) -> list[str]:
    """The user with their groups and roles. When these change, so may any row or field."""
    try:
        me = servicenow.me(max_age=0)
    except (Forbidden, NoSuchTable):
        return []
    roles = rows_of_user(servicenow.transport, "sys_user_has_role", me.sys_id, "role")
    return sorted({me.sys_id, *me.group_ids, *(row.value("role") for row in roles)})


class Refresher:
    def __init__(self, servicenow: ServiceNow, tables: TableFiles, incidents: Mirror) -> None:
        self._servicenow = servicenow
        self._tables = tables
        self._mirror = incidents
        self._slas = SlaMirror(servicenow.transport)

    def refreshed(self, last: Manifest, *, lists_all: bool, is_draft: bool) -> Manifest | None:
        """None if everything has to be read again.

        Saved parts of a stage may be as old as the cut-offs, so those do not move past them.
        """
        started, state, mirror = datetime.now(UTC), last.state, self._mirror
        with workers() as pool:
            rights = pool.start(lambda: rights_of(self._servicenow))
            sla_cutoff = pool.start(lambda: self._slas.cutoff(started))
            renamed = pool.start(lambda: self._renamed(last))
            # Before the recent rows, so that one which is updated meanwhile is still met.
            strays = self._strays(last) if lists_all or is_draft else None
            recent = None if lists_all else pool.start(lambda: mirror.list_recent(state))
            held = self._tables.read(last.incidents, HELD)
            held = held.append_column("key", keys_of(held))
            suspects = mirror.check_strays(held, state, strays)
            found = mirror.find_quickly(held, state, recent.result()) if recent else None
            if rights.result() != last.rights:
                return None
            changed, new_state = found or self._list_all(held, state, started, is_draft)
            suspects |= changed | renamed.result()
            if lists_all or is_draft:
                new_state.has_strays = strays is not None
            cutoff = last.sla_cutoff if last.pending else sla_cutoff.result()
            slas = pool.start(lambda: self._refreshed_slas(last, new_state, held, suspects))
            relabel = mirror.columns.one_label_per_value
            fresh = mirror.reread(suspects)
            incidents = self._tables.replaced(last.incidents, "sys_id", suspects, fresh, relabel)
            new = {"state": new_state, "incidents": incidents, "slas": slas.result()}
            return last.model_copy(update={"as_of": started, "sla_cutoff": cutoff, **new})

    def _list_all(
        self, held: pa.Table, state: SyncState, started: datetime, is_draft: bool
    ) -> tuple[set[str], SyncState]:
        if is_draft:
            return self._mirror.list_all(held, state, state.cutoff)
        cutoff = max(state.cutoff, survey(self._mirror.probe, started)[0])
        return self._mirror.list_all(held, state.model_copy(update={"taken": started}), cutoff)

    def _strays(self, last: Manifest) -> pa.Table | None:
        """None if there can be none, or they cannot be found."""
        first, *others = last.state.lanes
        if not others or first.bounds[-1] != EARLIEST or last.state.horizon == EARLIEST:
            return None
        if len(others[0]) and not last.state.has_strays and not last.floor:
            return None  # It has failed before, and each try may cost minutes.
        try:
            return self._mirror.search_strays(last.state.horizon)
        except Forbidden as error:
            survey(self._mirror.probe, datetime.now(UTC))  # Fails if the whole table is closed.
            if last.floor:
                raise CannotLimitHistory from error
        except CutOff:
            if last.floor:
                raise
        return None

    def _renamed(self, last: Manifest) -> set[str]:
        read = partial(self._tables.read, last.incidents)
        return rows_with_old_names(self._servicenow.transport, read, last.state.cutoff)

    def _refreshed_slas(
        self, last: Manifest, new_state: SyncState, incidents: pa.Table, changed: set[str]
    ) -> StoredTable | None:
        """None if the account cannot read them."""
        held, tickets = self._tables.read(last.slas or {}, SLA_STAMP), incidents["sys_id"]
        try:
            if last.slas is None or new_state.taken != last.state.taken:
                of_all = new_state.horizon == EARLIEST
                stale = self._slas.changed_ever(held, tickets, of_all=of_all)
            else:
                stale = self._slas.changed_since(
                    last.sla_cutoff or last.state.cutoff, held, tickets
                )
            fresh = self._slas.reread(stale | changed)
        except (Forbidden, NoSuchTable):
            return None
        return self._tables.replaced(last.slas or {}, "task", stale | changed, fresh)
