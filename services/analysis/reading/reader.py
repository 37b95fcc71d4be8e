"""Reads a question into a plan, or says what it could not account for.

Each rule replaces the mentions that it understands. If one that carries meaning is left at the end,
the question is not answered: an answer without it would be that of an easier question.
"""

import difflib
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError, Unclear
from services.analysis.plan import HOURS_IN, Bucket, During, Flag, Limits, Measure, Plan
from services.analysis.reading import amounts, conditions, follow_up, keys, measures, times, values
from services.analysis.reading.mentions import Choose, Kind, Mention, Question
from services.analysis.reading.scanner import Scanner
from services.analysis.reading.vocabulary import vocabulary_of
from services.analysis.validation import check_plan
from services.analysis.wording import listed, unit_of

MOST_CHARACTERS = 500
MOST_COLUMNS_NAMED = 12
MOST_WORDS_GUESSED = 3
NO_COLUMN, NO_MEANING = "something that no column holds", "nothing: it does not affect the result"
NEED_NO_RULE = (Kind.SUBJECT, Kind.COUNT, Kind.BY, Kind.AND, Kind.WHICH, Kind.FOLLOW, Kind.LIST)
NEED_NO_RULE += (Kind.FILTER, Kind.CHART, Kind.TREND, Kind.FILLER)


@dataclass(frozen=True)
class Reading:
    plan: Plan
    remarks: list[str]


def read_question(
    text: str,
    dataset: Dataset,
    choose: Choose,
    previous: Plan | None = None,
    *,
    guess: bool = False,
) -> Reading:
    """Raises `Unclear`. With `guess`, a strong model may say which column a strange word means."""
    if len(text) > MOST_CHARACTERS:
        raise Unclear(f"That is over {MOST_CHARACTERS} characters.", "Ask one thing at a time.")
    scanner = Scanner(text, dataset)
    question = Question(text, scanner.mentions(), dataset, choose, remarks=scanner.remarks)
    if previous and follow_up.is_follow_up(question):
        question.previous = previous
        question.remarks.append("This follows on from the previous question.")
    try:
        values.read_texts(question)
        if guess:
            _guess_unknown_words(question)
        _refuse_unknown_words(question)
        plan = _read(question)
        check_plan(plan, dataset)
    except PlanError as error:
        raise Unclear(error.cause, error.next_step) from error
    except ValidationError as error:
        raise Unclear("A number in that question is out of range.") from error
    return Reading(plan, question.remarks)


def _read(question: Question) -> Plan:
    is_empty = all(
        m.is_a(Kind.WHICH, Kind.LIST, Kind.AND, Kind.FOLLOW, Kind.BY) for m in question.mentions
    )
    if is_empty and not question.has(Kind.FOLLOW, "those"):
        raise Unclear("What would you like to know?", "Try “Incidents by priority”.")
    follow_up.read_removals(question)
    values.read_values(question)
    times.read_open_as_a_verb(question)
    amounts.read_numbers(question)
    amounts.read_durations(question)
    amounts.read_limits(question)
    measures.read_display_unit(question)
    times.read_periods(question)
    keys.read_question_words(question)
    conditions.read_flags(question)
    split_by = keys.Keys()
    keys.read_bucket(question, split_by)
    conditions.read_empties(question)
    conditions.read_lone_events(question)
    conditions.read_negations(question)
    conditions.merge_alternatives(question)
    keys.read_groups(question, split_by)
    parts = _backlog(question, split_by) or measures.read_measure(question, split_by)
    base = question.previous or Plan()
    parts |= measures.read_ranking(question, split_by, parts.get("measure", base.measure))
    parts |= _having(question, base.but(**parts)) | _chart(question, split_by)
    _refuse_leftovers(question)
    filters = [mention.filter for mention in question.each(Kind.FILTER) if mention.filter]
    if question.previous:
        return follow_up.refined(question, filters, split_by, parts)
    return Plan(filters=filters, groups=split_by.groups, bucket=split_by.bucket, **parts)


