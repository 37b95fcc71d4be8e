"""A table as CSV or XLSX, in which no text can become a formula, and a report as HTML."""

import io
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils import get_column_letter
from plotly.io import templates
from plotly.offline import get_plotlyjs

from services.analysis.compiler.colours import legible
from services.analysis.dates import with_dates, with_readable_dates
from services.analysis.reports.service import Report

ROWS_IN_A_SHEET = 1_048_575  # Excel's limit, less the header.
CHARACTERS_IN_A_CELL, CUT = 32_767, "… (cut at Excel's limit: the CSV has it all)"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
DATE_FORMATS = {"month": "mmm yyyy", "day": "d mmm yyyy", "minute": "d mmm yyyy hh:mm"}
DATE_WIDTH = 19  # Excel shows a date that does not fit its column as ####.


def as_csv(table: pd.DataFrame) -> bytes:
    """CSV has no types, so such text gets a leading apostrophe, as in ServiceNow's own exports."""

    def as_text(value: object) -> object:
        is_formula = isinstance(value, str) and value.startswith(FORMULA_STARTS)
        return f"'{value}" if is_formula else value

    safe = _plain(table).map(as_text).set_axis([as_text(name) for name in table.columns], axis=1)
    # Excel reads UTF-8 only if the file starts with a byte-order mark.
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def as_xlsx(table: pd.DataFrame) -> bytes:
    book = Workbook(write_only=True)
    dated, precisions = with_dates(table)
    plain = _plain(dated)
    formats = [DATE_FORMATS.get(precisions.get(name, ""), "") for name in plain.columns]
    for start in range(0, max(len(plain), 1), ROWS_IN_A_SHEET):
        sheet = book.create_sheet()
        for place, date_format in enumerate(formats, start=1):
            if date_format:
                sheet.column_dimensions[get_column_letter(place)].width = DATE_WIDTH
        rows = plain.iloc[start : start + ROWS_IN_A_SHEET].itertuples(index=False, name=None)
        sheet.append([_cell(sheet, name) for name in plain.columns])
        for row in rows:
            sheet.append([_cell(sheet, *each) for each in zip(row, formats, strict=True)])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _plain(table: pd.DataFrame) -> pd.DataFrame:
    """Python values, with None for empty. Spreadsheets have no zones, so times stay as shown."""
    plain = table.copy()
    for name in plain.select_dtypes("datetimetz"):
        plain[name] = plain[name].dt.tz_localize(None)
    return plain.astype(object).where(plain.notna(), None)


def _cell(sheet: object, value: object, date_format: str = "") -> object:
    if isinstance(value, datetime) and date_format:
        cell = WriteOnlyCell(sheet, value)
        cell.number_format = date_format
        return cell
    if not isinstance(value, str):
        return value
    text = ILLEGAL_CHARACTERS_RE.sub("", value)
    if len(text) > CHARACTERS_IN_A_CELL:
        text = text[: CHARACTERS_IN_A_CELL - len(CUT)] + CUT
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    return cell


def as_html(report: Report) -> bytes:
    """One file that needs no network."""
    pages = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    pages.filters |= {"cell": _html_cell, "legible": legible, "on_paper": _on_paper}
    pages.filters["with_readable_dates"] = with_readable_dates
    page = pages.get_template("report.html").render(report=report, plotly=get_plotlyjs())
    return page.encode()


def _on_paper(figure: dict[str, Any]) -> dict[str, Any]:
    """In the app, Streamlit supplies a chart's look."""
    look = {"template": templates["plotly_white"].to_plotly_json()}
    return figure | {"layout": figure.get("layout", {}) | look}


def _html_cell(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:,.2f}".rstrip("0").rstrip(".")
    return "" if value is None else str(value)
