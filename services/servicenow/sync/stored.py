"""A copied table on disk. It lies in several files, so that no step needs it all in memory."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from services.servicenow.sync.columns import is_among, label_column, relabelled

SMALL_FILE_ROWS = 10_000

StoredTable = dict[str, int]
"""The rows in each of its files. A file never changes."""
ReadColumns = Callable[[Sequence[str]], pa.Table]


class Damaged(Exception):
    """A file is gone or cannot be read."""


class TableFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def opened(self, table: StoredTable) -> Iterator[ReadColumns]:
        """The files stay readable meanwhile, even if a sync replaces them."""
        with ExitStack() as stack:
            with _reading():
                files = [stack.enter_context(_open(self._folder / name)) for name in table]

            def read(columns: Sequence[str]) -> pa.Table:
                empty = pa.table({name: pa.array([], pa.string()) for name in columns})
                with _reading():
                    parts = [file.read(list(columns), use_threads=False) for file in files]
                return pa.concat_tables([empty, *parts])

            yield read

    def read(self, table: StoredTable, columns: Sequence[str]) -> pa.Table:
        with self.opened(table) as read:
            return read(columns)

    def replaced(
        self,
        table: StoredTable,
        field: str,
        values: set[str],
        fresh: pa.Table,
        relabel: Sequence[str] = (),
    ) -> StoredTable:
        """With `fresh` in place of the rows that have one of these values in the field.

        The other rows get its labels for the fields in `relabel`. Only a file that differs is
        written again, and if none does, this is the same table.
        """
        if not (values or len(fresh)):
            return table
        looked_at = [field, *relabel, *map(label_column, relabel)]
        kept: StoredTable = {}
        removed = [fresh.slice(0, 0)]
        for name, count in table.items():
            some = self.read({name: count}, looked_at)
            is_replaced = is_among(some[field], values)
            if not pc.any(is_replaced).as_py() and relabelled(some, fresh, relabel).equals(some):
                kept[name] = count
                continue
            rows = self.read({name: count}, fresh.column_names)
            removed.append(rows.filter(is_replaced))
            kept |= self._written(relabelled(rows.filter(pc.invert(is_replaced)), fresh, relabel))
        old = pa.concat_tables(removed)
        if len(old) == len(fresh) and old.sort_by("sys_id").equals(fresh.sort_by("sys_id")):
            return table
        if small := [name for name, count in kept.items() if count < SMALL_FILE_ROWS]:
            rest = self.read({small[-1]: kept.pop(small[-1])}, fresh.column_names)
            fresh = pa.concat_tables([rest, fresh])
        return kept | self._written(fresh)

    def _written(self, rows: pa.Table) -> StoredTable:
        if not len(rows):
            return {}
        name = f"{uuid.uuid4().hex}.parquet"
        write_rows(rows, self._folder / name)
        return {name: len(rows)}


def write_rows(rows: pa.Table, where: Path | pa.NativeFile) -> None:
    pq.write_table(rows, where, write_page_checksum=True, write_statistics=False)


def read_rows(path: Path) -> pa.Table:
    with _reading(), _open(path) as file:
        return file.read(use_threads=False)


def _open(path: Path) -> pq.ParquetFile:
    return pq.ParquetFile(path, page_checksum_verification=True)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowInvalid) as error:
        raise Damaged from error
