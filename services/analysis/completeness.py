"""Whether a part of the incidents gives the same result as all of them would.

A partial copy has every open incident, and every one that was opened, resolved, closed or updated
since some day. Filters only take rows away, so one that keeps within those is proof enough.
"""

from collections.abc import Iterable
from datetime import UTC, datetime

from services.analysis.compiler.keys import needs_zero_groups
from services.analysis.dataset import Dataset
from services.analysis.plan import Plan
from services.servicenow.filters import OPEN, During, Filter, Flag, OneOf, Range
from services.servicenow.sync.mirror import DATES, OPEN_STATES
from services.text.periods import edges

FINISHED = "left_backlog"
"""It is one of the other dates, and empty only while an incident is open."""
COMPLETE_BY = (*DATES, "sys_updated_on", FINISHED)
ONLY_WHILE_OPEN = ("age", "idle_time")
NO_PAST = datetime(9000, 1, 1, tzinfo=UTC)
"""The start of the history that open incidents need."""


def check_complete(plan: Plan, dataset: Dataset) -> None:
    """For a plain plan. Raises `MissingHistory`."""
    if not (history := dataset.history):
        return
    # With two times a period limits only the axis. But a row whose times are both before that
    # counts in none of its buckets, and has left a backlog as often as it entered it.
    second = plan.bucket and plan.bucket.versus
    filters = plan.row_filters if second and second not in COMPLETE_BY else plan.filters
    history.require(earliest_needed(filters, dataset))
    # What has no rows is shown as zero, and then counts in an average or leads a ranking.
    starts = (f for f in plan.axis_filters if f.relation not in ("before", "until"))
    is_open_ended = plan.bucket and all(each.negate for each in starts)
    if is_open_ended or (plan.groups and needs_zero_groups(plan)):
        history.require_final()


def earliest_needed(filters: Iterable[Filter], dataset: Dataset) -> datetime | None:
    """From when on the copy must be complete to have every row that passes. None for all time."""
    return max(filter(None, (_start(each, dataset) for each in filters)), default=None)


def _start(condition: Filter, dataset: Dataset) -> datetime | None:
    match condition:
        case Flag(value=True) if condition.field in (OPEN.field, "active"):
            return NO_PAST
        case Range(negate=False) if condition.field in ONLY_WHILE_OPEN:
            return NO_PAST
        case OneOf(field="state", negate=False):
            stored = dataset.choices.stored_values.get("state", {})
            is_open = all(stored.get(label) in OPEN_STATES for label in condition.values)
            return NO_PAST if is_open else None
        case During() if condition.field in COMPLETE_BY:
            now = dataset.now.replace(tzinfo=dataset.zone)
            spans = [edges(each, condition.relation, now) for each in condition.periods]
            if not condition.negate:
                return min((start for start, _ in spans if start), default=None)
            if condition.field == FINISHED:  # "Not finished until then" is later, or still open.
                return max((end for start, end in spans if end and not start), default=None)
    return None
