"""What one request works with: who is asking, and the database as they may see it."""

import sqlite3
from dataclasses import dataclass
from functools import cached_property
from zoneinfo import ZoneInfo

from demo.accounts import Account
from demo.fields import Table
from demo.policy import Policy


@dataclass
class Session:
    connection: sqlite3.Connection
    account: Account
    policy: Policy
    base_url: str = ""

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.account.time_zone)

    def group_ids(self) -> list[str]:
        sql = 'SELECT "group" FROM sys_user_grmember WHERE user = ?'
        return [group for (group,) in self.connection.execute(sql, [self.account.sys_id])]

    def choices(
        self, table: Table, field_name: str, *, active_only: bool = False
    ) -> dict[str, str]:
        """Labels by value, from the nearest table in the lineage that has any."""
        sql = "SELECT value, label, inactive FROM sys_choice WHERE name = ? AND element = ?"
        for name in table.lineage:
            if found := self.connection.execute(sql, [name, field_name]).fetchall():
                return {
                    value: label
                    for value, label, inactive in found
                    if not (active_only and inactive == "true")
                }
        return {}
