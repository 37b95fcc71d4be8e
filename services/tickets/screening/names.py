"""Finds where a text names people, and says what to write there instead."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from services.text.redaction import name_parts
from services.text.tokens import STOP_WORDS, fold_letters, words
from services.tickets.screening import name_words as known
from services.tickets.screening.findings import Edit, Finding

NEARBY = 60

# Not a part of an address, a file's name or a machine's name.
_WORD = re.compile(
    r"(?<![\w.-])(?<!\w@)[^\W\d_]++(?:(?:['’](?!s\b)|-)[^\W\d_]++)*+(?![\w@]|[.-]\w)"
)
_CAPITALISED = r"(?:O['’]|Ma?c)?[A-ZÀ-ÞĀ-Ž][a-zß-ÿā-ž]{1,20}(?:-[A-ZÀ-Þ][a-zß-ÿ]{1,20})?\b"
_SURNAME = rf" (?:(?:{known.PARTICLES}) ){{0,2}}{_CAPITALISED}"
_INTRODUCTIONS = (
    rf"\b(?:{known.TITLES})\.? ({_CAPITALISED}(?:{_SURNAME})?)",
    rf"\b(?i:{known.OWNERS}) (?:{known.ROLES})(?:,| is)? \(?({_CAPITALISED}(?:{_SURNAME})?)",
    rf"\b(?:colleague|engineer|technician|(?i:sp(?:oke|oken|eak)|talked|checked) (?:to|with)"
    rf"|(?i:approved|reported|raised|confirmed) by|behalf of) ({_CAPITALISED}{_SURNAME})",
    rf"\b({_CAPITALISED}{_SURNAME})(?= (?:{known.SPEECH})\b"
    rf"|(?:, | \()(?:{known.OWNERS}) (?:{known.ROLES})\b)",
)


@dataclass(frozen=True)
class Person:
    name: str
    user_name: str = ""
    is_involved: bool = False
    """On the ticket, or introduced by the text. A last name is then enough."""
    is_caller: bool = False
    stays: bool = False

    @cached_property
    def parts(self) -> list[str]:
        """The given name first, also where the instance writes "Bloggs, Jo"."""
        turned = " ".join(reversed(self.name.partition("(")[0].split(",")))
        return [fold_letters(part) for part in name_parts(turned.replace(".", " "))]

    @property
    def is_human(self) -> bool:
        return bool(self.parts) and known.NOT_PEOPLE.isdisjoint(self.parts)


@dataclass(frozen=True)
class _Mention:
    start: int
    end: int
    person: Person


def introduced_in(text: str) -> list[Person]:
    """Those whom the text itself shows to be people, as in "his manager Jo Bloggs"."""
    names = [match[1] for pattern in _INTRODUCTIONS for match in re.finditer(pattern, text)]
    people = [Person(name, is_involved=True) for name in dict.fromkeys(names)]
    common = STOP_WORDS - known.ALSO_WORDS
    return [each for each in people if each.is_human and common.isdisjoint(each.parts)]


def name_edits(text: str, people: Iterable[Person]) -> Iterator[Edit]:
    found = list(_mentions(text, list(people)))
    # The "van" and the "O" of a name would pass for Dutch and Portuguese.
    in_names = {word for each in found for word in words(fold_letters(text[each.start : each.end]))}
    said = [word for word in words(fold_letters(text)) if word not in in_names]
    one, several, caller = known.stand_ins(said)
    mentions = [each for each in found if not each.person.stays]
    for group in _in_lists(text, mentions):
        start, end = group[0].start, group[-1].end
        stand_in = several if group[1:] else caller if group[0].person.is_caller else one
        start, end, replacement = fitted(text, start, end, stand_in, known.ROLES + "|user|caller")
        for each in group:
            yield Edit(start, end, replacement, Finding("name", text[each.start : each.end]))


def fitted(text: str, start: int, end: int, stand_in: str, nouns: str) -> tuple[int, int, str]:
    """The place and the words that read well. After one of `nouns`, a name can just go."""
    before, after = text[max(0, start - NEARBY) : start], text[end : end + NEARBY]
    if title := re.search(rf"(?:\b(?:{known.TITLES})\.? |@)$", before):
        start, before = start - len(title[0]), before[: title.start()]
    if re.search(r"[\\/]$", before) and not before.endswith(" /"):
        return start, end, "(name)"
    if before.endswith(" (") and after.startswith(")"):
        return start - 2, end + 1, ""
    is_line_start = bool(re.search(r"(?:^|\n)[ \t-]*$", before)) and (
        start < NEARBY or "\n" in before
    )
    if is_line_start and re.match(r"[ ,.]*(?:\r?\n|$)", after):
        return start, end + len(after.split("\n")[0]), ""
    is_owner = bool(re.match(r"['’]s\b", after))
    lead = re.search(rf"(?i)\b(?:{nouns}|{known.GREETINGS})(,? )$", before)
    if lead and lead[1] == " " and not is_owner:
        return start - 1, end, ""
    if lead and lead[1] == ", " and re.match(r"[,.!]", after):
        return start - 2, end + after.startswith(","), ""
    if is_line_start or re.search(r"(?:[.!?]|\d\)) +$", before):
        stand_in = stand_in[0].upper() + stand_in[1:]
    return start, end, stand_in


def _mentions(text: str, people: list[Person]) -> Iterator[_Mention]:
    """Where people share a name, the longest match decides, and then who is listed first."""
    by_part: dict[str, list[Person]] = {}
    for person in people:
        for part in person.parts:
            by_part.setdefault(part, []).append(person)
    logins = {each.user_name.lower(): each for each in reversed(people) if each.user_name}
    found = list(_WORD.finditer(text))
    done = 0
    for at, word in enumerate(found):
        bearers = by_part.get(fold_letters(word[0]).split("-")[0], [])
        if word.start() < done or not bearers:
            continue
        ends = [_end_of_name(text, found[at : at + 6], person) for person in bearers]
        if (end := max(ends)) > word.end():
            person = bearers[ends.index(end)]
        elif lone := [each for each in bearers if _is_name(text, word, each)]:
            person = lone[0]
            # Another last name makes it someone whom the instance does not know.
            more = re.match(_SURNAME, text[end : end + NEARBY])
            if more and Person(more[0]).is_human and not STOP_WORDS & set(words(more[0])):
                end, person = end + more.end(), Person(word[0] + more[0])
        else:
            continue
        done = end
        yield _Mention(word.start(), end, person)
    for login in re.finditer(r"(?<![\w@.-])\w[\w.-]*\w(?![\w@]|[.-]\w)", text):
        owner = logins.get(login[0].lower())
        if owner and login[0].lower() not in by_part and _is_own_login(owner):
            yield _Mention(*login.span(), owner)


def _is_own_login(person: Person) -> bool:
    """An account may be called anything, such as "backup"."""
    login = person.user_name.lower()
    return not login.isalpha() or any(part[:4] in login for part in person.parts)


def _end_of_name(text: str, following: Sequence[re.Match[str]], person: Person) -> int:
    """How far the words are this person's name, in any order, or with an initial."""
    whole = set(words(fold_letters(person.name)))
    left = whole - set(words(fold_letters(following[0][0])))
    end = reached = following[0].end()
    for word in following[1:]:
        parts, gap = set(words(fold_letters(word[0]))), text[reached : word.start()]
        is_initial = len(word[0]) == 1 and word[0].isupper() and word[0] != "I"
        if gap == " " and is_initial and any(part.startswith(word[0].lower()) for part in left):
            return word.end()
        if gap not in (" ", ", ", "\xa0") or not parts <= left:
            break
        left, reached = left - parts, word.end()
        end = reached if parts & set(person.parts) or "'" in fold_letters(word[0]) else end
    return end


