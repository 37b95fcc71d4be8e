"""What a card's drop-down lists offer."""

from functools import partial

from cachetools.func import ttl_cache

from services.changes.fields import Form
from services.changes.lookup import choices_of, listed_records
from services.changes.model import Change, FieldChange, Value
from services.changes.transitions import possible_values
from services.desk import Desk
from services.servicenow.instance import CACHE_SECONDS

# Few enough to list. People and configuration items are typed, and then looked up.
_LISTED_TABLES = ("sys_user_group", "kb_knowledge_base")


class FieldOptions:
    def __init__(self, desk: Desk) -> None:
        self._servicenow = desk.servicenow
        self.listed = ttl_cache(ttl=CACHE_SECONDS)(partial(listed_records, desk.servicenow))

    def for_row(self, change: Change, row: FieldChange) -> list[Value]:
        """Empty for a field that is typed."""
        if row.kind == "choice":
            choices = choices_of(self._servicenow, change.table, row.name)
            # The tickets of a batch may each be in another state.
            is_shared = change.batch and change.action == "update"
            return choices if is_shared else possible_values(change, row, choices)
        if row.options or row.kind != "reference":
            return list(row.options)
        table = Form(self._servicenow, change.table).field(row.name).refers_to
        return self.listed(table) if table in _LISTED_TABLES else []
