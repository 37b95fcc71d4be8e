"""Which words of other people's questions one person may be shown.

A question can name anyone, or quote a ticket that only its asker may read, and no pattern finds all
of that. So a word is held back unless it is known to be in common use.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from services.batches import batched
from services.servicenow.errors import Forbidden, NoSuchTable
from services.servicenow.instance import ServiceNow
from services.servicenow.query import EVERYTHING, Query, equals, one_of
from services.servicenow.records import Record
from services.store.feedback import FeedbackEntry
from services.text.redaction import redact
from services.text.tokens import STOP_WORDS, words

RECENT_RECORDS = 2000
MIN_USES = 2
NAMES_PER_QUERY = 50
_PEOPLE = ("caller_id", "opened_by", "assigned_to")
_PUNCTUATION = ".,;:!?()\"'"


def keywords(question: str) -> set[str]:
    """Without what looks like a name, an address or a number that identifies something."""
    return {word for word in words(redact(question).text) if len(word) > 1} - STOP_WORDS


def shareable_words(servicenow: ServiceNow, entries: Sequence[FeedbackEntry]) -> set[str]:
    """Those of the entries' words that are common in what `servicenow`'s account can read."""
    published = equals("workflow_state", "published")
    articles = _recent(servicenow, "kb_knowledge", published, [])
    incidents = _recent(servicenow, "incident", EVERYTHING, ["description", *_PEOPLE])
    by_asker = defaultdict(list)
    for entry in entries:
        by_asker[entry.owner].append(entry.question)
    prose = [*map(" ".join, by_asker.values()), *(each.value("description") for each in incidents)]

    common = {word for article in articles for word in words(article.title)}
    common |= _repeated(set(words(title)) for title in {each.title for each in incidents})
    common |= _repeated(map(_in_lower_case, prose))
    common &= {word for entry in entries for word in words(entry.question)}
    people = [each.label(field) for each in incidents for field in _PEOPLE]
    people += _people_named(servicenow, sorted(common - STOP_WORDS))
    return common - {word for name in people for word in words(name)}


def _recent(servicenow: ServiceNow, table: str, query: Query, fields: list[str]) -> list[Record]:
    newest = query.order_by("sys_updated_on", descending=True)
    with suppress(Forbidden, NoSuchTable):
        return servicenow.first(table, newest, ["short_description", *fields], RECENT_RECORDS)
    return []


def _repeated(texts: Iterable[set[str]]) -> set[str]:
    uses = Counter(word for text in texts for word in text)
    return {word for word, count in uses.items() if count >= MIN_USES}


def _in_lower_case(text: str) -> set[str]:
    """Whole words only, since an email address holds a name in lower case."""
    bare = (word.strip(_PUNCTUATION) for word in text.split())
    return set(words(" ".join(word for word in bare if word.isalpha() and word.islower())))


def _people_named(servicenow: ServiceNow, candidates: Sequence[str]) -> list[str]:
    names = []
    with suppress(Forbidden, NoSuchTable):
        for batch in batched(candidates, NAMES_PER_QUERY):
            # ServiceNow's documentation calls these comparisons case-sensitive.
            spellings = [*batch, *map(str.title, batch)]
            named = one_of("first_name", spellings) | one_of("last_name", spellings)
            names += [
                each.label("name") for each in servicenow.records("sys_user", named, ["name"])
            ]
    return names
