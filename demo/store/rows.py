"""Raw reads and writes, with no access rules. Callers hold the transaction."""

import base64
import hashlib
import json
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from demo import times
from demo.fields import Kind, Table
from demo.schema import CONTENT, RESTRICTED, TABLES, family
from demo.store import text_index

Row = dict[str, str]

_FIRST_NUMBER = 10001
_JOURNAL = TABLES["sys_journal_field"]

_INACTIVE_STATES = {
    "incident": {"7", "8"},
    "problem": {"107"},
    "change_request": {"3", "4"},
}
_INACTIVE_TASK_STATES = {"3", "4", "7"}


def stored_fields(table: Table) -> list[str]:
    return [name for name, field in table.fields.items() if not field.is_journal]


def class_condition(table: Table, alias: str) -> str:
    """Picks the table's rows out of those that share its SQL table."""
    if table.parent is None and table.name != "task":
        return "1"
    names = ", ".join(f"'{member.name}'" for member in family(table.name))
    return f"{alias}.sys_class_name IN ({names})"


def load(connection: sqlite3.Connection, table: Table, sys_id: str, where: str = "1") -> Row | None:
    """The row with all the fields of its own class. `where` is SQL on the alias `t`."""
    cursor = connection.execute(
        f"SELECT * FROM {table.root} t "
        f"WHERE sys_id = ? AND {class_condition(table, 't')} AND {where}",
        [sys_id],
    )
    if (values := cursor.fetchone()) is None:
        return None
    row = dict(zip((column[0] for column in cursor.description), values, strict=True))
    return {name: row[name] for name in stored_fields(TABLES[row["sys_class_name"]])}


def insert(
    connection: sqlite3.Connection, table: Table, given_rows: Iterable[Mapping[str, str]]
) -> list[Row]:
    """Add rows, filling in what each leaves out, and return them as completed."""
    now = times.now()
    rows = [_completed(table, given, now) for given in given_rows]
    _assign_numbers(connection, table, rows)
    entries = [entry for row in rows for entry in _take_journal(row, row)]
    batches: dict[tuple[str, ...], list[tuple[str, ...]]] = defaultdict(list)
    for row in rows:
        batches[tuple(row)].append(tuple(row.values()))
    for names, batch in batches.items():
        columns = ", ".join(f'"{name}"' for name in names)
        marks = ", ".join("?" * len(names))
        connection.executemany(f"INSERT INTO {table.root} ({columns}) VALUES ({marks})", batch)
    if table is _JOURNAL:
        text_index.refresh(connection, "task", {row.get("element_id", "") for row in rows})
    else:
        text_index.refresh(connection, table.root, [row["sys_id"] for row in rows])
    if entries:
        insert(connection, _JOURNAL, entries)
    return rows


def update(connection: sqlite3.Connection, old: Row, changes: Mapping[str, str], by: str) -> Row:
    """Change a row that `load` gave. Values for journal fields are appended as entries."""
    table = TABLES[old["sys_class_name"]]
    _check_names(table, changes)
    values = {
        "sys_updated_on": times.now(),
        "sys_updated_by": by,
        "sys_mod_count": str(int(old["sys_mod_count"]) + 1),
        **changes,
    }
    entries = _take_journal(values, old | values)
    assignments = ", ".join(f'"{name}" = ?' for name in values)
    connection.execute(
        f"UPDATE {table.root} SET {assignments} WHERE sys_id = ?", [*values.values(), old["sys_id"]]
    )
    insert(connection, _JOURNAL, entries)
    text_index.refresh(connection, table.root, [old["sys_id"]])
    return old | values


def delete(connection: sqlite3.Connection, table: Table, sys_ids: Iterable[str]) -> None:
    """Remove rows, with their journals, SLAs and attachments."""
    listed = json.dumps(list(sys_ids))
    text_index.remove(connection, table.root, listed)
    for name, column in (
        (table.root, "sys_id"),
        ("sys_journal_field", "element_id"),
        ("task_sla", "task"),
        ("sys_attachment", "table_sys_id"),
    ):
        sql = f"DELETE FROM {name} WHERE {column} IN (SELECT value FROM json_each(?))"
        connection.execute(sql, [listed])


