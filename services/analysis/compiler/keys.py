"""The label columns of a result: how each is computed, labelled, ordered and traced back."""

import dataclasses
import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

import pandas as pd

from services.analysis.compiler.conditions import all_of
from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.fields import EMPTY_LABEL, Field, literal
from services.analysis.plan import Plan
from services.servicenow.filters import During, Empty, Filter, Flag, OneOf, Range
from services.text.periods import LENGTHS, Bounds, Dates, Unit, edges, start_of

FREQUENCIES = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
ISO_FORMATS = {"month": "%Y-%m", "year": "%Y"}
DURATION_EDGES: dict[str, list[float]] = {
    "hours": [1, 4, 8, 24, 48, 72, 168, 720],
    "days": [1, 3, 7, 14, 30, 90],
}
MAX_DISTINCT_NUMBERS = 40
MAX_BUCKETS = 5_000
SERIES = "Event"


@dataclass(frozen=True)
class Key:
    """`value` is code over `rows`. `to_label` is a method chain that turns it into text."""

    label: str
    field: Field
    value: str
    to_label: str = ""
    order: list[str] | None = None
    every_label: str = ""  # Code for all the labels to show, with a zero where no row has one.
    unit: Unit | None = None
    filters: dict[str, Filter] = dataclasses.field(default_factory=dict)

    @property
    def column(self) -> str:
        return literal(self.label)

    def filter_for(self, label: str) -> Filter:
        """The rows behind one label."""
        if self.unit:
            start = pd.Timestamp(label).to_pydatetime()
            period = Dates.of((start, start + LENGTHS[self.unit]))
            return During(field=self.field.name, periods=[period])
        if label == EMPTY_LABEL:
            return Empty(field=self.field.name)
        return self.filters.get(label) or OneOf(field=self.field.name, values=[label])


def keys_of(plan: Plan, dataset: Dataset) -> list[Key]:
    """The time bucket, then the groupings."""
    keys = [_bucket_key(plan, dataset)] if plan.bucket else []
    if plan.bucket and plan.bucket.versus:
        times = [dataset.field(name) for name in (plan.bucket.field, plan.bucket.versus)]
        keys.append(Key(SERIES, times[1], "", order=[time.label for time in times]))
    for name in plan.groups:
        key = _group_key(dataset.field(name), plan, dataset)
        keys.append(replace(key, label=unused(key.label, keys)))
    return keys


def unused(label: str, keys: list[Key]) -> str:
    return unused(f"{label} (2)", keys) if any(key.label == label for key in keys) else label


def period_code(time: Field, unit: Unit, dataset: Dataset) -> str:
    wall_clock = ".dt.tz_localize(None)" if dataset.is_zoned else ""
    return f"{time.code('rows')}{wall_clock}.dt.to_period({literal(FREQUENCIES[unit])})"


def axis_spans(plan: Plan, dataset: Dataset) -> list[Bounds]:
    """The stretches of time that the buckets cover: those asked for, or all of the data."""
    assert plan.bucket
    second = "left_backlog" if plan.measure.kind == "backlog" else plan.bucket.versus
    names = filter(None, (plan.bucket.field, second))
    extents = [span for name in names if (span := dataset.span(dataset.field(name)))]
    now = dataset.now
    first = min((span[0] for span in extents), default=now)
    last = max([span[1] for span in extents] + [now] * bool(dataset.as_of or not extents))
    end = last + timedelta(seconds=1)
    asked = plan.axis_filters
    is_named = any(f.relation == "in" and not f.negate for f in asked)
    is_from = any(f.relation in ("since", "after") and not f.negate for f in asked)
    spans = [(datetime.min if is_named or is_from else first, max(end, now) if is_named else end)]
    if plan.sort == "ascending" and not dataset.as_of:
        spans = [(first, end)]  # A month that a file does not cover is not its quietest.
    for condition in asked:
        for_each = [
            (start or datetime.min, stop or datetime.max)
            for start, stop in (edges(each, condition.relation, now) for each in condition.periods)
        ]
        if condition.negate:
            for start, stop in for_each:
                spans = _overlap(spans, [(datetime.min, start), (stop, datetime.max)])
        else:
            spans = _overlap(spans, for_each)
    return sorted(spans)


def _overlap(these: list[Bounds], those: list[Bounds]) -> list[Bounds]:
    pairs = [(max(a[0], b[0]), min(a[1], b[1])) for a in these for b in those]
    return [(start, end) for start, end in pairs if start < end]


