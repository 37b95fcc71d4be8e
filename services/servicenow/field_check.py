"""Makes sure that fields exist. The instance drops a condition on an unknown one in silence."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

from services.servicenow.errors import BadQuery
from services.servicenow.paging import Pager
from services.servicenow.query import EVERYTHING
from services.servicenow.tables import table_named
from services.servicenow.transport import Transport

SAMPLE_ROWS = 20


class FieldCheck:
    """Asks for the fields of a few rows, which needs no access to `sys_dictionary`."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._confirmed: set[tuple[str, str]] = set()

    def require(self, table: str, names: Iterable[str], next_step: str = "") -> None:
        standard = table_named(table).fields
        unsure = sorted(
            name for name in names if name not in standard and (table, name) not in self._confirmed
        )
        if not unsure:
            return
        rows = Pager(self._transport, table, unsure, size=SAMPLE_ROWS, labels=False)
        # With no readable row there is nothing to learn from, and nothing to return wrongly.
        if not (seen := list(islice(rows.in_order(EVERYTHING), SAMPLE_ROWS // 2))):
            return
        for name in unsure:
            if not any(row.has(name) for row in seen):
                close = get_close_matches(name, standard, n=1)
                hint = f"Did you mean {close[0]}?" if close else "Check its spelling."
                raise BadQuery(
                    f"{table} has no field named {name} that this account can read.",
                    next_step or hint,
                )
            self._confirmed.add((table, name))
