"""Readable pages for records and articles."""

from dataclasses import dataclass
from typing import cast

import nh3

from demo import access
from demo.api.listing import exact
from demo.api.projection import Display, Projection
from demo.fields import SYSTEM_FIELDS, Field, Kind, Table
from demo.query.selection import Selection
from demo.schema import ARTICLE, INCIDENT, TABLES
from demo.session import Session
from demo.site.rendering import page
from demo.web.messages import Response

_LONG_TEXT = 1000
_MAX_ROWS = 100
_LATEST_SHOWN = 15
_NOT_SHOWN = {
    *(SYSTEM_FIELDS.keys() - {"sys_updated_on"}),
    *("number", "short_description", "incident_state", "active", "sla_due", "made_sla"),
    *("calendar_stc", "comments_and_work_notes", "correlation_id", "knowledge"),
    *("article_type", "latest", "language", "meta", "sys_view_count"),
}

# A record's fields, each with its `value` and `display_value`.
Cells = dict[str, dict[str, str]]


@dataclass(frozen=True)
class Entry:
    label: str
    text: str
    link: str = ""
    is_html: bool = False


def find(session: Session, table: Table, query: str) -> Cells | None:
    """The first readable match, with the fields of its own class."""
    if not access.may_query(session, table):
        return None
    for match in _read(session, table, query, "sys_id", "sys_class_name"):
        own_table = TABLES[match["sys_class_name"]["value"]]
        return next(
            iter(_read(session, own_table, exact("sys_id", match["sys_id"]["value"]))), None
        )
    return None


def find_article(session: Session, number: str) -> Cells | None:
    """Versions share a number; the published one is wanted, else the newest."""
    versions = f"{exact('number', number)}^ORDERBYDESCsys_created_on"
    published = find(session, ARTICLE, f"workflow_state=published^{versions}")
    return published or find(session, ARTICLE, versions)


def record_page(session: Session, record: Cells) -> Response:
    table = TABLES[record["sys_class_name"]["value"]]
    facts, sections = [], []
    for name, cell in record.items():
        field = table.fields[name]
        if name in _NOT_SHOWN or not cell["display_value"]:
            continue
        if field.kind is Kind.HTML:
            label = "" if name == "text" else field.label
            sections.append(Entry(label, nh3.clean(cell["value"]), is_html=True))
        elif field.is_journal or (field.max_length or 0) >= _LONG_TEXT:
            sections.append(Entry(field.label, cell["display_value"].strip()))
        else:
            facts.append(_fact(field, cell))
    identifier = record[table.display_field]["value"]
    numbered = table.display_field == "number"
    return page(
        "record",
        (record["short_description"]["value"] if numbered else "") or identifier,
        session.account,
        kind=f"{table.label} {identifier}" if numbered else table.label,
        facts=facts,
        sections=sections,
        attachments=_attachments(session, record["sys_id"]["value"]),
    )


def home_page(session: Session) -> Response:
    def latest(table: Table, query: str) -> list[Entry]:
        newest_first = f"{query}^ORDERBYDESCsys_updated_on"
        found = _read(session, table, newest_first, "sys_id", "number", "short_description")
        return [
            Entry(
                row["number"]["value"],
                row["short_description"]["value"],
                f"/{table.name}.do?sys_id={row['sys_id']['value']}",
            )
            for row in found[:_LATEST_SHOWN]
        ]

    lists = {
        "Active incidents": latest(INCIDENT, "active=true"),
        "Articles": latest(ARTICLE, "workflow_state=published^sys_class_name!=kb_knowledge_block"),
    }
    return page("home", "Recently updated", session.account, lists=lists)


def _read(session: Session, table: Table, query: str, *names: str) -> list[Cells]:
    projection = Projection(names, Display.BOTH, links=False)
    return cast(list[Cells], projection.read(Selection(session, table, query), _MAX_ROWS))


def _fact(field: Field, cell: dict[str, str]) -> Entry:
    link = f"/{field.reference}.do?sys_id={cell['value']}" if field.reference else ""
    return Entry(field.label, cell["display_value"], link)


def _attachments(session: Session, sys_id: str) -> list[Entry]:
    table = TABLES["sys_attachment"]
    if not access.may_query(session, table):
        return []
    return [
        Entry("", row["file_name"]["value"], f"/sys_attachment.do?sys_id={row['sys_id']['value']}")
        for row in _read(session, table, exact("table_sys_id", sys_id), "sys_id", "file_name")
    ]
