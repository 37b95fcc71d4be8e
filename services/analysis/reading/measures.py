"""Rules for what is measured, and how the results are ranked."""

from typing import Any, cast

from services.analysis.errors import Unclear
from services.analysis.fields import Field
from services.analysis.plan import HOURS_IN, STATISTICS, During, Filter, Flag, Measure, MeasureKind
from services.analysis.reading.amounts import counter_of
from services.analysis.reading.desk_words import COUNTERS
from services.analysis.reading.keys import Keys
from services.analysis.reading.mentions import Kind, Mention, Question

RISING = ("fewest", "lowest", "shortest", "oldest", "ascending")
ONLY_SORTING = ("sort", "ascending", "descending")
VERBS = ("is", "are", "was", "were", "have", "has", "had", "been", "get", "got", "did", "do")
VERBS += ("does", "came", "come", "went")
SUMMARIES = {"the total": "sum", "the average": "mean"}


def read_display_unit(question: Question) -> None:
    """ "In hours" belongs to the duration that is measured, and is no time bucket."""
    durations = [m for m in question.each(Kind.FIELD) if question.dataset.field(m.fields[0]).unit]
    previous = question.previous.measure.field if question.previous else None
    for unit in question.each(Kind.UNIT):
        if not unit.is_plural or question.before(unit).is_a(Kind.BY, Kind.TOP):
            continue
        if f"{unit.sense}s" not in HOURS_IN and (durations or previous) and unit.follows("in"):
            raise Unclear("Durations can be given in minutes, hours, days or weeks.")
        if durations:
            durations[0].unit = unit.sense
            question.remove(unit)
        elif previous and question.dataset.field(previous).unit:
            question.merge([unit], Mention(Kind.FIELD, "kept", fields=(previous,), unit=unit.sense))


def read_measure(question: Question, keys: Keys) -> dict[str, Any]:
    """The parts of the plan that the question states. A follow-up may state none."""
    statistics = list(question.each(Kind.STATISTIC))
    if len({m.sense for m in statistics}) > 1:
        statistics = [m for m in statistics if m.sense not in ("sum", "max", "min")] or statistics
        for other in question.each(Kind.STATISTIC):
            if other not in statistics and other.sense != "sum":
                other.kind, other.sense = Kind.RANK, "highest" if other.sense == "max" else "lowest"
    amounts = [m for m in question.each(Kind.FIELD) if question.is_amount(m)]
    if len({m.sense for m in statistics}) > 1 or len({m.fields for m in amounts}) > 1:
        raise Unclear("That asks for several measures.", "Ask for one at a time.")
    statistic = statistics[0] if statistics else None
    if listing := _listing(question, keys, amounts, statistic):
        return {"measure": listing}
    if amounts and not question.has(Kind.SHARE):
        is_also_counted = any(
            question.before(m).is_a(Kind.AND) for m in [*statistics, *question.each(Kind.COUNT)]
        )
        if is_also_counted and question.has(Kind.COUNT):
            raise Unclear("That asks for several measures.", "Ask for one at a time.")
        question.remove(*amounts, *question.each(Kind.STATISTIC))
        return {"measure": _statistic(question, keys, amounts[0], statistic)}
    if question.has(Kind.SHARE):
        if statistic and statistic.sense in ("mean", "sum"):
            question.remove(statistic)
        return {"measure": _share(question, keys)}
    counted = next((m for m in question.each(Kind.FIELD) if m.sense == "distinct"), None)
    parts: dict[str, Any] = {}
    if counted:
        parts["measure"] = Measure(kind="distinct", field=question.field_of(counted).name)
        question.remove(counted, *question.each(Kind.DISTINCT))
    elif question.has(Kind.DISTINCT) and (number := question.role("number")):
        parts["measure"] = Measure(kind="distinct", field=number.name)
        question.remove(*question.each(Kind.DISTINCT))
    elif question.has(Kind.COUNT) or question.has(Kind.STATISTIC, "sum"):
        parts["measure"] = Measure()
    if keys.counted:
        parts["across"] = "count"
    previous = question.previous.measure if question.previous else None
    if (
        statistic
        and previous
        and previous.kind in STATISTICS
        and not question.first(Kind.COUNT, Kind.SUBJECT)
    ):
        changes = {"kind": statistic.sense, "percentile": statistic.number or None}
        parts["measure"] = Measure.model_validate(dict(previous) | changes)
    elif statistic and statistic.sense in ("max", "min") and (keys.bucket or keys.groups):
        statistic.kind, statistic.sense = (
            Kind.RANK,
            "most" if statistic.sense == "max" else "fewest",
        )
        return parts
    elif statistic and statistic.sense != "sum":
        if statistic.sense not in ("mean", "median") or not (
            keys.bucket or keys.groups or previous
        ):
            raise Unclear(
                f"The {statistic.text} of what?", "Name a number, such as time to resolve."
            )
        parts["across"] = statistic.sense
    question.remove(*question.each(Kind.STATISTIC))
    return parts


