"""`deskhand restore FILE`."""

import argparse
from contextlib import closing
from pathlib import Path

from commands.replies import Reply, print_reply
from commands.startup import DEMO_KEY, keep_demo_port
from commands.terminal import stopped_by_sigterm
from services.desk import open_store
from services.settings import Environment
from services.upkeep.backup import require_backup, restore
from services.upkeep.links import linked_port


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a file from `deskhand backup`")


def run(args: argparse.Namespace, env: Environment) -> int:
    require_backup(args.file)
    with stopped_by_sigterm(), closing(open_store(env)) as database:
        rows = restore(database, args.file)
        if port := linked_port(database, DEMO_KEY):
            keep_demo_port(env, port)
    print_reply(args, Reply(f"Restored {rows:,} rows from {args.file}.", {"rows": rows}))
    return 0
