"""A pinned ticket's triage on a large history that is still being indexed, beside a small one."""

import argparse
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from evals.triage_sets import Ticket, desk_that_learnt, desk_with, read_tickets
from services.agent.triage.service import Triage

SMALL = 500
PAUSE_SECONDS = 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--requests", type=int, default=60)
    args = parser.parse_args()
    # A title of its own makes each text distinct, so that none is indexed for free.
    tickets = [
        each.model_copy(update={"id": f"{at:07}", "title": f"host{at}"})
        for at, each in enumerate(
            islice(cycle(read_tickets(args.data / "ticket-routing")), args.rows)
        )
    ]
    with desk_that_learnt(tickets[:SMALL], None) as few, desk_with(tickets, None) as many:
        small, large = few.service(Triage), many.service(Triage)
        many.snapshot.sync()
        started = time.monotonic()
        large.start()
        while large.learning and not large.ready:
            time.sleep(PAUSE_SECONDS)
        print(f"Keyword results {time.monotonic() - started:.0f} s after the sync")
        pairs = []
        for ticket in tickets[: args.requests]:
            pairs.append((seconds_for(small, ticket), seconds_for(large, ticket)))
            time.sleep(PAUSE_SECONDS)
        on_small, on_large = zip(*pairs, strict=True)
        for rows, times in ((min(SMALL, args.rows), on_small), (args.rows, on_large)):
            print(f"{rows:,} incidents: median {median(times):.3f} s, longest {max(times):.3f} s")
        print(f"Ratio: {median(on_large) / median(on_small):.1f}; still indexing: {large.learning}")


def seconds_for(triage: Triage, ticket: Ticket) -> float:
    started = time.perf_counter()
    triage.suggest(ticket.text, ticket.number)
    triage.similar(ticket.text, exclude=ticket.number)
    return time.perf_counter() - started


if __name__ == "__main__":
    main()
