"""Turns a request's body into raw values. What does not fit is dropped or cut without a word."""

import json
import re
from collections.abc import Mapping
from datetime import UTC

from demo import access, times
from demo.fields import Field, Kind, Table
from demo.schema import TABLES
from demo.session import Session

_SYS_ID_LENGTH = 32
_SYS_ID = re.compile(r"[0-9a-f]{32}")


def accepted_values(
    session: Session, table: Table, body: Mapping[str, object], as_displayed: bool
) -> dict[str, str]:
    values = {}
    for name, given in body.items():
        if access.may_write_field(session, table, name):
            text = given if isinstance(given, str) else "" if given is None else json.dumps(given)
            try:
                values[name] = _raw_value(session, table, name, text, as_displayed)
            except (ValueError, OverflowError):
                continue
    return values


def _raw_value(session: Session, table: Table, name: str, text: str, as_displayed: bool) -> str:
    field = table.fields[name]
    if field.kind is Kind.JOURNAL_LIST:
        raise ValueError("a journal list only shows other fields")
    if name == "sys_id" and not _SYS_ID.fullmatch(text):
        raise ValueError("not a sys_id")
    if field.kind is Kind.BOOLEAN:
        return "true" if text.lower() in ("true", "1") else "false"
    # Choices come first: an empty value clears any field but these.
    if field.choices:
        return _choice(session.choices(table, name, active_only=True), text, as_displayed)
    if not text:
        return ""
    match field.kind:
        case Kind.REFERENCE:
            return _named_record(session, field, text) if as_displayed else text[:_SYS_ID_LENGTH]
        case Kind.INTEGER:
            return str(int(text))
        case Kind.DECIMAL:
            return str(float(text))
        case Kind.DATE:
            return times.stamp(times.parse(text))[:10]
        case Kind.DURATION:
            return times.stamp(times.parse(text))
        case Kind.DATE_TIME:
            return times.stamp(times.parse(text, session.zone if as_displayed else UTC))
    return text[: field.max_length]


def _choice(choices: Mapping[str, str], text: str, as_displayed: bool) -> str:
    for value, label in choices.items():
        if text == value or (as_displayed and text.lower() == label.lower()):
            return value
    raise ValueError("not one of the choices")


def _named_record(session: Session, field: Field, text: str) -> str:
    target = TABLES[field.reference]
    sql = f'SELECT sys_id FROM {target.root} WHERE "{target.display_field}" = ? OR sys_id = ?'
    if match := session.connection.execute(sql, [text, text]).fetchone():
        return str(match[0])
    raise ValueError("no record has this name")