def restrict(
    connection: sqlite3.Connection, table: Table, sys_ids: Iterable[str], restricted: bool
) -> None:
    """Change who may read rows. As with a real access rule, their time stamps stay."""
    connection.executemany(
        f"UPDATE {table.root} SET {RESTRICTED} = ? WHERE sys_id = ?",
        [(str(restricted).lower(), sys_id) for sys_id in sys_ids],
    )


@cache
def defaults(table: Table) -> Mapping[str, str]:
    return {name: field.default for name, field in table.fields.items() if field.default}


def _check_names(table: Table, row: Mapping[str, str]) -> None:
    if unknown := row.keys() - table.fields.keys() - {RESTRICTED, CONTENT}:
        raise ValueError(f"The table {table.name} has no field {', '.join(sorted(unknown))}")


def _completed(table: Table, given: Mapping[str, str], now: str) -> Row:
    table = TABLES[given.get("sys_class_name", table.name)]
    _check_names(table, given)
    row = {
        **defaults(table),
        "sys_id": given.get("sys_id") or secrets.token_hex(16),
        "sys_class_name": table.name,
        "sys_created_on": given.get("opened_at") or now,
        "sys_created_by": "system",
        "sys_updated_on": given.get("sys_created_on", now) if table is _JOURNAL else now,
        "sys_updated_by": given.get("sys_created_by", "system"),
        **given,
    }
    if table.root == "task":
        row.setdefault("opened_at", row["sys_created_on"])
    if CONTENT in row:
        content = base64.b64decode(row[CONTENT])
        row |= {"size_bytes": str(len(content)), "hash": hashlib.sha256(content).hexdigest()}
    return row | derived_values(table, row) | dict(given)


def _assign_numbers(connection: sqlite3.Connection, table: Table, rows: list[Row]) -> None:
    if not (prefix := table.number_prefix):
        return
    counted = connection.execute("SELECT last FROM counters WHERE prefix = ?", [prefix]).fetchone()
    digits = (row.get("number", "").removeprefix(prefix) for row in rows)
    taken = [int(number) for number in digits if number.isdecimal()]
    last = max([counted[0] if counted else _FIRST_NUMBER - 1, *taken])
    for row in rows:
        if not row.get("number"):
            last += 1
            row["number"] = f"{prefix}{last:07d}"
    connection.execute("INSERT OR REPLACE INTO counters VALUES (?, ?)", [prefix, last])


@cache
def _journal_fields(table_name: str) -> list[str]:
    fields = TABLES[table_name].fields
    return [name for name, field in fields.items() if field.kind is Kind.JOURNAL]


def _take_journal(values: Row, record: Row) -> list[Row]:
    """Remove the journal fields from `values`, and return them as entries on `record`."""
    return [
        {
            "element": name,
            "element_id": record["sys_id"],
            "value": text,
            "sys_created_on": record["sys_updated_on"],
            "sys_created_by": record["sys_updated_by"],
        }
        for name in _journal_fields(record["sys_class_name"])
        if (text := values.pop(name, "")).strip()
    ]


def derived_values(table: Table, row: Mapping[str, str]) -> dict[str, str]:
    """Fields whose values follow from other fields."""
    if table.root != "task":
        return {}
    inactive = row["state"] in _INACTIVE_STATES.get(table.name, _INACTIVE_TASK_STATES)
    values = {"active": "false" if inactive else "true"}
    if table.name in ("incident", "problem") and row["impact"] and row["urgency"]:
        values["priority"] = str(int(row["impact"]) + int(row["urgency"]) - 1)
    if table.name == "incident":
        values["incident_state"] = row["state"]
    return values