def read_ranking(question: Question, keys: Keys, measure: Measure) -> dict[str, Any]:
    ranks = sorted(question.each(Kind.RANK), key=lambda rank: rank.sense == "sort")
    top = question.first(Kind.TOP)
    has_keys = keys.groups or keys.bucket or (question.previous and question.previous.has_keys)
    if not ranks or not (has_keys or measure.kind == "list"):
        return {}
    rising = {_is_rising(rank, measure) for rank in ranks if rank.sense != "sort"}
    is_timed = any(rank.sense in ("oldest", "newest") for rank in ranks)
    if len(rising) > 1 or (is_timed and measure.kind != "list"):
        return {}
    if keys.ranked == "bucket" and keys.groups:
        raise Unclear("I can rank periods or groups, but not periods within groups.")
    parts: dict[str, Any] = {"sort": "ascending" if rising == {True} else "descending"}
    is_within = keys.each and bool(keys.ranked) and len(keys.groups) + bool(keys.bucket) > 1
    is_one = measure.kind == "list" and not any(m.is_plural for m in question.each(Kind.SUBJECT))
    if top:
        parts["top"] = int(top.number)
    elif any(rank.sense not in ONLY_SORTING for rank in ranks):
        parts["top"] = 1 if is_within or is_one else 10
    parts["top_within"] = is_within and "top" in parts
    question.remove(*ranks, *filter(None, [top]))
    return parts


def _is_rising(rank: Mention, measure: Measure) -> bool:
    if rank.sense not in ("best", "worst"):
        return rank.sense in RISING
    is_good = measure.where == [Flag(field="sla_met")]
    if (
        not is_good
        and measure.kind in STATISTICS
        and measure.field not in (*COUNTERS.values(), "age", "time_to_resolve", "time_to_close")
    ):
        raise Unclear(f"Does “{rank.text}” mean the highest or the lowest here?")
    if measure.kind == "count" and rank.sense == "best":
        raise Unclear("Best by what?", "Name a measure, such as SLA compliance or time to resolve.")
    return is_good == (rank.sense == "worst")


def _listing(
    question: Question, keys: Keys, amounts: list[Mention], statistic: Mention | None
) -> Measure | None:
    """ "List the open P1s", "the 5 oldest tickets", "which incident took longest"."""
    if keys.groups or keys.bucket or question.first(Kind.SHARE, Kind.CHART, Kind.DISTINCT):
        return None
    rank = question.first(Kind.RANK)
    is_asked = _asks_for_rows(question, rank, bool(amounts))
    if statistic and amounts and is_asked and statistic.sense in ("max", "min"):
        statistic.kind, statistic.sense = (
            Kind.RANK,
            "highest" if statistic.sense == "max" else "lowest",
        )
        rank, statistic = statistic, None
    is_counted = question.has(Kind.COUNT) and not (rank and amounts)
    if not is_asked or statistic or is_counted or (amounts and not rank):
        return None
    by = question.field_of(amounts[0]) if amounts else None
    if rank and not by and rank.sense not in ("oldest", "newest"):
        counters = {m: counter_of(question, m) for m in question.each(Kind.FILTER)}
        if not (by := next(filter(None, counters.values()), None)):
            return None
    elif rank and not by:
        ended = [
            m.filter.field
            for m in question.each(Kind.FILTER)
            if m.filter and m.filter.kind == "empty"
        ]
        times = [field for field in question.dataset.times if field.name in ended]
        by = next(iter(times), question.dataset.main_time)
    question.remove(*amounts)
    return Measure(kind="list", field=by.name if by else None)


def _asks_for_rows(question: Question, rank: Mention | None, has_amount: bool) -> bool:
    subject = question.first(Kind.SUBJECT)
    if subject and subject.follows("on", "for", "a", "any") and has_amount:
        return False  # "The most times a ticket was reopened" is a number.
    for cue in question.each(Kind.LIST, Kind.WHICH):
        target = question.after(cue)
        shows_a_kind = cue.is_a(Kind.LIST) and target.filter and not question.previous
        names_rows = question.after(cue, Kind.FILTER, Kind.TOP, Kind.RANK).is_a(Kind.SUBJECT)
        if cue.sense == "list" or target.sense == "those" or shows_a_kind or names_rows:
            return True
    if not (rank and subject):
        return False
    return (
        question.has(Kind.TOP) or not has_amount or question.place(subject) < question.place(rank)
    )


