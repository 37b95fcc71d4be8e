"""Whether a fix in the third entry is found as a journal grows, and how long a summary takes.

    python -m evals.long_journal

The tickets, and the chasing and paperwork that follow the fix, are in `long_journals.toml`.
"""

import argparse
import random
import time
import tomllib
from pathlib import Path
from statistics import median

from commands.replies import run_turn
from commands.score import demo_desk
from services.agent.service import Agent
from services.desk import Desk
from services.events import Turn, Usage
from services.settings import load_environment

CASES = tomllib.loads(Path(__file__).with_name("long_journals.toml").read_text(encoding="utf-8"))


def timed(desk: Desk, request: str, number: str) -> tuple[Turn, float]:
    started, ticket = time.monotonic(), desk.servicenow.get_by_number(number)
    turn = run_turn(request, desk.service(Agent).act(request, (), ticket))
    return turn, time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lengths", type=int, nargs="+", default=[25, 200])
    parser.add_argument("--tickets", type=int, nargs="+", default=range(len(CASES["ticket"])))
    args = parser.parse_args()
    with demo_desk(load_environment()) as desk:
        timed(desk, "Summarise", "INC0012005")  # Loads the models.
        for length in args.lengths:
            found, times, calls = 0, [], 0
            for at in args.tickets:
                case = CASES["ticket"][at]
                ticket = desk.servicenow.create("incident", {"short_description": case["title"]})
                rest = random.Random(at).sample(CASES["chatter"], length - 3)
                for note in [*case["opening"], *rest]:
                    desk.servicenow.update("incident", ticket.sys_id, {"work_notes": note})
                summary, seconds = timed(desk, "Summarise", ticket.number)
                second, _ = timed(desk, "Resolution notes", ticket.number)
                print(summary.text, second.text, sep="\n", end="\n\n", flush=True)
                found += case["fix"].casefold() in second.text.partition("Fix:")[2].casefold()
                times.append(seconds)
                calls += len(second.find(Usage))
            print(
                f"{length} entries: fix found in {found} of {len(times)}, median "
                f"{median(times):.0f} s, model calls of the second playbooks: {calls}\n"
            )


if __name__ == "__main__":
    main()
