"""Rules for yes-or-no fields, empty values, verbs that stand alone, and negation."""

from services.analysis.errors import Unclear
from services.analysis.plan import Empty, Filter, Flag, OneOf, Range
from services.analysis.reading import desk_words as desk
from services.analysis.reading.mentions import ARTICLES, NOTHING, Kind, Mention, Question
from services.analysis.reading.times import SPENT

HAVING_WORDS = {"has", "have", "had", "having", "with", "linked", "link", "associated", "attached"}
HAVING_WORDS |= {"tied", "connected", "reference", "referenced", "required", "require", "needed"}
GROUPING_CUES = (Kind.BY, Kind.WHICH, Kind.TOP, Kind.DISTINCT)
JOINERS = (Kind.AND, Kind.OR, Kind.VERSUS)


def read_flags(question: Question) -> None:
    _opposites(question)
    for mention in question.each(Kind.FIELD):
        before, after = question.before(mention), question.after(mention, Kind.NOT)
        name, kind = mention.fields[0], question.kind_of(mention)
        is_counter = name in {f.name for f in map(question.role, desk.COUNTERS.values()) if f}
        if is_counter and after.is_a(Kind.SHARE) and not after.lead:  # "reopen rate"
            flag = next(
                f
                for f, role in desk.COUNTERS.items()
                if question.role(role) is question.dataset.field(name)
            )
            question.add_filter([mention], Flag(field=flag))
        if kind != "flag" or (before.is_a(Kind.BY) and not question.has(Kind.RANK)):
            continue
        if any(other.filter and other.filter.field == name for other in question.each(Kind.FILTER)):
            question.remove(mention)  # The "SLA" of "breached their SLA".
        elif after.is_a(Kind.TRUTH):
            question.add_filter([mention, after], Flag(field=name, value=after.sense == "true"))
        elif name == "sla_met" and not _is_broken_down(question, mention):
            made = question.add_filter([mention], Flag(field=name))
            if not question.has(Kind.SHARE):
                is_compared = question.first(Kind.BY, Kind.RANK, Kind.UNIT, Kind.TREND)
                if question.first(Kind.COUNT, Kind.NOT) or not is_compared:
                    raise Unclear("Do you mean those that met their SLA, or that breached it?")
                share = Mention(Kind.SHARE, "rate", text=mention.text)
                question.mentions.insert(question.place(made) + 1, share)
        elif not _is_broken_down(question, mention) and not after.is_a(Kind.EMPTY):
            question.add_filter([mention], Flag(field=question.field_of(mention).name))
    for flag in question.each(Kind.FILTER):
        truth = question.after(flag)
        if isinstance(flag.filter, Flag) and truth.is_a(Kind.TRUTH):
            is_kept = truth.sense == "true"
            question.add_filter([flag, truth], flag.filter if is_kept else negated(flag.filter))


def read_empties(question: Question) -> None:
    for mention in question.each(Kind.FIELD, Kind.EVENT):
        if not mention.fields or mention.unit == SPENT:
            continue
        before, after = question.before(mention), question.after(mention, Kind.NOT)
        is_grouping = before.is_a(*GROUPING_CUES) and before.sense != "where"
        is_field = mention.is_a(Kind.FIELD)
        if before.is_a(Kind.EMPTY) or (after.is_a(Kind.EMPTY) and not is_grouping):
            cue = before if before.is_a(Kind.EMPTY) else after
            is_filled = cue.sense == "filled"
            if cue is after and (denial := question.before(cue)).is_a(Kind.NOT):
                question.remove(denial)
                is_filled = not is_filled
            name = question.field_of(mention).name
            question.add_filter([mention, cue], Empty(field=name, negate=is_filled))
        elif is_field and not is_grouping and _is_said_to_exist(question, mention):
            field = question.field_of(mention)
            is_count = (
                field.kind == "number" and not field.unit and not question.dataset.empties(field)
            )
            exists = (
                Range(field=field.name, above=0)
                if is_count
                else Empty(field=field.name, negate=True)
            )
            parts = [before, mention] if before.sense == "assigned" else [mention]
            question.add_filter(parts, exists)


def read_lone_events(question: Question) -> None:
    """A verb that named no time, duration or person: "closed incidents", "never resolved"."""
    for event in question.each(Kind.EVENT):
        after = question.after(event, Kind.BY)
        is_denied = question.before(event).is_a(Kind.NOT) and not after.is_a(Kind.FILTER)
        assignee = question.role("assigned_to")
        is_now = event.follows("are", "is", "currently", "still") and not after.is_a(Kind.FILTER)
        state = next(iter(event.values.items()), None)
        if event.unit == SPENT and not (is_denied and event.sense != "opened"):
            question.remove(event)
        elif state and not is_denied and (event.sense != "resolved" or is_now or not event.fields):
            question.add_filter([event], OneOf(field=state[0], values=state[1]))
        elif event.sense == "assigned" and assignee and not after.is_a(Kind.FILTER, Kind.FIELD):
            if after.is_a(Kind.EMPTY):
                question.add_filter([event, after], Empty(field=assignee.name))
            elif question.has(Kind.RANK):
                question.remove(event)
            else:
                question.add_filter([event], Empty(field=assignee.name, negate=True))
        elif event.fields and event.sense not in ("opened", "raised", "new"):
            was_said_first = question.before(event).is_a(Kind.NOT) and not is_denied
            condition = Empty(field=question.field_of(event).name, negate=True)
            if was_said_first and question.after(event).is_a(Kind.BY):
                question.remove(event)  # "Not resolved by Ann" denies only Ann.
            else:
                question.add_filter([event], condition)
        elif state:
            question.add_filter([event], OneOf(field=state[0], values=state[1]))
        else:
            if after.kind is not Kind.NOTHING:
                question.after(event).lead += (*event.lead, event.text.lower())
            question.remove(event)


