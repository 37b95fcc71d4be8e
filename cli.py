"""The command line: arguments in, services called, text or JSON out."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from commands.terminal import Reporter, say
from services.control import Control, as_failure, controlled_by
from services.memory import use_system_allocator
from services.settings import Environment, home_folder, load_environment, switch_off_telemetry

# Each is a module of `commands`, imported only when it is used.
DESK_COMMANDS = {
    "ask": "answer from the knowledge base, with sources",
    "search": "find knowledge articles",
    "today": "say what needs you: next tickets, replies, SLAs and surges",
    "act": "run the tools agent; nothing is changed without approval",
    "why": "say which tool the agent would call first",
    "triage": "find similar incidents and suggest a group",
    "analyze": "answer a question about incident data",
    "records": "print the records of a table or an export file",
    "sync": "refresh the local incidents and knowledge index",
}
SET_UP_COMMANDS = {
    "doctor": "check the set-up and say what to fix",
    "score": "score the configured model on the demo data",
    "demo": "run the demo instance alone",
    "backup": "copy the store to a file",
    "restore": "fill an empty store from a backup",
}


def main(argv: Sequence[str] | None = None, env: Environment | None = None) -> int:
    switch_off_telemetry()
    use_system_allocator()
    _use_utf8()
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        with controlled_by(Control(Reporter())):
            status = _run(args, load_environment() if env is None else env)
        sys.stdout.flush()  # Output that its disk refuses is an error of the command.
        return status
    except KeyboardInterrupt:
        say("Stopped.")
        return 130
    except BrokenPipeError:
        return 1  # The reader, such as `head`, has had enough.
    except Exception as error:
        failure = as_failure(error)
        say(f"{failure.cause} {failure.next_step}".strip())
        return 1
    finally:
        _drop_refused_output()


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="deskhand", description="With no command, start the Deskhand app."
    )
    importlib.import_module("commands.serve").add_arguments(parser)
    parser.add_argument("--json", action="store_true", help=argparse.SUPPRESS)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    all_commands = DESK_COMMANDS | SET_UP_COMMANDS
    wanted = next((word for word in argv if word in all_commands), None)
    for name, summary in all_commands.items():
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="one object per line"
        )
        if name == wanted:
            importlib.import_module(f"commands.{name}").add_arguments(command)
    return parser.parse_args(argv)


def _run(args: argparse.Namespace, env: Environment) -> int:
    from commands.startup import open_desk, start_log

    # A backup or restore that is refused, as for a mistyped name, leaves nothing behind.
    start_log(home_folder(env, create=args.command not in ("backup", "restore")))
    command = importlib.import_module(f"commands.{args.command or 'serve'}")
    if args.command not in DESK_COMMANDS:
        return int(command.run(args, env))
    desk = open_desk(env)
    try:
        return int(command.run(args, desk))
    finally:
        desk.installation.close()


def _drop_refused_output() -> None:
    # Python would try it again as it exits, and complain.
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _use_utf8() -> None:
    # A pipe on Windows would otherwise use a code page that lacks most of Unicode.
    for stream, encoding in (
        (sys.stdin, "utf-8-sig"),
        (sys.stdout, "utf-8"),
        (sys.stderr, "utf-8"),
    ):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="replace")
