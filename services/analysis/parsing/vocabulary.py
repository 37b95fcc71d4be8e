"""The names of one table's columns and values, whole, in part, as initials or misspelt."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import PurePath

import pandas as pd

from services.analysis.dataset import RANKS, Dataset
from services.analysis.fields import Field
from services.analysis.parsing.mentions import Name, stems
from services.analysis.roles import PEOPLE, ROLES, phrases, spaced
from services.servicenow.default_choices import default_choices
from services.servicenow.filters import OPEN
from services.servicenow.translations import translated_field
from services.text.dates import WEEKDAYS
from services.text.shorthand import compound_initials, in_full, is_cut_from
from services.text.tokens import STOP_WORDS, closest_spelling, fold_letters, terms

Phrase = tuple[str, ...]
Values = dict[str, list[str]]

MAX_INDEXED_VALUES = 5_000
"""Of a column with more, only those that share a word with the question are indexed."""
MAX_WORDS, MAX_PARTIAL_VALUES, MIN_RESPELT = 12, 8, 6
RANK = re.compile(r"^(?:p|sev ?)?(\d+)(?: ?[-.:] ?(?=\D)|$)", re.I)
RANK_NAMES = "p, sev, severity, prio, pri, priority, prioritat, priorite, prioridad, priorita"
AFFIXES = STOP_WORDS | {
    "id",
    "name",
    "count",
    "no",
    "number",
    "code",
    "flag",
    "sys",
    "date",
    "time",
}
# The examples teach the many ways to speak of these, so their names are left as words.
TAUGHT = ("number", "active", "made_sla", "sla_status", "has_breached", "open", "sla_met")
TAUGHT_TIMES = ("due_date", "sla_due", "start_date", "end_date", "next_breach")
SHORTENED = ("category", "subcategory", "assignment_group")
"""A desk says these all day. Among all its names, any two letters would fit one by chance."""


class Vocabulary:
    def __init__(self, dataset: Dataset, mentioned: Mapping[str, list[str]]) -> None:
        self.dataset = dataset
        self.role_of = {field.name: role for role, field in dataset.roles.items()}
        self.people = [name for name in dataset.fields if self._is_people(name)]
        self.row_words = set(self._row_words())
        self._values: dict[Phrase, Values] = defaultdict(dict)
        self._columns: dict[Phrase, list[str]] = defaultdict(list)
        self._parts: dict[str, list[tuple[str, str, Phrase]]] = defaultdict(list)
        self._column_parts: dict[str, list[str]] = defaultdict(list)
        self._initials: set[str] = set()
        self._long_names: dict[str, list[tuple[str, str, Phrase]]] = defaultdict(list)
        for field in dataset.offered():
            if field.name in dataset.frame.columns:
                self._add_column(field)
                self._add_values(field, mentioned)
        self._add_synonyms()
        for day in WEEKDAYS if dataset.main_time else ():
            self._add_value(stems(day), "weekday", day)
        known = [*self._values, *self._columns]
        self._starts = {phrase[0] for phrase in known}
        self.numbered = {p[:-1]: name for p in self._values if (name := self._numbered(p))}
        """Such as "group", where the values are Group 1, Group 2 and so on."""
        self._spellings = sorted({word for phrase in known for word in phrase if word.isalpha()})

    def values_called(self, words: Phrase) -> Values:
        return self._values.get(words, {})

    def name_at(self, words: Sequence[str], common: Collection[str]) -> tuple[int, Name]:
        """The longest name that `words` start with, and its length. Zero if there is none."""
        length, name = self._whole(words)
        if len(clipped := self._clipped_column(words, common)) > length:
            return len(clipped), Name(columns=tuple(self._columns[clipped]))
        if not length and words[0] not in common and words[0] not in self._parts:
            respelt = [self._respelt(words[0]), *words[1:]]
            length, name = self._whole(respelt)
            name = Name(name.values, columns=name.columns)
            # A short word is too easily a part of a name: "great" is no slip for Greta.
            is_sure = length or len(words[0]) >= MIN_RESPELT or in_full(words[0], respelt[:1])
            words = respelt if is_sure else words
        if name.columns and not name.values:
            longer, values = self._partial(words, common)
            return (longer, Name(values)) if longer > length else (length, name)
        longer, values = self._partial(words, common)
        if longer > length:
            return longer, Name(values)
        if longer == length > 0:
            return length, Name(values | dict(name.values), name.exact, name.columns)
        if not length and (columns := self._partly_named(words[0])):
            return 1, Name(columns=columns)
        return length, name

    def _whole(self, words: Sequence[str]) -> tuple[int, Name]:
        for length in range(min(len(words), MAX_WORDS), 0, -1) if words[0] in self._starts else ():
            phrase = tuple(words[:length])
            if phrase in self._values or phrase in self._columns:
                values = self.values_called(phrase)
                return length, Name(values, frozenset(values), tuple(self._columns.get(phrase, ())))
        return 0, Name()

    def _clipped_column(self, words: Sequence[str], common: Collection[str]) -> Phrase:
        """A column's name with the end of its last word left off, as in "hold reas"."""
        for phrase in self._columns if words[0] in self._starts else ():
            *lead, last = words[: len(phrase)]
            is_led = lead and tuple(lead) == phrase[:-1]
            if is_led and len(last) > 2 and last not in common and phrase[-1].startswith(last):
                return phrase
        return ()

    def _partial(self, words: Sequence[str], common: Collection[str]) -> tuple[int, Values]:
        """A first name, "payroll" for Payroll Portal, "business apps" or "SSO"."""
        found: dict[int, Values] = defaultdict(dict)
        for length, column, value in self._fitting(words, common):
            listed = found[length].setdefault(column, [])
            listed += [value] * (value not in listed)
        longest = max(found, default=0)
        values = {
            column: fitting
            for column, fitting in found[longest].items()
            if len(fitting) <= MAX_PARTIAL_VALUES or column in self.people
        }
        return longest * bool(values), values

    def _fitting(
        self, words: Sequence[str], common: Collection[str]
    ) -> Iterator[tuple[int, str, str]]:
        """How many of the words fit a value, its column, and the value."""
        for column, value, whole in self._parts.get(words[0], ()):
            length = 1
            for word, other in zip(words[1:], whole[1:], strict=False):
                if not (other == word or (len(word) > 2 and other.startswith(word))):
                    break
                length += 1
            length -= length > 1 and words[length - 1] in STOP_WORDS
            # Two letters are often short for an everyday word too, so the classifier decides.
            if length > 1 or words[0] not in common or words[0] in self._initials:
                yield length, column, value
        for column, value, whole in self._long_names.get(words[0][0], ()):
            if _is_short_for(words[: len(whole)], whole, common):
                yield len(whole), column, value

    def _partly_named(self, word: str) -> tuple[str, ...]:
        """ "Price" for unit_price, "shipped" for ship_date, or a header in another language."""
        if self._column_parts and word not in self.row_words:
            for stem in terms(word):
                if stem in self._column_parts:
                    return tuple(self._column_parts[stem])
        for form in (word, word[:-1], word[:-2]) if len(word) > 4 else ():
            field = self.dataset.roles.get(translated_field(form) or "")
            if field and field.kind == "category":
                return (field.name,)
        return ()

    def _respelt(self, word: str) -> str:
        started = (each for each in self._spellings if len(word) > 4 and each.startswith(word))
        meant = closest_spelling(word, self._spellings) or in_full(word, self._spellings)
        return meant or next(started, word)

    def _add_column(self, field: Field) -> None:
        role = self.role_of.get(field.name)
        if role in TAUGHT or field.name in TAUGHT_TIMES or (role and field.kind == "time"):
            return
        translated = [old for old, new in self.dataset.translated.items() if new == field.name]
        headers = phrases(ROLES[role].headers) if role in ROLES else []
        for name in (field.name, spaced(field.name), field.label, *translated, *headers):
            phrase = stems(name)
            # "Resolved by" and "assigned to" are verbs in a question.
            if phrase and phrase[-1] not in ("by", "to", "for"):
                self._columns[phrase] += [field.name] * (field.name not in self._columns[phrase])
        for stem in () if role else set(terms(field.label)) - AFFIXES:
            self._column_parts[stem].append(field.name)

    def _add_synonyms(self) -> None:
        for name, role in ROLES.items():
            for synonym in phrases(role.synonyms) if name in self.dataset.roles else ():
                self._columns.setdefault(stems(synonym), [self.dataset.roles[name].name])

    def _add_values(self, field: Field, mentioned: Mapping[str, list[str]]) -> None:
        role, dataset = self.role_of.get(field.name, ""), self.dataset
        is_user_id = role.startswith("sys_") and self.people
        if field.kind != "category" or role in TAUGHT or is_user_id:
            return
        values = mentioned.get(field.name, dataset.values(field))
        for value in values:
            whole = stems(RANK.sub("", value))
            for phrase in (stems(value), whole, stems(f"{value}s"), ("".join(whole),)):
                self._add_value(phrase, field.name, value)
            if len(whole) > 1 and role != "state":
                self._add_parts(whole, field.name, value)
            if role in SHORTENED:
                self._add_short_forms(whole, field.name, value)
        english = {k: v for k, v in dataset.choices.english(field.name).items() if k in values}
        for value, name in english.items():
            # Where a desk has moved "High" or "Network" to another value, its own label counts.
            phrase, own = stems(RANK.sub("", name)), RANK.sub("", value).lower()
            if field.name not in self.values_called(phrase) and own not in RANKS:
                self._add_value(phrase, field.name, value)
        for value, means in dataset.states.items() if role == "state" else ():
            for name in ["cancelled", "canceled"] if means == "cancelled" else [means or ""]:
                self._add_value(stems(name), field.name, value)
        if role in ("priority", "impact", "urgency"):
            self._add_ranks(field, role, values)

    def _add_ranks(self, field: Field, role: str, values: list[str]) -> None:
        stored = self.dataset.choices.stored_values.get(field.name, {})
        ranks = {m[1]: value for value in values if (m := RANK.match(stored.get(value, value)))}
        if role == "priority" and ranks:  # A P5 is one all the same, if no ticket has it.
            ranks = dict(default_choices("incident", role)) | ranks
        for rank, value in ranks.items():
            for name in phrases(RANK_NAMES) if role == "priority" else [role]:
                self._add_value((name, rank), field.name, value)
            if rank == "3" and role == "priority" and stems(value)[-1:] == ("moderate",):
                self._add_value(("medium",), field.name, value)

    def _add_value(self, phrase: Phrase, column: str, value: str) -> None:
        # "Open" is more than the state of that name.
        if any(word.isalpha() for word in phrase) and phrase != (OPEN.field,):
            found = self._values[phrase].setdefault(column, [])
            found += [value] * (value not in found)

    def _add_parts(self, whole: Phrase, column: str, value: str) -> None:
        for at, word in enumerate(whole):
            if word.isalpha() and len(word) > 1 and word not in STOP_WORDS:
                self._parts[word].append((column, value, whole[at:]))
        if column not in self.people and all(map(str.isalpha, whole)):
            joined = [
                fold_letters(each.replace("-", "")) for each in re.findall(r"\b\w+-\w+", value)
            ]
            for short in ("".join(word[0] for word in whole), *joined):
                self._parts[short].append((column, value, (short,)))

    def _add_short_forms(self, whole: Phrase, column: str, value: str) -> None:
        if len(whole) > 1:
            self._long_names[whole[0][0]].append((column, value, whole))
        for at, word in enumerate(whole):
            if short := compound_initials(word):
                self._initials.add(short)
                self._parts[short].append((column, value, (short, *whole[at + 1 :])))

    def _numbered(self, phrase: Phrase) -> str:
        is_numbered = len(phrase) == 2 and phrase[1].isdigit()
        is_rank = is_numbered and phrase[0] in phrases(RANK_NAMES)
        return next(iter(self._values[phrase])) if is_numbered and not is_rank else ""

    def _is_people(self, name: str) -> bool:
        return self.role_of.get(name, name) in (*PEOPLE, "requested_for", "requested_by")

    def _row_words(self) -> Iterator[str]:
        """In a table of orders, "orders" are the rows."""
        dataset = self.dataset
        if dataset.noun == "row" and len(dataset.frame.columns):
            names = re.findall(r"(?<![^\W\d_])[^\W\d_]{3,}s\b", spaced(PurePath(dataset.name).stem))
            first = spaced(dataset.frame.columns[0]).lower().split()
            yield from stems(" ".join([*names, *first[:-1] * (first[-1:] == ["id"])]))