def _backlog(question: Question, split_by: keys.Keys) -> dict[str, Any]:
    """Over time it is a measure of its own. Otherwise it is just the incidents that are open."""
    cue, as_of = question.first(Kind.BACKLOG), question.first(Kind.AS_OF)
    is_open = next((m for m in question.each(Kind.FILTER) if m.filter == Flag(field="open")), None)
    if is_open and not cue and not question.first(Kind.FIELD, Kind.SHARE):
        day = question.after(is_open)
        is_past = isinstance(day.filter, During) and day.text.lower().startswith(
            ("on ", "yesterday")
        )
        cue = is_open if is_past or as_of or question.has(Kind.TREND) else None
    opened = question.role("opened_at")
    if not cue or not opened or not question.role("open"):
        return {}
    filters = [mention.filter for mention in question.each(Kind.FILTER) if mention.filter]
    is_dated = any(isinstance(condition, During) for condition in filters)
    if not (split_by.bucket or is_dated) or question.first(Kind.FIELD, Kind.SHARE):
        question.add_filter([cue], Flag(field="open"))
        return {}
    bucket = split_by.bucket
    unit = bucket.unit if bucket else keys.fitting_unit(question, filters, whole=bool(as_of))
    split_by.bucket = Bucket(field=opened.name, unit=unit)
    question.remove(cue, *question.each(Kind.AS_OF))
    return {"measure": Measure(kind="backlog")}


def _having(question: Question, plan: Plan) -> dict[str, Any]:
    limit = question.first(Kind.HAVING)
    if not limit:
        return {"having": Limits(above=0)} if plan.across == "count" and not plan.having else {}
    unit = unit_of(plan.but(across=None), question.dataset)
    if ((limit.unit == "%") != (unit == "%") and limit.unit) or (limit.unit in amounts.HOURS) > (
        unit in HOURS_IN
    ):
        return {}
    scale = amounts.HOURS[limit.unit] / HOURS_IN[unit] if limit.unit in amounts.HOURS else 1
    question.remove(limit)
    return {"having": Limits(**{name: number * scale for name, number in limit.limits.items()})}


def _chart(question: Question, split_by: keys.Keys) -> dict[str, Any]:
    kinds = [mention.sense for mention in question.each(Kind.CHART) if mention.sense != "auto"]
    is_drawn = any(mention.sense != "none" for mention in question.each(Kind.CHART))
    has_keys = (
        split_by.groups or split_by.bucket or (question.previous and question.previous.has_keys)
    )
    if is_drawn and not has_keys:
        raise Unclear("What should the chart be split by?", "Add “by month” or “by priority”, say.")
    if kind := next((kind for kind in kinds if kind != "none"), None):
        return {"chart": kind}
    if question.has(Kind.TREND) and (is_drawn or not kinds):
        return {"chart": "line"}
    return {"chart": "auto" if is_drawn else "none"} if question.has(Kind.CHART) else {}


def _guess_unknown_words(question: Question) -> None:
    fields = {field.label: field for field in question.dataset.offered()}
    for word in list(question.each(Kind.UNKNOWN))[:MOST_WORDS_GUESSED]:
        options = [NO_COLUMN, NO_MEANING, *fields]
        picked = question.choose(question.text, f"What does “{word.text}” refer to?", options)
        if picked == NO_COLUMN:
            return
        if picked == NO_MEANING:
            question.remarks.append(f"“{word.text}” was taken not to affect the result.")
            question.remove(word)
        else:
            question.remarks.append(f"“{word.text}” was taken as {picked}.")
            kind = Kind.EVENT if fields[picked].kind == "time" else Kind.FIELD
            question.merge([word], Mention(kind, fields=(fields[picked].name,)))


def _refuse_unknown_words(question: Question) -> None:
    unknown = [mention.text for mention in question.each(Kind.UNKNOWN)]
    if not unknown:
        return
    dataset = question.dataset
    vocabulary = vocabulary_of(dataset)
    known = [" ".join(p) for p, m in vocabulary.meanings.items() if m.is_a(Kind.FIELD, Kind.FILTER)]
    known += [" ".join(phrase) for phrase in list(vocabulary.values)[:5000]]
    near = difflib.get_close_matches(unknown[0].lower(), known, n=1, cutoff=0.8)
    columns = [field.noun for field in dataset.offered("category", "number")][:MOST_COLUMNS_NAMED]
    raise Unclear(
        f"I cannot match {_quoted(unknown)} to a column or a value in this data.",
        f"Did you mean “{near[0]}”?"
        if near
        else f"You can ask about {listed([*columns, 'more'])}.",
    )


def _refuse_leftovers(question: Question) -> None:
    left = [mention for mention in question.mentions if mention.kind not in NEED_NO_RULE]
    if any(mention.is_a(Kind.OR) for mention in left):
        raise Unclear("I can use “or” only between values of one column.", "Ask for each in turn.")
    if left:
        raise Unclear(
            f"I cannot tell how {_quoted([mention.text for mention in left])} fits into the question.",
            "Put it another way, such as “Median time to resolve by priority last month”.",
        )


def _quoted(words: list[str]) -> str:
    return listed([f"“{word}”" for word in words])
