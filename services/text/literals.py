"""The parts of a sentence that must be exact: numbers, codes, commands, names and links."""

import re

from services.text.numbers import NUMBER_WORDS, with_digits
from services.text.sentences import LIST_MARK
from services.text.tokens import STOP_WORDS, fold, terms

_UNITS = (
    "second|sec|minute|min|hour|day|week|month|year|percent|%|[kmgt]b|hundred|thousand|[mb]illion"
)
_QUANTITY = re.compile(
    rf"(?<![\w.,])([$\u20ac\u00a3]?)(\d+(?:[.,:]\d+)*|(?:{'|'.join(NUMBER_WORDS)})\b)"
    rf"(?:[ -]?(?:business |working )?({_UNITS})s?(?!\w))?"
)
_PLAIN_NUMBER = re.compile(
    rf"[$\u20ac\u00a3#]?\d+(?:[.,:]\d+)*(?:[-\u2013]\d+)?(?:-?(?:{_UNITS})s?|-[a-z]+)?",
    re.I,
)
_TECHNICAL = re.compile(r"\d|[\\@_=|$%]|^(?:--?|/)\w|://|\w\w\.\w\w|/.*/")
_COMMAND = re.compile(r"\b(?:[Rr]un|[Ee]xecute|sudo|command:?) ([a-z][\w-]+)")
_SUBJECT_VERB = re.compile(r"(?:'s)?(?: (?:was|will|(?!this|its|as\b)[a-z]+(?<!s)s(?= ))\b|\W*$)")
_OPENERS = STOP_WORDS | {
    "yes",
    "no",
    "not",
    "thanks",
    "hello",
    "hi",
    "dear",
    "regards",
    "sincerely",
}
_MAGNITUDES = ("hun", "tho", "mil", "bil")  # Units are compared by their first three letters.
_EDGES = "\"'\u201c\u201d\u2018\u2019()[]{}<>*`,;:!?"


def unsupported_figures(text: str, known: str) -> list[str]:
    """The numbers, links and paths of a retelling that `known` lacks.

    It may be in another language and reword its units, so a code is judged by its digits.
    """
    have = _figures(known) | _figures(with_digits(known))
    places = [word.strip(_EDGES + ".") for word in text.split() if "://" in word or "\\" in word]
    return [*sorted(_figures(text) - have), *(each for each in places if each not in known)]


def unsupported_commands(text: str, known: str) -> list[str]:
    exact = " ".join(known.split())
    spans = (" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text))
    return [each for each in spans if not _occurs(each, exact)]


def _figures(text: str) -> set[str]:
    """A version is one figure, and so is 1,000."""
    plain = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    found = re.findall(r"\d+(?:[.,]\d+)*", plain)
    return {each.replace(",", ".").lstrip("0") or "0" for each in found}


def unsupported_literals(sentence: str, known: str) -> list[str]:
    """The literals of `sentence` that `known` does not contain."""
    known = "\n".join(
        LIST_MARK.sub("", line, 1) if LIST_MARK.match(line) else line for line in known.split("\n")
    )
    exact = " ".join(known.split())
    missing = [each for each in _exact_literals(sentence) if not _occurs(each, exact)]
    known_terms = set(terms(known))
    missing += [name for name in _names(sentence) if not _is_named(name, known, known_terms)]
    quantities = _quantities(known)
    for currency, number, unit in _quantities(sentence, pronoun="one"):
        if not any(
            number == other[1]
            and currency in ("", other[0])
            and (unit == other[2] or (not unit and other[2] not in _MAGNITUDES))
            for other in quantities
        ):
            missing.append(f"{currency}{number} {unit}".strip())
    return missing


def _exact_literals(sentence: str) -> list[str]:
    found = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", sentence)]
    found += [word for word in _COMMAND.findall(sentence) if word not in STOP_WORDS]
    for word in sentence.split():
        word = re.sub(r"['\u2019]s$", "", word.rstrip(_EDGES + ".").lstrip(_EDGES))
        if _TECHNICAL.search(word) and not _PLAIN_NUMBER.fullmatch(word):
            found.append(word)
    return found


def _occurs(literal: str, text: str) -> bool:
    """Whole, and in the same case: `-r` is not `-R`, and `10.0.0.1` is not `10.0.0.12`."""
    return bool(re.search(rf"(?<![\w-]){re.escape(literal)}(?!\w|[.-]\w)", text))


def _names(sentence: str) -> list[str]:
    """Capitalised words. The first of a sentence counts only where it reads as the subject."""
    names = []
    for match in re.finditer(r"(?<![\w'\u2019])[^\W\d_]+(?![\w])", sentence):
        word = match[0]
        if word == word.lower() or word == "I" or (len(word) > 1 and fold(word) in _OPENERS):
            continue
        is_first = not re.search(
            r"[^\s\"'*(#:.!?]\W*$", re.split(r":\**\s", sentence[: match.start()])[-1]
        )
        if (
            not is_first
            or word[1:] != word[1:].lower()
            or _SUBJECT_VERB.match(sentence, match.end())
        ):
            names.append(word)
    return names


def _is_named(name: str, known: str, known_terms: set[str]) -> bool:
    if len(name) == 1:
        return bool(re.search(rf"\b{name}\b", known))
    return set(terms(name)) <= known_terms


def _quantities(text: str, pronoun: str = "") -> set[tuple[str, str, str]]:
    """Currency, number and unit. A `pronoun` is a number only if a unit follows it."""
    return {
        (
            currency,
            with_digits(re.sub(r",(?=\d{3})", "", number)),
            unit.replace("percent", "%")[:3],
        )
        for currency, number, unit in _QUANTITY.findall(fold(text))
        if unit or number != pronoun
    }
