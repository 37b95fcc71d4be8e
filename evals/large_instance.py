"""A demo instance with years of incidents at a steady monthly volume, written in bulk."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from demo.data.generate import generate
from demo.fields import Kind
from demo.schema import TABLES
from demo.server import DemoInstance
from demo.store import layout
from demo.store.database import transaction
from evals.sync_speed import fill

PER_YEAR = 100_000
_SHIFT_SECONDS = 7919  # So that the copies of an incident share no stamp.


def large_instance(folder: Path, size: int) -> DemoInstance:
    """`PER_YEAR` incidents in the last year, and as many in each year before, each with an SLA.

    The file is kept for the next run in the same month. Its rows are not in the text index.
    """
    path = folder / f"{size}-{datetime.now(UTC):%Y-%m}.sqlite"
    if not path.exists():
        draft = path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        with DemoInstance(draft, seed=False) as demo:
            fill(demo, len(generate(datetime.now(UTC))["incident"]))
        with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
            _multiply(connection, size)
        draft.replace(path)
    return DemoInstance(path, seed=False)


def _multiply(connection: sqlite3.Connection, size: int) -> None:
    """Indexes are made afterwards, which is several times faster than keeping them up."""
    connection.execute("PRAGMA journal_mode = OFF")
    connection.execute("PRAGMA cache_size = -500000")
    listed = "SELECT name, sql FROM sqlite_master WHERE name GLOB 'task*_[0-9]*' AND type = 'index'"
    indexes = connection.execute(listed).fetchall()
    (originals,) = connection.execute("SELECT count(*) FROM task").fetchone()
    with transaction(connection):
        for name, _ in indexes:
            connection.execute(f"DROP INDEX {name}")
        connection.execute("CREATE INDEX by_task ON task_sla (task)")
        for made in count(originals, originals):
            if made >= size:
                break
            _add_copy(connection, made, min(originals, size - made))
        connection.execute("DROP INDEX by_task")
        for _, statement in indexes:
            connection.execute(statement)
        connection.execute("UPDATE counters SET last = last + ? WHERE prefix = 'INC'", [size])
    connection.execute("PRAGMA journal_mode = WAL")


def _add_copy(connection: sqlite3.Connection, made: int, rows: int) -> None:
    years, place = divmod(made, PER_YEAR)
    shift = f"'-{364 * years} days', '-{place % _SHIFT_SECONDS} seconds'"

    def moved(table: str) -> dict[str, str]:
        return {
            name: f"coalesce(datetime(nullif(t.{name}, ''), {shift}), '')"
            for name, field in TABLES[table].fields.items()
            if field.kind is Kind.DATE_TIME
        } | {"sys_id": "lower(hex(randomblob(16)))"}

    def insert(root: str, changed: dict[str, str], source: str) -> None:
        names = layout.columns(root)
        values = ", ".join(changed.get(name, f't."{name}"') for name in names)
        quoted = ", ".join(f'"{name}"' for name in names)
        connection.execute(f"INSERT INTO {root} ({quoted}) SELECT {values} FROM {source}")

    incident = moved("incident") | {"number": f"printf('INC%07d', 10000 + {made} + t._row)"}
    sla = moved("task_sla") | {"task": "copy.sys_id"}
    if years:  # What was open then has been closed since.
        closed = f"iif(t.active = 'true', {incident['sys_updated_on']}, {incident['closed_at']})"
        state = "iif(t.active = 'true', '7', t.state)"
        incident |= {"active": "'false'", "state": state, "closed_at": closed}
        sla |= {"active": "'false'", "stage": "iif(t.active = 'true', 'completed', t.stage)"}
    insert("task", incident, f"task t WHERE t._row <= {rows} ORDER BY t._row")
    copies = f"task first CROSS JOIN task copy ON copy._row = first._row + {made}"
    slas = f"{copies} CROSS JOIN task_sla t ON t.task = first.sys_id WHERE first._row <= {rows}"
    insert("task_sla", sla, slas)
