"""What a card's drop-down lists offer."""

import time

from services.changes.draft import choices_of
from services.changes.fields import Form
from services.changes.model import Change, FieldChange, Value
from services.changes.names import listed_records
from services.desk import Desk
from services.servicenow.instance import REMEMBER_SECONDS

MAX_LISTED = 500
# Few enough to list. People and configuration items are typed, and then looked up.
_LISTED_TABLES = ("sys_user_group", "kb_knowledge_base")


class Offers:
    def __init__(self, desk: Desk) -> None:
        self._servicenow = desk.servicenow
        self._listed: dict[str, tuple[float, list[Value]]] = {}

    def for_row(self, change: Change, row: FieldChange) -> list[Value]:
        """Empty for a field that is typed."""
        if row.kind == "choice":
            return choices_of(self._servicenow, change.table, row.name)
        if row.options or row.kind != "reference":
            return list(row.options)
        table = Form(self._servicenow, change.table).field(row.name).refers_to
        return self.listed(table) if table in _LISTED_TABLES else []

    def listed(self, table: str) -> list[Value]:
        known = self._listed.get(table)
        if known is None or time.monotonic() - known[0] >= REMEMBER_SECONDS:
            known = time.monotonic(), listed_records(self._servicenow, table, MAX_LISTED)
            self._listed[table] = known
        return known[1]
