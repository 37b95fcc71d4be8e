"""Say which tool the agent would call first, and why. No tool is run."""

import argparse

from commands.replies import Reply, add_text_argument, reply_to_each
from services.agent.service import Agent
from services.desk import Desk


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--incident", metavar="NUMBER", help="pin this ticket, as `act` does")
    add_text_argument(parser)


def run(args: argparse.Namespace, desk: Desk) -> int:
    agent = desk.service(Agent)
    pinned = desk.servicenow.get_by_number(args.incident) if args.incident else None

    def answer(request: str) -> Reply:
        choice = agent.why(request, pinned)
        text = f"{choice.tool or 'No tool'}: {choice.reason}"
        return Reply(text, {"tool": choice.tool, "reason": choice.reason})

    return reply_to_each(args, answer)
