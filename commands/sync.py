"""`deskhand sync`: refresh the incident snapshot and the knowledge index."""

import argparse
from dataclasses import asdict

from commands.replies import Reply, print_reply
from commands.terminal import say
from services.desk import Desk
from services.knowledge.service import Knowledge
from services.servicenow.errors import Forbidden, NoSuchTable
from services.text.periods import name_of
from services.upkeep.unused import delete_unused_caches


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--thorough", action="store_true", help="compare every incident, however many there are"
    )


def run(args: argparse.Namespace, desk: Desk) -> int:
    status = 0
    for sync in (_incidents, _knowledge):
        # An account may have rights to one of the two, and that one is still synced.
        try:
            print_reply(args, sync(desk, args.thorough))
        except (Forbidden, NoSuchTable) as error:
            say(str(error))
            status = 1
    delete_unused_caches(desk.installation)
    return status


def _incidents(desk: Desk, thorough: bool) -> Reply:
    snapshot = desk.snapshot
    snapshot.sync(thorough=thorough)
    assert snapshot.as_of is not None
    as_of = snapshot.as_of.astimezone(desk.servicenow.zone)
    text = f"{snapshot.row_count:,} incidents, as of {as_of:%H:%M %Z}"
    data = {
        "table": "incident",
        "rows": snapshot.row_count,
        "as_of": as_of.isoformat("T", "seconds"),
    }
    if (extent := snapshot.extent) and extent.since:
        since = extent.since.astimezone(as_of.tzinfo)
        text += f": the active ones, and those from {name_of('day', since)} on"
        data["since"] = since.isoformat("T", "seconds")
    return Reply(text, data)


def _knowledge(desk: Desk, _thorough: bool) -> Reply:
    knowledge = desk.service(Knowledge)
    report, overview = knowledge.sync(), knowledge.overview()
    lines = [f"{overview.indexed:,} articles ({report})"]
    lines += [f"  {number}: {problem}" for number, problem in overview.problems.items()]
    totals = {"table": "kb_knowledge", "rows": overview.indexed, "problems": overview.problems}
    return Reply("\n".join(lines), totals | asdict(report))
