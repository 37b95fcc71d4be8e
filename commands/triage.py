"""`deskhand triage`: similar incidents with their fixes, and a suggested group and category."""

import argparse
import textwrap
from dataclasses import asdict
from functools import cache

from commands.options import add_request_arguments
from commands.replies import Reply, TerminalChat, reply_to_each
from services.desk import Desk
from services.errors import DeskhandError
from services.tickets.triage.results import Guess, SimilarIncident, Suggestion
from services.tickets.triage.service import Triage

MAX_SIMILAR = 100
MAX_FIX_LENGTH = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-k", type=int, default=5, metavar="N", help="how many similar incidents (default: 5)"
    )
    add_request_arguments(parser)


def run(args: argparse.Namespace, desk: Desk) -> int:
    if not 1 <= args.k <= MAX_SIMILAR:
        raise DeskhandError(f"-k is {args.k}.", f"Give a number from 1 to {MAX_SIMILAR}.")
    triage = desk.service(Triage)
    learn_once = cache(triage.learn)

    def answer(text: str, _chat: TerminalChat) -> Reply:
        learn_once()
        similar, suggestion = triage.similar(text, args.k), triage.suggest(text)
        return Reply(_as_text(similar, suggestion), _as_json(similar, suggestion))

    return reply_to_each(args, answer)


def _as_json(similar: list[SimilarIncident], suggestion: Suggestion) -> dict[str, object]:
    data: dict[str, object] = {"similar": [asdict(each) for each in similar]}
    for field, prefix, guess in (
        ("group", "", suggestion.group),
        ("category", "category_", suggestion.category),
    ):
        data |= {
            field: guess.value if guess else None,
            f"{prefix}confidence": round(guess.confidence, 3) if guess else 0.0,
            f"{prefix}calibrated": bool(guess and guess.calibrated),
            f"{prefix}evidence": [each.number for each in guess.evidence] if guess else [],
        }
    return data | {"note": suggestion.note}


def _as_text(similar: list[SimilarIncident], suggestion: Suggestion) -> str:
    guesses = {"Group": suggestion.group, "Category": suggestion.category}
    lines = [_guess_line(name, guess) for name, guess in guesses.items() if guess]
    lines += [suggestion.note, ""]
    for each in similar:
        lines.append(f"{each.number}  {' '.join(each.title.split())} ({each.state})")
        if each.resolution:
            lines.append(f"  Fix: {textwrap.shorten(each.resolution, MAX_FIX_LENGTH)}")
    return "\n".join(lines if similar else [*lines, "No similar incidents."])


def _guess_line(name: str, guess: Guess) -> str:
    numbers = ", ".join(each.number for each in guess.evidence)
    return f"{name}: {guess.value} (confidence {guess.confidence:.0%}; as in {numbers})"