def _bucket_key(plan: Plan, dataset: Dataset) -> Key:
    assert plan.bucket
    unit, time = plan.bucket.unit, dataset.field(plan.bucket.field)
    ranges = []
    for start, end in axis_spans(plan, dataset):
        first, last = start_of(unit, start), (end - timedelta(seconds=1)).date()
        if (end - first) / (first + LENGTHS[unit] - first) > MAX_BUCKETS:
            raise PlanError(
                f"That would be more than {MAX_BUCKETS:,} {unit}s, from {first:%Y} to {last:%Y}.",
                "Name a period, or use a longer bucket.",
            )
        edges = f"{literal(first.date().isoformat())}, {literal(last.isoformat())}"
        ranges.append(f"pd.period_range({edges}, freq={literal(FREQUENCIES[unit])})")
    every, *others = ranges or [f"pd.PeriodIndex([], freq={literal(FREQUENCIES[unit])})"]
    iso = f"strftime({literal(ISO_FORMATS.get(unit, '%Y-%m-%d'))})"
    return Key(
        unit.title(),
        time,
        period_code(time, unit, dataset),
        f".dt.start_time.dt.{iso}",
        every_label=every + "".join(f".union({other})" for other in others),
        unit=unit,
    )


def _group_key(source: Field, plan: Plan, dataset: Dataset) -> Key:
    key = Key(source.label, source, source.code("rows"))
    own_filters = [condition for condition in plan.filters if condition.field == source.name]
    if source.kind == "flag":
        labels = dict(zip((True, False), source.flag_labels, strict=True))
        flags: dict[str, Filter] = {v: Flag(field=source.name, value=k) for k, v in labels.items()}
        return replace(key, to_label=f".map({literal(labels)})", order=list(flags), filters=flags)
    if source.kind == "number":
        return _number_key(key, dataset, sorted(set(plan.bands)), fill=not own_filters)
    named = [f.values for f in own_filters if isinstance(f, OneOf) and not f.negate]
    every = (
        named[0] if len(named) == len(own_filters) == 1 else [] if own_filters else source.levels
    )
    order = dataset.natural_order(source)
    every_label = literal(list(dict.fromkeys(every))) if every else ""
    if not every and needs_zero_groups(plan):
        chosen = f"[{all_of(own_filters, dataset, 'df')}]" if own_filters else ""
        every_label = f"{source.code('df')}{chosen}.dropna().unique()"
    order = list(dict.fromkeys([*order, *every])) if order else None
    return replace(key, order=order, every_label=every_label)


def needs_zero_groups(plan: Plan) -> bool:
    """The group with the fewest P1s may have none, and so no row that passes the filters."""
    looks_low = plan.sort == "ascending" or plan.having or plan.across
    return bool(looks_low and plan.filters and plan.measure.kind in ("count", "distinct", "sum"))


def _number_key(key: Key, dataset: Dataset, bands: list[float], fill: bool) -> Key:
    name = key.field.name
    filters: dict[str, Filter]
    is_banded = bands or key.field.unit or len(dataset.values(key.field)) > MAX_DISTINCT_NUMBERS
    if key.field.levels or not is_banded:
        is_hour = bool(key.field.levels)
        numbers = list(range(24)) if is_hour else sorted(dataset.values(key.field))
        form = "{:02.0f}:00" if is_hour else "{:.15g}"
        filters = {form.format(n): Range(field=name, at_least=n, at_most=n) for n in numbers}
        return replace(
            key,
            to_label=f'.map({literal(form)}.format, na_action="ignore")',
            order=list(filters),
            every_label="range(24)" if is_hour and fill else "",
            filters=filters,
        )
    edges = bands or DURATION_EDGES.get(key.field.unit or "") or _round_edges(key.field, dataset)
    describe = "{:,.12g}".format
    filters = {f"under {describe(edges[0])}": Range(field=name, below=edges[0])}
    for low, high in pairwise(edges):
        filters[f"{describe(low)} to {describe(high)}"] = Range(
            field=name, at_least=low, below=high
        )
    filters[f"{describe(edges[-1])} or more"] = Range(field=name, at_least=edges[-1])
    bins = f'[-float("inf"), {literal(edges)[1:-1]}, float("inf")]'
    return replace(
        key,
        label=f"{key.label} ({key.field.unit})" if key.field.unit else key.label,
        value=f"pd.cut({key.value}, {bins}, right=False, labels={literal(list(filters))})",
        order=list(filters),
        every_label=literal(list(filters)) if fill else "",
        filters=filters,
    )


def _round_edges(source: Field, dataset: Dataset) -> list[float]:
    """About ten round steps over the bulk of the values. Outliers fall in the end bands."""
    low, high = dataset.series(source).quantile([0.01, 0.99])
    rough = (high - low) / 10 if high > low else 1
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step) + 1
    return [float(f"{n * step:.12g}") for n in range(first, max(math.ceil(high / step), first + 1))]
