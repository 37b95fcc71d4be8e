"""Which groups, items, sites or themes account for a change between two periods."""

from collections.abc import Sequence
from datetime import datetime

import pandas as pd

from services.analysis import wording
from services.analysis.compiler.chart import plain
from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.events import AnalysisReply
from services.analysis.fields import Field, literal
from services.analysis.insights import noise
from services.analysis.insights.comparison import Comparison
from services.analysis.insights.figures import Figure, gap
from services.analysis.insights.links import links
from services.analysis.insights.script import SIDE_COLOURS
from services.analysis.measures.catalogue import table_of
from services.analysis.measures.dated import DatedMeasure, dated_measures, plain_plan
from services.analysis.plan import THEME, UNRANKED, Measure, Plan
from services.analysis.running import plan_table, run_plan
from services.analysis.summary import with_unit
from services.analysis.ticket_data import TicketData
from services.models.errors import ModelError
from services.servicenow.filter_wording import listed
from services.servicenow.filters import OPEN, During, OneOf
from services.text.periods import LENGTHS, Dates, Unit, name_of

# Where the same tickets stand out under several of these, the first is named.
FACTORS: tuple[str, ...] = (
    "cmdb_ci",
    "business_service",
    "cat_item",
    THEME,
    "subcategory",
    "category",
)
FACTORS += ("assignment_group", "location", "contact_type", "priority")
ROWS_KEPT = 10
STANDS_OUT = 3  # Stricter than the noise limit, since many values are tried.
DEFINITION = (
    "Effect: how much of the change a value's tickets account for. The effects of one factor add "
    "up to the change, apart from tickets where it is empty. Factors overlap, so rows do not. "
    f"Score: the effect in standard errors. From {STANDS_OUT}, a value stands out."
)


