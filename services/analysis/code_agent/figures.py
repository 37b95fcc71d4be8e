"""A figure from generated code, made safe to hand to a browser and given the desk's look."""

import re
from typing import Any

import plotly.graph_objects as go

from services.analysis.compiler.colours import PALETTE

Figure = dict[str, Any]

# Maps and images are missing on purpose: they fetch tiles, outlines and pictures.
CHARTS = {
    *("bar", "box", "funnel", "heatmap", "histogram", "histogram2d", "indicator", "pie", "sankey"),
    *("scatter", "scattergl", "sunburst", "treemap", "violin", "waterfall"),
}
LAYOUT_KEYS = re.compile(
    r"title|legend|showlegend|annotations|shapes|height|hovermode|uniformtext"
    r"|([xy]|color)axis\d*|(bar|box|violin)(mode|gap|groupgap|norm)"
)
# Plotly reads some HTML in any text. Links and styles could lead to a URL.
OTHER_MARKUP = re.compile(r"<(?!/?(?:b|i|br|sub|sup|extra)>)", re.IGNORECASE)
MAX_HEIGHT = 1600


def safe_figure(figure: Figure) -> Figure:
    """Raises `ValueError` with what the model should change."""
    traces, layout = figure.get("data"), figure.get("layout", {})
    if not (isinstance(traces, list) and traces and isinstance(layout, dict)):
        raise ValueError("the figure is empty")
    for trace in traces:
        if not isinstance(trace, dict) or str(trace.get("type")) not in CHARTS:
            raise ValueError(f"only these charts can be shown: {', '.join(sorted(CHARTS))}")
    kept = {name: part for name, part in layout.items() if LAYOUT_KEYS.fullmatch(name)}
    safe: Figure = _without_markup({"data": traces, "layout": kept})
    try:
        go.Figure(safe)
    except (ValueError, TypeError, KeyError) as error:
        raise ValueError(f"the figure is not valid: {str(error).strip()[:300]}") from error
    safe["layout"] |= {
        "colorway": list(PALETTE),
        "height": min(kept.get("height") or 400, MAX_HEIGHT),
    }
    return safe


def _without_markup(part: Any) -> Any:
    if isinstance(part, dict):
        return {name: _without_markup(inner) for name, inner in part.items()}
    if isinstance(part, list):
        return [_without_markup(inner) for inner in part]
    return OTHER_MARKUP.sub("&lt;", part) if isinstance(part, str) else part
