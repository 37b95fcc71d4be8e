"""The public ticket sets for triage, and a demo instance that holds them as incidents."""

import argparse
import gzip
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import BaseModel

from demo.server import DemoInstance
from evals.desks import analyst_desk
from services.desk import Desk
from services.tickets.triage.service import Triage

FIRST_OPENED = datetime(2024, 1, 1)


class Ticket(BaseModel):
    id: str
    title: str
    description: str | None
    group: str | None
    earlier_duplicates: list[str] = []

    @property
    def number(self) -> str:
        return f"INC{self.id}"

    @property
    def text(self) -> str:
        """On one line, as the command line gets it."""
        return " ".join(f"{self.title} {self.description or ''}".split())


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--home", type=Path, help="keep the instance and the vectors here")
    return parser.parse_args()


def read_tickets(folder: Path) -> list[Ticket]:
    lines = gzip.decompress((folder / "tickets.jsonl.gz").read_bytes()).splitlines()
    return [Ticket.model_validate_json(line) for line in lines]


@contextmanager
def desk_that_learnt(tickets: Sequence[Ticket], home: Path | None) -> Iterator[Desk]:
    with desk_with(tickets, home) as desk:
        started = time.monotonic()
        desk.service(Triage).learn()
        print(f"Learnt {len(tickets):,} incidents in {time.monotonic() - started:.0f} s")
        yield desk


@contextmanager
def desk_with(tickets: Sequence[Ticket], home: Path | None) -> Iterator[Desk]:
    """The tickets are closed incidents, opened in the order given. Only their text and group."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home = home or Path(scratch)
        home.mkdir(parents=True, exist_ok=True)
        with DemoInstance(home / "instance.sqlite", seed=False) as demo:
            if not demo.rows("incident"):
                _insert(demo, tickets)
            with analyst_desk(demo, home) as desk:
                yield desk


def _insert(demo: DemoInstance, tickets: Sequence[Ticket]) -> None:
    names = sorted({each.group for each in tickets if each.group})
    groups = demo.insert("sys_user_group", [{"name": name} for name in names])
    group_ids = {group["name"]: group["sys_id"] for group in groups}
    rows = (
        {
            "number": each.number,
            "short_description": each.title,
            "description": each.description or "",
            "assignment_group": group_ids.get(each.group or "", ""),
            "state": "7",
            "opened_at": str(FIRST_OPENED + timedelta(hours=at)),
        }
        for at, each in enumerate(tickets)
    )
    demo.insert("incident", rows)
