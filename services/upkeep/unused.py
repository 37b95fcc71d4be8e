"""Deleting the copies of ServiceNow's data that were made for people or accounts no longer in use.

All of it is built again if they return.
"""

import os
import shutil
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import select

from services.desk import PEOPLE_FOLDER, SHARED_FOLDER, SNAPSHOT_FOLDER, Installation
from services.knowledge.scope import KnowledgeScope
from services.store.conversations import conversations
from services.store.database import Database
from services.store.passages import Collection
from services.store.schema import utc_now
from services.store.scopes import Scopes, knowledge_scopes
from services.store.sign_ins import sessions

UNUSED_DAYS = 30
FORMER_TRIAGE_FOLDER = "triage-1"
"""Release 0.1.0 had an index and predictors in each person's folder."""


def delete_unused_caches(installation: Installation) -> None:
    days = min(UNUSED_DAYS, installation.settings.retention_days or UNUSED_DAYS)
    since, database = utc_now() - timedelta(days=days), installation.database
    folders = set((installation.home / PEOPLE_FOLDER).glob("*/"))
    unused = {folder for folder in folders if _last_written(folder) < since.timestamp()}

    # The store may be shared with other machines, and a command saves no scope, so both are asked.
    chosen, active = _private_collections(database), _active_owners(database, since)
    wanted = {chosen[owner] for owner in active & chosen.keys()} | _indexed_in(folders - unused)
    for name in {*chosen.values(), *_indexed_in(unused)} - wanted:
        Collection(database, name).drop()

    # What the installation shares stays, however quiet the desk is. A former account's does not.
    former = set((installation.home / SHARED_FOLDER).glob("*/")) - {installation.folder}
    for folder in unused | {each for each in former if _last_written(each) < since.timestamp()}:
        shutil.rmtree(folder, ignore_errors=True)  # Whatever stays is met again next time.
    for folder in folders - unused:
        _delete_part(folder / FORMER_TRIAGE_FOLDER)
        if _last_written(folder / SNAPSHOT_FOLDER) < since.timestamp():  # Only Analyze needs it.
            _delete_part(folder / SNAPSHOT_FOLDER)


def _delete_part(part: Path) -> None:
    """The folder keeps its time, or this would count as its owner's use of it."""
    with suppress(OSError):
        before = part.parent.stat()
        shutil.rmtree(part)
        os.utime(part.parent, ns=(before.st_atime_ns, before.st_mtime_ns))


def _last_written(folder: Path) -> float:
    with suppress(FileNotFoundError):
        return max(path.stat().st_mtime for path in (folder, *folder.rglob("*")))
    return utc_now().timestamp()  # A sync has just replaced a file.


def _indexed_in(folders: set[Path]) -> set[str]:
    """A private index's files are named after its collection."""
    return {file.stem for folder in folders for file in folder.glob("knowledge/*.npz")}


def _private_collections(database: Database) -> dict[str, str]:
    return {
        owner: scope.collection("", owner)
        for owner, saved in Scopes(database, knowledge_scopes).by_owner().items()
        if not (scope := KnowledgeScope.model_validate_json(saved)).is_shared
    }


def _active_owners(database: Database, since: datetime) -> set[str]:
    talking = select(conversations.c.owner).where(conversations.c.updated_at >= since)
    signed_in = select(sessions.c.owner).where(sessions.c.expires_at > utc_now())
    with database.begin() as connection:
        return set(connection.scalars(talking.union(signed_in)))
