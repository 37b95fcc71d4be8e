"""A row of a table, with each field's raw value and its label."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from services.servicenow import states
from services.servicenow.tables import Kind, table_named

Plain = str | int | float | bool | None

RAW_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
_DURATION_ZERO = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Record:
    """A field that is empty holds `""`. One that is unknown, hidden or not asked for is absent."""

    table: str
    values: Mapping[str, str]
    """Raw: codes, sys_ids, `"true"`, and times in UTC."""
    labels: Mapping[str, str]
    """As ServiceNow displays them: names, choice labels, and times in the user's format."""

    @classmethod
    def from_reply(cls, table: str, row: Mapping[str, Any]) -> "Record":
        values, labels = {}, {}
        for name, cell in row.items():
            if isinstance(cell, dict):
                values[name] = str(cell.get("value") or "")
                labels[name] = str(cell.get("display_value") or "")
            else:
                values[name] = labels[name] = str(cell or "")
        return cls(table, values, labels)

    @property
    def sys_id(self) -> str:
        return self.values["sys_id"]

    @property
    def number(self) -> str:
        return self.value("number")

    @property
    def title(self) -> str:
        return self.value("short_description")

    @property
    def is_open(self) -> bool:
        return states.is_open(self.table, self.value("state"), self.value("active"))

    def has(self, field: str) -> bool:
        return field in self.values

    def value(self, field: str) -> str:
        return self.values.get(field, "")

    def label(self, field: str) -> str:
        """The name or label. For a time, use `text`, which names the zone."""
        if label := self.labels.get(field):
            return label
        # A reference to a deleted or unreadable record has a sys_id and no name.
        return "" if self.kind(field) == "reference" else self.value(field)

    def flag(self, field: str) -> bool:
        return self.value(field) == "true"

    def time(self, field: str) -> datetime | None:
        return parse_time(self.value(field))

    def duration(self, field: str) -> timedelta | None:
        return moment - _DURATION_ZERO if (moment := self.time(field)) else None

    def kind(self, field: str) -> Kind:
        """For a field that is not standard, as far as its value shows."""
        if known := table_named(self.table).fields.get(field):
            return known.kind
        return kind_of(self.value(field), self.labels.get(field, ""))

    def text(self, field: str, zone: tzinfo) -> str:
        """The field for people to read: a label, or a time such as `2026-03-02 09:15 CET`."""
        if self.kind(field) == "time":
            moment = self.time(field)
            return format_time(moment, zone) if moment else ""
        return self.label(field)

    def plain(self, field: str, zone: tzinfo) -> Plain:
        """The field for JSON: a label, number, boolean or ISO 8601 time, and None if empty."""
        kind, value = self.kind(field), self.value(field)
        if kind in ("time", "duration") and (moment := parse_time(value)):
            if kind == "duration":
                return f"PT{(moment - _DURATION_ZERO).total_seconds():.0f}S"
            return moment.astimezone(zone).isoformat()
        if kind == "boolean" and value:
            return value == "true"
        if kind == "number" and re.fullmatch(r"-?\d+(\.\d+)?", value):
            return float(value) if "." in value else int(value)
        return (value if kind in ("time", "date") else self.label(field)) or None


def kind_of(value: str, label: str) -> Kind:
    if RAW_TIME.fullmatch(value):
        # In any language, a time is shown with a clock, and a duration as "1 Day 4 Hours".
        return "duration" if label and not re.search(r"\d[:.]\d\d(?!\d)", label) else "time"
    if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return "date"
    return "boolean" if value in ("true", "false") and label == value else "text"


def parse_time(raw: str) -> datetime | None:
    try:
        return datetime.fromisoformat(raw).replace(tzinfo=UTC)
    except ValueError:
        return None


def format_time(moment: datetime, zone: tzinfo) -> str:
    return moment.astimezone(zone).strftime("%Y-%m-%d %H:%M %Z")
