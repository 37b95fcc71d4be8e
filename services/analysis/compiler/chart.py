"""The Plotly code of a plan. It reads `table` and leaves `fig`."""

import html
import textwrap

import pandas as pd

from services.analysis import wording
from services.analysis.compiler.colours import BLUE, PALETTE, colours, has_meaningful_colours
from services.analysis.compiler.keys import Key
from services.analysis.compiler.table import TableCode
from services.analysis.fields import literal

MAX_BARS, MAX_SERIES, MAX_PANELS = 25, len(PALETTE), 6
MAX_TIME_BARS, MAX_UPRIGHT_LETTERS, SUBTITLE_WIDTH = 36, 70, 100
TICKS = {"month": "%b %Y", "quarter": "Q%q %Y", "year": "%Y"}
MAX_TICKS, A_MONDAY = 13, "2024-01-01"
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


class ChartCode:
    """`notes` say where the chart shows less than the table, or is not of the kind asked for."""

    def __init__(self, source: TableCode, table: pd.DataFrame) -> None:
        self._source, self._plan, self._dataset = source, source.plan, source.dataset
        self._keys, self._table = source.keys, table
        self._lines = ["", "import plotly.express as px", "", "shown = table"]
        self.notes: list[str] = []
        measure = self._plan.measure
        is_of_total = measure.kind == "share" and not measure.where
        self._adds_up = (measure.kind in ("count", "sum", "backlog") or is_of_total) and not (
            self._plan.bucket and self._plan.bucket.versus
        )
        self._number = ",.0f" if table[source.value].dtype.kind == "i" else ",.1f"
        if self._number == ",.1f" and table[source.value].abs().max() < 10:
            self._number = ",.2f"
        self._kind = self._choose_kind()
        self._limit()
        self._escape()
        if self._kind == "pie":
            self._pie()
        elif self._kind == "heatmap":
            self._heatmap()
        else:
            self._on_axes()

    @property
    def text(self) -> str:
        return "\n".join(self._lines) + "\n"

    def _choose_kind(self) -> str:
        kind, first = self._plan.chart, self._keys[0]
        values = self._table[self._source.value]
        if kind == "pie" and (not self._adds_up or values.min() < 0 or not values.any()):
            self.notes.append("A pie shows parts of a whole, which these are not, so it has bars.")
            return "bar"
        if kind == "heatmap" and len(self._keys) != 2:
            self.notes.append("A heatmap needs exactly two groupings, so the chart has bars.")
            return "bar"
        if kind != "auto":
            return kind
        if not first.unit or (self._plan.is_ranked and not self._plan.groups):
            return "bar"
        is_short = self._table[first.label].nunique() <= MAX_TIME_BARS
        return (
            "bar" if is_short and self._adds_up and self._plan.measure.kind != "backlog" else "line"
        )

    def _limit(self) -> None:
        limits = (MAX_BARS, MAX_BARS if self._kind == "heatmap" else MAX_SERIES, MAX_PANELS)
        for key, limit in zip(self._keys, limits, strict=False):
            count = self._table[key.label].nunique()
            # A pie of only some parts would misstate every share.
            if count <= limit or self._kind == "pie" or self._is_timeline(key) or key.order:
                continue
            if len(self._keys) == 1:
                kept = self._table[key.label].head(limit).tolist()
            else:
                totals = self._table.groupby(key.label)[self._source.value].sum()
                kept = totals.nlargest(limit).index.tolist()
            self._table = self._table[self._table[key.label].isin(kept)]
            self._lines.append(f"shown = shown[shown[{key.column}].isin({literal(kept)})]")
            values = f"{count:,} values of {key.field.noun}"
            self.notes.append(f"The chart shows {limit} of the {values}. The table has them all.")

    def _escape(self) -> None:
        """Plotly reads tags in labels, links among them."""
        if any(self._table[key.label].str.contains("[<&]").any() for key in self._keys):
            self._lines.append('shown = shown.replace({"&": "&amp;"}, regex=True)')
            self._lines.append('shown = shown.replace({"<": "&lt;"}, regex=True)')

    def _is_timeline(self, key: Key) -> bool:
        return bool(key.unit) and not (self._plan.is_ranked and len(self._keys) == 1)

    def _labels(self, key: Key) -> list[str]:
        present: list[str] = self._table[key.label].unique().tolist()
        if len(self._keys) == 1 or key.unit:
            return present
        if key.order:
            return sorted(present, key=[*key.order, *present].index)
        totals = self._table.groupby(key.label)[self._source.value].sum()
        return totals.sort_values(ascending=False, kind="stable").index.tolist()

    def _colouring(self, key: Key) -> dict[str, object]:
        chosen = colours(key, self._labels(key), self._dataset)
        return {"color": key.label, "color_discrete_map": {plain(k): v for k, v in chosen.items()}}

    def _draw(self, function: str, **arguments: object) -> None:
        names = [key.label for key in self._keys] + [self._source.value]
        if escaped := {name: plain(name) for name in names if plain(name) != name}:
            arguments["labels"] = escaped
        # A template of its own, because Plotly's shared ones are not safe across threads.
        self._call(f"fig = px.{function}", "shown", **arguments, template={"layout": {}})

    def _call(self, function: str, *variables: str, **arguments: object) -> None:
        parts = [*variables, *(f"{name}={literal(value)}" for name, value in arguments.items())]
        if len(function) + len(", ".join(parts)) < 90:
            self._lines.append(f"{function}({', '.join(parts)})")
        else:
            self._lines += [f"{function}(", *(f"    {part}," for part in parts), ")"]

    def _lay_out(self, height: int = 360, **layout: object) -> None:
        rows = wording.conditions(self._plan.row_filters, self._dataset)
        facts = " · ".join(
            filter(None, (rows[:1].upper() + rows[1:], f"From {self._dataset.basis}"))
        )
        lines = textwrap.wrap(facts, SUBTITLE_WIDTH, max_lines=3)
        heading = textwrap.shorten(wording.title(self._plan, self._dataset), 90)
        self._call(
            "fig.update_layout",
            title={"text": plain(heading), "x": 0, "xanchor": "left", "y": 1, "yanchor": "top"},
            title_pad={"t": 20, "l": 1},
            title_subtitle={"text": "<br>".join(map(plain, lines)), "font": {"size": 12}},
            height=height,
            margin={"t": 72 + 16 * len(lines), "r": 24, "b": 48, "l": 48},
            **layout,
        )

    def _pie(self) -> None:
        first, value = self._keys[0], self._source.value
        if len(self._keys) > 1:
            path = [key.label for key in self._keys]
            self._lines.append(f"shown = shown[shown[{literal(value)}] > 0]")
            self._draw("sunburst", path=path, values=value, **self._colouring(first))
        else:
            self._draw("pie", names=first.label, values=value, hole=0.45, **self._colouring(first))
            self._call(
                "fig.update_traces", sort=False, direction="clockwise", textposition="inside"
            )
        self._lay_out(uniformtext={"minsize": 11, "mode": "hide"})

    def _heatmap(self) -> None:
        across, down = self._keys if self._keys[0].unit else reversed(self._keys)
        value = self._source.value
        self._draw(
            "density_heatmap",
            x=across.label,
            y=down.label,
            z=value,
            color_continuous_scale=["rgba(59,125,216,0.06)", BLUE],
            category_orders={k.label: list(map(plain, self._labels(k))) for k in self._keys},
        )
        self._call(
            "fig.update_traces",
            hovertemplate=f"%{{y}}, %{{x}}: %{{z:{self._number}}}<extra></extra>",
        )
        self._lay_out(
            max(360, 140 + 22 * len(self._labels(down))),
            xaxis={"type": "category", "automargin": True},
            yaxis={"type": "category", "automargin": True},
            coloraxis_colorbar_title_text=plain(value),
        )

    def _on_axes(self) -> None:
        first, *others = self._keys
        value, labels, is_bar = self._source.value, self._labels(first), self._kind == "bar"
        is_timeline = self._is_timeline(first)
        is_sideways = is_bar and not is_timeline and not (first.order and not self._plan.is_ranked)
        is_sideways &= max(map(len, labels)) * len(labels) > MAX_UPRIGHT_LETTERS
        along, up = "yx" if is_sideways else "xy"
        arguments: dict[str, object] = {along: first.label, up: value}
        if others or (is_bar and has_meaningful_colours(first, self._dataset)):
            arguments |= self._colouring(others[0] if others else first)
        else:
            arguments["color_discrete_sequence"] = [BLUE]
        if len(others) > 1:
            arguments |= {"facet_col": others[1].label, "facet_col_wrap": 3}
        ordered = [key for key in self._keys if not self._is_timeline(key)]
        arguments["category_orders"] = {k.label: list(map(plain, self._labels(k))) for k in ordered}
        arguments["custom_data"] = [key.label for key in self._keys]
        arguments["hover_data"] = {value: f":{self._number}"}
        if is_bar:
            arguments["orientation"] = "h" if is_sideways else "v"
            arguments["barmode"] = "group" if others and not self._adds_up else "relative"
        else:
            arguments["markers"] = len(labels) <= 100
        self._draw(self._kind, **arguments)
        if is_bar and not others and len(labels) <= MAX_BARS:
            text = f"%{{{up}:{self._number}}}"
            self._call(
                "fig.update_traces", texttemplate=text, textposition="outside", cliponaxis=False
            )
        axis = _time_axis(first, len(labels)) if is_timeline else {"type": "category"}
        self._call(f"fig.update_{along}axes", **axis, automargin=True, showgrid=False)
        totals = self._table.groupby(first.label)[value].sum()
        is_few = totals.dtype.kind == "i" and totals.abs().max() <= MAX_TICKS
        ticks = {"tickformat": ",~r"} | ({"dtick": 1} if is_few else {})  # No half of a ticket.
        self._call(f"fig.update_{up}axes", rangemode="tozero", **ticks, automargin=True)
        height = max(320, 150 + 26 * len(labels)) if is_sideways else 360
        self._lay_out(height, showlegend=bool(others), bargap=0.25)


def _time_axis(key: Key, count: int) -> dict[str, object]:
    every = -(-count // MAX_TICKS)
    if key.unit in MONTHS_IN:
        step = f"M{MONTHS_IN[key.unit] * every}"
        return {"type": "date", "tickformat": TICKS[key.unit], "dtick": step}
    milliseconds = 86_400_000 * (7 if key.unit == "week" else 1) * every
    return {"type": "date", "tickformat": "%-d %b\n%Y", "dtick": milliseconds, "tick0": A_MONDAY}


def plain(text: str) -> str:
    return html.escape(text, quote=False).replace("&gt;", ">")
