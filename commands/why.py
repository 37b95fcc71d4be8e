"""`deskhand why`: say which tool the agent would call first, and why. No tool is run."""

import argparse

from commands.options import (
    add_incident_argument,
    add_request_arguments,
    pinned_ticket,
)
from commands.replies import Reply, TerminalChat, reply_to_each
from services.agent.service import Agent
from services.desk import Desk


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_incident_argument(parser)
    add_request_arguments(parser)


def run(args: argparse.Namespace, desk: Desk) -> int:
    agent = desk.service(Agent)
    pinned = pinned_ticket(args, desk)

    def answer(request: str, _chat: TerminalChat) -> Reply:
        choice = agent.why(request, pinned)
        text = f"{choice.tool or 'No tool'}: {choice.reason}"
        return Reply(text, {"tool": choice.tool, "reason": choice.reason})

    return reply_to_each(args, answer)
