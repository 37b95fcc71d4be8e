"""A table with merged cells, laid out so that each value stands under its own heading."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

# A few cells can claim millions of places, and each place repeats the cell's text.
MAX_CHARACTERS = 5_000_000


@dataclass(frozen=True, eq=False)
class Cell:
    text: str = ""
    rows: int = 1
    columns: int = 1
    is_heading: bool = False


Row = list[Cell]


def lay_out(rows: Sequence[Row]) -> list[Row] | None:
    """Rows of one length, with a merged cell in each place that it covers. None if too large."""
    places: list[dict[int, Cell]] = [{} for _ in rows]
    starts: set[int] = set()
    size = 0
    for at, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in places[at]:
                column += 1
            starts.add(column)
            covered = places[at : at + cell.rows]
            size += len(covered) * (cell.columns + len(cell.text))
            if size > MAX_CHARACTERS:
                return None
            for taken in covered:
                for place in range(column, column + cell.columns):
                    taken.setdefault(place, cell)
    if len(rows) * len(starts) > MAX_CHARACTERS:
        return None
    # A column in which no cell starts only widens its neighbour.
    columns = sorted(starts)
    grid = [[taken.get(column) or Cell() for column in columns] for taken in places if taken]
    if sum(len(cell.text) for row in grid for cell in row) > MAX_CHARACTERS:
        return None
    return _straightened(grid)


def as_markdown(rows: Sequence[Row]) -> str:
    """A cell across the whole table is a title or a note, and so becomes a paragraph."""
    grid = lay_out(rows)
    if grid is None:  # Without columns, no value can be put under a wrong heading.
        return "\n\n".join("; ".join(cell.text for cell in row) for row in rows)
    if not grid:
        return ""
    head = _heading_rows(grid)
    names = [
        " ".join(cell.text for cell in _distinct([row[column] for row in head]) if cell.text)
        for column in range(len(grid[0]))
    ]
    header = [_line(names), _line(["---"] * len(names))]
    body = [row for row in grid if all(row is not each for each in head)]
    if all(map(_is_banner, body)):
        return "\n\n".join([*(row[0].text for row in body), "\n".join(header if head else [])])
    return "\n\n".join(_parts(header, body))


def _parts(header: list[str], body: list[Row]) -> Iterator[str]:
    for is_banner, rows in groupby(body, _is_banner):
        if is_banner:
            yield from (cell.text for cell in _distinct([row[0] for row in rows]))
        else:
            yield "\n".join([*header, *(_line([cell.text for cell in row]) for row in rows)])


def _straightened(grid: list[Row]) -> list[Row]:
    """Where rows have the same cells but not the same widths, Word spans slivers of columns."""
    cells = [_distinct(row) for row in grid]
    counts = {len(row) for row in cells} - {1}
    if len(counts) != 1 or sum(len(row) > 1 for row in cells) < 2:
        return grid
    count = counts.pop()
    return [row * count if len(row) == 1 else row for row in cells]


def _heading_rows(grid: list[Row]) -> list[Row]:
    """The first row, and those that divide a heading above them, as Day and Night do Phone."""
    rows = [row for row in grid if not _is_banner(row)]
    if all(map(_is_labelled, rows)):
        return []
    if _is_banner(grid[0]) and grid[0][0].is_heading and not rows[0][-1].is_heading:
        return []  # The title is the only heading.
    is_pair = len(rows[0]) == 2 and not any(cell.is_heading for row in rows for cell in row)
    if is_pair and rows[0][1].text[:1].isdigit():
        return []  # Its first row is a fact like the others.
    head = rows[:1]
    for row in rows[1:-1]:
        above = head[-1]
        divides = any(
            above[at] is above[at + 1] and row[at] is not row[at + 1] for at in range(len(row) - 1)
        )
        is_marked = all(cell.is_heading or not cell.text for cell in row)
        shares_a_cell = any(cell is upper for cell, upper in zip(row, above, strict=True))
        has_no_corner = not above[0].text and not row[0].text
        if not (divides and (is_marked or shares_a_cell or has_no_corner)):
            break
        head.append(row)
    return head


def _is_labelled(row: Row) -> bool:
    """As in a table of facts, whose headings run down its first column."""
    return row[0].is_heading and not any(cell.is_heading for cell in row[1:]) and len(row) > 1


def _is_banner(row: Row) -> bool:
    return len(row) > 1 and all(cell is row[0] for cell in row)


def _distinct(cells: Row) -> Row:
    return list(dict.fromkeys(cells))


def _line(texts: list[str]) -> str:
    return "| " + " | ".join(text.replace("|", "\\|") for text in texts) + " |"
