"""Finds the people, groups, items and places that a name stands for.

The instance only matches inside words, where "Ann" is part of "Joanna". So the records are looked
up first, and tickets are then found by their sys_ids.
"""

import re
from collections.abc import Iterable

from services.batches import batched
from services.servicenow import query as q
from services.servicenow.errors import BadQuery, Forbidden, NoSuchTable
from services.servicenow.instance import ServiceNow
from services.servicenow.records import Record
from services.servicenow.tables import table_named
from services.text.tokens import WORD, fold, fold_letters, starts_words_of, terms, words

MAX_NAMED = 20
"""More sys_ids than this, for each of several fields, would not fit in one address."""
MAX_SCANNED = 1000
MAX_NAME_WORDS = 50  # No name field holds more.
MAX_WORDS_WITH_A_PLACE = 4
WORDS_PER_QUERY = 100
MAX_FIRST_NAMES = 30

PEOPLE = "sys_user"
BUILT_IN_ACCOUNTS = ("admin", "guest", "system")
_ITEM_TABLES = ("cmdb_ci", "sc_cat_item")


class TooManyNamed(BadQuery):
    pass


def records_named(
    servicenow: ServiceNow, table: str, said: str, *, prefer_whole: bool = True
) -> dict[str, str]:
    """Names by sys_id. Each word that is said must start a word of the name.

    Inactive records count, since a person who has left still has tickets. With `prefer_whole`,
    "Network" is that group alone, and "Network Security" only if there is no such group.
    """
    parts = WORD.findall(said)
    if not parts or len(parts) > MAX_NAME_WORDS:
        return {}
    logins = ["user_name", "email"] if table == PEOPLE else []
    alike = q.all_of(_containing(table, part) for part in parts)
    if logins and "@" in said:
        alike = q.all_of(q.contains("email", part.lower()) for part in parts)
    scanned = servicenow.first(table, alike, ["name", *logins], MAX_SCANNED)
    is_whole_list = len(scanned) < MAX_SCANNED
    if not is_whole_list:
        spellings = [" ".join(parts), " ".join(said.split())]
        scanned = servicenow.first(table, q.one_of("name", spellings), ["name"], MAX_SCANNED)
    whole = [each for each in scanned if _folded(each.value("name")) == _folded(said)]
    # Marks can be all that tells two names apart, as in "C# Team" and "C++ Team".
    whole = [each for each in whole if fold(each.value("name")) == fold(said.strip())] or whole
    found = [each for each in scanned if _fits(each, said, logins)]
    if prefer_whole and whole:
        found, is_whole_list = whole, True
    if len(found) > MAX_NAMED or not is_whole_list:
        raise TooManyNamed(f"“{said}” is part of too many names.", "Give more of the name.")
    return {each.sys_id: each.value("name") for each in sorted(found, key=_by_name)}


def users_named_in(servicenow: ServiceNow, text: str) -> list[Record]:
    """Those whose first name, last name or user name is a word of the text."""
    # An instance may or may not tell accents apart, so both spellings are asked for.
    plain = [it for it in (*WORD.findall(text), *words(text)) if it.isalpha() and len(it) > 1]
    joined = re.findall(r"\b[^\W\d_]+(?:['-][^\W\d_]{2,})+", fold(text))  # Anne-Lise O'Dowd
    said = [word.title() for word in (*plain, *joined)]
    queries = [q.one_of("first_name", it) | q.one_of("last_name", it) for it in in_parts(said)]
    logins = re.findall(r"\w[\w.-]+\w", text.lower())
    queries += [q.one_of("user_name", part) for part in in_parts(logins)]
    # A user name has no accents, so this finds Zoë for "zoe" whatever the database's collation.
    bare = [it for it in words(text) if it.isalpha() and len(it) > 2 and terms(it)]
    starts = [q.starts_with("user_name", f"{it}.") for it in dict.fromkeys(bare)]
    queries += [q.any_of(starts[:MAX_FIRST_NAMES])] if starts else []
    fields = ["name", "user_name"]
    return [user for query in queries for user in look_up(servicenow, "sys_user", query, fields)]


def look_up(servicenow: ServiceNow, table: str, query: q.Query, fields: list[str]) -> list[Record]:
    try:
        return list(servicenow.records(table, query, fields))
    except Forbidden:
        return []


def in_parts(found: Iterable[str]) -> list[list[str]]:
    """An address holds only so much."""
    return batched(dict.fromkeys(found), WORDS_PER_QUERY)


def item_fields(table: str) -> list[str]:
    """Those that say what a ticket is about: its item and service, and what was ordered."""
    fields = table_named(table).fields.values()
    return [each.name for each in fields if each.refers_to in _ITEM_TABLES]


def readable_fields(servicenow: ServiceNow, table: str, fields: list[str]) -> list[str]:
    """The instance refuses a whole query for one field in it that the account may not read."""
    rows = servicenow.first(table, q.EVERYTHING, fields)
    return [name for name in fields if all(row.has(name) for row in rows)]


def mention_query(servicenow: ServiceNow, table: str, text: str) -> q.Query:
    """Tickets with all these words, or whose location, item or service has this name.

    The text index holds no names. One word may also be the place, and the others in the text,
    as in "printer Berlin".
    """
    ways = [
        q.search(text),
        *named_queries(servicenow, table, ["location", *item_fields(table)], text),
    ]
    parts = text.split()
    if 1 < len(parts) <= MAX_WORDS_WITH_A_PLACE:
        for at, part in enumerate(parts):
            rest = q.search(" ".join(parts[:at] + parts[at + 1 :]))
            ways += [each & rest for each in named_queries(servicenow, table, ["location"], part)]
    return q.any_of(ways)


def named_queries(
    servicenow: ServiceNow, table: str, fields: list[str], said: str
) -> list[q.Query]:
    """One condition for tickets with this name in one of the fields, or none if nothing has it."""
    targets = {name: table_named(table).fields[name].refers_to for name in fields}
    ways: dict[str, q.Query] = {}
    for target in dict.fromkeys(targets.values()):
        own = [name for name in fields if targets[name] == target]
        try:
            if ids := records_named(servicenow, target, said, prefer_whole=False):
                ways |= {name: q.one_of(name, ids) for name in own}
        except TooManyNamed:
            parts = WORD.findall(said)
            ways |= {name: q.all_of(q.contains(f"{name}.name", it) for it in parts) for name in own}
        except (Forbidden, NoSuchTable):
            continue
    usable = readable_fields(servicenow, table, list(ways)) if ways else []
    return [q.any_of(ways[name] for name in usable)] if usable else []


def _containing(table: str, part: str) -> q.Query:
    # In capitals, NULL would be read as an empty value.
    within = q.contains("name", part.lower() if part.isascii() else part)
    # A user name has no accents, so "Jurgen" finds Jürgen whatever the database's collation.
    return within | q.contains("user_name", fold_letters(part)) if table == PEOPLE else within


def _fits(record: Record, said: str, logins: list[str]) -> bool:
    is_login = any(record.value(name).casefold() == said.strip().casefold() for name in logins)
    return is_login or starts_words_of(said, record.value("name"))


def _folded(name: str) -> list[str]:
    return WORD.findall(fold_letters(name))


def _by_name(record: Record) -> str:
    return record.value("name").casefold()
