"""How large an export may be. Every limit applies to what a packed file unpacks to."""

from services.exports.errors import TooLarge

MAX_MEGABYTES = 1000
MAX_ROWS = 1_048_576  # A full Excel sheet.
MAX_COLUMNS = 1000
MAX_CELLS = 60_000_000
MAX_ROW_CHARACTERS = 10_000_000
FILE_TYPES = ("csv", "tsv", "txt", "xlsx", "json", "jsonl", "xml", "gz", "zip")


def too_large(what: str) -> TooLarge:
    return TooLarge(
        f"The file is too large: it has {what}.",
        "Export fewer rows or columns, such as one year at a time.",
    )


def check_bytes(count: int) -> None:
    if count > MAX_MEGABYTES * 2**20:
        raise too_large(f"more than {MAX_MEGABYTES:,} MB of unpacked data")


def check_shape(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise too_large(f"more than {MAX_ROWS:,} rows")
    if columns > MAX_COLUMNS:
        raise too_large(f"more than {MAX_COLUMNS:,} columns")
    check_cells(rows * columns)


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise too_large(f"more than {MAX_CELLS:,} cells")
