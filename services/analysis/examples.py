"""Questions to offer in an empty chat. Each works on the table that is loaded."""

from services.analysis.dataset import Dataset

MAX_EXAMPLES = 4
FOR_A_DESK = {
    "Plot a bar chart of incidents by priority": {"priority"},
    "Opened vs resolved per month": {"opened_at", "resolved_at"},
    "Median time to resolve by assignment group": {"time_to_resolve", "assignment_group"},
    "Backlog over time": {"left_backlog"},
    "SLA compliance by priority": {"sla_met", "priority"},
}


def examples(dataset: Dataset | None) -> list[str]:
    if dataset is None:
        return list(FOR_A_DESK)[:MAX_EXAMPLES]
    found = [text for text, needs in FOR_A_DESK.items() if needs <= dataset.roles.keys()]
    rows = f"{dataset.noun}s"
    found += [f"Number of {rows} per month"] * bool(dataset.main_time)
    for field in dataset.offered("category"):
        if len(found) < MAX_EXAMPLES and 1 < len(dataset.values(field)) < len(dataset.frame):
            found += [f"Number of {rows} by {field.noun}"] * (
                field is not dataset.roles.get("priority")
            )
    return found[:MAX_EXAMPLES]
