"""Finds the table among the rows of a text file or worksheet: below titles, above totals."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from services.servicenow.exports import limits
from services.servicenow.exports.errors import ExportError
from services.servicenow.exports.headers import TICKET_NUMBER, count_known
from services.servicenow.exports.sheet import Sheet

Row = tuple[int, list[str]]
"""A position in the file, and the cells there."""

TOP_ROWS = 40
_MAX_FOOTER_ROWS = 10
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt|totaal", re.IGNORECASE)


def filled_rows(rows: Iterable[Row]) -> Iterator[Row]:
    for count, row in enumerate(rows):
        # Some programs write a blank line after every row.
        limits.check_shape(count // 2 - TOP_ROWS, 0)
        if any(map(str.strip, row[1])):
            yield row


def find_header(top: list[list[str]]) -> int | None:
    """The row that names the most fields, or else the first that is about as wide as the data."""
    filled = [[text for cell in cells if (text := cell.strip())] for cells in top]
    widest = max(map(len, filled), default=0)
    candidates = []
    for index, cells in enumerate(filled):
        is_wide = 2 * len(cells) > widest
        known = count_known(cells)
        if is_wide and known < 3 and any(map(TICKET_NUMBER.fullmatch, cells)):
            break
        is_named = known >= 2 and 2 * known >= len(cells)
        if is_named or is_wide:
            candidates.append((known if is_named else 0, -index))
    return -max(candidates)[1] if candidates else None


def read_grid(rows: Iterable[Row], sheet: Sheet, *, ends_mid_line: bool = False) -> None:
    """Adds the table's rows to `sheet`."""
    remaining = filled_rows(rows)
    top = list(islice(remaining, TOP_ROWS))
    if not top:
        raise ExportError("The file is empty.", "Export the list again.")
    start = find_header([cells for _, cells in top])
    if start is None:
        raise ExportError(
            "The file has no header row, so its columns have no names.",
            "Add a first row with names such as Number and Opened, or export the list again.",
        )
    sheet.headers = sheet.headers or [" ".join(cell.split()) for cell in top[start][1]]
    limits.check_shape(0, len(_trimmed(sheet.headers)))
    del sheet.headers[limits.MAX_COLUMNS :]
    body = _Body(sheet, top[start][1], [cells for _, cells in top[start + 1 :]])
    body.read(chain(top[start + 1 :], remaining), ends_mid_line)


class _Body:
    """The rows under the header. Ticket numbers, where there are any, tell data from the rest."""

    def __init__(self, sheet: Sheet, header: list[str], first_rows: list[list[str]]) -> None:
        self._sheet = sheet
        self._header = _trimmed(header)
        self._width = len(self._header)
        self._number_column = _number_column(first_rows)
        self._short_rows: list[int] = []

    def read(self, rows: Iterable[Row], ends_mid_line: bool) -> None:
        held: list[Row] = []  # They are a footer if no ticket follows them.
        position = 0
        for position, cells in rows:
            if self._is_ticket(cells):
                while held:
                    self._add_doubtful(*held.pop(0))
                self._add(position, cells)
            elif _trimmed(cells) != self._header:  # Joined exports repeat it.
                held.append((position, cells))
                if len(held) > _MAX_FOOTER_ROWS:
                    self._add_doubtful(*held.pop(0))
        if ends_mid_line and self._short_rows == [position]:
            raise self._cut_off(position)
        self._end(held, ends_mid_line)

    def _end(self, held: list[Row], ends_mid_line: bool) -> None:
        footer = []
        while held and self._is_footer(held[-1][1]):
            footer.append(held.pop())
        if footer and ends_mid_line and re.fullmatch(r"[A-Z]{2,4}\d*", "".join(footer[0][1])):
            raise self._cut_off(footer[0][0])  # It is the start of a ticket number.
        for row in held:
            self._add_doubtful(*row)
        unit, notes = self._sheet.unit, self._sheet.notes
        if footer:
            notes.append(f"The totals or remarks from {unit} {footer[-1][0]:,} on were left out.")
        if self._short_rows:
            notes.append(
                f"Rows with fewer values than the header: {len(self._short_rows):,}, the first at "
                f"{unit} {self._short_rows[0]:,}. Their last columns were read as empty."
            )

    def _is_ticket(self, cells: list[str]) -> bool:
        column = self._number_column
        if column is None:
            return not (_TOTAL.fullmatch(cells[0].strip()) or _trimmed(cells) == self._header)
        return column < len(cells) and bool(TICKET_NUMBER.fullmatch(cells[column].strip()))

    def _is_footer(self, cells: list[str]) -> bool:
        filled = [text for cell in cells if (text := cell.strip())]
        return bool(_TOTAL.fullmatch(filled[0])) or len(filled) <= min(2, self._width // 2)

    def _add_doubtful(self, position: int, cells: list[str]) -> None:
        place = f"{self._sheet.unit.capitalize()} {position:,}"
        if count_known(cells) >= max(3, self._width // 2):
            raise ExportError(
                f"{place} starts a second table, with other columns.",
                "Keep one table in the file, or export each part with the same columns.",
            )
        if self._number_column is not None and self._is_short(cells):
            raise ExportError(
                f"{place} has no ticket number and too few values.",
                "A line break in a value may have lost its quotes. Mend it, or export again.",
            )
        self._add(position, cells)

    def _add(self, position: int, cells: list[str]) -> None:
        headers = self._sheet.headers
        if len(cells) > len(headers):
            cells = _trimmed(cells)
            if len(cells) > len(headers) and not self._sheet.is_workbook:
                raise ExportError(
                    f"Line {position:,} has {len(cells)} values, "
                    f"but the header has {len(headers)}.",
                    "A value with a separator in it may lack quotes. Mend it, or export again.",
                )
            headers += [""] * (len(cells) - len(headers))
        elif self._is_short(cells):
            self._short_rows.append(position)
        self._sheet.add(position, cells)

    def _is_short(self, cells: list[str]) -> bool:
        """A worksheet does not store the empty cells at the end of a row."""
        return len(cells) < self._width and not self._sheet.is_workbook

    def _cut_off(self, position: int) -> ExportError:
        return ExportError(
            f"The file stops in the middle of line {position:,}, so it was cut off.",
            "Download or export it again.",
        )


def _number_column(rows: list[list[str]]) -> int | None:
    """The first column that holds a ticket number in most of these rows."""
    for column, cell in enumerate(rows[0] if rows else []):
        if TICKET_NUMBER.fullmatch(cell.strip()):
            cells = [row[column].strip() for row in rows if column < len(row)]
            if 2 * sum(bool(TICKET_NUMBER.fullmatch(cell)) for cell in cells) >= len(rows):
                return column
    return None


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]
