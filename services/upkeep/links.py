"""Where the links in a store lead, for an instance that runs on this machine."""

import re
from collections import Counter

from sqlalchemy import select

from services.store.changes import changes
from services.store.conversations import conversations, events, turns
from services.store.database import Database

_LOCAL_LINK = re.compile(r"http://127\.0\.0\.1:(\d{1,5})/\w+\.do\?")


def linked_port(database: Database, instance_key: str) -> int | None:
    """The port that most of the links have, in the chats and changes of that instance."""
    owners = f"{instance_key}/"
    said = select(events.c.payload).select_from(events.join(turns).join(conversations))
    queries = (
        said.where(conversations.c.owner.startswith(owners, autoescape=True)),
        select(changes.c.body).where(changes.c.owner.startswith(owners, autoescape=True)),
    )
    with database.begin() as connection:
        ports = Counter(
            int(port)
            for query in queries
            for text in connection.scalars(query.execution_options(yield_per=100))
            for port in _LOCAL_LINK.findall(text)
        )
    return next((port for port, _ in ports.most_common() if 0 < port < 2**16), None)
