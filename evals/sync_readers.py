"""The two readers that `evals.sync_speed` runs. Each prints its seconds and its incidents."""

import json
import sys
import time
from itertools import count
from pathlib import Path

from services.servicenow.instance import ServiceNow
from services.servicenow.paging import PAGE_SIZE
from services.servicenow.settings import InstanceSettings
from services.servicenow.tables import INCIDENT

_SLA_FIELDS = ["task", "stage", "has_breached", "sys_id", "sys_updated_on", "sys_mod_count"]


def connect(url: str, user: str, password: str) -> ServiceNow:
    account = {"url": url, "username": user, "password": password}
    return ServiceNow(InstanceSettings.model_validate(account))


def with_deskhand(url: str, user: str, password: str, folder: str) -> tuple[float, int]:
    from services.servicenow.sync.snapshot import Snapshot

    snapshot = Snapshot(connect(url, user, password), Path(folder))
    start = time.perf_counter()
    snapshot.sync()
    seconds = time.perf_counter() - start
    return seconds, len(snapshot.frame())  # The frame counts towards the peak of memory.


def with_pysnow(url: str, user: str, password: str) -> tuple[float, int]:
    import pysnow

    client = pysnow.Client(
        host=url.removeprefix("http://"), user=user, password=password, use_ssl=False
    )

    def read(table: str, fields: list[str], display: str | bool) -> int:
        resource, rows = client.resource(api_path=f"/table/{table}"), 0
        for offset in count(0, PAGE_SIZE):
            page = resource.get(
                query="ORDERBYsys_id",
                fields=fields,
                limit=PAGE_SIZE,
                offset=offset,
                display_value=display,
                exclude_reference_link=True,
            )
            if not (length := len(page.all())):
                break
            rows += length
        return rows

    start = time.perf_counter()
    incidents = read("incident", list(INCIDENT.fields), "all")
    read("task_sla", _SLA_FIELDS, False)
    return time.perf_counter() - start, incidents


if __name__ == "__main__":
    address, name, secret, reader, *rest = sys.argv[1:]
    if reader == "pysnow":
        print(json.dumps(with_pysnow(address, name, secret)))
    else:
        print(json.dumps(with_deskhand(address, name, secret, *rest)))
