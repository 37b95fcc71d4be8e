"""Fields whose values follow from other fields."""

from collections.abc import Mapping

from demo.fields import Table

_INACTIVE_STATES = {
    "incident": {"7", "8"},
    "problem": {"107"},
    "change_request": {"3", "4"},
}
_INACTIVE_TASK_STATES = {"3", "4", "7"}


def derived_values(table: Table, row: Mapping[str, str]) -> dict[str, str]:
    if table.root != "task":
        return {}
    inactive = row["state"] in _INACTIVE_STATES.get(table.name, _INACTIVE_TASK_STATES)
    values = {"active": "false" if inactive else "true"}
    if table.name in ("incident", "problem") and row["impact"] and row["urgency"]:
        values["priority"] = str(int(row["impact"]) + int(row["urgency"]) - 1)
    if table.name == "incident":
        values["incident_state"] = row["state"]
    return values
