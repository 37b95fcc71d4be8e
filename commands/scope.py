"""The options with which `search` and `ask` choose what to search."""

import argparse

from services.knowledge.scope import ARTICLES, USUAL_FIELDS, Scope, field_names
from services.knowledge.service import Knowledge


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


def scope_of(args: argparse.Namespace, knowledge: Knowledge) -> Scope:
    fields = field_names(args.fields)
    scope = Scope(table=args.table, filter=args.filter, fields=fields, bases=tuple(args.base))
    knowledge.check_scope(scope)
    return scope
