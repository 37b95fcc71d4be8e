"""What an amount in a question comes to: a limit, a stretch of time or the edges of bands."""

from datetime import timedelta
from itertools import pairwise

from services.analysis.errors import Unclear
from services.analysis.parsing import slots
from services.analysis.parsing.findings import Findings, Senseless
from services.analysis.parsing.mentions import Amount
from services.analysis.plan import HOURS_IN
from services.servicenow.filters import During, Range
from services.text.periods import Interval, Recent

HOURS = {"minute": 1 / 60, "hour": 1, "day": 24, "week": 168, "fortnight": 336, "month": 720}
HOURS |= {"quarter": 2160, "year": 8760}
LIMITS = {">": ["above"], ">=": ["at_least"], "<": ["below"], "<=": ["at_most"]}
LIMITS |= {"=": ["at_least", "at_most"]}
FIELDS = (*slots.DURATIONS, *slots.COUNTERS, "hour")
USES_BY_UNIT = {
    "": (*FIELDS, "top", "having", "target", "percentile", "band"),
    "%": ("having", "target", "percentile"),
    "times": (*slots.COUNTERS, "having"),
    "th": ("percentile",),
    "clock": ("hour",),
}
USES_OF_A_LENGTH = (*slots.DURATIONS, "when", "band", "having", "target")


def uses_of(amount: Amount, found: Findings) -> list[str]:
    uses = ["", "lacking", "column", *USES_BY_UNIT.get(amount.unit, USES_OF_A_LENGTH)]
    if found.columns.dataset.noun == "row":  # It is no desk's, so these are not what is meant.
        return [use for use in uses if use not in FIELDS or found.columns.find(use)]
    return uses


def read_amount(amount: Amount, use: str, at: int, found: Findings) -> None:
    others = (found.choose("use", place) for place, _ in found.question.of_kind("amount"))
    use = "band" if use == "age" and list(others).count("band") > 1 else use
    if use == "when":
        found.periods.append((During(field="", periods=[_stretch(amount, found)]), at))
    elif use in (*FIELDS, "column"):
        column = _nearest_number(at, found) if use == "column" else found.columns.need(use)
        limits = limits_of(amount, at, found.columns.dataset.field(column).unit, found)
        limits = _in_whole_hours(limits, amount) if use == "hour" else limits
        negate = bool(found.choose("negated", at))
        found.add(Range.model_validate({"field": column, "negate": negate, **limits}), at)
    else:
        found.numbers.setdefault(use, []).append((amount, at))


def limits_of(amount: Amount, at: int, unit: str | None, found: Findings) -> dict[str, float]:
    number = in_unit(amount, unit)
    if amount.high is not None:
        return {"at_least": number, "at_most": in_unit(Amount(amount.high, amount.unit), unit)}
    return dict.fromkeys(LIMITS[found.choose("sign", at, list(LIMITS))], number)


def in_unit(amount: Amount, unit: str | None) -> float:
    """As it is, unless both are lengths of time."""
    if not unit or amount.unit not in HOURS:
        return amount.number
    return round(amount.number * HOURS[amount.unit] / HOURS_IN[unit], 9)


def band_edges(bands: list[Amount], unit: str | None) -> list[float]:
    """Bands like 0-2 and 3-7 are whole days with both their ends. 0-2 and 2-7 share an edge."""
    last = next((each.unit for each in reversed(bands) if each.unit), "")
    ends = [
        [in_unit(Amount(n, it.unit or last), unit) for n in (it.number, it.high) if n is not None]
        for it in bands
    ]
    edges = {number for each in ends for number in each}
    if any(second[0] == first[1] + 1 for first, second in pairwise(ends) if first[1:]):
        edges = {edge for each in ends if each[1:] for edge in (each[0], each[1] + 1)}
    return sorted(edges - {0})


def _in_whole_hours(limits: dict[str, float], amount: Amount) -> dict[str, float]:
    """After 18:00 is in the hour that starts then, or in a later one."""
    if amount.number % 1:
        raise Unclear("Times of day go by whole hours.", "Name a whole hour.")
    is_one_hour = len(limits) > 1 and amount.high is None
    sides = {} if is_one_hour else {"above": "at_least", "at_most": "below"}
    return {sides.get(side, side): hour for side, hour in limits.items()}


def _stretch(amount: Amount, found: Findings) -> Interval | Recent:
    hours, now = amount.number * HOURS[amount.unit], found.columns.dataset.now
    if not HOURS["minute"] <= hours <= 10 * HOURS["year"] or amount.number > 10_000:
        raise Senseless
    if found.choose("date") in ("due", "start"):
        return Interval(start=now, end=now + timedelta(hours=hours))
    if amount.number % 1 or amount.unit == "fortnight":
        return Interval(start=now - timedelta(hours=hours), end=now)
    return Recent.model_validate({"unit": amount.unit, "count": amount.number})


def _nearest_number(at: int, found: Findings) -> str:
    numbers = [
        (abs(place - at), column)
        for place, mention in found.question.of_kind("name")
        for column in mention.name.columns
        if found.columns.dataset.field(column).kind == "number"
    ]
    if not numbers:
        raise Senseless
    return min(numbers)[1]
