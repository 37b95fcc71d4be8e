"""The choices and records that a field can take: those that words could mean, and whole lists."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cache, partial
from itertools import islice

from rapidfuzz import fuzz

from services.changes.fields import TICKETS, TITLE
from services.changes.model import Value
from services.servicenow.errors import BadQuery, Forbidden, NoSuchTable
from services.servicenow.instance import ServiceNow
from services.servicenow.query import (
    EVERYTHING,
    Query,
    all_of,
    any_of,
    contains,
    equals,
    is_not_empty,
    one_of,
    starts_with,
)
from services.servicenow.records import Record
from services.text import tokens
from services.text.record_numbers import spellings
from services.text.shorthand import is_cut_from

MAX_CANDIDATES = 50
MAX_COMPARED = 1000
MAX_ABBREVIATION = 7
MAX_LOOSE_LETTERS = 3
MIN_LIKENESS = 75
MAX_DESCRIBING_WORDS = 12

_UNREADABLE = (BadQuery, Forbidden, NoSuchTable)
_ME = {"me", "myself"}
_NAME_FIELDS = {"kb_knowledge_base": "title", "kb_category": "label"}
_CAN_BE_INACTIVE = {"sys_user", "sys_user_group", "kb_knowledge_base", "kb_category"}
_RANK = re.compile(r"^\d+ - ")


def choices_of(servicenow: ServiceNow, table: str, field: str) -> list[Value]:
    return [Value(raw=each.value, label=each.label) for each in servicenow.choices(table, field)]


def matching_choices(words: str, choices: Sequence[Value]) -> list[Value]:
    """Those that fit best: by value or label, by the starts of words, or but for a typo."""
    wanted = re.sub(r"^(?:p|priority) ?(?=\d$)", "", words.casefold())
    labels = [choice.label.casefold() for choice in choices]
    near = get_close_matches(wanted, labels, cutoff=0.85)
    by_rule = (
        [each for each in choices if each.label.casefold() == wanted],
        [each for each in choices if wanted in (each.raw.casefold(), _unranked(each.label))],
        [each for each in choices if tokens.starts_words_of(wanted, each.label)],
        [each for each in choices if each.label.casefold() in near],
    )
    return next(filter(None, by_rule), [])


def matching_records(servicenow: ServiceNow, table: str, words: str) -> list[Value]:
    """Active records with this very name, or else those whose name it is part of.

    It stops at one more than `MAX_CANDIDATES`, which tells that there are too many to offer.
    """
    if table == "sys_user" and words.casefold() in _ME:
        me = servicenow.me()
        return [Value(raw=me.sys_id, label=me.name)]
    if table in TICKETS or table == "kb_knowledge":
        is_number = spellings(words) or (len(words.split()) == 1 and words[-1:].isdecimal())
        return (_numbered if is_number else _described)(servicenow, table, words)
    name, parts = _name_field(table), tokens.words(words)
    if not parts:
        return []
    keys = [name]
    if table == "sys_user" and " " not in words:
        keys.append("email" if "@" in words else "user_name")
    try:
        exactly = _active(servicenow, table, any_of(equals(key, words) for key in keys))
        found = list(islice(exactly, MAX_CANDIDATES + 1))
        # One word may be a user name and, as well, the first name of several other people.
        if not any(_is_named(each, words) for each in found):
            containing = all_of(contains(name, part) for part in parts)
            # The instance matches inside words too: no number of Ashlees may hide the second Lee.
            inside = _active(servicenow, table, containing)
            partly = (each for each in inside if tokens.starts_words_of(words, each.label(name)))
            found += _by_name(islice(partly, MAX_CANDIDATES + 1))
        # A lone first name is too like other people's.
        if not found and table in _CAN_BE_INACTIVE and (len(parts) > 1 or table != "sys_user"):
            found = _but_for_typos(servicenow, table, parts)
        if not found and table == "sys_user_group":
            found = _loosely_named(servicenow, table, parts)
    except _UNREADABLE:
        return []
    return _as_values(
        list({record.sys_id: record for record in found}.values())[: MAX_CANDIDATES + 1]
    )


def _but_for_typos(servicenow: ServiceNow, table: str, parts: list[str]) -> list[Record]:
    """Each word is right, or one slip from a word of the name. The card shows whose name it is."""
    name = _name_field(table)
    starting = all_of(contains(name, part[:2]) for part in parts)
    return [
        record
        for record in islice(_active(servicenow, table, starting), MAX_COMPARED)
        if len(own := tokens.words(record.label(name))) == len(parts)
        and all(part in own or tokens.closest_spelling(part, own) for part in parts)
    ]


def _loosely_named(servicenow: ServiceNow, table: str, parts: list[str]) -> list[Record]:
    """As "svc desk" is the Service Desk, and "equipo de infraestructura" is Infrastructure."""
    starting = any_of(starts_with("name", it) for it in {part[0] for part in parts})
    return [
        record
        for record in islice(_active(servicenow, table, starting), MAX_COMPARED)
        if _is_short_for(parts, own := tokens.words(record.label("name"))) or _is_akin(parts, own)
    ]


def _is_akin(parts: list[str], name: list[str]) -> bool:
    """A name that is there letter for letter, among other words, may be another group's."""
    likeness = [max(fuzz.ratio(word, part) for part in parts) for word in name]
    return MIN_LIKENESS <= min(likeness, default=0) < 100


