"""Keeps the keyword index of tasks and articles in step with their rows."""

import json
import sqlite3
from collections.abc import Collection

from demo.fields import Kind
from demo.schema import family

_ARTICLE_BODY = " || ' ' || ".join(
    {
        name: None
        for table in family("kb_knowledge")
        for name, field in table.fields.items()
        if field.kind is Kind.HTML
    }
)
_JOURNAL = "SELECT group_concat(value, ' ') FROM sys_journal_field WHERE element_id = t.sys_id"
_BODIES = {
    "task": f"description || ' ' || close_notes || ' ' || coalesce(({_JOURNAL}), '')",
    "kb_knowledge": f"meta || ' ' || wiki || ' ' || without_tags({_ARTICLE_BODY})",
}
_LISTED = "sys_id IN (SELECT value FROM json_each(?))"


def refresh(connection: sqlite3.Connection, root: str, sys_ids: Collection[str]) -> None:
    if root in _BODIES and sys_ids:
        # FTS5 writes a new segment whenever the rowid goes down, hence the order.
        connection.execute(
            f"INSERT OR REPLACE INTO {root}_text (rowid, body) "
            f"SELECT _row, number || ' ' || short_description || ' ' || {_BODIES[root]} "
            f"FROM {root} t WHERE _row IN (SELECT _row FROM {root} WHERE {_LISTED}) ORDER BY _row",
            [json.dumps(list(sys_ids))],
        )


def remove(connection: sqlite3.Connection, root: str, sys_ids_json: str) -> None:
    if root in _BODIES:
        connection.execute(
            f"DELETE FROM {root}_text WHERE rowid IN (SELECT _row FROM {root} WHERE {_LISTED})",
            [sys_ids_json],
        )
