"""Tells the part from the whole, as in "what share of P1s (whole) were reopened (part)"."""

from services.analysis.errors import Unclear
from services.analysis.parsing.mentions import Keys, Kind, Mention, Question
from services.analysis.plan import Measure
from services.servicenow.filters import During, Empty, Flag, OneOf, Range

VERBS: tuple[str, ...] = (
    "is",
    "are",
    "was",
    "were",
    "have",
    "has",
    "had",
    "been",
    "get",
    "got",
    "did",
    "do",
)
VERBS += ("does", "came", "come", "went")
MAKING_UP = ("is", "are", "was", "were", "for", "up", "represent", "represents")
WITHIN_A_PHRASE = (Kind.SUBJECT, Kind.WHICH)
PREPOSITIONS = ("among", "amongst", "for", "with")


def read_share(question: Question, keys: Keys) -> Measure:
    cues = list(question.each(Kind.SHARE))
    part = _part(question, keys, cues[0])
    while part and (joiner := question.after(part[-1])).is_a(Kind.AND):
        if not question.after(joiner).filter or joiner.text == ",":
            break
        part.append(question.after(joiner))
    if not part and any(cue.sense == "rate" for cue in cues):
        raise Unclear(f"The {cues[0].text} of what?", "Name a condition, such as SLA breached.")
    question.remove(*cues, *part)
    return Measure(kind="share", where=[mention.filter for mention in part if mention.filter])


def _part(question: Question, keys: Keys, cue: Mention) -> list[Mention]:
    later = [m for m in question.each(Kind.FILTER) if question.place(m) > question.place(cue)]
    if _comes_after_its_part(question, cue) and (named := _named(question, cue)):
        return named
    for each in question.each(Kind.BY):  # "What share of reopened ones came from each group?"
        is_last = all(question.place(mention) < question.place(each) for mention in later)
        if each.sense == "each" and each.follows(*VERBS) and is_last and cue.sense != "rate":
            return []
    stated = [mention for mention in later if _is_statement(question, mention, cue)]
    before = question.before(cue, Kind.SUBJECT)
    is_named = before.filter and not isinstance(before.filter, During) and not cue.lead
    picks_rows = question.after(cue).follows("for", "among", "amongst")
    if is_named and (cue.sense == "rate" or picks_rows or not stated):  # "Breach rate"
        return [before]
    # In "... breached their SLA among reopened tickets", the second only picks the rows.
    stated = [mention for mention in stated if not mention.follows(*PREPOSITIONS)] or stated
    if stated:
        part = [stated[-1]]
        verb = question.before(part[0])
        if isinstance(verb.filter, Empty) and verb.follows(*VERBS) and not part[0].lead:
            part.insert(0, verb)  # "Were resolved without reassignment"
        actor = question.after(part[-1], Kind.BY)
        if question.after(part[-1]).is_a(Kind.BY) and actor.filter:
            part.append(actor)  # "Were resolved by the Service Desk"
        while (joiner := question.before(part[0])).is_a(Kind.AND):
            if (other := question.before(joiner)) not in stated:
                break
            part.insert(0, other)
        return _whole_predicate(question, part)
    undated = [mention for mention in later if not isinstance(mention.filter, During)]
    if question.is_split(keys) and not (undated and isinstance(undated[-1].filter, Flag)):
        return undated[-1:] if undated and _is_rate_per_group(question, keys, undated[-1]) else []
    if undated or (later and not before.filter):
        return (undated or later)[-1:]
    earlier = [m for m in question.each(Kind.FILTER) if not isinstance(m.filter, During)]
    return ([m for m in earlier if isinstance(m.filter, Flag)] or earlier or later)[-1:]


def _comes_after_its_part(question: Question, cue: Mention) -> bool:
    """As in "P1s as a share of ..." and "P1s make up what share of ..."."""
    what = question.before(cue)
    is_object = what.is_a(Kind.WHICH) and what.follows(*MAKING_UP) and not cue.lead
    return (cue.follows("as") or is_object) and question.after(cue).follows("of")


def _named(question: Question, cue: Mention) -> list[Mention]:
    """The part of "P1 breaches as a share of ...": the conditions in front, back to a comma."""
    found: list[Mention] = []
    for mention in reversed(question.mentions[: question.place(cue)]):
        if mention.text == "," and found:
            break
        if mention.filter:
            found.insert(0, mention)
    return [mention for mention in found if not isinstance(mention.filter, During)] or found


def _whole_predicate(question: Question, part: list[Mention]) -> list[Mention]:
    """In "what share are P1s that breached", all that follows the main verb is the part."""
    for head in question.each(Kind.FILTER):
        is_relative = head.follows("that") or question.before(head).is_a(Kind.WHICH)
        if not (isinstance(head.filter, OneOf) and head.follows(*VERBS)) or is_relative:
            continue
        chain = [head]
        while (more := question.after(chain[-1], *WITHIN_A_PHRASE)).filter:
            is_attached = not more.lead or more.follows("that", "with")
            is_attached |= question.before(more).is_a(Kind.WHICH)
            if isinstance(more.filter, During) or not is_attached:
                break
            chain.append(more)
        if any(mention in part for mention in chain):
            return sorted({*chain, *part}, key=question.place)
    return part


def _is_statement(question: Question, mention: Mention, cue: Mention) -> bool:
    """Whether a condition is said of the rows ("were P1") rather than picks them ("of P1s")."""
    subject = question.after(cue, Kind.FILTER, Kind.FOLLOW)
    if subject.is_a(Kind.SUBJECT) and question.place(mention) < question.place(subject):
        return False
    is_verbal = isinstance(mention.filter, Flag | Range | Empty) or mention.sense == "denied"
    return is_verbal or mention.follows(*VERBS)


def _is_rate_per_group(question: Question, keys: Keys, condition: Mention) -> bool:
    """ "Share of P1s by group" is each group's P1 rate, or else how the P1s are spread."""
    if question.previous or (keys.each and not keys.bucket):
        return False
    if keys.bucket or keys.ranked:
        return True
    words, label = condition.text, question.dataset.field(keys.groups[0]).noun
    options = [f"how much of each {label} is {words}", f"how {words} is spread over each {label}"]
    picked = question.choose(question.text, "Which share is wanted?", options)
    question.remarks.append(f"The share was taken as {picked}.")
    return picked == options[0]
