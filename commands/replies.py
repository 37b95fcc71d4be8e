"""What the commands that take requests share: reading them, running them and printing replies."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from commands.terminal import json_line, printable, say
from services.control import controlled_by, current_control
from services.errors import DeskhandError
from services.events import Event, Failure, Progress, Turn
from services.turns import checked_request


@dataclass(frozen=True)
class Reply:
    """`failed` makes the command exit non-zero after the reply has been printed."""

    text: str
    data: Mapping[str, object]
    failed: bool = False


def add_text_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "text",
        nargs="*",
        metavar="TEXT",
        help="the request; without it, one request per line of standard input",
    )


def reply_to_each(args: argparse.Namespace, answer: Callable[[str], Reply]) -> int:
    if args.text:
        reply = answer(checked_request(" ".join(args.text)))
        print_reply(args, reply)
        return int(reply.failed)
    if sys.stdin.isatty():
        say("Type one request per line. End with Ctrl+D, or Ctrl+Z on Windows.")
    failed = False
    for line in filter(str.strip, sys.stdin):
        try:
            reply = answer(checked_request(line))
        except DeskhandError as error:
            # A line is printed all the same, so that replies stay in step with their requests.
            say(str(error))
            reply = Reply("(no reply)", {"error": str(error)}, failed=True)
        print_reply(args, reply)
        failed |= reply.failed
    return int(failed)


def print_reply(args: argparse.Namespace, reply: Reply) -> None:
    say("")
    text = json_line(reply.data) if args.json else printable(reply.text)
    print(text, flush=True)


def run_turn(request: str, events: Iterable[Event]) -> Turn:
    """Run a turn on this thread, passing its progress and notices to the terminal."""
    turn, outer, started = Turn(request=request), current_control(), time.monotonic()

    def record(event: Event) -> None:
        outer.on_event(event)
        if not isinstance(event, Progress):
            turn.events.append(event)

    with controlled_by(replace(outer, on_event=record)):
        for event in events:
            record(event)
    if failure := turn.last(Failure):
        raise DeskhandError(failure.cause, failure.next_step)
    turn.seconds = time.monotonic() - started
    return turn
