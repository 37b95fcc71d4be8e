"""Dates and times as people write them. Day and month are told apart by the values, or asked."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from services.exports.errors import AmbiguousDates, DateOrder, ExportError

Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Not `calendar.month_name`, which follows the machine's locale.
MONTHS = ["January", "February", "March", "April", "May", "June", "July", "August"]
MONTHS += ["September", "October", "November", "December"]
_MONTH = "|".join([*MONTHS, *(name[:3] for name in MONTHS), "sept"])
PATTERN = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<first>\d{{4}}|\d\d?|{_MONTH})(?:st|nd|rd|th)?[-/. ]+"
    rf"(?P<second>\d\d?|{_MONTH})(?:st|nd|rd|th)?[-/., ]+(?P<third>\d{{4}}|\d\d?)"
    r"(?:(?:T|,? +(?:at )?)(?P<hour>\d\d?)[:.](?P<minute>\d\d)"
    r"(?:[:.](?P<seconds>\d\d)(?:[.,]\d+)?)?[ \x{a0}\x{202f}]?(?:(?P<half>[ap])\.?m\.?)? ?"
    r"(?:(?P<utc>z|utc|gmt)?(?:(?P<sign>[+-])(?P<ahead>\d\d?):?(?P<ahead_minutes>\d\d)?)?"
    r"|[a-z]{1,3}t))?$"
)
_FIRST_YEAR_OF_1900S = 69  # As POSIX reads a year of two digits.


@dataclass(frozen=True)
class UnambiguousDate:
    """One value that can only be read in `order`."""

    order: DateOrder
    value: str


class DateColumn:
    """The parts of a column of texts, all of which match `PATTERN`."""

    def __init__(self, header: str, texts: pa.Array) -> None:
        self.header = header
        self._texts = texts
        parts = pc.extract_regex(texts, PATTERN)
        first, first_is_name = _number_or_month(parts.field("first"))
        second, second_is_name = _number_or_month(parts.field("second"))
        third = _numbers(parts.field("third"))
        self._year_first = _lengths(parts.field("first")) == 4
        self._year_first &= ~first_is_name
        short_year = third + np.where(third < _FIRST_YEAR_OF_1900S, 2000, 1900)
        self._year = np.select([self._year_first, third < 100], [first, short_year], third)
        # Month and day, if the month comes first.
        self._left = np.select([self._year_first, second_is_name], [second, second], first)
        self._right = np.select([self._year_first, second_is_name], [third, first], second)
        self._unordered = ~(self._year_first | first_is_name | second_is_name)
        self._clock, self._clock_is_valid = _seconds_since_midnight(parts)
        self._offset, self._has_offset = _offsets(parts)

    def unambiguous(self) -> list[UnambiguousDate]:
        cases: dict[DateOrder, Flags] = {
            "day-first": (self._left > 12) & (self._left <= 31) & (self._right <= 12),
            "month-first": (self._right > 12) & (self._right <= 31) & (self._left <= 12),
        }
        return [
            UnambiguousDate(order, self._text_at(self._unordered & fits))
            for order, fits in cases.items()
            if (self._unordered & fits).any()
        ]

    def question(self) -> AmbiguousDates | None:
        """None if both orders give the same dates."""
        could_be_months = (np.minimum(self._left, self._right) >= 1) & (
            np.maximum(self._left, self._right) <= 12
        )
        differs = self._unordered & could_be_months & (self._left != self._right)
        if not differs.any():
            return None
        left, right, year = (
            int(p[differs.argmax()]) for p in (self._left, self._right, self._year)
        )
        readings: dict[DateOrder, str] = {
            "day-first": f"{left} {MONTHS[right - 1]} {year}",
            "month-first": f"{right} {MONTHS[left - 1]} {year}",
        }
        return AmbiguousDates(self.header, self._text_at(differs), readings)

    def looks_half_converted(self) -> bool:
        """Excel, set to the other order, swaps the dates it can and leaves the rest as text."""
        converted, left_as_text = self._year_first, self._unordered
        return bool(
            left_as_text.any()
            and (self._left != self._right)[converted].any()
            and (self._right[converted] <= 12).all()
            and (np.maximum(self._left, self._right)[left_as_text] > 12).all()
        )

    def read(self, order: DateOrder, zone: tzinfo | None, is_utc: bool) -> "pd.Series[Any]":
        """NaT where there is no such date. Times stay as written unless their zone is known."""
        swap = self._unordered & (order == "day-first")
        month = np.where(swap, self._right, self._left)
        day = np.where(swap, self._left, self._right)
        months = ((self._year - 1970) * 12 + month - 1).astype("datetime64[M]")
        days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
        is_valid = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
        is_valid &= self._clock_is_valid & (self._year >= 1000)
        is_zoned = self._has_offset.all() or (is_utc and zone is not None and self._clock.any())
        seconds = self._clock - self._offset if is_zoned else self._clock
        moments = days.astype("datetime64[us]") + seconds.astype("timedelta64[s]")
        times = pd.Series(moments).where(is_valid)
        return times.dt.tz_localize("UTC").dt.tz_convert(zone or "UTC") if is_zoned else times

    def _text_at(self, where: Flags) -> str:
        return str(self._texts[int(where.argmax())].as_py())


def choose_orders(columns: list[DateColumn], asked: DateOrder | None) -> list[DateOrder]:
    """A column's own values decide, then the file's other columns, and then the user."""
    own = [_own_example(column) for column in columns]
    shown = {example.order: example for example in own if example}
    if asked and shown and asked not in shown:
        (other,) = shown.values()
        raise ExportError(
            f"The dates are not {asked}: the file has {other.value}.",
            f"Leave out the date order, or choose {other.order}.",
        )
    shared = next(iter(shown)) if len(shown) == 1 else asked
    orders: list[DateOrder] = []
    for column, example in zip(columns, own, strict=True):
        order = example.order if example else shared
        if order is None and (question := column.question()):
            raise question
        orders.append(order or "day-first")
    return orders


def _own_example(column: DateColumn) -> UnambiguousDate | None:
    found = column.unambiguous()
    if len(found) > 1:
        raise ExportError(
            f"“{column.header}” mixes day-first dates, such as {found[0].value}, "
            f"with month-first ones, such as {found[1].value}.",
            "Give them one order, or export the list again.",
        )
    return found[0] if found else None


def _lengths(texts: pa.Array) -> Numbers:
    return np.asarray(pc.binary_length(texts), dtype=np.int64)


def _numbers(digits: pa.Array) -> Numbers:
    return np.asarray(pc.cast(pc.ascii_lpad(digits, 1, "0"), pa.int64()), dtype=np.int64)


def _number_or_month(texts: pa.Array) -> tuple[Numbers, Flags]:
    is_name = pc.invert(pc.ascii_is_decimal(texts))
    names = pa.array([name[:3].lower() for name in MONTHS], texts.type)
    index = pc.index_in(pc.utf8_lower(pc.utf8_slice_codeunits(texts, 0, 3)), names)
    month = np.asarray(pc.fill_null(index, -1), dtype=np.int64) + 1
    return month + _numbers(pc.if_else(is_name, "", texts)), np.asarray(is_name, dtype=np.bool_)


def _seconds_since_midnight(parts: pa.StructArray) -> tuple[Numbers, Flags]:
    hour, minute, second = (_numbers(parts.field(name)) for name in ("hour", "minute", "seconds"))
    half = pc.ascii_lower(parts.field("half"))
    is_am, is_pm = (np.asarray(pc.equal(half, letter), dtype=np.bool_) for letter in "ap")
    is_valid = (hour < np.where(is_am, 13, 24)) & (minute < 60) & (second < 60)
    hour = np.where(is_am | is_pm, hour % 12 + 12 * is_pm, hour)
    return hour * 3600 + minute * 60 + second, is_valid


def _offsets(parts: pa.StructArray) -> tuple[Numbers, Flags]:
    size = _numbers(parts.field("ahead")) * 3600 + _numbers(parts.field("ahead_minutes")) * 60
    is_behind = np.asarray(pc.equal(parts.field("sign"), "-"), dtype=np.bool_)
    is_stated = (_lengths(parts.field("sign")) > 0) | (_lengths(parts.field("utc")) > 0)
    return np.where(is_behind, -size, size), is_stated