def _is_short_for(parts: list[str], name: list[str]) -> bool:
    """One word may be run together from several. Of several, one may keep only its initial."""
    if len(parts) == 1:
        return 1 < len(parts[0]) <= MAX_ABBREVIATION and is_cut_from(parts[0], "".join(name))
    if [it[0] for it in parts] != [it[0] for it in name]:
        return False
    pairs = zip(parts, name, strict=True)
    is_kept = [_is_short_for([part], [word]) or part == word for part, word in pairs]
    lost = [part for part, kept in zip(parts, is_kept, strict=True) if not kept]
    return any(is_kept) and sum(map(len, lost)) <= MAX_LOOSE_LETTERS


def _described(servicenow: ServiceNow, table: str, words: str) -> list[Value]:
    """The open or published ones whose titles have the most of these words, and half at least."""
    said = set(tokens.terms(words))
    if not 0 < len(said) <= MAX_DESCRIBING_WORDS:
        return []
    is_article = table == "kb_knowledge"
    query = equals("workflow_state", "published") if is_article else equals("active", True)
    # The stem of "delivery" is "deliveri", which no title contains.
    query &= any_of(contains(TITLE, term.removesuffix("i")) for term in said)
    try:
        newest = query.order_by("sys_created_on", descending=True)
        records = servicenow.first(table, newest, ["number", TITLE], MAX_COMPARED)
    except _UNREADABLE:
        return []
    shared = [len(said.intersection(tokens.terms(each.title))) for each in records]
    most = max([*shared, len(said) / 2])
    return [
        Value(raw=each.sys_id, label=f"{each.number}: {each.title}")
        for each, count in zip(records, shared, strict=True)
        if count == most
    ][: MAX_CANDIDATES + 1]


def _numbered(servicenow: ServiceNow, table: str, words: str) -> list[Value]:
    """An article only if it is published, and with its title."""
    is_article = table == "kb_knowledge"
    try:
        query = one_of("number", spellings(words) or [words])
        query &= equals("workflow_state", "published") if is_article else EVERYTHING
        records = servicenow.first(table, query, ["number", TITLE], MAX_CANDIDATES + 1)
    except _UNREADABLE:
        return []
    return [
        Value(raw=each.sys_id, label=f"{each.number}: {each.title}" if is_article else each.number)
        for each in records
    ]


class Lookups:
    """What is read to fill in one card. Each thing is read once, however many tickets it has."""

    def __init__(self, servicenow: ServiceNow) -> None:
        self.servicenow = servicenow
        self.records = cache(partial(matching_records, servicenow))
        self.members = cache(self._members)
        self.lineage = cache(self._lineage)

    def _members(self, group: str) -> set[str] | None:
        """None if this account cannot tell who is in a group."""
        table = "sys_user_grmember"
        try:
            rows = list(self.servicenow.records(table, equals("group", group), ["user"]))
            is_readable = rows or self.servicenow.first(table, EVERYTHING, ["user"])
        except _UNREADABLE:
            return None
        return {row.value("user") for row in rows} if is_readable else None

    def _lineage(self, incident: str) -> list[str]:
        """The sys_ids of the incident, its parent, and so on."""
        found: list[str] = []
        while incident and incident not in found:
            found.append(incident)
            rows = self.servicenow.get_many("incident", [incident], ["parent_incident"])
            incident = rows[0].value("parent_incident") if rows else ""
        return found


def listed_records(servicenow: ServiceNow, table: str) -> list[Value]:
    try:
        return _as_values(_by_name(_active(servicenow, table, EVERYTHING)))
    except _UNREADABLE:
        return []


def likely_base(servicenow: ServiceNow) -> Value | None:
    """For a draft: the only knowledge base, or else the one that the person last wrote in."""
    field = "kb_knowledge_base"
    if len(bases := listed_records(servicenow, field)) == 1:
        return bases[0]
    try:
        mine = equals("author", servicenow.me().sys_id) & is_not_empty(field)
        newest = mine.order_by("sys_created_on", descending=True)
        articles = servicenow.first("kb_knowledge", newest, [field])
    except _UNREADABLE:
        return None
    last = [Value(raw=each.value(field), label=each.label(field)) for each in articles]
    # With no list to go by, an account that cannot read the bases can still draft.
    return next((it for it in last if it.label and (it in bases or not bases)), None)


def _active(servicenow: ServiceNow, table: str, query: Query) -> Iterator[Record]:
    if table in _CAN_BE_INACTIVE:
        query &= equals("active", True)
    name = _name_field(table)
    fields = [name, "email", "user_name", "department"] if table == "sys_user" else [name]
    return servicenow.records(table, query, fields)


def _by_name(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda record: _name(record).casefold())


def _as_values(records: list[Record]) -> list[Value]:
    return [
        Value(
            raw=record.sys_id,
            label=_name_with_details(record) if len(records) > 1 else _name(record),
        )
        for record in records
    ]


def _name_with_details(record: Record) -> str:
    details = [record.label("email") or record.label("user_name"), record.label("department")]
    told = ", ".join(filter(None, details))
    return f"{_name(record)} ({told})" if told else _name(record)


def _name_field(table: str) -> str:
    return _NAME_FIELDS.get(table, "name")


def _name(record: Record) -> str:
    return record.label(_name_field(record.table))


def _is_named(record: Record, words: str) -> bool:
    return _name(record).casefold() == words.casefold()


def _unranked(label: str) -> str:
    return _RANK.sub("", label).casefold()
