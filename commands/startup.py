"""Opens the installation for either front end, with the demo instance if no instance is set."""

import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

from services.desk import LOCAL_PERSON, Desk, Installation
from services.disk import atomic_write
from services.errors import SettingsError
from services.servicenow.settings import InstanceSettings
from services.settings import Environment, InstallationSettings, home_folder

LOG_BYTES = 2_000_000
DEMO_KEY = "demo"
DEMO_PORT_FILE = "demo.port"


def open_installation(env: Environment) -> Installation:
    if InstanceSettings.read(env).url is None:
        env = {**env, **_start_demo(env)}
    return Installation(env)


def open_desk(env: Environment) -> Desk:
    return local_desk(open_installation(env))


def local_desk(installation: Installation) -> Desk:
    """The desk of whoever runs the process, with the account in the settings."""
    if installation.indexer is None:
        raise SettingsError(
            "No ServiceNow account is set, and the command line cannot use the browser's sign-in.",
            "Set SERVICENOW_INSTANCE_USERNAME and SERVICENOW_INSTANCE_PASSWORD.",
        )
    indexer, account = installation.indexer, installation.account
    return Desk(installation, indexer, person=LOCAL_PERSON, account=account, is_admin=True)


def start_log(home: Path) -> None:
    """Log Deskhand's own records only: the libraries' can quote addresses and ticket text."""
    handler = RotatingFileHandler(
        home / "deskhand.log", maxBytes=LOG_BYTES, backupCount=2, encoding="utf-8", delay=True
    )
    logging.raiseExceptions = False  # Else each line that a full disk refuses prints a traceback.
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    for name in ("services", "web"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)


def keep_demo_port(env: Environment, port: int) -> None:
    with atomic_write(home_folder(env) / DEMO_PORT_FILE) as file:
        file.write(b"%d" % port)


def _start_demo(env: Environment) -> dict[str, str]:
    """Serve the demo's one database from this process, and give the settings that reach it."""
    from commands.demo import open_demo
    from demo import accounts

    shared = bool(InstallationSettings.read(env).sign_in)
    demo = open_demo(env, require_login=shared)
    # Stored conversations link to the demo's pages, so it keeps its port where it can.
    port_file = home_folder(env) / DEMO_PORT_FILE
    try:
        demo.port = int(port_file.read_text())
        demo.start()
    except (OSError, ValueError, OverflowError):
        demo.port = 0
        demo.start()
        if not port_file.exists():
            keep_demo_port(env, demo.port)
    # A shared index is built by an account that reads every article.
    account = accounts.SENIOR if shared else accounts.ANALYST
    settings = {
        "SERVICENOW_INSTANCE_URL": demo.url,
        "SERVICENOW_INSTANCE_KEY": DEMO_KEY,
        "SERVICENOW_INSTANCE_USERNAME": account.user_name,
        "SERVICENOW_INSTANCE_PASSWORD": account.password,
    }
    if shared:
        settings["SERVICENOW_CLIENT_ID"] = accounts.OAUTH_CLIENT_ID
        settings["SERVICENOW_CLIENT_SECRET"] = accounts.OAUTH_CLIENT_SECRET
    return settings
