"""Why a file cannot be read.

ExportError
├── TooLarge          past one of the limits in `limits.py`
└── AmbiguousDates    read it again with a `date_order`
"""

from typing import Literal, get_args

from services.errors import DeskhandError

DateOrder = Literal["day-first", "month-first"]
DATE_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)


class ExportError(DeskhandError):
    pass


class TooLarge(ExportError):
    pass


class AmbiguousDates(ExportError):
    """`readings` gives what `example` means in each order, such as "2 March 2026"."""

    def __init__(self, column: str, example: str, readings: dict[DateOrder, str]) -> None:
        super().__init__(
            f"The dates in “{column}” could be day-first or month-first: does “{example}” mean "
            f"{readings['day-first']} or {readings['month-first']}?",
            "Say which with --date-order day-first or --date-order month-first.",
        )
        self.readings = readings
