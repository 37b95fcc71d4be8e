"""CSV, and its relatives with semicolons, tabs or bars."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from services.exports import limits
from services.exports.errors import ExportError
from services.exports.grid import TOP_ROWS, Row, filled_rows, read_grid
from services.exports.headers import count_known
from services.exports.sheet import Sheet

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t!#-~])"?[,;\t]*[\r\n]', re.IGNORECASE)
_CONTROL_BYTES = re.compile(rb"[\x00-\x08]")
_SAMPLE_BYTES = 2**18

# The default of 131,072 characters is less than a long journal.
csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_CHARACTERS))


def read_delimited(text: bytes) -> Sheet:
    """`text` is UTF-8."""
    text = text.rstrip(b"\x1a")  # Windows' `copy a+b` ends a joined file with this.
    if _CONTROL_BYTES.search(text, 0, 256):
        raise ExportError(
            "The file is not a list export, or its text is in an unusual encoding.",
            "Choose a CSV, XLSX, JSON or XML export, or save this one as CSV UTF-8.",
        )
    stated = _SEPARATOR_LINE.match(text)
    separator = stated[1].decode() if stated else _find_separator(text[:_SAMPLE_BYTES])
    if max(text.count(b"\n"), text.count(b"\r")) > limits.MAX_ROWS:
        _refuse_too_many_rows(text, separator)
    sheet = Sheet("line", has_decimal_points=separator == ",")
    rows = islice(_rows(text, separator), 1 if stated else 0, None)
    read_grid(rows, sheet, ends_mid_line=not text.endswith((b"\n", b"\r")))
    return sheet


def _find_separator(sample: bytes) -> str:
    """The one that shows the most field names, or else splits the most rows alike."""

    def fit(separator: str) -> tuple[int, int, int]:
        rows: list[list[str]] = []
        with suppress(ExportError, UnicodeDecodeError):  # The sample ends anywhere.
            for _, cells in islice(filled_rows(_rows(sample, separator)), TOP_ROWS):
                rows.append(cells)
        split = [cells for cells in rows if len(cells) > 1]
        known = max(map(count_known, split), default=0)
        width, count = max(Counter(map(len, split)).items(), key=lambda w: w[::-1], default=(0, 0))
        return (known if known > 1 else 0, *((count, width) if 2 * count > len(rows) else (0, 0)))

    return max(_SEPARATORS, key=fit)


def _refuse_too_many_rows(text: bytes, separator: str) -> None:
    """Counting rows is much quicker than keeping them."""
    rows = filled_rows(_rows(text, separator))
    last = deque(enumerate(islice(rows, limits.MAX_ROWS + TOP_ROWS + 1), 1), maxlen=1)
    limits.check_shape(last[0][0] - TOP_ROWS if last else 0, 0)


def _rows(text: bytes, separator: str) -> Iterator[Row]:
    stream = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8")
    room, line_number = limits.MAX_ROW_CHARACTERS, 1

    def lines() -> Iterator[str]:
        nonlocal room
        while line := stream.readline(room + 1):
            room -= len(line)
            if room < 0:
                what = f"a row of more than {limits.MAX_ROW_CHARACTERS:,} characters"
                raise limits.too_large(f"{what} at line {line_number:,}")
            yield line.removeprefix("\ufeff")  # Each part of a joined file may have one.

    # Without `strict`, one stray quote would silently swallow the rows after it.
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield line_number, cells
            room, line_number = limits.MAX_ROW_CHARACTERS, reader.line_num + 1
    except csv.Error as error:
        raise ExportError(
            f"The row that starts at line {line_number:,} has a quote that is not closed properly.",
            "The file may have been cut off or edited. Mend that row, or export it again.",
        ) from error
