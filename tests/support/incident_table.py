"""A small table of incidents at a fixed time, for tests of Analyze that need no instance."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd

from services.analysis.dataset import Dataset, Viewer

ZONE = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 4, 15, 10, 0, tzinfo=UTC)  # A Wednesday, soon after a clock change.
PRIORITIES = ["1 - Critical", "2 - High", "3 - Moderate", "4 - Low"]
LEVELS = ["1 - High", "2 - Medium", "3 - Low"]
GROUPS = ["Network", "Service Desk", "Group 24", "Group 25"]
PEOPLE = ["Ann Lee", "Zoë Müller", "Bo Lee"]
TITLES = ["Printer jams", "VPN drops (again)", "Disk full", "Cannot print"]


def incident_rows(count=120, seed=0):
    pick = random.Random(seed)
    rows = []
    for number in range(count):
        opened = NOW - timedelta(minutes=pick.randrange(1, 110 * 24 * 60))
        resolved = opened + timedelta(minutes=pick.randrange(1, 20 * 24 * 60))
        is_resolved = resolved < NOW and pick.random() < 0.85
        is_closed = is_resolved and resolved + timedelta(days=5) < NOW
        state = pick.choice(["New", "In Progress", "On Hold"])
        rows.append(
            {
                "number": f"INC{number:07}",
                "short_description": pick.choice(TITLES),
                "state": "Closed" if is_closed else "Resolved" if is_resolved else state,
                "priority": pick.choice(PRIORITIES),
                "impact": pick.choice(LEVELS),
                "urgency": pick.choice(LEVELS),
                "category": pick.choice(["Network", "Hardware", "Database", None]),
                "assignment_group": pick.choice([*GROUPS, None]),
                "assigned_to": pick.choice([*PEOPLE, None]),
                "caller_id": pick.choice(PEOPLE),
                "resolved_by": pick.choice(PEOPLE) if is_resolved else None,
                "contact_type": pick.choice(["Phone", "Email", "Self-service"]),
                "location": pick.choice(["London", "Berlin"]),
                "problem_id": pick.choice(["PRB0000001", None]),
                "made_sla": pick.choice([True, True, False, None]),
                "reopen_count": pick.choice([0, 0, 0, 1, 2]),
                "reassignment_count": pick.choice([0, 1, 2, 5, None]),
                "opened_at": opened,
                "resolved_at": resolved if is_resolved else None,
                "closed_at": resolved + timedelta(days=5) if is_closed else None,
            }
        )
    return rows


def dataset_of(rows, **options):
    live = {"as_of": NOW, "zone": ZONE, "me": Viewer("Ann Lee", ("Service Desk",))}
    return Dataset(pd.DataFrame(rows), clock=lambda: NOW, **live | options)
