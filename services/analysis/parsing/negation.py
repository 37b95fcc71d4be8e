"""Rules for how filters combine: what a "not" covers, and which values are alternatives."""

from services.analysis.errors import Unclear
from services.analysis.parsing.mentions import JOINERS, Kind, Mention, Question
from services.servicenow.filters import During, Filter, Flag, OneOf, Range


def read_negations(question: Question) -> None:
    for cue in question.each(Kind.NOT):
        first = question.after(cue, Kind.BY, Kind.SUBJECT, Kind.FOLLOW)
        if not first.filter:
            continue
        targets = _covered(question, cue, first)
        following = question.after(targets[-1])
        is_stacked = following.filter and not isinstance(following.filter, During)
        if cue.sense == "except" and is_stacked and not following.lead:
            raise Unclear(
                f"Leave out “{first.text}” and “{following.text}” each, or only both at once?",
                "Join them with “and” to leave out each.",
            )
        for mention in targets:
            assert mention.filter
            mention.filter, mention.sense = negated(mention.filter), "denied"
        first.lead = (*cue.lead, *first.lead)
        question.remove(cue)


def merge_alternatives(question: Question) -> None:
    """Values of one field are alternatives, wherever they stand: "high priority or critical"."""
    for mention in question.each(Kind.FILTER):
        for other in question.each(Kind.FILTER):
            this, that = mention.filter, other.filter
            if other is mention or not this or not that or this.field != that.field:
                continue
            if isinstance(this, OneOf) and isinstance(that, OneOf) and this.negate == that.negate:
                mention.filter = this.having(this.values + that.values)
            elif this != that:
                continue
            joiner = question.before(other, Kind.BY)
            if joiner.is_a(Kind.VERSUS):
                mention.sense = "versus"
            question.remove(other, *[joiner] * joiner.is_a(*JOINERS))


def negated(condition: Filter) -> Filter:
    if isinstance(condition, Flag):
        return condition.model_copy(update={"value": not condition.value})
    if condition == Range(field=condition.field, above=0):
        return Range(field=condition.field, at_most=0)
    return condition.model_copy(update={"negate": not condition.negate})


def _covered(question: Question, cue: Mention, first: Mention) -> list[Mention]:
    """ "Not A or B" and "except A and B" deny both. "Not A and B" denies only A."""
    targets = [first]
    while (joiner := question.after(targets[-1], Kind.SUBJECT)).is_a(Kind.AND, Kind.OR):
        other = question.after(joiner, Kind.BY)
        is_covered = joiner.is_a(Kind.OR) or (cue.sense == "except" and not other.lead)
        if not (other.filter and is_covered):
            break
        targets.append(other)
        question.remove(joiner)
    return targets
