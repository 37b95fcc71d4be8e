"""How copied rows are held: an Arrow table of raw values, with a label column beside codes."""

from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from services.servicenow.paging import Batch
from services.servicenow.records import Record
from services.servicenow.tables import table_named

STAMP = ("sys_id", "sys_updated_on", "sys_mod_count")
"""One version of a row: when it was updated, and how often, since times tie within a second."""

_DEPENDENT_CHOICES = ("subcategory",)


def label_column(field: str) -> str:
    return f"{field}:label"


def differences(held: pa.Table, listed: pa.Table, field: str = "sys_id") -> set[str]:
    """That field of the rows whose stamp is in only one of the tables."""
    ours, theirs = (
        pc.binary_join_element_wise(*(rows[name].fill_null("") for name in STAMP), " ")
        for rows in (held, listed)
    )
    gone = held[field].filter(pc.invert(pc.is_in(ours, theirs)))
    new = listed[field].filter(pc.invert(pc.is_in(theirs, ours)))
    return {*gone.to_pylist(), *new.to_pylist()} - {None, ""}


def is_among(column: pa.ChunkedArray, values: Iterable[str]) -> pa.ChunkedArray:
    return pc.is_in(column, pa.array(list(values), pa.string()))


class Columns:
    """A null cell is a field that the instance left out; an empty one is `""`."""

    def __init__(self, table: str, fields: Sequence[str], *, labels: bool = True) -> None:
        known = table_named(table).fields
        self.table = table
        self.fields = list(dict.fromkeys([*fields, *STAMP]))
        self.labelled = [
            name
            for name in self.fields
            if labels and (name not in known or known[name].kind in ("choice", "reference"))
        ]
        self.names = [*self.fields, *map(label_column, self.labelled)]
        self.one_label_per_value = [
            name for name in self.labelled if name in known and name not in _DEPENDENT_CHOICES
        ]

    def table_of(self, records: Sequence[Record]) -> pa.Table:
        cells = {name: [each.values.get(name) for each in records] for name in self.fields}
        for name in self.labelled:
            cells[label_column(name)] = [each.labels.get(name) for each in records]
        return pa.table({name: pa.array(column, pa.string()) for name, column in cells.items()})

    def collect(self, batches: Iterable[Batch]) -> tuple[pa.Table, int]:
        """The rows of one query, and the instance's count of them."""
        parts = [(self.table_of(batch.records), batch.counted) for batch in batches]
        return pa.concat_tables([rows for rows, _ in parts]), parts[0][1]

    def merged(self, parts: Iterable[pa.Table]) -> pa.Table:
        """One table. Of a row that was read twice, the later copy."""
        rows = pa.concat_tables([self.table_of([]), *parts])
        last = {sys_id: index for index, sys_id in enumerate(rows["sys_id"].to_pylist())}
        return rows if len(last) == len(rows) else rows.take(list(last.values()))


def relabelled(rows: pa.Table, fresh: pa.Table, fields: Sequence[str]) -> pa.Table:
    """Renaming a group changes no incident, so the newest label is given to all of its rows."""
    for name in fields:
        column = label_column(name)
        newest = fresh[column].take(pc.index_in(rows[name], fresh[name].combine_chunks()))
        position = rows.schema.get_field_index(column)
        rows = rows.set_column(position, column, pc.coalesce(newest, rows[column]))
    return rows
