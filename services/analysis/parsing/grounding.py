"""Cuts a question into words and mentions. It finds what could be meant, and decides nothing."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from services.analysis.dataset import Dataset
from services.analysis.errors import Unclear
from services.analysis.parsing.literals import find_literals
from services.analysis.parsing.mentions import Mention, Name, split
from services.analysis.parsing.vocabulary import MAX_WORDS, Vocabulary, vocabulary_of
from services.analysis.validation import no_such_value
from services.text.dates import WEEKDAYS
from services.text.record_numbers import RECORD_NUMBER
from services.text.tokens import STOP_WORDS, terms

ROW = "ticket"
IN_A_LIST = {",", "/", "+", "s", "and", "or", "nor", "und", "oder", "et", "ou", "y", "o", "e"}
IN_A_RANGE = {"-", "to", "through", "thru"}
EQUALS = {"is", "=", "of"}


@dataclass(frozen=True)
class Grounded:
    text: str
    mentions: list[Mention]
    vocabulary: Vocabulary

    def typed(self, mention: Mention) -> str:
        return self.text[mention.start : mention.end]

    def of_kind(self, *kinds: str) -> list[tuple[int, Mention]]:
        return [(at, each) for at, each in enumerate(self.mentions) if each.kind in kinds]


def ground(question: str, dataset: Dataset, common: Collection[str]) -> Grounded:
    """A word in `common` is not taken for a misspelling of a name, or for a part of one."""
    vocabulary, words = vocabulary_of(dataset, question), split(question)
    everyday = {
        each.words[0]
        for each in words
        if any(form in common for form in (*each.words, *terms(each.words[0])))
        and not (each.start and question[each.start].isupper())
    }
    found = [*_names(words, vocabulary, everyday | STOP_WORDS)]
    found += find_literals(question, dataset.moment, dataset.last_day)
    kept: list[Mention] = []
    for each in sorted(found, key=_precedence):
        if not any(each.start < other.end and other.start < each.end for other in kept):
            kept.append(each)
    taken = {at for each in kept for at in range(each.start, each.end)}
    for word in words:
        if word.start not in taken:
            kept.append(
                replace(word, words=(ROW,)) if word.words[0] in vocabulary.row_words else word
            )
    mentions = [_quoted_name(each, vocabulary) for each in sorted(kept, key=lambda it: it.start)]
    mentions = _with_their_columns(_in_lists(mentions, vocabulary))
    _check_numbered(question, mentions, vocabulary)
    return Grounded(question, mentions, vocabulary)


def _precedence(mention: Mention) -> tuple[bool, int, bool]:
    """Of two that overlap the longer wins. "March" is no slip for Marco, and "Monday" is a day."""
    is_weak = mention.kind == "name" and not (mention.name.exact - {"weekday"})
    return mention.kind != "quote", mention.start - mention.end, is_weak


def _names(
    words: list[Mention], vocabulary: Vocabulary, common: Collection[str]
) -> Iterator[Mention]:
    words = [each for each in words if each.words[0] not in "-."]
    stems = [each.words[0] for each in words]
    for at, word in enumerate(words):
        length, name = vocabulary.name_at(stems[at : at + MAX_WORDS], common)
        if length:
            end = words[at + length - 1].end
            yield Mention("name", word.start, end, tuple(stems[at : at + length]), name)


def _quoted_name(mention: Mention, vocabulary: Vocabulary) -> Mention:
    if mention.kind != "quote":
        return mention
    length, name = vocabulary.name_at(mention.words or ("",), mention.words)
    is_name = length == len(mention.words) and (name.exact or name.columns)
    return replace(mention, kind="name", name=name) if is_name else mention


def _in_lists(mentions: list[Mention], vocabulary: Vocabulary) -> list[Mention]:
    """Joins "P1 or P2", "groups 24 and 25" and "Monday to Friday"."""
    joined: list[Mention] = []
    for mention in mentions:
        start = len(joined)
        while start and joined[start - 1].kind == "word" and len(joined) - start < 3:
            start -= 1
        between = {word.words[0] for word in joined[start:]}
        first = joined[start - 1] if start else mention
        values = mention.name.values
        if mention.amount and not mention.amount.unit:
            values = vocabulary.values_called((*first.words[:-1], *mention.words))
        shared = [column for column in first.name.values if column in values]
        is_range = bool(between & IN_A_RANGE) and between <= IN_A_RANGE | {"s"}
        both = {
            name: list(dict.fromkeys(first.name.values[name] + values[name])) for name in shared
        }
        if is_range:
            both = {k: run for k, ends in both.items() if (run := _from_to(k, ends, vocabulary))}
        is_joined = is_range or (between - {"s"} and between <= IN_A_LIST)
        if both and is_joined and not (first.name.columns or mention.name.columns):
            name = Name(both, first.name.exact)
            joined[start - 1 :] = [replace(first, end=mention.end, name=name, is_list=True)]
        else:
            joined.append(mention)
    return joined


def _from_to(column: str, ends: list[str], vocabulary: Vocabulary) -> list[str]:
    order: list[str] = [*WEEKDAYS, *WEEKDAYS]
    if column != "weekday":
        is_scale = vocabulary.role_of.get(column) in ("priority", "impact", "urgency")
        field = vocabulary.dataset.field(column)
        order = (is_scale and vocabulary.dataset.natural_order(field)) or []
    if len(ends) != 2 or not set(ends) <= set(order):
        return []
    onwards = order[order.index(ends[0]) :]
    return onwards[: onwards.index(ends[1]) + 1] if ends[1] in onwards else []


def _with_their_columns(mentions: list[Mention]) -> list[Mention]:
    """ "High impact" and "category is Network" are each one mention, of a value in one column."""
    joined: list[Mention] = []
    for mention in mentions:
        start = len(joined) - 1 - (len(joined) > 1 and joined[-1].words[0] in EQUALS)
        first = joined[start] if joined else Mention("word", 0, 0, ())
        pairs = [(mention, first), (first, mention)][: 1 + (start == len(joined) - 1)]
        for value, column in pairs:
            if name := next((c for c in column.name.columns if c in value.name.values), None):
                own = Name({name: value.name.values[name]}, frozenset([name]) & value.name.exact)
                words = value.words + column.words[-1:] * (not value.is_list)
                joined[start:] = [
                    replace(value, start=first.start, end=mention.end, words=words, name=own)
                ]
                break
        else:
            joined.append(mention)
    return joined


def _check_numbered(question: str, mentions: list[Mention], vocabulary: Vocabulary) -> None:
    for first, second in pairwise(mentions):
        column = vocabulary.numbered.get(first.words)
        is_next = not question[first.end : second.start].strip()
        dataset, typed = vocabulary.dataset, question[first.start : second.end]
        if second.amount and RECORD_NUMBER.fullmatch(typed):
            raise Unclear(f"“{typed}” is no value to count by.", "For one ticket, use Action.")
        if column and is_next and second.amount and not second.amount.unit:
            raise Unclear(*no_such_value(dataset.field(column), typed, dataset))
