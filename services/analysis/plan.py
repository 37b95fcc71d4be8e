"""The typed plan: all that a question asks for. Its descriptions are read by large models too."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field

from services.servicenow.filters import During, Filter, Limits
from services.strict import StrictModel
from services.text.periods import Period, Unit

Statistic = Literal["sum", "mean", "median", "percentile", "min", "max"]
MeasureKind = Literal["count", "distinct", "share", "backlog", "list", Statistic]
DurationUnit = Literal["minutes", "hours", "days", "weeks"]
ChartKind = Literal["auto", "bar", "line", "area", "pie", "heatmap", "none"]
TicketTable = Literal["incident", "problem", "change_request", "sc_req_item"]
View = Literal["result", "compare", "why", "trend", "peers", "themes", "review"]

TABLE_NOUNS: dict[str, str] = {"incident": "incident", "problem": "problem"}
TABLE_NOUNS |= {"change_request": "change", "sc_req_item": "requested item"}
MAX_BANDS = 20
THEME = "theme"
"""A field that is computed from the tickets' text when a plan needs it."""
UNRANKED: dict[str, Any] = {"sort": "natural", "top": None, "top_within": False}
STATISTICS: tuple[Statistic, ...] = ("sum", "mean", "median", "percentile", "min", "max")
HOURS_IN: dict[str, float] = {"minutes": 1 / 60, "hours": 1, "days": 24, "weeks": 168}


class Quantity(StrictModel):
    kind: MeasureKind = Field(
        "count",
        description="backlog: open at the end of each time bucket. list: the rows themselves.",
    )
    field: str | None = Field(None, description="What is measured, or what a list is sorted by.")
    percentile: float | None = Field(None, gt=0, lt=100)
    unit: DurationUnit | None = Field(None, description="For a duration.")


class Measure(Quantity):
    where: list[Filter] = Field(default_factory=list)
    """For share: the part. Left empty, each group's share of the total."""
    label: str = ""
    """Its name in the catalogue, if it is from there."""
    shows_counts: bool = False
    """For share: whether the table has the counts beside each percentage."""


class Bucket(StrictModel):
    field: str
    unit: Unit
    versus: str | None = Field(None, description="A second time field, counted beside the first.")


class PlanOptions(StrictModel):
    view: View = Field(
        "result",
        description="compare: two periods. why: what accounts for their difference, by `groups` "
        "if any, or with a bucket, for its highest period. peers: the filtered assignee beside "
        "their team. themes: recurring issues, and whether articles cover them. review: the weekly "
        "review.",
    )
    table: TicketTable = "incident"
    measures: list[str] = Field([], max_length=8, description="Named ones, in place of `measure`.")
    target: float | None = None
    groups: list[str] = Field([], max_length=2)
    bands: list[float] = Field([], max_length=MAX_BANDS, description="Edges, to group by a number.")
    bucket: Bucket | None = None
    having: Limits | None = Field(None, description="Keep the results within these limits.")
    across: Literal["mean", "median", "count"] | None = Field(
        None, description="Then summarise over the buckets, or else over the last grouping."
    )
    sort: Literal["natural", "descending", "ascending"] = "natural"
    top: int | None = Field(None, ge=1, description="Keep this many of the first grouping.")
    top_within: bool = Field(False, description="Take the top separately within the other keys.")
    chart: ChartKind = "auto"


class Plan(PlanOptions):
    """Keep the rows that pass every filter, group them, measure each group, and draw it.

    The compiler takes only a plain plan. `measures/` and `insights/` make the others from those.
    """

    filters: list[Filter] = Field(default_factory=list)
    measure: Measure = Measure()
    period: Period | None = None
    """It applies to each measure's own date, where a filter names one date for all."""
    against: Period | None = None
    """What the period is compared with, if not the one before."""

    def replace(self, **changes: Any) -> Self:
        return self.model_validate({**dict(self), **changes})

    @property
    def has_two_periods(self) -> bool:
        return self.view in ("compare", "why") or bool(self.against)

    @property
    def is_one_result(self) -> bool:
        """Whether one plain plan gives its whole table."""
        is_compared = self.against or self.target is not None or len(self.measures) > 1
        return self.view == "result" and not is_compared

    @property
    def is_plain(self) -> bool:
        return self.is_one_result and not (self.measures or self.period)

    @property
    def field_names(self) -> list[str]:
        names: list[str | None] = [f.field for f in [*self.filters, *self.measure.where]]
        names += [self.measure.field, *self.groups]
        if self.bucket:
            names += [self.bucket.field, self.bucket.versus]
        if self.measure.kind == "backlog":
            names.append("left_backlog")
        return [name for name in dict.fromkeys(names) if name]

    @property
    def axis_filters(self) -> list[During]:
        """The filters that say which periods the time axis covers."""
        name = self.bucket.field if self.bucket else None
        return [f for f in self.filters if isinstance(f, During) and f.field == name]

    @property
    def has_two_times(self) -> bool:
        """Whether each row counts at two times, as in a backlog or in opened versus resolved."""
        return self.measure.kind == "backlog" or bool(self.bucket and self.bucket.versus)

    @property
    def row_filters(self) -> list[Filter]:
        """With two times, a period limits only the axis: older rows are still in the backlog."""
        return [f for f in self.filters if not (self.has_two_times and f in self.axis_filters)]

    @property
    def has_keys(self) -> bool:
        return bool(self.groups or self.bucket)

    @property
    def is_ranked(self) -> bool:
        return self.sort != "natural" or self.top is not None


def open_at_end(opened: str, period: Period) -> list[Filter]:
    """The tickets that had been opened, and had not yet left the backlog, when a period ended."""
    return [
        During(field=opened, periods=[period], relation="until"),
        During(field="left_backlog", periods=[period], relation="until", negate=True),
    ]


def split_open_at_end(filters: Sequence[Filter]) -> tuple[list[Filter], Period | None]:
    """The other filters, and the period of `open_at_end` if that is among them."""
    for each in filters:
        if isinstance(each, During) and not each.negate:
            pair = open_at_end(each.field, each.periods[0])
            if all(part in filters for part in pair):
                return [other for other in filters if other not in pair], each.periods[0]
    return list(filters), None


class Scope(StrictModel):
    """What the bar above the chat selects. `source` is an upload's id, or empty for ServiceNow."""

    source: str = ""
    period: Period | None = None
    groups: list[str] = Field(default_factory=list)


EVERYTHING = Scope()
