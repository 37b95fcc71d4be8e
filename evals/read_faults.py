"""Seeded mixes of faults, hidden rows and concurrent writes: is any row lost or doubled?

Each mix tries a complete read, a first sync that outages and kills interrupt, and a refresh. What
has arrived at each interruption must be all that it claims to be. The baseline is the usual loop:
page by offset, retry a failed request, and stop at the first empty page.

A kill is played by copying the snapshot's folder in the middle of a request, and going on from
that copy, so nothing that the sync does on its way out can help.

    python -m evals.read_faults [--mixes N]
"""

import argparse
import random
import shutil
import tempfile
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

import requests

from demo.accounts import ANALYST
from demo.faults import Fault
from demo.server import DemoInstance
from demo.web.messages import Request
from evals.sync_readers import connect
from services.servicenow.errors import ServiceNowError, Unavailable
from services.servicenow.instance import ServiceNow
from services.servicenow.query import raw_value
from services.servicenow.sync.snapshot import Incidents, Snapshot
from services.servicenow.transport import Retries

READ_FAULTS = (
    Fault.RATE_LIMIT,
    Fault.SERVER_ERROR,
    Fault.CUT_OFF,
    Fault.PARTIAL_RESULT,
    Fault.LOST_REQUEST,
)
_TIES = ("2024-05-01 08:00:00", "2024-05-01 08:00:01", "2024-06-01 08:00:00")
_LONG_AGO = "2024-01-01 08:00:00"
_SCALED_DOWN = {
    "segments.ROWS_PER_SEGMENT": 12,
    "stages.FIRST_STAGE_ROWS": 24,
    "stages.MAX_STAGE_ROWS": 48,
}
INTERRUPTIONS = 2


class Mix:
    """One seed's table, with the faults and the colleagues who write while it is read."""

    def __init__(self, demo: DemoInstance, seed: int) -> None:
        self._demo = demo
        self._rng = rng = random.Random(seed)
        self._lock = threading.Lock()
        self.page_size = rng.choice([8, 15, 40])
        ids = sorted(self._new_id() for _ in range(rng.randint(60, 160)))
        start = rng.randrange(len(ids))
        run_of_hidden = ids[start : start + rng.choice([0, 1, 3]) * self.page_size]
        self._hidden = {*run_of_hidden, *rng.sample(ids, rng.choice([0, 5, 30]))}
        self.titles = {each: "First" for each in ids if each not in self._hidden}
        self.steady, self.allowed = set(self.titles), set(self.titles)
        demo.faults.clear()
        demo.delete("incident", *(row["sys_id"] for row in demo.rows("incident")))
        self._rows = {row["sys_id"]: row for row in demo.insert("incident", map(self._row, ids))}
        sla = {"stage": "completed", "sys_updated_on": _LONG_AGO}
        demo.insert("task_sla", [sla | {"task": each} for each in ids])
        demo.faults.seed(seed)
        for fault in rng.sample(READ_FAULTS, rng.randint(1, len(READ_FAULTS))):
            demo.faults.add(
                fault, probability=rng.uniform(0.02, 0.08), status=rng.choice([500, 503])
            )
        demo.faults.max_rows = rng.choice([None, None, 12])

    def begin_read(self, write_chance: float) -> None:
        self.steady, self.allowed = set(self.titles), set(self.titles)
        self._demo.faults.before_request = lambda _: self._maybe_write(write_chance)

    def _maybe_write(self, chance: float) -> None:
        if self._rng.random() >= chance:
            return
        with self._lock:
            demo, rng = self._demo, self._rng
            action = rng.choice(["update", "insert", "delete", "delete hidden", "restrict"])
            target = rng.choice(sorted(self.titles)) if self.titles else None
            if action == "delete hidden" and self._hidden:
                demo.delete("incident", gone := rng.choice(sorted(self._hidden)))
                self._hidden.remove(gone)
            elif action == "update" and target:
                self.titles[target] = f"Edit {rng.random()}"
                demo.update("incident", target, {"short_description": self.titles[target]})
            elif action in ("delete", "restrict") and target:
                del self.titles[target]
                self.steady.discard(target)
                if action == "delete":
                    demo.delete("incident", target)
                else:
                    demo.update("incident", target, {"_restricted": "true"})
            else:
                self.titles[new := self._new_id()] = "First"
                self.allowed.add(new)
                demo.insert("incident", [{"sys_id": new, "short_description": "First"}])

    def is_whole(self, ids: Sequence[str]) -> bool:
        """Rows that were readable throughout came once; those that came and went, at most once."""
        return len(ids) == len(set(ids)) and self.steady <= set(ids) <= self.allowed

    def is_as_claimed(self, incidents: Incidents) -> bool:
        """Like `is_whole`, for the rows that its extent takes in, each with its SLA."""
        since, frame = incidents.extent.since, incidents.frame
        ids, start = list(frame["sys_id"]), raw_value(since) if since else ""
        claimed = {
            sys_id
            for sys_id, row in self._rows.items()
            if sys_id in self.steady
            and (row["active"] == "true" or max(row["sys_updated_on"], row["closed_at"]) >= start)
        }
        with_sla = set(frame.dropna(subset="sla_status")["sys_id"] if "sla_status" in frame else ())
        return len(ids) == len(set(ids)) and set(ids) <= self.allowed and claimed <= with_sla

    def _new_id(self) -> str:
        return f"{self._rng.getrandbits(128):032x}"

    def _row(self, sys_id: str) -> dict[str, str]:
        rng = self._rng
        day = f"2024-0{rng.randint(2, 7)}-{rng.randint(10, 28)} 09:00:00"
        updated, is_closed = rng.choice([*_TIES, day, day]), rng.random() < 0.8
        closed = rng.choices([updated, "2024-08-01 08:00:00"], [20, 1])[0]  # By a silent script.
        return {
            "state": "7" if is_closed else "2",
            "opened_at": _LONG_AGO,
            "closed_at": closed if is_closed else "",
            "sys_id": sys_id,
            "short_description": "First",
            "sys_updated_on": updated,
            "_restricted": str(sys_id in self._hidden).lower(),
        }