def _is_name(text: str, word: re.Match[str], person: Person) -> bool:
    """Whether one word of a person's name means that person here."""
    said, folded = word[0], fold_letters(word[0])
    before = text[max(0, word.start() - NEARBY) : word.start()]
    after = text[word.end() : word.end() + NEARBY]
    if said.isupper() or not set(folded.split("-")) <= set(person.parts):
        return False
    if re.search(rf"\b(?:{known.TITLES})\.? $", before):
        return True
    is_given = folded.split("-")[0] == person.parts[0]
    is_word = folded in known.ALSO_WORDS or folded in STOP_WORDS or not is_given
    last = fold_letters(before[:-1].rpartition(" ")[2].strip()) if before.endswith(" ") else ""
    following = (re.findall(r"^ (\w+)", after) or [""])[0]
    acts = following in known.ACTS or bool(re.fullmatch(r"[a-z]{3,}ed", following))
    if said.islower():
        is_spelt_so = said in person.name.lower() or said.isascii()
        return is_spelt_so and not is_word and (person.is_involved or acts or last in known.TOWARDS)
    if not is_word:
        return True
    if not (is_given or person.is_involved) or last in known.NOT_BEFORE_A_NAME:
        return bool(is_given and re.match(r"['’]s\b", after))
    if re.match(r"['’]s\b|[ ,.]*(?:\r?\n|$)", after) and not re.search(r"[\d>] $", before):
        return is_given or not last[:1].isalpha() or before.split()[-1].islower()
    if not re.search(r"[^\W\d_],? $", before):  # A capital says nothing at the start.
        return acts and not re.search(r"(?:\d|>) $", before)
    is_label = following[:1].isdigit() or following.istitle() or following in ("as", "all")
    return not is_label and (is_given or before.split()[-1].islower())


def _in_lists(text: str, mentions: list[_Mention]) -> list[list[_Mention]]:
    """Colleagues who are named together, as in "Priya and Omar", are replaced together."""
    groups: list[list[_Mention]] = []
    for each in sorted(mentions, key=lambda each: each.start):
        last = groups[-1][-1] if groups else None
        joints = (", ", " and ", " & ", *([", and "] if groups and groups[-1][1:] else []))
        is_joined = last and text[last.end : each.start] in joints
        if last and is_joined and not (last.person.is_caller or each.person.is_caller):
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups
