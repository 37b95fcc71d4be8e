"""Rules for what is measured."""

from typing import Any

from services.analysis.errors import Unclear
from services.analysis.fields import Field
from services.analysis.parsing.desk_words import COUNTERS
from services.analysis.parsing.mentions import Keys, Kind, Mention, Question
from services.analysis.parsing.ranking import RISING, as_rank, read_listing
from services.analysis.parsing.shares import read_share
from services.analysis.plan import STATISTICS, Measure

EXTREMES = ("most", "highest", "fewest", "lowest", "longest", "shortest")
AVERAGES = ("mean", "median")
SUMMARIES = {"the total": "sum", "the average": "mean"}


def read_measure(question: Question, keys: Keys) -> dict[str, Any]:
    """The parts of the plan that the question states. A follow-up may state none."""
    _refuse_several(question)
    if listing := read_listing(question, keys):
        return {"measure": listing}
    statistic = _main_statistic(question)
    if question.has(Kind.SHARE):
        question.remove(*(m for m in question.each(Kind.STATISTIC) if m.sense in ("mean", "sum")))
        return {"measure": read_share(question, keys)}
    if question.amounts:
        parts = _of_an_amount(question, keys, statistic)
    else:
        parts = _of_rows(question, keys, statistic)
    question.remove(*question.each(Kind.STATISTIC))
    return parts


def _refuse_several(question: Question) -> None:
    cues = question.each(Kind.STATISTIC, Kind.COUNT, Kind.SHARE)
    # "On average" and "in total" qualify a measure, and are none of their own.
    measures = [*(cue for cue in cues if not cue.follows("on", "in")), *question.amounts]
    senses = {(mention.kind, mention.sense) for mention in measures}
    later = [mention for mention in measures[1:] if mention.is_a(Kind.STATISTIC, Kind.COUNT)]
    is_listed = any(question.before(mention).is_a(Kind.AND) for mention in later)
    is_listed &= len(senses - {(Kind.FIELD, "")}) > 1
    counts = list(question.each(Kind.COUNT))
    is_listed |= any(m.sense == "how many" or question.before(m).is_a(Kind.AND) for m in counts[1:])
    if is_listed or len({mention.fields for mention in question.amounts}) > 1:
        raise Unclear("That asks for several measures.", "Ask for one at a time.")


def _main_statistic(question: Question) -> Mention | None:
    statistics = list(question.each(Kind.STATISTIC))
    main = [m for m in statistics if m.sense not in ("sum", "max", "min")] or statistics
    if len({mention.sense for mention in main}) > 1:
        raise Unclear("That asks for several measures.", "Ask for one at a time.")
    for other in statistics:
        if other not in main and other.sense != "sum":
            as_rank(other)
    return main[0] if main else None


def _of_an_amount(question: Question, keys: Keys, cue: Mention | None) -> dict[str, Any]:
    amount = question.amounts[0]
    field = question.field_of(amount)
    previous = question.previous.measure if question.previous else Measure()
    rank = question.first(Kind.RANK)
    parts: dict[str, Any] = {}
    percentile = None
    if cue and cue.sense in AVERAGES and _averages_totals(question, keys, field):
        kind, parts["across"] = "sum", cue.sense
    elif cue:
        kind, percentile = cue.sense, cue.number or None
    elif previous.kind in STATISTICS and not rank and amount.text.lower() != "mttr":
        kind, percentile = previous.kind, previous.percentile
    elif rank and rank.sense in EXTREMES and not keys.ranked and not question.has(Kind.TOP):
        kind = "min" if rank.sense in RISING else "max"
        question.remove(rank)
    else:
        kind = _usual_statistic(question, field)
    kept_unit = previous.unit if previous.field == field.name else None
    unit = f"{amount.unit}s" if amount.unit else kept_unit
    question.remove(*question.amounts)
    measure = {"kind": kind, "field": field.name, "percentile": percentile, "unit": unit}
    return parts | {"measure": Measure.model_validate(measure)}


def _averages_totals(question: Question, keys: Keys, field: Field) -> bool:
    """ "Average monthly revenue" is the mean of the months' totals."""
    is_per_period = keys.is_adverb and not field.unit
    return question.is_split(keys) and (is_per_period or question.has(Kind.STATISTIC, "sum"))


def _usual_statistic(question: Question, field: Field) -> str:
    if field.unit and field.definition:
        return "mean"
    is_counter = any(field is question.role(role) for role in (*COUNTERS.values(), "sys_mod_count"))
    if is_counter or question.has(Kind.COUNT) or question.has(Kind.RANK, "most", "fewest"):
        return "sum"
    picked = question.choose(question.text, f"What is wanted of “{field.label}”?", list(SUMMARIES))
    question.remarks.append(f"No statistic was named for {field.label}, so {picked} was taken.")
    return SUMMARIES[picked]


def _of_rows(question: Question, keys: Keys, cue: Mention | None) -> dict[str, Any]:
    """A count, of rows or of different values, and perhaps an average of such counts."""
    parts: dict[str, Any] = {"across": "count"} if keys.counted else {}
    counted = next((m for m in question.each(Kind.FIELD) if m.sense == "distinct"), None)
    field = question.field_of(counted) if counted else question.role("number")
    if field and (counted or question.has(Kind.DISTINCT)):
        parts["measure"] = Measure(kind="distinct", field=field.name)
        question.remove(*filter(None, [counted]), *question.each(Kind.DISTINCT))
    elif question.has(Kind.COUNT) or question.has(Kind.STATISTIC, "sum"):
        parts["measure"] = Measure()
    previous = question.previous.measure if question.previous else Measure()
    if cue and previous.kind in STATISTICS and not question.first(Kind.COUNT, Kind.SUBJECT):
        changes = {"kind": cue.sense, "percentile": cue.number or None}  # "Median instead"
        parts["measure"] = Measure.model_validate(dict(previous) | changes)
    elif cue and cue.sense != "sum":
        if cue.sense == "percentile" or not question.is_split(keys):
            raise Unclear(f"The {cue.text} of what?", "Name a number, such as time to resolve.")
        if cue.sense in AVERAGES:
            parts["across"] = cue.sense
        else:
            as_rank(cue)
    return parts
