"""Learns an instance's own choice lists, with or without access to `sys_choice`."""

from dataclasses import dataclass
from itertools import islice

from services.servicenow.default_choices import (
    CLOSE_CODES,
    CLOSE_CODES_BEFORE_UTAH,
    default_choices,
)
from services.servicenow.errors import BadQuery, Forbidden, NoSuchTable
from services.servicenow.paging import Pager
from services.servicenow.query import EVERYTHING, equals, none_of, one_of
from services.servicenow.transport import Transport

MAX_CHOICES = 300
SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Choice:
    value: str
    label: str


def learn_choices(transport: Transport, table: str, field: str) -> list[Choice]:
    labels = _listed(transport, table, field) or _with_defaults(
        table, field, _in_use(transport, table, field)
    )
    return [Choice(value, label) for value, label in labels.items()]


def _listed(transport: Transport, table: str, field: str) -> dict[str, str]:
    query = one_of("name", [table, "task"]) & equals("element", field) & equals("inactive", False)
    fields = ["name", "value", "label", "sequence", "language"]
    try:
        batches = Pager(transport, "sys_choice", fields, labels=False).by_sys_id(query)
        rows = [row for batch in batches for row in batch.records]
    except (Forbidden, NoSuchTable):
        return {}
    rows = [row for row in rows if row.value("name") == table] or rows
    rows = [row for row in rows if row.value("language") == "en"] or rows
    rows.sort(key=lambda row: (float(row.value("sequence") or 0), row.value("label")))
    return {row.value("value"): row.label("label") for row in rows if row.value("value")}


def _in_use(transport: Transport, table: str, field: str) -> dict[str, str]:
    """The values on readable rows, newest first. Each request leaves out those found so far."""
    found: dict[str, str] = {}
    newest = EVERYTHING.order_by("sys_created_on", descending=True)
    while len(found) < MAX_CHOICES:
        try:
            others = none_of(field, ["", *found]) & newest
        except BadQuery:
            break  # A value with a caret cannot be left out of a query.
        rows = Pager(transport, table, [field], size=SAMPLE_ROWS).in_order(others)
        sample = list(islice(rows, SAMPLE_ROWS // 2))
        before = len(found)
        found |= {row.value(field): row.label(field) for row in sample if row.value(field)}
        if len(found) == before or len(sample) < SAMPLE_ROWS // 2:
            break
    return found


def _with_defaults(table: str, field: str, in_use: dict[str, str]) -> dict[str, str]:
    defaults = default_choices(table, field)
    if defaults is CLOSE_CODES:
        # Old codes stay on old rows after an upgrade, so the newest row tells which set is live.
        sets = (CLOSE_CODES, CLOSE_CODES_BEFORE_UTAH)
        defaults = next((codes for value in in_use for codes in sets if value in codes), defaults)
        retired = {value for codes in sets if codes is not defaults for value in codes}
        in_use = {value: label for value, label in in_use.items() if value not in retired}
    if in_use and not in_use.keys() & defaults.keys():
        defaults = {}  # The instance has replaced the whole list.
    return defaults | dict(sorted(in_use.items(), key=lambda choice: choice[1].casefold()))
