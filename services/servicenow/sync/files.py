"""The snapshot on disk: Parquet files that never change, and the manifests that name them.

One manifest is of the finished copy, and one, the *draft*, of a copy that is being made. Replacing
a manifest is the only step that a reader can see, so a sync that fails or is killed leaves the last
good state of both. Whatever cannot be read counts as absent, and is fetched again.
"""

import hashlib
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from services.control import check_stop, emit
from services.disk import writing_to
from services.events import Progress
from services.servicenow.sync.mirror import SyncState
from services.servicenow.sync.segments import EARLIEST, Segments
from services.servicenow.sync.stored import StoredTable, TableFiles

_LOCK_POLL_SECONDS = 0.3


class Manifest(BaseModel):
    format: Literal[2] = 2
    as_of: datetime | None = None
    """None until a first stage has been read."""
    copied: datetime
    """When the reading of every row in full began."""
    fields: list[str]
    rights: list[str]
    history_months: int | None
    floor: str
    """The bound that the copy is to go back to."""
    expected: int
    """About how many rows that is, with the hidden ones."""
    state: SyncState
    incidents: StoredTable = {}
    slas: StoredTable | None = {}
    """None if the account cannot read them."""
    sla_cutoff: str = ""
    """SLAs that changed since they were read have a stamp from this time on. Empty if unknown."""
    pending: list[Segments] = []
    """The stage that is being read."""

    @property
    def files(self) -> list[str]:
        return [*self.incidents, *(self.slas or ())]

    @property
    def version(self) -> str:
        return hashlib.sha256(f"{self.copied} {self.files}".encode()).hexdigest()[:24]

    @property
    def unfinished(self) -> Segments | None:
        """The rows to read more of. The active ones are read however old they are."""
        lanes = self.state.lanes
        return next((each for each in lanes if each.bounds[-1] != self.floor_of(each)), None)

    def floor_of(self, lane: Segments) -> str:
        return EARLIEST if lane.active else self.floor


class SnapshotFiles:
    def __init__(self, folder: Path) -> None:
        self.tables = TableFiles(folder)
        self.parts = folder / "parts"
        """What has been read of the draft's pending stage."""
        self._folder = folder
        self._manifest, self._draft = folder / "manifest.json", folder / "draft.json"
        self._swapping = threading.Lock()  # Windows cannot replace a file that is being read.

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held across threads and processes. The system frees it if its holder is killed."""
        with writing_to(self._folder):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(self._folder / "sync.lock")
            while not lock.is_locked:
                try:
                    lock.acquire(timeout=_LOCK_POLL_SECONDS)
                except Timeout:
                    emit(Progress(label="Waiting for another sync of the incidents"))
                    check_stop()
            try:
                yield
            finally:
                lock.release()

    def manifest(self) -> Manifest | None:
        return self._load(self._manifest)

    def draft(self) -> Manifest | None:
        return self._load(self._draft)

    def publish(self, manifest: Manifest) -> None:
        """As the draft, unless it is finished."""
        target = self._manifest if manifest.unfinished is None else self._draft
        temporary = target.with_suffix(".tmp")
        temporary.write_text(manifest.model_dump_json(), encoding="utf-8")
        with self._swapping:
            temporary.replace(target)
            if target is self._manifest:
                self._draft.unlink(missing_ok=True)
        self._remove_unused()

    def discard(self, damaged: Manifest) -> None:
        for path in (self._manifest, self._draft):
            if (present := self._load(path)) and present.version == damaged.version:
                with suppress(OSError):
                    path.unlink()

    def clear(self) -> None:
        with self._swapping:
            self._manifest.unlink(missing_ok=True)
            self._draft.unlink(missing_ok=True)
        self._remove_unused()

    def _load(self, path: Path) -> Manifest | None:
        try:
            with self._swapping:
                text = path.read_bytes()
            return Manifest.model_validate_json(text)
        except (OSError, ValidationError):
            return None

    def _remove_unused(self) -> None:
        draft = self.draft()
        used = {file for each in (self.manifest(), draft) if each for file in each.files}
        for path in self._folder.glob("*.parquet"):
            if path.name not in used:
                with suppress(OSError):  # Windows keeps a file that is being read; it goes later.
                    path.unlink()
        if not (draft and draft.pending):
            shutil.rmtree(self.parts, ignore_errors=True)
