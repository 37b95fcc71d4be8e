"""The snapshot's copy of `task_sla`. The incident's own `made_sla` field is not reliable."""

from collections.abc import Callable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from services.servicenow.errors import Forbidden, NoSuchTable
from services.servicenow.sync.columns import Columns
from services.servicenow.sync.mirror import Mirror, SyncState
from services.servicenow.transport import Transport

_FIELDS = ("task", "stage", "has_breached")
_OUTCOMES = ("Met", "Running", "Breached")


class SlaMirror:
    """Both methods give None if the account cannot read the table."""

    def __init__(self, transport: Transport) -> None:
        # All rows, since keeping to those of incidents would add a join to every request.
        columns = Columns("task_sla", _FIELDS, labels=False)
        self._mirror = Mirror(transport, columns, "SLAs", counts=False)

    def copy(self) -> tuple[pa.Table, SyncState] | None:
        try:
            return self._mirror.copy()
        except (Forbidden, NoSuchTable):
            return None

    def refresh(
        self,
        rows: pa.Table,
        state: SyncState,
        thorough: bool,
        changed_incidents: Callable[[], set[str]],
    ) -> tuple[pa.Table, SyncState] | None:
        """SLAs come and go with their ticket, or when a repair puts new ones in their place."""
        try:
            recent = self._mirror.list_recent(state, thorough)
            suspects, state = self._mirror.find_changes(rows, state, recent)
            updated = self._mirror.apply(rows, suspects)
            is_new = pc.invert(pc.is_in(updated["sys_id"], rows["sys_id"].combine_chunks()))
            tickets = {*updated["task"].filter(is_new).to_pylist(), *changed_incidents()}
            return self._mirror.reread(updated, "task", set(filter(None, tickets))), state
        except (Forbidden, NoSuchTable):
            return None


def sla_status(slas: pa.Table) -> "pd.Series":
    """The worst outcome among a ticket's SLAs. Cancelled ones do not count."""
    rows = slas.select(_FIELDS).drop_null().to_pandas()
    rows = rows[rows["stage"] != "cancelled"]
    is_running = rows["stage"].isin(["in_progress", "paused"]).astype(int)
    rank = is_running.mask(rows["has_breached"] == "true", _OUTCOMES.index("Breached"))
    worst: pd.Series = rank.groupby(rows["task"]).max().map(dict(enumerate(_OUTCOMES)))
    return worst
