"""Which instance to use, how to reach it and as whom."""

import re
from collections.abc import Iterable
from typing import Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import tzlocal
from pydantic import Field, FilePath, SecretStr, field_validator, model_validator

from services.settings import SettingsGroup, is_loopback

SignInMethod = Literal["password", "oauth_password", "client_credentials", "api_key"]

_EXTRA_FIELD = r"\s*([a-z0-9_]+:)?[a-z][a-z0-9_]*\s*"


class InstanceSettings(SettingsGroup):
    url: str | None = Field(
        None,
        alias="SERVICENOW_INSTANCE_URL",
        description="The instance's address, such as `https://acme.service-now.com`. Unset: the "
        "demo instance.",
    )
    username: str | None = Field(
        None, alias="SERVICENOW_INSTANCE_USERNAME", description="The account's user ID."
    )
    password: SecretStr | None = Field(
        None, alias="SERVICENOW_INSTANCE_PASSWORD", description="The account's password."
    )
    instance_key: str | None = Field(
        None,
        alias="SERVICENOW_INSTANCE_KEY",
        description="The name under which Deskhand files this instance's chats and data. Unset: "
        "the instance's host name.",
    )
    client_id: str | None = Field(
        None,
        alias="SERVICENOW_CLIENT_ID",
        description="The OAuth client's ID. Deskhand uses the password grant if a user name is "
        "set too, and client credentials if not.",
    )
    client_secret: SecretStr | None = Field(
        None, alias="SERVICENOW_CLIENT_SECRET", description="The OAuth client's secret."
    )
    oauth_scope: str | None = Field(
        None,
        alias="SERVICENOW_OAUTH_SCOPE",
        description="The OAuth client's scopes, separated by spaces. Unset: `useraccount` when "
        "people sign in, and otherwise none.",
    )
    api_key: SecretStr | None = Field(
        None, alias="SERVICENOW_API_KEY", description="A REST API key, in place of a password."
    )
    proxy: SecretStr | None = Field(
        None,
        alias="SERVICENOW_PROXY",
        description="A proxy for the instance alone. Unset: the proxy that other requests use.",
    )
    ca_bundle: FilePath | None = Field(
        None,
        alias="SERVICENOW_CA_BUNDLE",
        description="A PEM file of the only certificate authorities to trust for the instance.",
    )
    timeout: float = Field(
        75,
        alias="SERVICENOW_TIMEOUT",
        gt=0,
        le=3600,
        description="Seconds to wait for a reply. ServiceNow itself gives up after 60.",
    )
    time_zone: str | None = Field(
        None,
        alias="SERVICENOW_TIME_ZONE",
        description="The time zone for users whose profile has none, such as `Europe/Paris`. "
        "Unset: this machine's.",
    )
    extra_fields: str = Field(
        "",
        alias="SERVICENOW_EXTRA_FIELDS",
        description="More fields to read, such as `u_site,problem:u_cost`. A name with no table "
        "is an incident field.",
    )
    history_months: int | None = Field(
        None,
        alias="SERVICENOW_HISTORY_MONTHS",
        ge=1,
        le=600,
        description="Copy only the active incidents and those of this many months before the "
        "present one. Unset: all.",
    )
    sign_in: str | None = Field(None, alias="DESKHAND_SIGN_IN")

    @property
    def method(self) -> SignInMethod | None:
        if self.api_key:
            return "api_key"
        if self.username:
            return "oauth_password" if self.client_id else "password"
        # When people sign in as themselves, the OAuth client is theirs and is no account.
        return "client_credentials" if self.client_id and not self.sign_in else None

    @property
    def has_account(self) -> bool:
        return self.method is not None

    @property
    def key(self) -> str:
        return self.instance_key or urlsplit(self.url or "").netloc

    @property
    def default_zone(self) -> ZoneInfo:
        return zone_named(self.time_zone or "") or tzlocal.get_localzone()

    def extra_fields_of(self, table: str) -> list[str]:
        entries = (entry.strip().rpartition(":") for entry in self.extra_fields.split(","))
        return [name for owner, _, name in entries if name and (owner or "incident") == table]

    @field_validator("url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        url = url.strip()
        parts = urlsplit(url if "://" in url else f"https://{url}")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give an address such as https://acme.service-now.com")
        if "@" in parts.netloc:
            raise ValueError("leave the user and password out of the address")
        if parts.scheme == "http" and not is_loopback(parts.hostname):
            raise ValueError("use https, because plain http would expose the password")
        # People paste whatever page they have open; the API is always at the root.
        return f"{parts.scheme}://{parts.netloc.lower()}"

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name and zone_named(name) is None:
            raise ValueError(f"{name} is not a zone name such as Europe/Paris")
        return name

    @field_validator("extra_fields")
    @classmethod
    def _field_names(cls, names: str) -> str:
        if not all(re.fullmatch(_EXTRA_FIELD, name) for name in names.split(",") if name.strip()):
            raise ValueError("give field names with commas between, such as u_site,problem:u_cost")
        return names

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key and not all("!" <= character <= "~" for character in key.get_secret_value()):
            raise ValueError("a key has no spaces, line breaks or accented letters")
        return key

    @model_validator(mode="after")
    def _nothing_half_filled(self) -> Self:
        for pair in (("username", "password"), ("client_id", "client_secret")):
            if any(getattr(self, name) for name in pair):
                self._require(["url", *pair])
        if self.api_key:
            self._require(["url"])
        if self.api_key and self.username:
            raise ValueError("Set SERVICENOW_API_KEY or SERVICENOW_INSTANCE_USERNAME, not both")
        if self.url and self.sign_in:
            self._require(["client_id", "client_secret"])
        elif self.url and not self.has_account:
            raise ValueError(
                "SERVICENOW_INSTANCE_USERNAME and SERVICENOW_INSTANCE_PASSWORD are missing "
                "(or SERVICENOW_API_KEY, or SERVICENOW_CLIENT_ID and SERVICENOW_CLIENT_SECRET)"
            )
        return self

    def _require(self, names: Iterable[str]) -> None:
        fields = type(self).model_fields
        if missing := [str(fields[name].alias) for name in names if not getattr(self, name)]:
            raise ValueError(f"{' and '.join(missing)} {'are' if missing[1:] else 'is'} missing")


def zone_named(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None
