"""The options that several commands share, each with the function that reads it."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from services.desk import Desk
from services.errors import DeskhandError
from services.exports.errors import DATE_ORDERS
from services.knowledge.scope import ARTICLES, USUAL_FIELDS, KnowledgeScope, field_names
from services.servicenow.records import Record

if TYPE_CHECKING:
    from services.knowledge.service import Knowledge


def add_request_arguments(parser: argparse.ArgumentParser, *, chat: bool = False) -> None:
    parser.add_argument(
        "text",
        nargs="*",
        metavar="TEXT",
        help="the request; without it, one request per line of standard input",
    )
    parser.set_defaults(chat=False)
    if chat:
        parser.add_argument(
            "--chat",
            action="store_true",
            help="the lines of standard input are one conversation; an empty line starts the next",
        )


def add_incident_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--incident", metavar="NUMBER", help="pin this ticket as the context")


def pinned_ticket(args: argparse.Namespace, desk: Desk) -> Record | None:
    return desk.servicenow.get_by_number(args.incident) if args.incident else None


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--file", type=Path, help="a CSV, XLSX, JSON or XML export to read instead")
    parser.add_argument(
        "--date-order", choices=DATE_ORDERS, help="how to read a file's dates, such as 03/04/2026"
    )


def check_file_arguments(args: argparse.Namespace) -> None:
    if args.date_order and not args.file:
        raise DeskhandError("--date-order is for files.", "Give --file too, or leave it out.")


def add_scope_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--base",
        action="append",
        default=[],
        metavar="TITLE",
        help="only this knowledge base; repeatable",
    )
    add("--table", choices=list(USUAL_FIELDS), default=ARTICLES, help="search this table instead")
    add("--filter", default="", metavar="ENCODED", help="only rows that match this encoded query")
    add("--fields", default="", metavar="A,B", help="the fields of --table to read")


def scope_of(args: argparse.Namespace, knowledge: "Knowledge") -> KnowledgeScope:
    fields = field_names(args.fields)
    scope = KnowledgeScope(
        table=args.table, filter=args.filter, fields=fields, bases=tuple(args.base)
    )
    knowledge.check_scope(scope)
    return scope
