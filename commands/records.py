"""`deskhand records`: every readable record of a table, or the rows of an export file."""

import argparse
from collections.abc import Iterator, Mapping

from commands.options import (
    add_file_arguments,
    check_file_arguments,
)
from commands.terminal import json_line, printable, say
from services.control import emit
from services.desk import Desk
from services.errors import DeskhandError
from services.events import Progress
from services.servicenow.instance import ServiceNow
from services.servicenow.paging import PAGE_SIZE
from services.servicenow.query import Sort
from services.servicenow.records import Record
from services.servicenow.tables import TABLES

SUMMARY_FIELDS = (
    "number",
    "opened_at",
    "priority",
    "state",
    "workflow_state",
    "assignment_group",
    "short_description",
)

SortKey = tuple[bool, float, str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--table", help="the instance's table to read (default: incident)")
    parser.add_argument("--filter", metavar="ENCODED", help="such as active=true^priority=1")
    add_file_arguments(parser)


def run(args: argparse.Namespace, desk: Desk) -> int:
    if args.file and args.filter:
        raise DeskhandError("--filter does not work on a file.", "Filter before you export.")
    check_file_arguments(args)
    # Nothing is printed until all is read, so that a failure cannot pass for a short list.
    lines = list(_file_lines(args)) if args.file else _table_lines(args, desk.servicenow)
    say("")
    for line in lines:
        print(line)
    if not args.json:
        say(f"{len(lines):,} record{'' if len(lines) == 1 else 's'}.")
    return 0


def _file_lines(args: argparse.Namespace) -> Iterator[str]:
    from services.exports.reader import read_export  # Loads pandas.

    export = read_export(args.file, date_order=args.date_order)
    for note in export.notes:
        say(note)
    for row in export.records():
        yield json_line(row) if args.json else _text_line(row)


def _table_lines(args: argparse.Namespace, servicenow: ServiceNow) -> list[str]:
    table = args.table or "incident"
    query = servicenow.filter(table, args.filter or "")
    order = query.order or (Sort("number"), Sort("sys_created_on"))
    fields = None
    if table in TABLES:
        fields = [*servicenow.fields(table), *(sort.field for sort in query.order)]
    rows: list[tuple[list[SortKey], str]] = []
    for record in servicenow.records(table, query, fields):
        names = [name for name in fields or sorted(record.values) if record.has(name)]
        if args.json:
            line = json_line({name: record.plain(name, servicenow.zone) for name in names})
        else:
            line = _text_line({name: record.text(name, servicenow.zone) for name in names})
        rows.append(([_sort_key(record, sort.field) for sort in order], line))
        if len(rows) % PAGE_SIZE == 0:
            emit(Progress(label=f"Read {len(rows):,} records"))
    # A complete read comes in sys_id order, so the order that was asked for is made here.
    for position, sort in reversed(list(enumerate(order))):
        rows.sort(key=lambda row: row[0][position], reverse=sort.descending)
    return [line for _, line in rows]


def _sort_key(record: Record, field: str) -> SortKey:
    """As ServiceNow sorts: empties first, references by name, and numbers by size."""
    text = record.label(field) if record.kind(field) == "reference" else record.value(field)
    is_number = text.removeprefix("-").replace(".", "", 1).isdecimal()
    return bool(text), float(text) if is_number else 0, text.casefold()


def _text_line(row: Mapping[str, object]) -> str:
    if "number" in row and "short_description" in row:
        cells = [str(row[name] or "-") for name in SUMMARY_FIELDS if name in row]
    else:
        cells = [f"{name}: {value}" for name, value in row.items() if value not in (None, "")]
    return printable(" | ".join(" ".join(cell.split()) for cell in cells))
