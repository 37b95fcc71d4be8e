"""`deskhand doctor`: check the set-up and say what to fix."""

import argparse
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from commands.replies import Reply, print_reply
from commands.startup import open_desk
from commands.terminal import say
from services.checks import Check
from services.disk import DiskError
from services.errors import DeskhandError
from services.health.doctor import Doctor
from services.health.report import report
from services.servicenow.sync.cost import check_first_sync
from services.settings import Environment
from services.store.database import StoreError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--report",
        type=Path,
        metavar="FILE",
        help="also write the results to this new file, with no ticket text, names or secrets",
    )


def run(args: argparse.Namespace, env: Environment) -> int:
    if args.report and args.report.exists():
        raise DeskhandError(f"{args.report} exists already.", "Give the name of a new file.")
    checks = []
    for check in _checks(env):
        text = f"{check.status:<8}{check.name}: {check.detail}"
        fields = {name: getattr(check, name) for name in ("name", "status", "detail", "fix")}
        print_reply(args, Reply(f"{text}\n{'':8}{check.fix}".rstrip(), fields))
        checks.append(check)
    failed = [check for check in checks if check.status == "failed"]
    for check in failed if args.json else []:
        say(f"{check.detail} {check.fix}")
    if failed:
        say(f"To fix: {', '.join(check.name for check in failed)}.")
    if args.report:
        _write(args.report, report(checks, env))
    return int(bool(failed))


def _write(file: Path, text: str) -> None:
    try:
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        cause = f"{file} could not be written: {error.strerror}."
        raise DeskhandError(cause, "Give another place for the report.") from error
    say(f"Wrote the report to {file}. Nothing was sent.")


def _checks(env: Environment) -> Iterator[Check]:
    try:
        desk = open_desk(env)
    except DeskhandError as error:
        name = "Store" if isinstance(error, DiskError | StoreError) else "Settings"
        yield Check(name, "failed", error.cause, error.next_step)
        return
    with closing(desk.installation):
        can_sync = False
        for check in Doctor(desk).checks():
            can_sync |= check.name == "Table incident" and check.status != "failed"
            yield check
        if can_sync:  # Not on the Settings page, since it reads a page of incidents.
            yield check_first_sync(desk.servicenow)