def read_negations(question: Question) -> None:
    for cue in question.each(Kind.NOT):
        target = question.after(cue, Kind.BY, Kind.SUBJECT, Kind.FOLLOW)
        if not target.filter:
            continue
        targets, parts = [target], [cue]
        while (joiner := question.after(targets[-1], Kind.SUBJECT)).is_a(Kind.AND, Kind.OR):
            other = question.after(joiner, Kind.BY)
            if not other.filter or (
                joiner.is_a(Kind.AND) and (cue.sense != "except" or other.lead)
            ):
                break
            targets.append(other)
            parts.append(joiner)
        following = question.after(targets[-1])
        if (
            cue.sense == "except"
            and following.filter
            and not following.lead
            and following.text[:3].lower() not in ("in ", "on ", "for")
        ):
            raise Unclear(
                f"Should “{target.text}” and “{following.text}” each be left out, or only both at once?",
                "Join them with “and” to leave out each.",
            )
        for mention in targets:
            assert mention.filter
            mention.filter, mention.sense = negated(mention.filter), "denied"
        target.lead = (*cue.lead, *target.lead)
        question.remove(*parts)


def merge_alternatives(question: Question) -> None:
    """ "High priority or critical": values of one field are alternatives, wherever they stand."""
    for mention in question.each(Kind.FILTER):
        for other in question.each(Kind.FILTER):
            this, that = mention.filter, other.filter
            if other is mention or not this or not that or this.field != that.field:
                continue
            if isinstance(this, OneOf) and isinstance(that, OneOf) and this.negate == that.negate:
                values = list(dict.fromkeys(this.values + that.values))
                mention.filter = this.model_copy(update={"values": values})
            elif this != that:
                continue
            joiner = question.before(other, Kind.BY)
            if joiner.is_a(Kind.VERSUS):
                mention.sense = "versus"
            question.remove(other, *[joiner] * joiner.is_a(*JOINERS))


def negated(condition: Filter) -> Filter:
    if isinstance(condition, Flag):
        return condition.model_copy(update={"value": not condition.value})
    if isinstance(condition, Range) and condition == Range(field=condition.field, above=0):
        return Range(field=condition.field, at_most=0)
    return condition.model_copy(update={"negate": not condition.negate})


def _opposites(question: Question) -> None:
    """ "Met vs breached" and "open or closed" ask for a grouping."""
    for joiner in question.each(*JOINERS):
        before, after = question.before(joiner, Kind.SUBJECT), question.after(joiner)
        for flag, other in ((before, after), (after, before)):
            if isinstance(flag.filter, Flag):
                is_opposite = flag.filter.field == "open" and other.sense in ("closed", "resolved")
                denied = question.after(other) if other.is_a(Kind.NOT) else NOTHING
                is_denial = other.is_a(Kind.NOT) and denied.filter in (None, flag.filter)
                is_opposite |= other.fields == (flag.filter.field.replace(".weekend", ".weekday"),)
                if is_opposite or is_denial or other.filter == negated(flag.filter):
                    question.remove(*[denied] * bool(denied.filter))
                    grouping = Mention(Kind.FIELD, fields=(flag.filter.field,))
                    made = question.merge([flag, joiner, other], grouping)
                    question.mentions.insert(question.place(made), Mention(Kind.BY, "by"))
                    break


def _is_broken_down(question: Question, mention: Mention) -> bool:
    """Whether a yes-or-no field is the grouping, as in "pie chart of SLA"."""
    others = [m for m in question.each(Kind.FIELD, Kind.UNIT, Kind.TREND) if m is not mention]
    before = question.before(mention)
    is_listed = before.is_a(Kind.AND) and question.before(before).is_a(Kind.FIELD, Kind.UNIT)
    is_shown = question.has(Kind.BREAKDOWN) or question.has(Kind.CHART, "pie", "bar")
    return is_listed or (not others and (is_shown or before.is_a(Kind.BY)))


def _is_said_to_exist(question: Question, mention: Mention) -> bool:
    before = question.before(mention)
    words = [word for word in mention.lead if word not in ARTICLES and word not in ("to", "any")]
    has_article = bool(set(mention.lead) & {"a", "an", "any"})
    if before.is_a(Kind.NOT) and not (before.sense == "except" and mention.follows("the")):
        return True
    if question.is_amount(mention) and (question.has(Kind.RANK) or question.has(Kind.HAVING)):
        return False
    if mention.text.lower().startswith("caused by") or (before.sense == "assigned" and has_article):
        return True
    return bool(words) and words[-1] in HAVING_WORDS and "the" not in mention.lead[-1:]