def _statistic(question: Question, keys: Keys, amount: Mention, cue: Mention | None) -> Measure:
    field = question.field_of(amount)
    previous = question.previous.measure if question.previous else None
    rank = question.first(Kind.RANK)
    percentile = cue.number or None if cue else None
    is_extreme = (
        rank and not keys.ranked and not question.has(Kind.TOP) and rank.sense not in ONLY_SORTING
    )
    if cue:
        kind = cue.sense
    elif previous and previous.kind in STATISTICS and not rank and amount.text.lower() != "mttr":
        kind, percentile = previous.kind, previous.percentile
    elif rank and is_extreme and rank.sense not in ("best", "worst", "oldest", "newest"):
        kind = "min" if rank.sense in RISING else "max"
        question.remove(rank)
    else:
        kind = _usual_statistic(question, field)
    unit = f"{amount.unit}s" if amount.unit else None
    if not unit and previous and previous.field == field.name:
        unit = previous.unit
    return Measure.model_validate(
        {"kind": kind, "field": field.name, "percentile": percentile, "unit": unit}
    )


def _usual_statistic(question: Question, field: Field) -> MeasureKind:
    if field.unit and field.definition:
        return "mean"
    is_counter = any(field is question.role(role) for role in (*COUNTERS.values(), "sys_mod_count"))
    if is_counter or question.has(Kind.COUNT) or question.has(Kind.RANK, "most", "fewest"):
        return "sum"
    picked = question.choose(question.text, f"What is wanted of “{field.label}”?", list(SUMMARIES))
    question.remarks.append(f"No statistic was named for {field.label}, so {picked} was taken.")
    return cast(MeasureKind, SUMMARIES[picked])


def _share(question: Question, keys: Keys) -> Measure:
    """Tells the part from the whole: "what share of P1s (whole) were reopened (part)"."""
    cues = list(question.each(Kind.SHARE))
    filters = list(question.each(Kind.FILTER))
    named = question.before(cues[0], Kind.SUBJECT)
    later = [m for m in filters if question.place(m) > question.place(cues[0])]
    undated = [m for m in later if not isinstance(m.filter, During)]
    subject = question.after(cues[0], Kind.FILTER, Kind.FOLLOW)
    stated = [
        m
        for m in later
        if (
            m.follows(*VERBS)
            or m.sense == "denied"
            or (m.filter and m.filter.kind in ("flag", "range", "empty"))
        )
        and not (subject.is_a(Kind.SUBJECT) and question.place(m) < question.place(subject))
    ]
    is_grouped = bool(
        keys.groups or keys.bucket or (question.previous and question.previous.has_keys)
    )
    if named.filter and not cues[0].lead and (cues[0].sense == "rate" or not stated):
        part = [named]
    elif stated:
        part = [stated[-1]]
        while (joiner := question.before(part[0])).is_a(Kind.AND) and question.before(
            joiner
        ) in later[1:] + stated:
            part.insert(0, question.before(joiner))
    elif is_grouped and (not undated or not isinstance(undated[-1].filter, Flag)):
        part = _part_or_none(question, keys, undated)
    else:
        part = (undated or later or filters)[-1:]
    while (
        part
        and (joiner := question.after(part[-1])).is_a(Kind.AND)
        and question.after(joiner).filter
    ):
        part.append(question.after(joiner))
    if any(cue.sense == "rate" for cue in cues) and not part:
        raise Unclear(f"The {cues[0].text} of what?", "Name a condition, such as SLA breached.")
    question.remove(*cues, *part)
    where: list[Filter] = [mention.filter for mention in part if mention.filter]
    return Measure(kind="share", where=where)


def _part_or_none(question: Question, keys: Keys, undated: list[Mention]) -> list[Mention]:
    """ "Share of P1s by group" is each group's P1 rate, or else how the P1s are spread."""
    if not undated or question.previous or (keys.each and not keys.bucket):
        return []
    if keys.bucket or keys.ranked:
        return undated[-1:]
    words, label = undated[-1].text, question.dataset.field(keys.groups[0]).noun
    options = [f"how much of each {label} is {words}", f"how {words} is spread over each {label}"]
    picked = question.choose(question.text, "Which share is wanted?", options)
    question.remarks.append(f"The share was taken as {picked}.")
    return undated[-1:] if picked == options[0] else []
