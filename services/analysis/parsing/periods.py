"""What a question's periods are for: to count in, to compare, or to look for a peak in."""

from datetime import datetime
from typing import cast

from services.analysis.errors import Unclear
from services.analysis.measures.periods import as_period, period_before
from services.analysis.parsing.findings import Findings
from services.analysis.parsing.when import When, closed
from services.analysis.plan import Plan
from services.servicenow.filters import OPEN, During
from services.text.periods import LENGTHS, Calendar, Dates, Period, Unit, calendar_unit

COUNTED_FROM_THE_OTHER = {"previous", "prior"}


def read_periods(plan: Plan, when: When, found: Findings) -> Plan:
    """Sets the periods of `when`, which has those of the last question in a follow-up."""
    asked = _asked(found)
    is_compared = found.against or plan.view in ("compare", "why")
    is_pair = len(asked) == 2 and all(it.relation == "in" and not it.negate for it in asked)
    is_pair &= not (when.unit or plan.groups)
    if asked and (is_compared or (is_pair and found.choose("versus"))):
        plan = _compared(plan, when, asked, found)
    elif asked and when.periods and _is_relative(found):
        move_back(when, found)
    elif asked:
        when.periods = _merged(
            [*(when.periods if when.periods and found.choose("also") else []), *asked]
        )
    if _is_spike(plan, when, found):
        _look_around(when, found.columns.dataset.now)
    elif plan.view in ("compare", "why") and when.unit:
        return _step_on_step(plan, when, found.columns.dataset.now)
    return plan


def move_back(when: When, found: Findings) -> None:
    if not when.periods:
        raise Unclear("The last result has no period to go back from.", "Name the period.")
    dataset = found.columns.dataset
    when.move_to(period_before(closed(when.periods[0], dataset), dataset.now))
    when.against = None


def _asked(found: Findings) -> list[During]:
    asked = []
    for during, at in found.periods:
        event = found.choose("date", at) if found.periods[1:] else ""
        asked.append(during.model_copy(update={"field": event and found.columns.need(event)}))
    return [*asked, *(during for during, _ in found.against)]


def _is_relative(found: Findings) -> bool:
    """Beside November, "the previous month" is October."""
    _, at = [*found.periods, *found.against][-1]
    return bool(COUNTED_FROM_THE_OTHER & set(found.question.mentions[at].words))


def _compared(plan: Plan, when: When, asked: list[During], found: Findings) -> Plan:
    dataset, now = found.columns.dataset, found.columns.dataset.now
    periods = [closed(each, dataset) for each in asked]
    unit = calendar_unit(periods[0].bounds(now))
    if periods[2:]:
        when.periods, when.unit = _merged(asked), when.unit or unit or "auto"
        return plan.replace(view="result")
    is_only_against = not found.periods or (when.periods and found.choose("view") == "compare")
    if len(periods) == 1 and is_only_against and (when.periods or unit):
        own = closed(when.periods[0], dataset) if when.periods else Calendar(unit=cast(Unit, unit))
        periods.insert(0, own)
    later, when.against = periods[0], None
    if periods[1:]:
        later, when.against = _paired(periods[0], periods[1], _is_relative(found), now)
    when.move_to(later)
    return plan if plan.view == "why" else plan.replace(view="compare")


def _paired(
    one: Period, other: Period, is_relative: bool, now: datetime
) -> tuple[Period, Period | None]:
    """The later, and the earlier unless it is just the one before."""
    short, long = sorted((one, other), key=lambda it: it.bounds(now)[1] - it.bounds(now)[0])
    start, end = short.bounds(now)
    if (
        isinstance(long, Calendar)
        and long.ago > 0
        and LENGTHS[long.unit] + start > 3 * (end - start) + start
    ):
        shift = LENGTHS[long.unit] * long.ago  # "March against the same month last year"
        return short, as_period((start - shift, end - shift))
    if is_relative:
        return one, None
    earlier, later = sorted((one, other), key=lambda it: it.bounds(now))
    is_usual = earlier.bounds(now) in (later.bounds(now), period_before(later, now).bounds(now))
    return later, None if is_usual else earlier


def _is_spike(plan: Plan, when: When, found: Findings) -> bool:
    view = found.choose("view")
    if not view or plan.view != "why" or plan.measure.kind != "count" or OPEN in plan.filters:
        return False
    is_roughly_dated = found.periods and not when.against and _weeks_ago(when) > 2
    return bool(view == "spike" or is_roughly_dated or (when.unit and found.choose("rank")))


def _weeks_ago(when: When) -> int:
    return when.first.ago if isinstance(when.first, Calendar) and when.first.unit == "week" else 0


def _look_around(when: When, now: datetime) -> None:
    """People remember only roughly how many weeks ago it was."""
    when.unit = when.unit if when.unit not in ("", "auto") else "day"
    if when.first and _weeks_ago(when) > 1:
        start, end = when.first.bounds(now)
        when.move_to(Dates.of((start - LENGTHS["week"], end + LENGTHS["week"])))


def _step_on_step(plan: Plan, when: When, now: datetime) -> Plan:
    """Month on month is the last whole month against the one before, or each month of a period."""
    if when.first and calendar_unit(when.first.bounds(now)) != when.unit and plan.view == "compare":
        when.move_to(*filter(None, [when.against, when.first]))
        when.against = None
        return plan.replace(view="result")
    if not when.first and when.unit != "auto":
        when.move_to(Calendar(unit=cast(Unit, when.unit), ago=1))
    when.unit = ""
    return plan


def _merged(periods: list[During]) -> list[During]:
    """Those of "in March or May" are one condition."""
    found: dict[object, During] = {}
    for at, each in enumerate(periods):
        key = (each.field, each.negate) if each.relation == "in" else at
        earlier = found[key].periods if key in found else []
        later = [period for period in each.periods if period not in earlier]
        found[key] = each.model_copy(update={"periods": [*earlier, *later]})
    return list(found.values())
