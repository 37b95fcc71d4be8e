"""Every check of the set-up, in the order in which a person would fix them."""

from collections.abc import Iterator
from itertools import chain

from services.analysis.sandbox.service import check_sandbox
from services.checks import Check
from services.control import BackgroundJob
from services.desk import Desk
from services.errors import SettingsError
from services.health.settings_list import GROUPS
from services.models.checks import check_models
from services.servicenow.checks import check_connection


class Doctor:
    """`job` runs the checks in the background, and `found` fills as it goes."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.found: list[Check] = []
        self.job = BackgroundJob("doctor", self._collect)

    def checks(self) -> Iterator[Check]:
        desk = self._desk
        yield self._check_settings()
        home = desk.installation.home
        yield Check(
            "Store", "ok", "PostgreSQL" if desk.database.is_postgres else f"SQLite in {home}"
        )
        yield from check_connection(desk.servicenow)
        yield from check_models(desk.models)
        yield from check_sandbox(desk.installation)

    def _collect(self) -> None:
        self.found = []
        for check in self.checks():
            self.found.append(check)

    def _check_settings(self) -> Check:
        # Some groups are otherwise read only when their mode is first used.
        try:
            for group in chain(*GROUPS.values()):
                group.read(self._desk.env)
        except SettingsError as error:
            return Check("Settings", "failed", error.cause, error.next_step)
        return Check("Settings", "ok", "Complete.")
