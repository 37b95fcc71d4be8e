"""Seeded runs of one card under faults: is any lost, doubled or made without approval?

    python -m evals.change_faults [--runs 200] [--first-seed 0] [--database-url postgresql://...]

The baseline sends the same writes through the same faults, and tries again after any error.
"""

import argparse
import itertools
import multiprocessing
import random
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from commands.startup import open_desk
from demo.accounts import SENIOR
from demo.server import DemoInstance
from demo.web.messages import Request
from evals.change_jobs import Job, make_job
from evals.desks import analyst_settings
from services.changes.flags import TextFlagged
from services.changes.model import Change, ChangeError
from services.changes.service import Changes
from services.changes.writer import WriteTimeouts
from services.servicenow.errors import ServiceNowError
from services.servicenow.instance import ServiceNow
from services.servicenow.records import Record

# The product waits 90 s for a request that may still land. Here one lands within LATE_SECONDS.
TIMEOUTS = WriteTimeouts(no_reply=1, error_reply=0.05, poll_interval=0.05)
LATE_SECONDS = 0.2
KILLED_SHARE = 0.2
OVERTAKEN_SHARE = 0.3
TRIES = 4
KILLED_SHARE_OF_BATCHES = 0.6
WRITE_FAULTS = ("lost_reply", "lost_reply", "lost_request", "server_error", "rate_limit")
READ_FAULTS = ("lost_request", "server_error", "rate_limit", "cut_off", "hibernation")


def set_faults(demo: DemoInstance, job: Job, seed: int) -> None:
    chance = random.Random(f"faults {seed}")
    demo.faults.seed(seed)
    for method in ["POST"] * job.is_new + ["PATCH"] * bool(job.tickets):
        for fault in chance.choices(WRITE_FAULTS, k=chance.randint(1, 2)):
            demo.faults.add(fault, 1, method=method, status=chance.choice([500, 502, 503]))
    for fault in chance.sample(READ_FAULTS, chance.randint(0, 2)):
        demo.faults.add(fault, 2, probability=0.3, method="GET")


def is_write(request: Request) -> bool:
    return request.method != "GET"


def is_write_number(nth: int) -> Callable[[Request], bool]:
    writes = itertools.count(1)
    return lambda request: is_write(request) and next(writes) == nth


def comment_at_the_next_write(demo: DemoInstance, sys_id: str) -> None:
    """A colleague's comment, which comes too late for Confirm's check and before any retry's."""

    def comment(request: Request) -> None:
        if is_write(request):
            demo.faults.before_request = None
            demo.update("incident", sys_id, {"comments": "Any news?"}, by=SENIOR)

    demo.faults.before_request = comment


def confirm_and_kill(
    demo: DemoInstance,
    env: Mapping[str, str],
    card: Sequence[Change],
    timeouts: WriteTimeouts,
    is_the_moment: Callable[[Request], bool],
) -> bool:
    """Confirm in a process that is killed as a request comes in, and serve that request late."""
    spawn = multiprocessing.get_context("spawn")
    process = spawn.Process(target=_confirm, args=(dict(env), card, timeouts))
    killed = threading.Event()

    def watch(request: Request) -> None:
        if not killed.is_set() and is_the_moment(request):
            killed.set()
            process.kill()
            time.sleep(LATE_SECONDS)

    demo.faults.before_request = watch
    process.start()
    process.join()
    demo.faults.before_request = None
    return killed.is_set()


def _confirm(env: dict[str, str], card: Sequence[Change], timeouts: WriteTimeouts) -> None:
    # A fault in the check of a text hands the card back.
    with suppress(ServiceNowError, TextFlagged):
        _open(env, timeouts).confirm_all(card, wait=True)


def _open(env: Mapping[str, str], timeouts: WriteTimeouts) -> Changes:
    changes = open_desk(env).service(Changes)
    changes.writer.timeouts = timeouts
    return changes