def read_by_offset(url: str, size: int) -> list[str]:
    ids: list[str] = []
    offset = 0
    with requests.Session() as session:
        session.trust_env, session.auth = False, (ANALYST.user_name, ANALYST.password)
        for _ in range(200):
            page = {"sysparm_limit": str(size), "sysparm_offset": str(offset)}
            query = {"sysparm_query": "ORDERBYsys_id", "sysparm_fields": "sys_id"}
            with suppress(requests.RequestException, KeyError, TypeError):
                rows = session.get(f"{url}/api/now/table/incident", params=page | query).json()[
                    "result"
                ]
                if not rows:
                    break
                ids += [row["sys_id"] for row in rows]
                offset += size
    return ids


def interrupted_sync(
    demo: DemoInstance, servicenow: ServiceNow, folder: Path, rng: random.Random
) -> Path:
    """Ends a sync early, by an outage or a kill. Gives the folder to go on from."""
    usual, requests_left = demo.faults.before_request, count(rng.randint(5, 70), -1)
    is_kill, left_behind = rng.random() < 0.5, folder.with_name(f"{folder.name}-killed")

    def interrupt(request: Request) -> None:
        if next(requests_left) == 0:
            if is_kill:
                with suppress(shutil.Error):  # The sync has just removed a file.
                    shutil.copytree(folder, left_behind)
            demo.faults.add(Fault.HIBERNATION, times=1)  # It is not retried.
        assert usual
        usual(request)

    demo.faults.before_request = interrupt
    with suppress(Unavailable):
        Snapshot(servicenow, folder).sync()
    demo.faults.before_request = usual
    return left_behind if left_behind.exists() else folder


def run_mix(demo: DemoInstance, seed: int, folder: Path) -> dict[str, bool]:
    """Whether each way of reading came out whole. An error counts as not whole."""
    mix, whole = Mix(demo, seed), dict.fromkeys(["complete read", "first sync", "refresh"], False)
    servicenow = connect(demo.url, ANALYST.user_name, ANALYST.password)
    servicenow.transport.retries = Retries(first_pause=0)
    folder, rng = folder / str(seed), random.Random(seed)
    with ExitStack() as stack, suppress(ServiceNowError):
        # So that these small tables are split, staged and counted as large ones are.
        sizes = _SCALED_DOWN | {"mirror.SMALL_TABLE_ROWS": 0 if seed % 4 else 10_000}
        for name, size in sizes.items():
            stack.enter_context(patch(f"services.servicenow.sync.{name}", size))
        mix.begin_read(write_chance=0.3)
        records = servicenow.records("incident", fields=[], size=mix.page_size)
        whole["complete read"] = mix.is_whole([record.sys_id for record in records])
        mix.begin_read(write_chance=0.1)
        as_claimed = []
        for _ in range(INTERRUPTIONS):
            folder = interrupted_sync(demo, servicenow, folder, rng)
            if incidents := Snapshot(servicenow, folder).so_far():
                as_claimed.append(mix.is_as_claimed(incidents))
        snapshot = Snapshot(servicenow, folder)
        snapshot.sync()
        finished = snapshot.so_far()
        assert finished and finished.extent.since is None
        as_claimed += [mix.is_as_claimed(finished), mix.is_whole(list(finished.frame["sys_id"]))]
        whole["first sync"] = all(as_claimed)
        mix.begin_read(write_chance=0.2)
        snapshot.sync()
        during_writes = mix.is_whole(list(snapshot.frame()["sys_id"]))
        mix.begin_read(write_chance=0)
        snapshot.sync()
        held = snapshot.frame()[["sys_id", "short_description"]].to_numpy().tolist()
        whole["refresh"] = during_writes and sorted(map(tuple, held)) == sorted(mix.titles.items())
    mix.begin_read(write_chance=0.3)
    size = min(mix.page_size, demo.faults.max_rows or mix.page_size)
    return whole | {"paging by offset": mix.is_whole(read_by_offset(demo.url, size))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mixes", type=int, default=200)
    mixes = parser.parse_args().mixes
    right: Counter[str] = Counter()
    faults = 0
    with (
        tempfile.TemporaryDirectory() as folder,
        DemoInstance(Path(folder) / "demo.sqlite", seed=False) as demo,
    ):
        for seed in range(mixes):
            for name, is_whole in run_mix(demo, seed, Path(folder)).items():
                right[name] += is_whole
                if not is_whole and name != "paging by offset":
                    print(f"Seed {seed}: the {name} was not whole", flush=True)
            faults += sum(demo.faults.fired.values())
    print(f"{faults:,} faults struck")
    for name, times in right.items():
        print(f"{name}: whole in {times} of {mixes} mixes")


if __name__ == "__main__":
    main()
