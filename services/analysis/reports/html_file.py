"""The report as one HTML file that needs no network."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from plotly.io import templates
from plotly.offline import get_plotlyjs

from services.analysis.reports.service import Report


def as_html(report: Report) -> bytes:
    pages = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    pages.filters |= {"cell": _cell, "on_paper": _on_paper}
    page = pages.get_template("report.html").render(report=report, plotly=get_plotlyjs())
    return page.encode()


def _on_paper(figure: dict[str, Any]) -> dict[str, Any]:
    """In the app, Streamlit supplies a chart's look."""
    look = {"template": templates["plotly_white"].to_plotly_json()}
    return figure | {"layout": figure.get("layout", {}) | look}


def _cell(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:,.2f}".rstrip("0").rstrip(".")
    return "" if value is None else str(value)
