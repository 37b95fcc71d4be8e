"""The chart of a comparison: a panel for each measure, since their units differ."""

from services.analysis.compiler.chart import MAX_BARS, plain
from services.analysis.compiler.keys import Key
from services.analysis.fields import literal
from services.analysis.insights.script import SIDE_COLOURS, Script
from services.analysis.plan import Plan

PANELS_IN_A_ROW = 3


def draw_comparison(script: Script, plan: Plan, key: Key | None, title: str, rows: str) -> None:
    long, table = script.names["long"], script.names["table"]
    panels, sides = long["Measure"].nunique(), long["Side"].nunique()
    is_line, frame = bool(key and key.unit), "long"
    arguments: dict[str, object] = {
        "color": "Side",
        "color_discrete_sequence": SIDE_COLOURS,
        "custom_data": ["Label"] * bool(key) + ["Measure", "Side"],
        "facet_col": "Measure",
        "facet_col_wrap": PANELS_IN_A_ROW,
        "facet_col_spacing": 0.07,
    }
    height = 200
    if is_line:
        arguments |= {"x": "Label", "y": "Value", "markers": len(table) <= 100}
        frame = 'long.sort_values("Label", kind="stable")'
    elif key:
        labels = table[key.label].head(MAX_BARS).tolist()
        if len(table) > MAX_BARS:
            frame = f'long[long["Label"].isin({literal(labels)})]'
            script.notes.append(
                f"The chart shows {MAX_BARS} of the {len(table):,} rows. The table has them all."
            )
        order = {"Label": list(map(plain, labels))}
        arguments |= {"x": "Value", "y": "Label", "barmode": "group", "category_orders": order}
        height = max(height, (12 + 14 * sides) * len(labels))
    else:
        arguments |= {"x": "Side", "y": "Value"}
    panel_rows = -(-panels // PANELS_IN_A_ROW)
    arguments |= {"height": 160 + height * panel_rows, "facet_row_spacing": 0.3 / panel_rows}
    script.draw("line" if is_line else "bar", frame, title, rows, **arguments)
    up, along = "xy" if key and not is_line else "yx"
    lines = [
        'fig.for_each_annotation(lambda each: each.update(text=each.text.partition("=")[2]))',
        f'fig.update_{up}axes(matches=None, showticklabels=True, title=None, rangemode="tozero")',
        f"fig.update_{along}axes(title=None, type={literal('date' if is_line else 'category')})",
        f"fig.update_layout(showlegend={bool(key) and sides > 1})",
        f"fig.update_traces(hovertemplate={literal(f'%{{{along}}}: %{{{up}:,.1~f}}')})",
    ]
    if not is_line:
        text = literal(f"%{{{up}:,.1~f}}")
        lines.append(f'fig.update_traces(texttemplate={text}, textposition="auto", textangle=0)')
    if not key:
        lines.append(
            f"fig.update_xaxes(showticklabels=False).update_layout(showlegend={sides > 1})"
        )
    if not key and plan.has_two_periods:  # The later period is the first side, and time runs right.
        lines.append(
            'fig.update_xaxes(autorange="reversed").update_layout(legend_traceorder="reversed")'
        )
    if plan.target is not None:
        line = "add_vline" if up == "x" else "add_hline"
        lines.append(f'fig.{line}({literal(plan.target)}, line_dash="dash", line_color="#d9730d")')
    script.run(*lines)