def run_deskhand(
    demo: DemoInstance, env: Mapping[str, str], tabs: list[Changes], seed: int
) -> Iterator[str]:
    """Yields the name of each thing that happened."""
    chance = random.Random(seed)
    job, decoy = (make_job(demo, name, seed) for name in "AB")
    card, unapproved = job.propose(tabs[0]), decoy.propose(tabs[0])
    _withdraw(tabs[1], unapproved[-1], chance)
    set_faults(demo, job, seed)
    if card[0].batch:
        yield "cards for many"
        if chance.random() < KILLED_SHARE_OF_BATCHES:
            midway = is_write_number(chance.randint(2, len(card) - 1))
            killed = confirm_and_kill(demo, env, card, TIMEOUTS, midway)
            yield from ["processes killed", "killed midway"] * killed
    elif chance.random() < KILLED_SHARE:
        nth, requests = chance.randint(2, 6), itertools.count()
        moment = chance.choice([is_write, lambda request: next(requests) == nth])
        yield from ["processes killed"] * confirm_and_kill(demo, env, card, TIMEOUTS, moment)
    if job.tickets and random.Random(f"colleague {seed}").random() < OVERTAKEN_SHARE:
        comment_at_the_next_write(demo, job.tickets[-1]["sys_id"])
    clickers = chance.choices(tabs, k=chance.randint(1, 4))
    with ThreadPoolExecutor(len(clickers) + 1) as pool:
        clicks = [pool.submit(_click, tab, card) for tab in clickers]
        clicks.append(pool.submit(_click, tabs[0], unapproved))
    for click in clicks:
        click.result()
    for _ in range(TRIES):
        if rest := [it for it in _ticked(tabs[0], card) if it.status != "applied"]:
            yield "asked again"
            _click(tabs[0], rest)
    yield from ["faults fired"] * sum(demo.faults.fired.values())
    demo.faults.clear()
    yield from _verdict(job.times_made(demo))
    if job.tickets and any(
        row["sys_created_by"] == SENIOR.user_name
        for row in demo.journal("incident", job.tickets[-1]["sys_id"])
    ):
        yield "colleague commented"
    if any(it.status != "applied" or it.not_kept for it in _ticked(tabs[0], card)):
        yield "wrong receipt"
    unticked = [job.times_made_on(demo, ticket["sys_id"]) for ticket in job.unticked]
    if any([*decoy.times_made(demo), *unticked]):
        yield "unapproved"


def _ticked(changes: Changes, card: Sequence[Change]) -> list[Change]:
    return [change for change in changes.card_of(card[0].id) if not change.unticked]


def _withdraw(changes: Changes, change: Change, chance: random.Random) -> None:
    """After this, a Confirm of its card as it was must do nothing, to any of its tickets."""
    if chance.random() < 0.5:
        changes.discard(change.id)
    elif change.waits_for:
        changes.tick([change], ())
    else:
        field = "text" if change.table == "kb_knowledge" else "close_notes"
        changes.edit_all([change], {field: "Edited"})


def _click(changes: Changes, card: Sequence[Change]) -> None:
    with suppress(ChangeError, ServiceNowError):
        changes.confirm_all(card, wait=True)


def run_baseline(demo: DemoInstance, servicenow: ServiceNow, seed: int) -> Iterator[str]:
    job = make_job(demo, "C", seed)
    set_faults(demo, job, seed)
    values = job.values
    if job.is_new:
        new = _retried(partial(servicenow.create, job.table, job.values))
        values = {"problem_id": new.sys_id if new else ""}
    for ticket in job.tickets:
        _retried(partial(servicenow.update, "incident", ticket["sys_id"], values))
    demo.faults.clear()
    yield from _verdict(job.times_made(demo))


def _retried(write: Callable[[], Record]) -> Record | None:
    for _ in range(TRIES):
        with suppress(ServiceNowError):
            return write()
    return None


def _verdict(times: Sequence[int]) -> list[str]:
    return ["doubled" if max(times) > 1 else "made once" if min(times) else "lost"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--database-url", default="")
    args = parser.parse_args()
    ours, baseline = Counter[str](), Counter[str]()
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        DemoInstance(Path(folder) / "demo.sqlite", seed=False) as demo,
    ):
        env = {
            "DESKHAND_HOME": folder,
            "DESKHAND_DATABASE_URL": args.database_url,
            **analyst_settings(demo),
        }
        tabs, servicenow = [_open(env, TIMEOUTS) for _ in range(2)], open_desk(env).servicenow
        for seed in range(args.first_seed, args.first_seed + args.runs):
            happened = list(run_deskhand(demo, env, tabs, seed))
            ours.update(happened)
            baseline.update(run_baseline(demo, servicenow, seed))
            if wrong := {"lost", "doubled", "unapproved", "wrong receipt"}.intersection(happened):
                print(f"seed {seed}: {', '.join(wrong)}", flush=True)
    print(f"{'':40}{'baseline':>10}{'Deskhand':>10}")
    for name in ("made once", "lost", "doubled"):
        print(f"{name:40}{baseline[name]:>10}{ours[name]:>10}")
    hazards = (
        "faults fired",
        "processes killed",
        "cards for many",
        "killed midway",
        "colleague commented",
    )
    for name in ("unapproved", "wrong receipt", *hazards, "asked again"):
        print(f"{name:50}{ours[name]:>10}")
    return 0 if ours["made once"] == args.runs and not ours["unapproved"] else 1


if __name__ == "__main__":
    raise SystemExit(main())
