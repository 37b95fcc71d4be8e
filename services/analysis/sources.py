"""One person's datasets: their snapshot of ServiceNow, and the files that they have brought."""

import hashlib
import io
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO, TypeVar, cast

import pandas as pd
from pydantic import Field

from services.analysis.choices import Choices, answer_key
from services.analysis.dataset import Dataset
from services.analysis.live import LiveIncidents
from services.analysis.other_tables import article_titles, read_table
from services.analysis.plan import Scope
from services.analysis.sla_columns import SlaReader
from services.analysis.spellings import merge_spellings, spelling_key, without_placeholder_names
from services.analysis.theme_finder import ThemeFinder
from services.analysis.ticket_data import TicketData
from services.desk import Desk
from services.errors import DeskhandError
from services.exports.errors import DateOrder
from services.exports.reader import read_export
from services.servicenow.filter_wording import first_few
from services.servicenow.states import StateMeaning
from services.servicenow.tables import ARTICLE
from services.store.scopes import Scopes, analysis_scopes
from services.store.uploads import Upload, Uploads
from services.strict import StrictModel

T = TypeVar("T")

COMMAND_LINE_FILE = "file"


class RemovedFile(StrictModel):
    """Enough to know the file again, since pins and replies name it by its old id."""

    name: str
    digest: str
    replaced_by: str = ""
    has_changed: bool = False


class SavedChoices(Scope):
    """All that the store keeps of what a person chose on the page."""

    states: dict[str, StateMeaning] = Field(default_factory=dict)
    removed: dict[str, RemovedFile] = Field(default_factory=dict)


