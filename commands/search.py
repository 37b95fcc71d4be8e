"""`deskhand search`: the best passage of each of the best articles."""

import argparse
import textwrap

from commands.options import (
    add_request_arguments,
    add_scope_arguments,
    scope_of,
)
from commands.replies import Reply, TerminalChat, reply_to_each
from services.desk import Desk
from services.knowledge.service import Knowledge


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-k", type=int, default=10, metavar="N", help="how many articles (default: 10)"
    )
    add_scope_arguments(parser)
    add_request_arguments(parser)


def run(args: argparse.Namespace, desk: Desk) -> int:
    knowledge = desk.service(Knowledge)
    scope = scope_of(args, knowledge)

    def search(text: str, _chat: TerminalChat) -> Reply:
        results = knowledge.search(text, args.k, scope=scope)
        entries = [
            f"{each.number}  {each.title}\n  {textwrap.shorten(each.passage, 200)}\n  {each.url}"
            for each in results
        ]
        data = {"results": [each.model_dump() for each in results]}
        return Reply("\n\n".join(entries) or "No article matches.", data)

    return reply_to_each(args, search)
