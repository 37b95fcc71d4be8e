"""ServiceNow's default priority lookup: impact + urgency - 1. Reading back checks the result."""

from itertools import product

from services.changes.errors import ChangeError

LEVELS = ("1", "2", "3")
LOWEST = LEVELS[-1]


def priority_of(impact: str, urgency: str) -> str | None:
    """None for levels that the default lookup does not have."""
    if impact in LEVELS and urgency in LEVELS:
        return str(int(impact) + int(urgency) - 1)
    return None


def levels_for(priority: str, now: dict[str, str], asked: set[str]) -> dict[str, str]:
    """The levels that give `priority`. Those in `asked` stay as they are, others if they can."""
    fitting = [
        pair
        for impact, urgency in product(LEVELS, LEVELS)
        if priority_of(impact, urgency) == priority
        and (pair := {"impact": impact, "urgency": urgency})
        and all(pair[name] == now[name] for name in asked)
    ]
    if not fitting:
        raise ChangeError(
            f"Priority {priority} does not follow from that impact and urgency.",
            "Give either the priority, or the impact and the urgency.",
        )
    return min(
        fitting,
        key=lambda pair: (
            pair["impact"] != now["impact"],
            pair["urgency"] != now["urgency"],
            abs(int(pair["impact"]) - int(pair["urgency"])),
            pair["urgency"],
        ),
    )
