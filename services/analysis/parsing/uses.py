"""What each mention in a question is used for."""

from dataclasses import dataclass

from services.analysis.errors import Unclear
from services.analysis.parsing.amounts import HOURS, read_amount, uses_of
from services.analysis.parsing.findings import Findings, Senseless
from services.analysis.parsing.mentions import Mention
from services.servicenow.filter_wording import first_few
from services.servicenow.filters import OPEN, TEXT, Contains, During, OneOf, Range
from services.text.dates import WEEKDAYS
from services.text.periods import Calendar, Recent

OF_A_VALUE = ("is", "not", "up", "down")
OF_WORDS = ("text", "!text", "lacking")
USES_BY_KIND = {
    "time": ("date", "of", "has", "no"),
    "text": ("", "in", "by", "has", "no"),
    "flag": ("by", "has", "no"),
}


@dataclass(frozen=True)
class Phrase:
    """Neighbouring words that are a subject to look for, or something that the data lacks."""

    start: int
    last: Mention
    use: str
    at: int


def read_phrases(found: Findings) -> list[Phrase]:
    """This chooses every mention's use."""
    phrases: list[Phrase] = []
    for at, mention in enumerate(found.question.mentions):
        if (use := found.choose("use", at, _uses(mention, found))) in OF_WORDS:
            start = mention.start
            if phrases and phrases[-1].use == use:
                between = found.question.text[phrases[-1].last.end : start]
                start = start if between.strip(" -") else phrases.pop().start
            phrases.append(Phrase(start, mention, use, at))
    return phrases


def lacking_words(phrases: list[Phrase], found: Findings) -> list[str]:
    has_text = found.columns.dataset.offered("text")
    lacking = [each for each in phrases if each.use == "lacking" or not has_text]
    return [found.question.text[each.start : each.last.end] for each in lacking]


def read_mentions(phrases: list[Phrase], found: Findings) -> None:
    for at, mention in enumerate(found.question.mentions):
        if (use := found.choose("use", at)) in OF_WORDS:
            continue
        if not use:
            _pass_over(mention, found)
        elif mention.period:
            _period(mention, use, at, found)
        elif mention.amount:
            read_amount(mention.amount, use, at, found)
        elif use in OF_A_VALUE:
            _value(mention, use, at, found)
        elif use in ("has", "no"):
            found.add_presence(mention.name.columns[0], use == "has", at)
        else:
            found.named.setdefault(use, []).append(mention.name.columns[0])
    if "in" in found.named and not phrases:  # A place to look, and nothing to look for.
        raise Senseless
    for phrase in phrases:
        _search(phrase, found)


def _uses(mention: Mention, found: Findings) -> list[str]:
    name, columns = mention.name, found.columns
    if mention.kind == "quote":
        return ["text", "!text"]
    if mention.period:
        return ["", "when", "!when", "against", "idle", "age", *["ends"] * bool(mention.ends)]
    if mention.amount:
        return uses_of(mention.amount, found)
    uses = ["", "text", "!text", *["lacking"] * (not name.exact)]
    if name.columns:
        kind = columns.dataset.field(name.columns[0]).kind
        uses = [*USES_BY_KIND.get(kind, ("", "by", "of", "has", "no"))]
        uses += ["lacking"] * (name.columns[0] in found.question.vocabulary.role_of)
    if name.values:
        uses += OF_A_VALUE if columns.find("priority") in name.values else OF_A_VALUE[:2]
    return uses


def _pass_over(mention: Mention, found: Findings) -> None:
    typed, name = found.question.typed(mention), mention.name
    is_plainly_a_value = name.exact and not name.columns and mention.start and typed[0].isupper()
    if mention.period or is_plainly_a_value:
        found.remarks.append(f"“{typed}” was not taken as a condition.")


def _value(mention: Mention, use: str, at: int, found: Findings) -> None:
    vocabulary, values = found.question.vocabulary, dict(mention.name.values)
    # Someone who has resolved nothing has resolved zero, and is not counted another way instead.
    doers = list(filter(None, map(found.columns.find, ("assigned_to", "resolved_by"))))
    for column in (each for each in doers if each in mention.name.values):
        values = dict.fromkeys(doers, values[column]) | values
    # In "Network against Hardware", both are groups or both are categories.
    used = [each.field for each in found.conditions if isinstance(each, OneOf) and not each.negate]
    shared = [name for name in used if name in values and found.choose("versus")]
    options = {vocabulary.role_of.get(name, name): name for name in shared or values}
    column = options[found.choose("column", at, list(options))]
    meant = values[column]
    if column in vocabulary.people and meant[1:] and not mention.is_list:
        people = first_few(sorted(meant), joiner="or")
        raise Unclear(f"Is “{found.question.typed(mention)}” {people}?", "Give the whole name.")
    field = vocabulary.dataset.field(found.columns.need(column))
    if use in ("up", "down"):
        order = vocabulary.dataset.natural_order(field) or []
        if meant[0] not in order:
            raise Senseless
        place = order.index(meant[0])
        meant = order[: place + 1] if use == "up" else order[place:]
    found.add(OneOf(field=field.name, values=meant, negate=use == "not"), at)


def _search(phrase: Phrase, found: Findings) -> None:
    columns, last = found.columns, phrase.last
    fields = [*found.named.get("in", []), columns.find(TEXT)]
    column = next(filter(None, fields), columns.dataset.offered("text")[0].name)
    typed = found.question.text[phrase.start : last.end]
    # A word is found by its start, so the singular finds both.
    if last.kind != "quote" and typed.lower().endswith(f"{last.words[-1]}s"):
        typed = typed[:-1]
    found.add(Contains(field=column, texts=[typed], negate=phrase.use != "text"), phrase.at)


def _period(mention: Mention, use: str, at: int, found: Findings) -> None:
    assert mention.period
    period, relation = mention.period.period, mention.period.relation
    is_weekday = mention.words[-1].title() in WEEKDAYS and "last" not in mention.words
    if is_weekday and isinstance(period, Calendar) and found.choose("date") in ("due", "start"):
        period = Calendar(unit="day", ago=-(-period.ago % 7))
    if use == "ends":
        for side, end in zip((found.against, found.periods), mention.ends, strict=True):
            side.append((During(field="", periods=[end.period]), at))
    elif use in ("when", "!when", "against"):
        during = During(field="", periods=[period], relation=relation, negate=use == "!when")
        (found.against if use == "against" else found.periods).append((during, at))
    elif isinstance(period, Recent) and use == "idle":
        days = period.count * HOURS[period.unit] / 24
        found.add(Range(field=found.columns.need(use), at_least=days), at)
    else:
        time = found.columns.need("updated" if use == "idle" else "opened")
        found.add(During(field=time, periods=[period], relation="before"), at)
        found.conditions.append(OPEN)