class Why:
    def __init__(self, plan: Plan, dataset: Dataset, data: TicketData) -> None:
        self._notes: list[str] = []
        self._lead: list[str] = []
        if plan.bucket:
            plan = self._at_the_peak(plan, dataset)
        if data.has_themes and not plan.groups and THEME not in dataset.fields:
            try:
                dataset = data.with_themes(dataset, table_of(plan))
            except (PlanError, ModelError) as error:
                self._notes.append(f"Themes were not tried. {error.cause}")
        self._plan, self._dataset, self._data = plan, dataset, data
        self._factors = _factors(plan, dataset)
        self._whole = Comparison(plan.replace(**UNRANKED, groups=[]), dataset)
        self._measure, *others = self._whole.measures
        if others or self._measure.plan.measure.kind not in noise.SPLITTABLE:
            raise PlanError("Only the change in one count, total, rate or average can be split.")
        self.finding = ""
        """What accounts for the change, in a few words. Empty if nothing stands out."""

    def reply(self) -> AnalysisReply:
        whole = self._whole.compute()
        script, (compared,) = whole.script, whole.compared
        if compared.is_beyond_noise is None:
            raise PlanError(compared.line(whole.labels), "So there is no change to explain.")
        self._split()
        table = script.names["table"]
        heading = f"{self._measure.label}: what changed from {whole.labels[1]}"
        if len(table) and self._plan.chart != "none":
            self._draw(heading)
        told = [*self._lead, compared.line(whole.labels), *self._cause(table), whole.counted]
        tried = f"Factors: {listed([factor.noun for factor in self._factors])}."
        reading = [whole.counted, *whole.sides.reading, self._measure.definition, tried]
        reading += [DEFINITION, noise.DEFINITION, *(each.definition for each in self._factors)]
        script.notes[:0] = whole.sides.notes + self._notes
        return script.reply(self._plan, "\n".join(told), heading, reading, label_count=2)

    def tickets(self, labels: Sequence[str]) -> AnalysisReply:
        """`labels` are a factor, its value, and perhaps a period."""
        factor = next((each for each in self._factors if each.label == labels[0]), None)
        if not factor:
            raise PlanError(f"{labels[0]} is not at hand any more.", "Ask again.")
        plan = self._whole.tickets([self._measure.heading, *labels[2:]])
        picked = OneOf(field=factor.name, values=[labels[1]])
        return run_plan(plan.replace(filters=[*plan.filters, picked]), self._dataset)

    def _at_the_peak(self, plan: Plan, dataset: Dataset) -> Plan:
        assert plan.bucket
        timeline, unit = plan.replace(**UNRANKED, view="result", groups=[]), plan.bucket.unit
        table = plan_table(plain_plan(timeline, dataset), dataset).dropna()
        if table.empty:
            raise PlanError("There are no tickets in that period.")
        peak = max(table.to_numpy(), key=lambda row: row[1])
        start, measure = pd.Timestamp(peak[0]).to_pydatetime(), dated_measures(timeline, dataset)[0]
        within = wording.period_of(measure.period, dataset)
        self._lead = [f"The highest {unit}{within} was {name_of(unit, start)}."]
        return why_then(plan, measure, unit, start)

    @property
    def _columns(self) -> list[str]:
        return [wording.upper_first(label) for label in self._whole.labels]

    def _split(self) -> None:
        script, measure = self._whole.script, self._measure.plan.measure
        is_total = measure.kind in ("count", "sum")
        how = {"mean": "mean()", "share": "mean()"}.get(measure.kind, "sum()")
        if measure.kind in ("median", "percentile"):
            how = f"quantile({literal(noise.quantile(measure))})"
        later, earlier = map(literal, self._columns)
        tickets = ['        "Tickets": later.groupby(labels).size(),'] * (measure.kind != "count")
        script.run(
            "",
            "factors = {",
            *(f"    {literal(each.label)}: {each.code('df')}," for each in self._factors),
            "}",
            "parts = []",
            "for factor, labels in factors.items():",
            "    labels = labels.loc[later.index.union(earlier.index)].astype(object)",
            "    part = pd.DataFrame({",
            f"        {later}: later.groupby(labels).{how},",
            f"        {earlier}: earlier.groupby(labels).{how},",
            *tickets,
            '        "Effect": effect.groupby(labels).sum(),',
            f"    }}){'.fillna(0)' * is_total}",
            "    # The larger of two estimates, so that one odd ticket cannot stand out.",
            "    squares = (effect**2).groupby(labels)",
            "    error = squares.sum().clip(lower=squares.size() * (effect**2).mean()) ** 0.5",
            '    part["Score"] = part["Effect"] / error * (-1 if effect.sum() < 0 else 1)',
            '    parts.append(part.rename_axis("Value").reset_index().assign(Factor=factor))',
            "table = pd.concat(parts, ignore_index=True)",
            'table.insert(0, "Factor", table.pop("Factor"))',
            'table = table[table["Score"] > 0].round({"Score": 2})',
            'table = table.sort_values("Score", ascending=False, kind="stable")',
        )
        kept = self._plan.top or ROWS_KEPT
        if (count := len(script.names["table"])) > kept:
            script.notes.append(
                f"The table has the {kept:,} that stand out most, of {count:,} values that moved "
                "the same way as the whole."
            )
        script.run(f"table = table.head({kept})")

    def _cause(self, table: pd.DataFrame) -> list[str]:
        script, unit = self._whole.script, self._measure.unit
        (compared,) = self._whole.compared
        if table.empty or table["Score"].iloc[0] < STANDS_OUT:
            return [f"No {listed([factor.noun for factor in self._factors], 'or')} stands out."]
        top = table.iloc[0]
        factor = next(each for each in self._factors if each.label == top["Factor"])
        later, earlier = (Figure(top[column], unit) for column in self._columns)
        self.finding = f"{factor.noun} {top['Value']} ({later}, against {earlier})"
        effect = f"{'adds' if top['Effect'] > 0 else 'takes away'} "
        if "level" in script.names:
            effect += f"{gap(top['Effect'], '%')} in the share of {self._dataset.noun}s over "
            effect += with_unit(script.names["level"], unit)
        else:
            effect += gap(top["Effect"], unit)
        start = "What stands out is" if compared.is_beyond_noise else "Even so, one stands out:"
        rows = script.names["later"].index
        if top["Effect"] < 0 and self._measure.plan.measure.kind in ("count", "sum"):
            rows = script.names["earlier"].index  # A fall is explained by what has gone.
        rows = rows[self._dataset.series(factor).loc[rows].isin([top["Value"]])]
        linked = links(rows, self._dataset, self._data, script.notes)
        return [" ".join([f"{start} {self.finding}, which {effect}.", *linked])]

    def _draw(self, heading: str) -> None:
        script = self._whole.script
        names = dict(zip(self._columns, self._whole.labels, strict=True))
        script.run(
            "",
            f"long = table.rename(columns={literal(names)}).melt(",
            f'    ["Factor", "Value"], {literal(self._whole.labels)}, "Period", "Amount"',
            ")",
            'long["Name"] = long["Value"] + " (" + long["Factor"].str.lower() + ")"',
        )
        script.draw(
            "bar",
            "long",
            heading,
            wording.conditions(self._measure.plan.filters, self._dataset),
            x="Amount",
            y="Name",
            color="Period",
            color_discrete_sequence=SIDE_COLOURS,
            barmode="group",
            custom_data=["Factor", "Value", "Period"],
            height=190 + 36 * len(script.names["table"]),
        )
        script.run(
            'fig.update_yaxes(title=None, type="category", autorange="reversed")',
            f"fig.update_xaxes(title={literal(plain(self._measure.heading))})",
            'fig.update_traces(texttemplate="%{x:,.1~f}", textposition="outside")',
            'fig.update_traces(hovertemplate="%{y}: %{x:,.1~f}", cliponaxis=False)',
        )


def why_then(plan: Plan, measure: DatedMeasure, unit: Unit, start: datetime) -> Plan:
    """Asks why of one period in a plan over time. A day is set against the same weekday before."""
    period, week = Dates.of((start, start + LENGTHS[unit])), LENGTHS["week"]
    against = Dates.of((start - week, start - week + LENGTHS[unit])) if unit == "day" else None
    filters = [f for f in plan.filters if not (isinstance(f, During) and f.field == measure.time)]
    why = plan.replace(
        **UNRANKED, view="why", bucket=None, chart="auto", filters=filters, against=against
    )
    if plan.measure.kind == "backlog":
        why = why.replace(measure=Measure(), filters=[*filters, OPEN])
    if plan.measures or measure.timing == "at the end":
        return why.replace(period=period)
    # With the bucket gone, only a filter can say which date is meant.
    dated = During(field=measure.time or "", periods=[period])
    return why.replace(period=None, filters=[*filters, dated])


def _factors(plan: Plan, dataset: Dataset) -> list[Field]:
    """The plan's groupings, or else the usual ones that its filters leave open."""
    named = [dataset.field(name) for name in plan.groups]
    if any(field.kind != "category" for field in named):
        raise PlanError("A change is split by a field with named values, such as the group.")
    usual = [dataset.roles.get(role) or dataset.fields.get(role) for role in FACTORS]
    known = [field for field in usual if field and field.kind == "category"]
    one = [f for f in plan.filters if isinstance(f, OneOf) and len(f.values) == 1 and not f.negate]
    fixed = {each.field for each in one}
    found = named or [f for f in known or dataset.offered("category") if f.name not in fixed]
    if not found:
        raise PlanError("The data has no groups or categories to split a change by.")
    return found
