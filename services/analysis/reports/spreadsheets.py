"""A table as CSV or XLSX, in which no text can become a formula."""

import io

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

ROWS_IN_A_SHEET = 1_048_575  # Excel's limit, less the header.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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
    plain = _plain(table)
    for start in range(0, max(len(plain), 1), ROWS_IN_A_SHEET):
        sheet = book.create_sheet()
        rows = plain.iloc[start : start + ROWS_IN_A_SHEET].itertuples(index=False, name=None)
        sheet.append([_cell(sheet, name) for name in plain.columns])
        for row in rows:
            sheet.append([_cell(sheet, value) for value in row])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _plain(table: pd.DataFrame) -> pd.DataFrame:
    """Python values, with None for empty. Spreadsheets have no zones, so times stay as shown."""
    plain = table.copy()
    for name in plain.select_dtypes("datetimetz"):
        plain[name] = plain[name].dt.tz_localize(None)
    return plain.astype(object).where(plain.notna(), None)


def _cell(sheet: object, value: object) -> object:
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
    cell.data_type = "s"
    return cell
