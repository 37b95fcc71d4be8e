"""A small history whose right answers are plain."""

import random
from datetime import datetime, timedelta

TROUBLES = {
    ("Tunnels", "network"): "vpn tunnel disconnects gateway remote timeout",
    ("Printing", "hardware"): "printer toner paper jammed tray smudged",
    ("Mail", "software"): "outlook mailbox calendar invite bounced attachment",
}
FILLER = "today again urgent colleague office morning"


def add_history(demo, count, seed=0, first_day=0, **fields):
    """Closed incidents of each trouble in turn, an hour apart."""
    chance, groups = random.Random(seed), group_ids(demo)
    rows = []
    for at in range(count):
        (group, category), words = list(TROUBLES.items())[at % len(TROUBLES)]
        row = {
            "short_description": " ".join(chance.sample(words.split(), 3)),
            "description": " ".join([*chance.sample(FILLER.split(), 3), f"asset{seed}x{at}"]),
            "assignment_group": groups[group],
            "category": category,
            "state": "7",
            "close_notes": f"Fixed by {group}.",
            "opened_at": str(datetime(2025, 1, 1) + timedelta(days=first_day, hours=at)),
        }
        rows.append(row | fields)
    return demo.insert("incident", rows)


def group_ids(demo):
    known = {row["name"] for row in demo.rows("sys_user_group")}
    demo.insert("sys_user_group", [{"name": name} for name, _ in TROUBLES if name not in known])
    return {row["name"]: row["sys_id"] for row in demo.rows("sys_user_group")}


def add_incident(demo, title, **fields):
    return demo.insert("incident", [{"short_description": title} | fields])[0]["number"]


def signed_in_as(account):
    """Settings that make this the installation's own account."""
    return {
        "SERVICENOW_INSTANCE_USERNAME": account.user_name,
        "SERVICENOW_INSTANCE_PASSWORD": account.password,
    }
