"""The stores of past releases, read with no help from the code that they test."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from demo.server import DemoInstance
from services.store.migrate import FORMAT_VERSION
from tests.fixtures.records import insert_records

FIXTURES = Path(__file__).parents[1] / "fixtures"
STORES = [FIXTURES / f"store-format-{version}.sqlite" for version in range(1, FORMAT_VERSION + 1)]
AS_STORED = {"SERVICENOW_INSTANCE_KEY": "demo"}
"""The setting under which the fixtures' rows belong to the tests' desk."""


def select(file, query, *parameters):
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as store:
        store.row_factory = sqlite3.Row
        return [dict(row) for row in store.execute(query, parameters)]


def events_of(file, turn_id):
    query = "SELECT payload FROM events WHERE turn_id = ? ORDER BY position"
    return [json.loads(row["payload"]) for row in select(file, query, turn_id)]


def cards_of(file):
    return {row["id"]: json.loads(row["body"]) for row in select(file, "SELECT * FROM changes")}


def instance_with_the_records(folder):
    demo = DemoInstance(folder / "instance.sqlite", seed=False)
    insert_records(demo)
    return demo
