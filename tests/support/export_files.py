"""One small list of incidents, and ways to save it."""

import csv
import io

import openpyxl

from services.exports.reader import read_export

NAMES = ["number", "opened_at", "short_description", "caller_id", "priority", "state"]
LABELS = ["Number", "Opened", "Short description", "Caller", "Priority", "State"]
ROWS = [
    ["INC0020001", "2025-05-04 00:07:00", 'Écran 24" noir, encore', "Åsa Löf", "2 - High", "New"],
    ["INC0020002", "2025-05-19 12:30:00", "-5 °C; it’s cold\nin here", "", "4 - Low", "On Hold"],
    ["INC0020003", "2025-06-01 16:45:00", "NULL", "Nuño Sá", "1 - Critical", "Closed"],
]
EXPECTED = [
    {name: cell or None for name, cell in zip(NAMES, row, strict=True)}
    | {"opened_at": row[1].replace(" ", "T")}
    for row in ROWS
]


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_export(io.BytesIO(data), "list", **options)


def records(content, **options):
    return list(read(content, **options).records())


def values(content, name, **options):
    return [row[name] for row in records(content, **options)]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def one_column(header, *cells, **dialect):
    rows = [[f"INC{20001 + index:07}", cell] for index, cell in enumerate(cells)]
    return as_csv([["number", header], *rows], **dialect)


def as_workbook(sheets, edit=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
