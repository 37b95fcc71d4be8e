"""From the names that the labels use to this table's own fields."""

from services.analysis.dataset import Dataset
from services.analysis.errors import Unclear
from services.analysis.kind_terms import NEXT_BREACH, PROBLEM_OPEN, SLA_OUTCOMES
from services.analysis.roles import ROLES, spaced
from services.analysis.ticket_data import TicketData

# The first that the table has is taken.
FIELDS = {
    "opened": ("opened_at",),
    "resolved": ("resolved_at", "closed_at"),
    "closed": ("closed_at", "resolved_at"),
    "updated": ("sys_updated_on",),
    "due": (NEXT_BREACH, "sla_due", "due_date"),
    "start": ("start_date",),
    "idle": ("idle_time",),
    "breached": ("sla_met",),
    "failed": ("successful",),
    "open_problem": (PROBLEM_OPEN,),
    "time_to_resolve": ("time_to_resolve", "time_to_fulfil", "time_to_close"),
    "time_to_close": ("time_to_close", "time_to_resolve"),
    "time_to_fulfil": ("time_to_fulfil", "time_to_resolve", "time_to_close"),
    "resolved_by": ("resolved_by", "closed_by", "assigned_to"),
    "caller_id": ("caller_id", "requested_for", "requested_by", "opened_by"),
    "requested_for": ("requested_for", "caller_id"),
}
IN_WORDS = {"breached": "SLA outcome", "failed": "outcome of changes", "due": "due time"}


class Columns:
    def __init__(self, dataset: Dataset, data: TicketData) -> None:
        self.dataset = dataset
        self._on_demand = (
            {PROBLEM_OPEN} if data.read_table and "problem_id" in dataset.roles else set()
        )
        if data.read_slas:
            self._on_demand |= {*SLA_OUTCOMES, *[NEXT_BREACH] * (dataset.noun != "requested item")}

    def find(self, name: str) -> str | None:
        dataset = self.dataset
        if name in ("weekday", "hour", "weekend"):
            return f"{dataset.main_time.name}.{name}" if dataset.main_time else None
        if ".." in name:
            ends = [self.find(end) for end in name.split("..")]
            return None if None in ends else "..".join(map(str, ends))
        for each in FIELDS.get(name, (name,)):
            if each in self._on_demand or each in dataset.fields or each in dataset.roles:
                return dataset.roles[each].name if each in dataset.roles else each
        return dataset.main_time.name if name == "opened" and dataset.main_time else None

    def need(self, name: str) -> str:
        if found := self.find(name):
            return found
        first = FIELDS.get(name, (name,))[0]
        label = ROLES[first].label if first in ROLES else spaced(first)
        raise Unclear(
            f"That needs the {IN_WORDS.get(name, f'field “{label}”')}, which this data lacks."
        )