def _is_short_for(words: Sequence[str], name: Phrase, common: Collection[str]) -> bool:
    """As in "fld svcs". One such word could be chance, but hardly each in turn."""
    return len(words) == len(name) and all(
        word == own or (len(word) > 1 and word not in common and is_cut_from(word, own))
        for word, own in zip(words, name, strict=True)
    )


def vocabulary_of(dataset: Dataset, question: str = "") -> Vocabulary:
    def large_columns() -> list[Field]:
        columns = (field for field in dataset.offered("category") if field.name in dataset.frame)
        return [field for field in columns if len(dataset.values(field)) > MAX_INDEXED_VALUES]

    large = dataset.cached("large columns", large_columns)
    mentioned = {field.name: _sharing_a_word(dataset, field, question) for field in large}
    if any(mentioned.values()):
        return Vocabulary(dataset, mentioned)
    return dataset.cached("vocabulary", lambda: Vocabulary(dataset, mentioned))


def _sharing_a_word(dataset: Dataset, field: Field, question: str) -> list[str]:
    values = dataset.values(field)
    folded = dataset.cached(
        ("folded", field.name),
        lambda: pd.Series(list(map(fold_letters, values)), dtype="string[pyarrow]"),
    )
    # A value is indexed only if it has letters, and a question may have it in either number.
    said = {re.sub("y$", "(?:y|ie)", stem) for stem in stems(question) if stem.isalpha()}
    pattern = rf"(?:^|[^a-z])(?:{'|'.join(said)})(?:e?s)?(?:[^a-z]|$)"
    return [values[at] for at in folded.index[folded.str.contains(pattern)]] if said else []
