"""Who can sign in to the demo instance. These secrets are public: they guard invented data."""

import hashlib
import re
from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    ADMIN = "admin"
    ITIL = "itil"
    CONFIDENTIAL = "confidential"
    ATTACHMENTS = "attachment_reader"
    BASIC_AUTH = "snc_basic_auth_api_access"


@dataclass(frozen=True)
class Account:
    """A sign-in. Its `sys_user` row is added by the instance unless the data already has it."""

    user_name: str
    name: str
    summary: str
    roles: frozenset[Role]
    time_zone: str = "Europe/Amsterdam"

    @property
    def sys_id(self) -> str:
        return hashlib.sha256(self.user_name.encode()).hexdigest()[:32]

    @property
    def password(self) -> str:
        return f"demo-{self.user_name.split('.')[0]}-password"

    @property
    def api_key(self) -> str:
        return f"now_{self.sys_id[::-1]}"

    def has(self, role: Role) -> bool:
        return role in self.roles or Role.ADMIN in self.roles

    def user_row(self) -> dict[str, str]:
        first_name, _, last_name = self.name.partition(" ")
        return {
            "sys_id": self.sys_id,
            "user_name": self.user_name,
            "name": self.name,
            "first_name": first_name,
            "last_name": last_name,
            "email": f"{self.user_name}@example.com",
            "time_zone": self.time_zone,
        }


_ANALYST_ROLES = frozenset({Role.ITIL, Role.ATTACHMENTS, Role.BASIC_AUTH})

ANALYST = Account("maya.lindqvist", "Maya Lindqvist", "analyst with plain itil", _ANALYST_ROLES)
SENIOR = Account(
    "omar.haddad",
    "Omar Haddad",
    "analyst who also sees HR and security records",
    _ANALYST_ROLES | {Role.CONFIDENTIAL},
    "America/Chicago",
)
NO_ATTACHMENTS = Account(
    "priya.nair",
    "Priya Nair",
    "analyst who cannot read attachments",
    _ANALYST_ROLES - {Role.ATTACHMENTS},
    "Asia/Kolkata",
)
NO_BASIC_AUTH = Account(
    "jonas.weber",
    "Jonas Weber",
    "analyst who needs OAuth or an API key",
    _ANALYST_ROLES - {Role.BASIC_AUTH},
    "Europe/Berlin",
)
CALLER = Account(
    "elena.rossi",
    "Elena Rossi",
    "caller who sees only her own incidents",
    frozenset({Role.BASIC_AUTH}),
)
ADMIN = Account(
    "admin",
    "System Administrator",
    "administrator",
    frozenset({Role.ADMIN, Role.BASIC_AUTH}),
    "UTC",
)

ACCOUNTS = (ANALYST, SENIOR, NO_ATTACHMENTS, NO_BASIC_AUTH, CALLER, ADMIN)

OAUTH_CLIENT_ID = "deskhand-demo"
OAUTH_CLIENT_SECRET = "demo-client-secret"
OAUTH_APPLICATION_USER = ANALYST


def numbered_analyst(number: int) -> Account:
    """For trying many people at once. Insert its `user_row` before it signs in."""
    return Account(f"analyst{number}", f"Analyst {number}", ANALYST.summary, ANALYST.roles)


def account_named(user_name: str) -> Account | None:
    if numbered := re.fullmatch(r"analyst([1-9][0-9]?)", user_name):
        return numbered_analyst(int(numbered[1]))
    return next((account for account in ACCOUNTS if account.user_name == user_name.lower()), None)
