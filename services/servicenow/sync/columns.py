"""How copied rows are held: an Arrow table of raw values, with a label column beside codes."""

from collections.abc import Sequence
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from services.servicenow.records import Record
from services.servicenow.tables import table_named

MAX_SLICES = 300

Stamps = dict[str, tuple[str, str]]
"""For each sys_id: when the row was updated, and how often, since times tie within a second."""

_DEPENDENT_CHOICES = ("subcategory",)


def label_column(field: str) -> str:
    return f"{field}:label"


def stamp_of(record: Record) -> tuple[str, str]:
    return record.value("sys_updated_on"), record.value("sys_mod_count")


def stamps_in(rows: pa.Table) -> Stamps:
    ids, times, counts = (
        rows[name].fill_null("").to_numpy().tolist()
        for name in ("sys_id", "sys_updated_on", "sys_mod_count")
    )
    return dict(zip(ids, zip(times, counts, strict=True), strict=True))


class Columns:
    """A null cell is a field that the instance left out; an empty one is `""`."""

    def __init__(self, table: str, fields: Sequence[str], *, labels: bool = True) -> None:
        known = table_named(table).fields
        self.table = table
        self.fields = list(dict.fromkeys([*fields, "sys_id", "sys_updated_on", "sys_mod_count"]))
        self.labelled = [
            name
            for name in self.fields
            if labels and (name not in known or known[name].kind in ("choice", "reference"))
        ]
        self._one_label_per_value = [
            name for name in self.labelled if name in known and name not in _DEPENDENT_CHOICES
        ]

    def table_of(self, records: Sequence[Record]) -> pa.Table:
        cells = {name: [each.values.get(name) for each in records] for name in self.fields}
        for name in self.labelled:
            cells[label_column(name)] = [each.labels.get(name) for each in records]
        return pa.table({name: pa.array(column, pa.string()) for name, column in cells.items()})

    def merged(self, parts: Sequence[pa.Table]) -> pa.Table:
        """One table. Of a row that was read twice, the later copy."""
        rows = pa.concat_tables([self.table_of([]), *parts])
        last = {sys_id: index for index, sys_id in enumerate(rows["sys_id"].to_pylist())}
        return rows if len(last) == len(rows) else rows.take(list(last.values()))

    def replaced(self, rows: pa.Table, sys_ids: Sequence[str], fresh: pa.Table) -> pa.Table:
        """The rows with `fresh` in place of these sys_ids; the same object if nothing differs."""
        is_replaced = pc.is_in(rows["sys_id"], pa.array(sys_ids, pa.string()))
        if rows.filter(is_replaced).sort_by("sys_id").equals(fresh.sort_by("sys_id")):
            return rows
        kept = _without(rows, is_replaced)
        # Renaming a group changes no incident, so the newest label is given to all of its rows.
        for name in self._one_label_per_value:
            column = label_column(name)
            newest = fresh[column].take(pc.index_in(kept[name], fresh[name].combine_chunks()))
            position = kept.schema.get_field_index(column)
            kept = kept.set_column(position, column, pc.coalesce(newest, kept[column]))
        return pa.concat_tables([kept, fresh])


def _without(rows: pa.Table, is_dropped: pa.ChunkedArray) -> pa.Table:
    """Slices share the table's memory, where a filter would copy it all to drop a few rows."""
    dropped = pc.indices_nonzero(is_dropped).to_pylist()
    if len(dropped) > MAX_SLICES:
        return rows.filter(pc.invert(is_dropped))
    edges = pairwise([-1, *dropped, len(rows)])
    return pa.concat_tables([rows.slice(last + 1, stop - last - 1) for last, stop in edges])
