"""`deskhand ask`: a checked answer from the knowledge base, with its sources."""

import argparse
from functools import partial

from commands.options import (
    add_request_arguments,
    add_scope_arguments,
    scope_of,
)
from commands.replies import Reply, reply_to_each
from services.desk import Desk
from services.events import Source, Turn
from services.knowledge.events import Declined, Unanswered
from services.knowledge.service import Knowledge
from services.knowledge.verify.citations import cited_sources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scope_arguments(parser)
    add_request_arguments(parser, chat=True)


def run(args: argparse.Namespace, desk: Desk) -> int:
    knowledge = desk.service(Knowledge)
    work = partial(knowledge.ask, scope=scope_of(args, knowledge))
    return reply_to_each(args, lambda text, chat: _reply(chat.send(text, work)))


def _reply(turn: Turn) -> Reply:
    declined, cited = turn.last(Declined), cited_sources(turn)
    nearest = declined.nearest if declined else []
    lines = [f"[{position}] {_line(source)}" for position, source in cited.items()]
    if nearest:
        lines = ["Nearest articles:", *map(_line, nearest)]
    if declined:
        lines.append('To log an incident: deskhand act "Create an incident: ..."')
    data = {
        "answer": turn.text,
        "answered": declined is None,
        "sources": [source.model_dump() | {"citation": at} for at, source in cited.items()],
        "nearest": [source.model_dump(exclude={"passage"}) for source in nearest],
        "unanswered": [each for event in turn.find(Unanswered) for each in event.questions],
    }
    return Reply("\n".join([turn.text, "", *lines]), data)


def _line(source: Source) -> str:
    return f"{source.number}  {source.title}  {source.url}"
