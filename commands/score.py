"""`deskhand score`: judge the configured model on the demo data, before trusting it."""

import argparse
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict

from commands.replies import Reply, print_reply
from commands.startup import open_desk
from services.desk import Desk
from services.models.settings import ModelSettings
from services.scoring.run import Score, scores
from services.settings import Environment

OWN_PREFIXES = ("DESKHAND_", "SERVICENOW_", "CONFLUENCE_")
HEADING = f"{'':12}{'Right':>9}{'Seconds':>9}{'Model calls':>13}{'Tokens in':>11}{'Tokens out':>12}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(args: argparse.Namespace, env: Environment) -> int:
    results = []
    with demo_desk(env) as desk:
        model = desk.models.label
        for score in scores(desk):
            results.append(score)
            if args.json:
                print_reply(args, Reply("", {"model": model} | asdict(score)))
    if not args.json:
        print_reply(args, Reply(_report(model, results), {}))
    return 0


def demo_settings(env: Environment, home: str) -> dict[str, str]:
    """Only the models' settings are kept, so the user's instance and store are out of reach."""
    kept = {"DESKHAND_CACHE", *(field.alias for field in ModelSettings.model_fields.values())}
    settings = {
        name: value
        for name, value in env.items()
        if name in kept or not name.startswith(OWN_PREFIXES)
    }
    return settings | {"DESKHAND_HOME": home}


@contextmanager
def demo_desk(env: Environment) -> Iterator[Desk]:
    with tempfile.TemporaryDirectory(prefix="deskhand-", ignore_cleanup_errors=True) as home:
        desk = open_desk(demo_settings(env, home))
        with closing(desk.installation):
            yield desk


def _report(model: str, results: list[Score]) -> str:
    rows = [
        f"{each.part:12}{f'{each.right} of {each.cases}':>9}{each.seconds:>9.1f}"
        f"{each.model_calls:>13}{each.input_tokens:>11,}{each.output_tokens:>12,}"
        for each in results
    ]
    misses = [
        f"Missed: {miss.request}\n   Got: {textwrap.shorten(miss.got, 160)}"
        for each in results
        for miss in each.misses
    ]
    return "\n\n".join([f"{model}, on the demo data", "\n".join([HEADING, *rows]), *misses])
