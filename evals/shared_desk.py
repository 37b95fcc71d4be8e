"""A whole desk on two app processes and one PostgreSQL, with a scripted model of fixed delay.

python -m evals.shared_desk [--people 25] [--minutes 5]

Each person signs in through OAuth and speaks the browser's own socket protocol. The model server,
the demo instance and the people all run here, on loopback.
"""

import argparse
import random
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from demo.accounts import numbered_analyst
from demo.server import DemoInstance
from tests.support.app import App
from tests.support.postgres import postgres_server
from tests.support.scripted_model import ScriptedModel
from tests.support.shift import MODES, Analyst, desk_model, kill_in_mid_answer, kill_in_mid_write
from tests.support.visitor import SHARED

MODEL_SECONDS = 1.0
SECONDS_BETWEEN_TURNS = 30
TURNS_ALONE = 21
SAMPLE_MEMORY_SECONDS = 10


def work(person: Any, seconds: float) -> list[float]:
    chance = random.Random(person.number)
    start, times = time.monotonic(), list[float]()
    due = chance.uniform(0, SECONDS_BETWEEN_TURNS)
    while due < seconds:
        time.sleep(max(start + due - time.monotonic(), 0))
        times.append(person.take_turn(MODES[(person.number + len(times)) % len(MODES)]))
        due += SECONDS_BETWEEN_TURNS * chance.uniform(0.5, 1.5)
    return times


def megabytes(apps: list[Any]) -> int:
    return int(sum(psutil.Process(app.process.pid).memory_info().rss for app in apps) / 1e6)


def measure(apps: list[Any], demo: DemoInstance, count: int, seconds: float) -> None:
    people = [Analyst(apps[number % 2].url, number) for number in range(1, count + 1)]
    for person in people:  # As at the start of a shift: each person's first sync is not timed.
        person.arrive()
    for person in people[:2]:
        for mode in MODES:
            person.take_turn(mode)
    alone = [people[0].take_turn(MODES[turn % len(MODES)]) for turn in range(TURNS_ALONE)]

    memory = [megabytes(apps)]
    with ThreadPoolExecutor(count) as pool:
        shifts = [pool.submit(work, person, seconds) for person in people]
        while not all(shift.done() for shift in shifts):
            time.sleep(SAMPLE_MEMORY_SECONDS)
            memory.append(megabytes(apps))
        together = [each for shift in shifts for each in shift.result()]

    one, many = np.percentile(alone, 95), np.percentile(together, 95)
    print(f"One person: median {np.median(alone):.2f} s, 95th percentile {one:.2f} s")
    print(f"{count} people, {len(together)} turns: median {np.median(together):.2f} s, ", end="")
    print(f"95th percentile {many:.2f} s ({many / one:.2f} times)")
    print("Errors:", [error for person in people for error in person.errors])
    print("Pages with another person's data:", sum(person.crossed for person in people))
    written = [
        row["short_description"] for row in demo.rows("incident", "short_descriptionLIKEtag")
    ]
    written = [title for title in written if re.search(r"tag \d+x\d+", title)]
    confirmed = sum(person.confirmed for person in people)
    print(f"Confirmed {confirmed} incidents; {len(written)} exist, {len(set(written))} distinct")
    print(f"Memory of both processes in MB, every {SAMPLE_MEMORY_SECONDS} s:", memory, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=25, choices=range(2, 100), metavar="N")
    parser.add_argument("--minutes", type=float, default=5)
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        demo = stack.enter_context(DemoInstance(folder / "demo.sqlite"))
        demo.insert("sys_user", [numbered_analyst(n + 1).user_row() for n in range(args.people)])
        model = stack.enter_context(ScriptedModel())
        model.reply = desk_model(MODEL_SECONDS)
        env = model.env | SHARED | {"SERVICENOW_INSTANCE_URL": demo.url}
        env["DESKHAND_DATABASE_URL"] = stack.enter_context(postgres_server())
        apps = [
            stack.enter_context(App(env | {"DESKHAND_HOME": str(folder / name)}, folder))
            for name in ("one", "two")
        ]
        measure(apps, demo, args.people, args.minutes * 60)
        print("Killed in mid-answer, the conversation is whole:", kill_in_mid_answer(*apps, model))
        apps[0].start()
        print("Killed in mid-write, times written:", kill_in_mid_write(*apps, demo))


if __name__ == "__main__":
    main()
