"""A plain analyst's desk on a demo instance that an evaluation has filled."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from commands.startup import open_desk
from demo.accounts import ANALYST
from demo.server import DemoInstance
from services.desk import Desk
from services.settings import load_environment


def analyst_settings(demo: DemoInstance) -> dict[str, str]:
    return {
        "SERVICENOW_INSTANCE_URL": demo.url,
        "SERVICENOW_INSTANCE_USERNAME": ANALYST.user_name,
        "SERVICENOW_INSTANCE_PASSWORD": ANALYST.password,
    }


@contextmanager
def analyst_desk(demo: DemoInstance, home: Path) -> Iterator[Desk]:
    """With the configured models. What `home` holds serves again, whatever the demo's port."""
    own = {k: v for k, v in load_environment().items() if not k.startswith("SERVICENOW_")}
    settings = {
        "DESKHAND_HOME": str(home),
        "DESKHAND_DATABASE_URL": "",
        "SERVICENOW_INSTANCE_KEY": "evaluation",
    }
    desk = open_desk(own | settings | analyst_settings(demo))
    with closing(desk.installation):
        yield desk
