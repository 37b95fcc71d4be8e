"""Finds renamed people, groups and items. A rename leaves no trace on the incidents."""

from collections import defaultdict

import pyarrow.compute as pc

from services.servicenow.errors import Forbidden, NoSuchTable
from services.servicenow.paging import ID_PAGE_SIZE, IDS_PER_QUERY, Pager
from services.servicenow.query import at_least, one_of
from services.servicenow.sync.columns import is_among, label_column
from services.servicenow.sync.stored import ReadColumns
from services.servicenow.tables import INCIDENT, TABLES
from services.servicenow.transport import Transport, in_parallel


def rows_with_old_names(transport: Transport, read: ReadColumns, since: str) -> set[str]:
    """One incident for each stale name. Reading it again brings the new name to the others."""
    fields_by_table = defaultdict(list)
    for field in INCIDENT.fields.values():
        if field.refers_to and field.refers_to not in TABLES:  # Ticket numbers do not change.
            fields_by_table[field.refers_to].append(field.name)

    def stale_rows(table: str) -> set[str]:
        fields = fields_by_table[table]
        used = {each for name in fields for each in pc.unique(read([name])[name]).to_pylist()}
        names = _names_changed(transport, table, used - {None, ""}, since)
        found = {}
        for name in fields if names else ():
            rows = read(["sys_id", name, label_column(name)])
            renamed = rows.filter(is_among(rows[name], names))
            labels = renamed.group_by([name, label_column(name)], use_threads=False)
            for row in labels.aggregate([("sys_id", "min")]).to_pylist():
                if row[label_column(name)] != names[row[name]]:
                    found[name, row[name]] = row["sys_id_min"]
        return set(found.values())

    return set().union(*in_parallel(stale_rows, fields_by_table))


def _names_changed(transport: Transport, table: str, used: set[str], since: str) -> dict[str, str]:
    if not used:
        return {}
    query = at_least("sys_updated_on", since)
    if len(used) <= IDS_PER_QUERY:
        query &= one_of("sys_id", sorted(used))
    try:
        batches = Pager(transport, table, ["name"], size=ID_PAGE_SIZE, labels=False).by_sys_id(
            query
        )
        rows = (row for batch in batches for row in batch.records)
        return {row.sys_id: row.value("name") for row in rows if row.sys_id in used}
    except (Forbidden, NoSuchTable):
        return {}
