"""Measures side by side: with each other, over two periods, beside a team or against a target.

The code leaves `long`, with a row for each measure, side and label, and pivots it into `table`.
"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from services.analysis import wording
from services.analysis.compiler.keys import Key, keys_of
from services.analysis.compiler.table import ADDITIVE
from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.events import AnalysisReply
from services.analysis.fields import literal
from services.analysis.insights import noise
from services.analysis.insights.comparison_chart import draw_comparison
from services.analysis.insights.comparison_wording import sentence, title
from services.analysis.insights.figures import Compared, Figure
from services.analysis.insights.script import Script
from services.analysis.insights.sides import Side, sides_of
from services.analysis.measures.dated import DatedMeasure, dated_measures
from services.analysis.plan import Plan
from services.analysis.running import plan_table, tickets_plan
from services.servicenow.filters import During

COUNTS = '(part["Value"] * of / 100).round().map("{:,.0f} of ".format) + of.map("{:,.0f}".format)'


class Comparison:
    def __init__(self, plan: Plan, dataset: Dataset) -> None:
        self.plan, self.dataset = plan, dataset
        self.measures = dated_measures(plan, dataset)
        _check(plan, self.measures)
        self.sides = sides_of(plan, self.measures, dataset)
        self.labels = [side.label for side in self.sides.each]
        self.script = Script(dataset)
        self._has_key = self.measures[0].plan.has_keys
        self.key: Key | None = None
        self.compared: list[Compared] = []
        """Filled by `compute`, if there is no grouping."""

    def compute(self) -> "Comparison":
        script = self.script
        script.run("", "parts = []")
        for measure in self.measures:
            self._take(measure)
        script.run("", "long = pd.concat(parts, ignore_index=True)")
        if self.key:
            self._by_label(self.key)
        else:
            self._by_measure()
        return self

    def reply(self) -> AnalysisReply:
        script, plan = self.script, self.plan
        heading = title(plan, self.measures, self.labels, self.key)
        rows = wording.conditions(self._shared_filters().filters, self.dataset)
        if script.names["long"]["Value"].notna().any() and plan.chart != "none":
            draw_comparison(script, plan, self.key, heading, rows)
        script.notes[:0] = self.sides.notes
        reading = [self.counted, *self.sides.reading, *(m.definition for m in self.measures)]
        if any(each.is_beyond_noise is not None for each in self.compared):
            reading.append(noise.DEFINITION)
        text = sentence(plan, self.compared, self.measures, self.labels, script.names["long"])
        lines = [text, *self._whole_earlier_period(), self.counted]
        return script.reply(plan, "\n".join(lines), heading, reading)

    def _whole_earlier_period(self) -> list[str]:
        side, (measure, *others) = self.sides.uncut, self.measures
        if not side or others or self.key:
            return []
        value = plan_table(side.plan_of(measure), self.dataset).iloc[:, 0].astype("float64").iloc[0]
        return [f"For all of {side.label}: {Figure(value, measure.unit)}."]

    @property
    def counted(self) -> str:
        """Which tickets, for the first side."""
        first, *others = self.measures
        if not others:
            rows = wording.rows_of(self.sides.each[0].plan_of(first), self.dataset)
            also = f", and likewise for {self.labels[1]}" if self.labels[1:] else ""
            return f"Counted: {rows}{also}."
        rows = wording.rows_of(self._shared_filters(), self.dataset)
        if not first.period and any(isinstance(each, During) for each in self.plan.filters):
            return f"Counted: {rows}."
        when = (
            wording.period_of(first.period, self.dataset) if not self.plan.has_two_periods else ""
        )
        return f"Counted: {rows}{when}, each measure by its own date."

    def tickets(self, labels: Sequence[str]) -> Plan:
        """`labels` are the row's, if there is a grouping, and then perhaps a measure and a side."""
        row, rest = (labels[:1], labels[1:]) if self._has_key else ([], labels)
        measure = next((m for m in self.measures if m.heading in rest[:1]), self.measures[0])
        side = next((s for s in self.sides.each if s.label in rest[1:]), self.sides.each[0])
        return tickets_plan(side.plan_of(measure), row, self.dataset)

    def _shared_filters(self) -> Plan:
        own = [each.plan.filters for each in self.measures]
        return Plan(filters=[f for f in self.plan.filters if all(f in each for each in own)])

    def _take(self, measure: DatedMeasure) -> None:
        script, figures = self.script, []
        kind = measure.plan.measure.kind
        is_tested = self.plan.has_two_periods and not self._has_key and kind in noise.SPLITTABLE
        for side, name in zip(self.sides.each, ("later", "earlier"), strict=False):
            part = ", ".join(filter(None, (measure.label * (len(self.measures) > 1), side.label)))
            source = script.measure(side.plan_of(measure), part)
            self.key = next(iter(source.keys), None)
            self._keep(measure, side)
            if is_tested:
                noise.keep_values(script, source, name)
            if not self.key:
                row = script.names["part"].iloc[0]
                figures.append(Figure(row["Value"], measure.unit, row["Counts"] or ""))
        compared = Compared(measure, figures)
        if is_tested and not pd.isna(compared.change):
            noise.split_change(script, measure.plan.measure)
            compared = replace(compared, is_beyond_noise=noise.is_beyond_noise(script))
        self.compared += [compared] * bool(figures)

    def _keep(self, measure: DatedMeasure, side: Side) -> None:
        kind, columns = measure.plan.measure.kind, ["Label"] * bool(self.key) + ["Value"]
        lines = [
            f'part = table.set_axis({literal(columns)}, axis=1).astype({{"Value": "float64"}})'
        ]
        if side.people > 1 and kind in ADDITIVE:
            lines.append(f'part["Value"] /= {literal(side.people)}')
        counts = f'({COUNTS}).astype(object).where(of > 0, "")' if kind == "share" else '""'
        if kind == "share":
            lines.append("of = pd.Series(of, part.index)")
        names = f"Measure={literal(measure.heading)}, Side={literal(side.label)}"
        lines += [f'part["Counts"] = {counts}', f"parts.append(part.assign({names}))"]
        self.script.run(*lines)

    def _by_measure(self) -> None:
        headings = [measure.heading for measure in self.measures]
        lines = [f'table = pd.DataFrame({{"Measure": {literal(headings)}}})']
        columns = [wording.upper_first(label) or "Value" for label in self.labels]
        has_counts = any(measure.unit == "%" for measure in self.measures)
        counts = []
        for label, column in zip(self.labels, columns, strict=True):
            cells = f'long[long["Side"] == {literal(label)}]'
            lines.append(f'table[{literal(column)}] = {cells}["Value"].to_numpy()')
            counts.append(f'table[{literal(f"{column}: counts")}] = {cells}["Counts"].to_numpy()')
        self.script.run(*lines, *self._differences(columns, ""), *counts * has_counts)

    def _by_label(self, key: Key) -> None:
        order = 'long["Label"].drop_duplicates()' + ".sort_values()" * bool(key.unit)
        lines = [f"table = pd.DataFrame({{{key.column}: {order}}})"]
        first = ""
        for measure in self.measures:
            prefix = f"{measure.heading}, " if len(self.measures) > 1 else ""
            columns = [
                wording.upper_first(prefix + s) if s else measure.heading for s in self.labels
            ]
            columns = [f"{column} (2)" if column == key.label else column for column in columns]
            first = first or columns[0]
            numbers = '.astype("float64")' + ".fillna(0)" * (measure.plan.measure.kind in ADDITIVE)
            for label, column in zip(self.labels, columns, strict=True):
                part = f'(long["Measure"] == {literal(measure.heading)})'
                part += f' & (long["Side"] == {literal(label)})'
                lines.append(f'part = long[{part}].set_index("Label")')
                lines.append(
                    f'table[{literal(column)}] = table[{key.column}].map(part["Value"]){numbers}'
                )
                if measure.unit == "%":
                    counts = literal(f"{column}: counts")
                    lines.append(f'table[{counts}] = table[{key.column}].map(part["Counts"])')
            lines += self._differences(columns, prefix)
        if self.plan.is_ranked:
            is_rising = self.plan.sort == "ascending"
            lines.append(
                f'table = table.sort_values({literal(first)}, ascending={is_rising}, kind="stable")'
            )
        self.script.run(*lines)
        if (top := self.plan.top) and top < (count := len(self.script.names["table"])):
            kept = f'long = long[long["Label"].isin(table[{key.column}])]'
            self.script.run(f"table = table.head({top})", kept)
            self.script.notes.append(f"The result has the first {top:,} of {count:,} rows.")

    def _differences(self, columns: list[str], prefix: str) -> list[str]:
        lines = []
        if self.plan.target is not None:
            columns = [*columns, "Target"]
            lines.append(f'table["Target"] = {literal(self.plan.target)}')
        if len(columns) == 2:
            name = literal(wording.upper_first(f"{prefix}difference"))
            lines.append(
                f"table[{name}] = table[{literal(columns[0])}] - table[{literal(columns[1])}]"
            )
        return lines


def _check(plan: Plan, measures: list[DatedMeasure]) -> None:
    first = measures[0].plan
    if first.measure.kind == "list" or plan.having or plan.across or plan.top_within:
        raise PlanError("Only plain numbers can be set side by side.", "Ask for a count or a rate.")
    if len(keys_of(first, measures[0].dataset)) > 1:
        raise PlanError("Side by side, there is room for one grouping or one time bucket.")
    has_sides = plan.has_two_periods or plan.view == "peers"
    if plan.target is not None and (has_sides or len(measures) > 1):
        raise PlanError("A target is for one measure over one period.")
    if plan.view == "peers" and (plan.against or first.measure.kind == "distinct"):
        raise PlanError("An analyst is set beside the team over one period, by counts or rates.")
