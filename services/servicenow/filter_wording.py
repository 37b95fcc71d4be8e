"""Filters in plain words, so that every result can say what it rests on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from services.servicenow.filters import (
    ASSIGNED_TO_ME,
    IN_MY_GROUPS,
    ITEM,
    KEYWORDS,
    MINE,
    NEAR_BREACH,
    OPEN,
    PLANNED,
    RAISED_FOR_ME,
    UNANSWERED,
    Contains,
    During,
    Empty,
    Filter,
    Flag,
    Limits,
    OneOf,
    Range,
)
from services.servicenow.tables import field_label, table_named
from services.text.periods import period_name

LIMIT_NAMES = {"above": "over", "at_least": "at least", "below": "under", "at_most": "at most"}
FLAG_CLAUSES = {
    OPEN.field: ("that are open", "that are no longer open"),
    ASSIGNED_TO_ME.field: ("assigned to you", "not assigned to you"),
    RAISED_FOR_ME.field: ("raised for you", "not raised for you"),
    MINE.field: ("assigned to you or raised for you", "neither assigned to nor raised for you"),
    IN_MY_GROUPS.field: ("in your groups", "outside your groups"),
    NEAR_BREACH.field: ("near an SLA breach", "not near an SLA breach"),
    UNANSWERED.field: ("awaiting a caller who has not replied", "not awaiting a reply"),
}
_NOUNS = {KEYWORDS: "ticket", ITEM: "item or service", PLANNED: "planned to run"}


class Described(Protocol):
    """What the words need to know of a field."""

    @property
    def noun(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def unit(self) -> str | None: ...
    @property
    def flag_clauses(self) -> tuple[str, str] | None: ...


@dataclass(frozen=True)
class _TableField:
    noun: str
    kind: str
    flag_clauses: tuple[str, str] | None
    unit: None = None


def describe(
    filters: Sequence[Filter], table: str, now: datetime, names: Mapping[str, str] | None = None
) -> str:
    """Words that can follow "incidents", for a table of the instance. `names` is by sys_id."""

    def field_of(name: str) -> _TableField:
        known = table_named(table).fields.get(name)
        noun = _NOUNS.get(name) or lower_first(field_label(table, name))
        return _TableField(noun, known.kind if known else "text", FLAG_CLAUSES.get(name))

    named = [
        each.having([names.get(value, value) for value in each.values])
        if names and isinstance(each, OneOf)
        else each
        for each in filters
    ]
    return in_words(named, field_of, now)


def in_words(filters: Sequence[Filter], field_of: Callable[[str], Described], now: datetime) -> str:
    """The same for any table."""
    clauses = [_clause(condition, field_of(condition.field), now) for condition in filters]
    parts = [text for text in clauses if not text.startswith(("with ", "that "))]
    for word in ("with ", "that "):
        if alike := [text.removeprefix(word) for text in clauses if text.startswith(word)]:
            parts.append(word + listed(alike))
    return " ".join(parts) if len(parts) < 3 else ", ".join(parts)


def _clause(condition: Filter, field: Described, now: datetime) -> str:
    match condition:
        case Flag():
            clauses = field.flag_clauses or (f"with {field.noun} true", f"with {field.noun} false")
            return clauses[not condition.value]
        case Empty() if field.kind == "time":
            return f"with {'a' if condition.negate else 'no'} {field.noun} time"
        case Empty() if field.noun.endswith((" to", " by")):
            return f"{field.noun} {'someone' if condition.negate else 'nobody'}"
        case Empty():
            return f"with {field.noun} filled in" if condition.negate else f"with no {field.noun}"
        case OneOf():
            other = "other than " if condition.negate else ""
            start = (
                field.noun if field.noun.endswith((" to", " by", " for")) else f"with {field.noun}"
            )
            return f"{start} {other}{listed(condition.values, 'or')}"
        case Contains():
            texts = listed([f"“{text}”" for text in condition.texts], "or")
            return f"{'without' if condition.negate else 'with'} {texts} in the {field.noun}"
        case Range():
            unit = f" {field.unit}" if field.unit else ""
            amount = f"{limits(condition)}{unit}".replace(f" 1{unit}", f" 1{unit[:-1]}")
            return f"with {field.noun} {'not ' * condition.negate}{amount}"
        case During():
            names = listed([period_name(period, now) for period in condition.periods], "or")
            relation = f"{condition.relation} " if condition.relation != "in" else "in "
            if condition.relation == "in" and names[0].isdigit() and not names[:4].isdigit():
                relation = "from " if " to " in names else "on "
            return f"{'not ' * condition.negate}{field.noun} {relation}{names}"


def limits(bounds: Limits) -> str:
    if bounds.at_least is not None and bounds.at_least == bounds.at_most:
        return f"exactly {bounds.at_least:,.10g}"
    named = [(word, getattr(bounds, name)) for name, word in LIMIT_NAMES.items()]
    return " and ".join(f"{word} {_number(limit)}" for word, limit in named if limit is not None)


def _number(limit: float) -> str:
    """Six digits keep a third of an hour short, but would write a million as 1e+06."""
    return f"{limit:,.6g}" if abs(limit) < 100_000 else f"{limit:,.15g}"


def listed(words: Sequence[str], joiner: str = "and") -> str:
    return f" {joiner} ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def first_few(words: Sequence[str], count: int = 8, joiner: str = "and") -> str:
    """A list that says how many it leaves out."""
    more = [f"{len(words) - count:,} more"] * (len(words) > count)
    return listed([*words[:count], *more], joiner)


def lower_first(text: str) -> str:
    """For use inside a sentence, sparing abbreviations such as SLA."""
    return text if text[:2].isupper() else text[:1].lower() + text[1:]
