"""Where settings come from, and those that concern the whole installation."""

import ipaddress
import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

import platformdirs
from dotenv import dotenv_values
from pydantic import BaseModel, ConfigDict, Field, FilePath, SecretStr, ValidationError

from services.disk import disk_error
from services.errors import SettingsError

Environment = Mapping[str, str]

APP_FOLDER = Path(__file__).resolve().parent.parent
"""Holds `st_app.py`, `README.md` and `docs/`, in a checkout and in an installed wheel alike."""

DOTENV = Path(".env")
OTHER_ACCOUNTS = stat.S_IRWXG | stat.S_IRWXO

# The libraries read these as they are imported, so the front ends set them first.
NO_TELEMETRY = {
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "DO_NOT_TRACK": "1",
}

CA_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
PROXY_VARIABLES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")


def switch_off_telemetry() -> None:
    os.environ.update(NO_TELEMETRY)


def load_environment(dotenv: Path = DOTENV) -> dict[str, str]:
    """The process's variables, over those in the working folder's `.env`.

    The file's network settings also go into the process's, as the libraries look only there.
    """
    try:
        # Passwords may contain `${`, so nothing is interpolated.
        from_file = dotenv_values(dotenv, interpolate=False, encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SettingsError(f"{dotenv} is not UTF-8 text.", "Save it again as UTF-8.") from error
    filled = {name: value for name, value in from_file.items() if value}
    # A proxy's variable counts in either case, and the process's must still win.
    taken = {name.upper() for name in os.environ}
    for name, value in filled.items():
        is_network = name.upper() in CA_VARIABLES + PROXY_VARIABLES or name.startswith("HF_")
        if is_network and name.upper() not in taken:
            os.environ[name] = value
    return filled | dict(os.environ)


class SettingsGroup(BaseModel):
    """One package's settings. A field's alias is its variable; an empty variable is unset."""

    model_config = ConfigDict(frozen=True, extra="ignore", populate_by_name=True)

    @classmethod
    def read(cls, env: Environment) -> Self:
        names = [field.alias for field in cls.model_fields.values() if field.alias]
        try:
            return cls.model_validate({name: env[name] for name in names if env.get(name)})
        except ValidationError as error:
            # The values stay out of the message and of its cause: they may be secrets.
            problems = [
                ": ".join([*map(str, each["loc"][:1]), each["msg"].removeprefix("Value error, ")])
                for each in error.errors()
            ]
            raise SettingsError(
                " ".join(problem.rstrip(".") + "." for problem in problems),
                "Correct it in .env or in the environment.",
            ) from None


class InstallationSettings(SettingsGroup):
    home: Path = Field(
        default_factory=lambda: platformdirs.user_data_path("deskhand", appauthor=False),
        alias="DESKHAND_HOME",
        description="The home folder, which holds this installation's data. Unset: the user's "
        "data folder.",
    )
    cache: Path = Field(
        default_factory=lambda: platformdirs.user_cache_path("deskhand", appauthor=False),
        alias="DESKHAND_CACHE",
        description="Downloaded and converted models. Unset: the user's cache folder.",
    )
    database_url: SecretStr | None = Field(
        None,
        alias="DESKHAND_DATABASE_URL",
        description="A `postgresql://` URL, for several servers. Unset: SQLite in the home folder.",
    )
    retention_days: int | None = Field(
        None,
        alias="DESKHAND_RETENTION_DAYS",
        ge=1,
        le=36_500,
        description="Delete conversations that were last used this many days ago. Unset: keep all.",
    )
    token: SecretStr | None = Field(
        None,
        alias="DESKHAND_TOKEN",
        min_length=32,
        description="A fixed start-up token of 32 or more random characters, for use without "
        "sign-in. Unset: a new one at each start.",
    )
    sign_in: Literal["servicenow"] | None = Field(
        None,
        alias="DESKHAND_SIGN_IN",
        description="`servicenow` makes each person sign in as themselves. Unset: one local user.",
    )
    admins: str = Field(
        "",
        alias="DESKHAND_ADMINS",
        description="With sign-in: the ServiceNow user names of the admins, with commas between.",
    )
    public_url: str | None = Field(
        None,
        alias="DESKHAND_PUBLIC_URL",
        pattern=r"^https?://[^/?#@\s]+/?$",
        description="With sign-in: the address that people open, such as `https://desk.example.com`.",
    )
    secret_key: SecretStr | None = Field(
        None,
        alias="DESKHAND_SECRET_KEY",
        min_length=32,
        description="With sign-in: 32 or more random characters that encrypt the stored tokens.",
    )


class NetworkSettings(SettingsGroup):
    """These are here to be listed and checked. The libraries read them for themselves."""

    proxy: SecretStr | None = Field(
        None,
        alias="HTTPS_PROXY",
        description="The proxy, such as `http://proxy.example.com:8080`. Unset: the system's.",
    )
    no_proxy: str = Field(
        "",
        alias="NO_PROXY",
        description="With `HTTPS_PROXY`: hosts and domains to reach directly, with commas between.",
    )
    ca_file: FilePath | None = Field(
        None,
        alias="SSL_CERT_FILE",
        description="A PEM file of certificate authorities to trust besides the system's.",
    )
    hub_url: str | None = Field(
        None, alias="HF_ENDPOINT", description="A mirror of Hugging Face to download models from."
    )
    hub_token: SecretStr | None = Field(
        None, alias="HF_TOKEN", description="A token for that mirror, or for a gated model."
    )
    hub_home: Path | None = Field(
        None,
        alias="HF_HOME",
        description="Where downloads from Hugging Face are kept. Unset: `~/.cache/huggingface`.",
    )


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def require_sign_in_beyond_loopback(address: str | None, env: Environment) -> None:
    if not is_loopback(address) and not InstallationSettings.read(env).sign_in:
        raise SettingsError(
            f"Deskhand will not listen on {address or 'every interface'} without sign-in, because "
            "anyone who reached it would act as your ServiceNow account.",
            "Set DESKHAND_SIGN_IN=servicenow (see docs/deployment.md), or listen on 127.0.0.1.",
        )


def home_folder(env: Environment, *, create: bool = True) -> Path:
    """Closed to the machine's other accounts, which covers every file in it."""
    path = InstallationSettings.read(env).home
    if not create:
        return path.expanduser().resolve()
    folder = _own_folder(path, "DESKHAND_HOME")
    mode = folder.stat().st_mode
    if mode & OTHER_ACCOUNTS:
        refusal = SettingsError(
            f"The folder {folder} is open to other accounts, and Deskhand cannot close it.",
            "Set DESKHAND_HOME to a folder of your own, such as a new one inside it.",
        )
        if mode & stat.S_ISVTX:  # Like /tmp, it is meant for everyone.
            raise refusal
        try:
            folder.chmod(stat.S_IMODE(mode) & ~OTHER_ACCOUNTS)
        except OSError as error:
            raise disk_error(error, folder) or refusal from error
    return folder


def cache_folder(env: Environment) -> Path:
    return _own_folder(InstallationSettings.read(env).cache, "DESKHAND_CACHE")


def _own_folder(path: Path, setting: str) -> Path:
    folder = path.expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SettingsError(
            f"The folder {folder} cannot be used: {error.strerror}.",
            f"Set {setting} to a folder that you can write to.",
        ) from error
    return folder