class DataSources:
    """A source is empty for ServiceNow, or else the id of an upload."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.uploads = Uploads(desk.database, desk.owner)
        self._scopes = Scopes(desk.database, analysis_scopes)
        self.live = LiveIncidents(desk)
        self._loading = threading.Lock()
        self._file: tuple[str, Dataset] | None = None  # Only the latest is kept in memory.
        self._on_demand: dict[object, tuple[datetime, object]] = {}
        self._themes = ThemeFinder(desk.models)

    def dataset(self, source: str = "", *, fresh: bool = True) -> Dataset:
        """With `fresh`, a stale snapshot is synced first. Pages draw without it."""
        return self._uploaded(source) if source else self.live.dataset(fresh=fresh)

    def data(self, source: str = "", *, fresh: bool = True) -> TicketData:
        """With all else that a plan may need. Without `fresh`, what is kept serves at any age."""
        dataset, servicenow = self.dataset(source, fresh=fresh), self._desk.servicenow
        themes = partial(self._themes.themes, source, fresh=fresh)
        if source:
            return TicketData(dataset, find_themes=themes, embed=self._themes.embed)
        me = dataset.me
        return TicketData(
            dataset,
            lambda table: self._kept(table.name, lambda: read_table(servicenow, table, me), fresh),
            partial(self._slas, fresh=fresh),
            lambda: self._kept(ARTICLE.name, lambda: article_titles(servicenow), fresh),
            themes,
            self._themes.embed,
        )

    def _slas(self, reader: SlaReader, dataset: Dataset, *, fresh: bool) -> pd.DataFrame:
        """For a part of the incidents only theirs are read, and again when that part has grown."""
        since = dataset.history and dataset.history.since

        def read() -> pd.DataFrame:
            return reader(self._desk.servicenow, list(dataset.frame["sys_id"]) if since else None)

        if since:
            for key in [k for k in self._on_demand if isinstance(k, tuple) and k[1] != since]:
                self._on_demand.pop(key, None)
        return self._kept((reader, since) if since else reader, read, fresh)

    def _kept(self, key: object, read: Callable[[], T], fresh: bool) -> T:
        """What is read on demand is kept for as long as the incidents count as fresh."""
        now, kept = datetime.now(UTC), self._on_demand.get(key)
        if not kept or (fresh and kept[0] < max(self.live.fresh_since, self.live.synced_at)):
            kept = self._on_demand[key] = now, read()
        return cast(T, kept[1])

    def name_of(self, source: str) -> str:
        if not source:
            return "Demo instance" if self._desk.installation.is_demo else "ServiceNow"
        name, removed = self._uploaded(source).name, self.saved.removed.get(source)
        is_other = removed and removed.has_changed
        return f"{name}, a later upload with other content" if is_other else name

    @property
    def saved(self) -> SavedChoices:
        return SavedChoices.model_validate_json(self._scopes.of(self._desk.owner) or "{}")

    def save(self, **changes: object) -> None:
        self._scopes.save(self._desk.owner, self.saved.model_copy(update=changes).model_dump_json())

    def explain_states(self, dataset: Dataset, meanings: Mapping[str, StateMeaning]) -> None:
        """Remembers what these states of a file mean, for this file and later ones."""
        known, answers = set(map(spelling_key, dataset.states)), self.saved.states
        for label, means in meanings.items():
            if spelling_key(label) not in known:
                states = f"It has {first_few(list(dataset.states))}." if known else ""
                raise DeskhandError(f"{dataset.name} has no state “{label}”.", states)
            answers[answer_key(label, dataset.prefixes)] = means
        self.save(states=answers)

    def upload(self, name: str, file: IO[bytes], date_order: DateOrder | None = None) -> Upload:
        """Keeps the file only if it can be read. Raises `AmbiguousDates` or `ExportError`."""
        content = file.read()
        dataset = self._read(io.BytesIO(content), name, date_order)
        upload = self.uploads.add(name, io.BytesIO(content), date_order)
        self._file = upload.id, dataset
        self._replace_removed(upload, content)
        return upload

    def remove(self, upload: Upload) -> None:
        """What rests on it works again once a file of its name, or its content, is uploaded."""
        if upload in self.uploads.all():
            digest = hashlib.sha256(self.uploads.content(upload.id)).hexdigest()
            note = RemovedFile(name=upload.name, digest=digest)
            self.uploads.delete(upload.id)  # First, as it may be meant to make room on the disk.
            self.save(removed=self.saved.removed | {upload.id: note})

    def open_file(self, path: Path, date_order: DateOrder | None = None) -> str:
        """A source for a file on this machine, which is not stored."""
        self._file = COMMAND_LINE_FILE, self._read(path, path.name, date_order)
        return COMMAND_LINE_FILE

    def _replace_removed(self, upload: Upload, content: bytes) -> None:
        removed, present = self.saved.removed, {each.id for each in self.uploads.all()}
        digest = hashlib.sha256(content).hexdigest() if removed else ""
        replaced = {
            source: file.model_copy(
                update={"replaced_by": upload.id, "has_changed": file.digest != digest}
            )
            for source, file in removed.items()
            if file.digest == digest
            or (file.name == upload.name and file.replaced_by not in present)
        }
        if replaced:
            self.save(removed=removed | replaced)

    def _uploaded(self, source: str) -> Dataset:
        if removed := self.saved.removed.get(source):
            source = removed.replaced_by
        upload = next((upload for upload in self.uploads.all() if upload.id == source), None)
        with self._loading:
            if self._file and self._file[0] == source and (upload or source == COMMAND_LINE_FILE):
                dataset = self._file[1]
            elif upload:
                content = io.BytesIO(self.uploads.content(source))
                dataset = self._read(
                    content, upload.name, cast(DateOrder | None, upload.date_order)
                )
            else:
                again = f"Upload {removed.name} again." if removed else "Upload it, and ask again."
                raise DeskhandError("That file has been removed.", again)
            self._file = source, dataset.with_answers(self.saved.states)
            return self._file[1]

    def _read(self, file: Path | IO[bytes], name: str, order: DateOrder | None) -> Dataset:
        servicenow = self._desk.servicenow
        zone = servicenow.settings.default_zone
        # The demo account's zone is not that of someone who brings their own file.
        if not self._desk.installation.is_demo:
            with suppress(DeskhandError):  # A file can be analysed while the instance is down.
                zone = servicenow.zone
        export = read_export(file, name, order, zone)
        frame, notes = merge_spellings(
            without_placeholder_names(export.frame), export.frame.columns
        )
        return Dataset(
            frame,
            name=name,
            zone=zone,
            notes=[*export.notes, *notes],
            choices=Choices(answers=self.saved.states),
            translated=export.translated,
        )
