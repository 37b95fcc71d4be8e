"""What the modes are built from: the installation, and each person's desk in it."""

import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from services.disk import writing_to
from services.models.models import Models
from services.servicenow.instance import ServiceNow
from services.servicenow.settings import InstanceSettings
from services.settings import Environment, InstallationSettings, home_folder
from services.store.conversations import Conversations
from services.store.database import Database
from services.turns import Turns

if TYPE_CHECKING:
    from services.servicenow.sync.snapshot import Snapshot

T = TypeVar("T")
PEOPLE_FOLDER = "people"
SHARED_FOLDER = "shared"
SNAPSHOT_FOLDER = "snapshot"
LOCAL_PERSON = "local"


def open_store(env: Environment, *, create: bool = True) -> Database:
    url = InstallationSettings.read(env).database_url
    home = home_folder(env, create=create)
    return Database(home, url.get_secret_value() if url else None, create=create)


class _ServiceHolder:
    def __init__(self) -> None:
        self._services: dict[Callable[[Any], object], object] = {}
        self._making = threading.RLock()

    def service(self, make: Callable[[Self], T]) -> T:
        """`make(self)`, made once. Keep constructors cheap: other callers wait for them."""
        with self._making:
            if make not in self._services:
                self._services[make] = make(self)
            return cast(T, self._services[make])


class Installation(_ServiceHolder):
    """What everyone in one process shares."""

    def __init__(self, env: Environment) -> None:
        super().__init__()
        self.env = env
        self.settings = InstallationSettings.read(env)
        self.instance = InstanceSettings.read(env)
        self.home = home_folder(env)
        self.models = Models(env)
        self.database = open_store(env)
        self.turns = Turns(self.database)
        self.indexer = ServiceNow(self.instance) if self.instance.has_account else None

    @property
    def is_demo(self) -> bool:
        return self.instance.key == "demo"

    @property
    def account(self) -> str:
        """Who ServiceNow takes `indexer` to be. Empty if there is none."""
        instance = self.instance
        return instance.username or instance.client_id or "API key" if self.indexer else ""

    @cached_property
    def folder(self) -> Path:
        """Files that serve everyone and can be rebuilt, for this instance and account."""
        return _folder_in_use(self.home / SHARED_FOLDER, self.instance.key, self.account)

    @property
    def snapshot(self) -> "Snapshot":
        """What `indexer` can read. Nothing in it may be shown to anyone else unconfirmed."""
        return self.service(_open_shared_snapshot)

    def close(self) -> None:
        self.turns.close()
        self.database.close()


class Desk(_ServiceHolder):
    """One person's view. `owner` keys all that is theirs; `account` is who ServiceNow sees."""

    def __init__(
        self,
        installation: Installation,
        servicenow: ServiceNow,
        *,
        person: str,
        account: str,
        is_admin: bool,
    ) -> None:
        super().__init__()
        self.installation = installation
        self.env = installation.env
        self.database = installation.database
        self.models = installation.models
        self.servicenow = servicenow
        self.owner = f"{servicenow.key}/{person}"
        self.account = account
        self.is_admin = is_admin
        self.conversations = Conversations(self.database, self.owner)
        # So that a count taken just after a change includes it.
        self.last_wrote_at = datetime.min.replace(tzinfo=UTC)

    @property
    def is_indexer(self) -> bool:
        """Whether this person acts as the installation's own account, as on a laptop."""
        return self.servicenow is self.installation.indexer

    @cached_property
    def folder(self) -> Path:
        """Private files that can be rebuilt, for this instance and account."""
        return _folder_in_use(self.installation.home / PEOPLE_FOLDER, self.owner, self.account)

    @property
    def snapshot(self) -> "Snapshot":
        """What this person can read."""
        return self.installation.snapshot if self.is_indexer else self.service(_open_snapshot)


def _folder_name(*key: str) -> str:
    return hashlib.sha256("/".join(key).encode()).hexdigest()[:24]


def _folder_in_use(parent: Path, *key: str) -> Path:
    folder = parent / _folder_name(*key)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)  # Marks it as in use, which keeps it from being deleted.
    return folder


def _open_snapshot(desk: Desk) -> "Snapshot":
    from services.servicenow.sync.snapshot import Snapshot  # Loads pandas, which Ask does not need.

    return Snapshot(desk.servicenow, desk.folder / SNAPSHOT_FOLDER)


def _open_shared_snapshot(installation: Installation) -> "Snapshot":
    from services.servicenow.sync.snapshot import Snapshot

    assert installation.indexer is not None
    folder = installation.folder / SNAPSHOT_FOLDER
    # Release 0.1.0 kept it among the people's. It is moved, so that no second copy stays behind.
    former = _folder_name(installation.instance.key, LOCAL_PERSON, installation.account)
    with suppress(OSError):
        (installation.home / PEOPLE_FOLDER / former / SNAPSHOT_FOLDER).rename(folder)
    return Snapshot(installation.indexer, folder)
