"""Rules for what a result is grouped by."""

from services.analysis.errors import Unclear
from services.analysis.parsing.desk_words import HAPPENINGS
from services.analysis.parsing.mentions import BUCKET, Keys, Kind, Mention, Question
from services.servicenow.filters import OneOf

PREAMBLE = (Kind.LIST, Kind.AND, Kind.FOLLOW)


def read_question_words(question: Question) -> None:
    """ "Who", "people" and "where" stand for a column, which the verb helps to pick."""
    event = next((event for event in question.each(Kind.EVENT) if event.sense), None)
    roles = HAPPENINGS[event.sense].actors if event else ("assigned_to",)
    actors = [actor.name for role in roles if (actor := question.role(role))]
    is_column_named = False
    for mention in question.each(Kind.FIELD):
        mention.fields = tuple(n for n in actors if n in mention.fields)[:1] or mention.fields
        is_listed = question.before(mention).is_a(Kind.BY)
        is_column_named |= question.kind_of(mention) == "category" and not is_listed
    for word in question.each(Kind.WHICH):
        if not question.before(word, *PREAMBLE).is_a(Kind.NOTHING, Kind.BY):
            continue  # A relative pronoun, as in "callers who".
        if word.sense == "when" and question.has(Kind.RANK, "most", "fewest"):
            raise Unclear("Should that be by hour of day, by weekday or by month?")
        if word.sense not in ("who", "where") or is_column_named:
            continue
        column = question.role("location") if word.sense == "where" else question.role(*roles)
        if not column:
            raise Unclear(f"I cannot tell which column “{word.text}” asks for.", "Name the column.")
        if event and column.name.endswith("by"):
            event.is_spent = True
        question.insert_after(word, Mention(Kind.FIELD, text=word.text, fields=(column.name,)))


def refuse_quantifiers(question: Question) -> None:
    """ "Groups with no P1s" is a condition on whole groups, which a filter on rows is not."""
    for noun in question.each(Kind.FIELD, Kind.UNIT):
        is_label = noun.is_a(Kind.UNIT) or question.kind_of(noun) == "category"
        if not is_label or question.before(noun).is_a(Kind.BY, Kind.NOT) or question.has(Kind.RANK):
            continue
        after = question.after(noun, Kind.EVENT)
        is_denial = after.sense == "not" or after.text.lower() == "without"
        is_denial &= not question.after(after).is_a(Kind.EMPTY)
        is_only = after.sense == "only" and not question.after(after).is_a(Kind.NOTHING)
        is_every = bool(after.filter) and after.lead[-1:] in (("both",), ("all",))
        if is_denial or is_only or is_every:
            raise Unclear(
                f"I cannot pick out {noun.text} by “no”, “only” or “both”.",
                "Ask for a count, as in “Which groups have the fewest P1 incidents?”.",
            )


def read_groups(question: Question, keys: Keys) -> None:
    """A field that is left, and is neither measured nor counted, is a grouping."""
    is_listed = False  # Whether it comes after "by", or in a list that does.
    for mention in question.each(Kind.FIELD):
        before = question.before(mention, Kind.DISTINCT)
        is_listed = before.is_a(Kind.BY) or (is_listed and before.is_a(Kind.AND, Kind.VERSUS))
        is_listed |= mention.lead == ("a",) and before.is_a(Kind.SUBJECT)  # "Tickets a day"
        if question.is_amount(mention) and not _is_banded(question, mention, is_listed):
            continue
        if not is_listed and not _groups_without_by(question, mention, keys):
            continue
        name = question.field_of(mention).name
        if is_listed or keys.ranked:
            keys.groups.append(name)
        else:
            keys.ranked = name
            keys.groups.insert(0, name)
        keys.each |= before.sense == "each"
        question.remove(mention)
    keys.groups = list(dict.fromkeys([*keys.groups, *_compared_fields(question, keys)]))
    if len(keys.groups) > 2:
        raise Unclear("I can group by two things at most, and by time.", "Leave one out.")
    if keys.groups or keys.bucket:
        question.remove(*question.each(Kind.VERSUS, Kind.BREAKDOWN, Kind.BETWEEN))


def _groups_without_by(question: Question, mention: Mention, keys: Keys) -> bool:
    """True for "top groups" and "priority breakdown". "How many groups" is marked as counted."""
    before = question.before(mention)
    if question.kind_of(mention) == "id":
        question.merge([mention], Mention(Kind.SUBJECT))
        return False
    counter = question.before(mention, Kind.DISTINCT, Kind.FILTER)
    is_counted = counter.is_a(Kind.COUNT) and (mention.is_plural or counter.sense == "how many")
    if is_counted or before.is_a(Kind.DISTINCT):
        if question.first(Kind.COUNT, Kind.BY, Kind.RANK) and not question.has(Kind.HAVING):
            mention.sense = "distinct"
            return False
        keys.counted = is_counted
        question.remove(*question.each(Kind.DISTINCT))
        return True
    if before.is_a(Kind.SHARE) and mention.is_plural:
        rows = f"{question.dataset.noun}s"
        raise Unclear(f"I can give a share of {rows}, but not of {mention.text}.")
    if keys.ranked not in ("", BUCKET):
        return before.is_a(Kind.AND, Kind.VERSUS)
    wants_one_number = question.has(Kind.COUNT, "how many") or question.has(Kind.STATISTIC)
    is_shown = question.first(Kind.BREAKDOWN, Kind.CHART, Kind.RANK, Kind.VERSUS, Kind.HAVING)
    is_asked = before.is_a(Kind.WHICH) or mention.follows("all", "various")
    return bool(is_shown or is_asked or not wants_one_number)


def _compared_fields(question: Question, keys: Keys) -> list[str]:
    """ "P1 vs P2", or "did London or Berlin have more", groups by the column of those values."""
    names = []
    for mention in question.each(Kind.FILTER):
        is_contest = question.has(Kind.RANK) and not keys.ranked and " or " in mention.text
        is_compared = is_contest or mention.sense == "versus" or question.has(Kind.VERSUS)
        if is_compared and isinstance(mention.filter, OneOf) and len(mention.filter.values) > 1:
            names.append(mention.filter.field)
    return names


def _is_banded(question: Question, mention: Mention, is_listed: bool) -> bool:
    """Whether a number is the grouping ("incidents by age") rather than the measure."""
    others = [other for other in question.each(Kind.FIELD) if other is not mention]
    if is_listed:
        is_sort_key = question.has(Kind.RANK) and not any(map(question.is_amount, others))
        return not is_sort_key
    is_spread = question.has(Kind.BREAKDOWN) or mention.text.lower() in ("ageing", "aging")
    has_other_key = others or question.first(Kind.BY, Kind.TREND)
    return is_spread and not has_other_key and not question.has(Kind.STATISTIC)
