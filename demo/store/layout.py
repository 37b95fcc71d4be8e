"""The SQL tables. As in ServiceNow, a table and all that extend it share one."""

import sqlite3
from collections.abc import Iterator

from demo.schema import CONTENT, RESTRICTED, TABLES, family

FORMAT_VERSION = 1
SEARCHABLE = ("task", "kb_knowledge")

_ROOTS = [table.name for table in TABLES.values() if table.parent is None]
_TASK_INDEXES = (
    # With the two extra columns, listing ids and finding changes never touch the rows.
    f"sys_id, sys_updated_on, {RESTRICTED}",
    "number",
    "sys_updated_on, sys_id, active",
    "opened_at",
    "active, sys_updated_on",
    "state",
    "assigned_to, active",
    "assignment_group, active",
    "caller_id",
    "correlation_id",
)
_INDEXES = {
    "task": tuple(f"sys_class_name, {columns}" for columns in _TASK_INDEXES),
    "task_sla": ("task", "active", "sys_updated_on"),
    "kb_knowledge": ("number", "sys_updated_on"),
    "sys_journal_field": ("element_id",),
    "sys_attachment": ("table_sys_id",),
    "sys_choice": ("name, element",),
    "sys_user": ("user_name",),
    "sys_user_grmember": ("user",),
    "sc_item_option_mtom": ("request_item",),
}


def columns(root: str) -> list[str]:
    fields = {
        name: None
        for table in family(root)
        for name, field in table.fields.items()
        if not field.is_journal
    }
    return [*fields, RESTRICTED, *([CONTENT] if root == "sys_attachment" else [])]


def statements() -> Iterator[str]:
    for root in _ROOTS:
        yield from _creation(root)
    for root in SEARCHABLE:
        yield f"CREATE VIRTUAL TABLE {root}_text USING fts5(body, tokenize='porter unicode61')"
    yield "CREATE TABLE counters (prefix TEXT PRIMARY KEY, last INTEGER NOT NULL)"
    yield (
        "CREATE TABLE tokens (secret TEXT PRIMARY KEY, kind TEXT NOT NULL,"
        " user_name TEXT NOT NULL, expires_at REAL NOT NULL, binding TEXT NOT NULL)"
    )
    yield f"PRAGMA user_version = {FORMAT_VERSION}"


def additions(connection: sqlite3.Connection) -> list[str]:
    """The statements that give an earlier release's file the tables and fields added since."""
    found: list[str] = []
    for root in _ROOTS:
        if present := {row[1] for row in connection.execute(f"PRAGMA table_info({root})")}:
            missing = (name for name in columns(root) if name not in present)
            found += [f"ALTER TABLE {root} ADD COLUMN {_definition(name)}" for name in missing]
        else:
            found += _creation(root)
    return found


def _creation(root: str) -> Iterator[str]:
    fields = ", ".join(map(_definition, columns(root)))
    yield f"CREATE TABLE {root} (_row INTEGER PRIMARY KEY, {fields}, UNIQUE (sys_id))"
    for position, indexed in enumerate(_INDEXES.get(root, ())):
        yield f"CREATE INDEX {root}_{position} ON {root} ({indexed})"


def _definition(column: str) -> str:
    return f"\"{column}\" TEXT NOT NULL DEFAULT '' COLLATE NOCASE"
