"""Questions, column names and values are all cut into words in the same way."""

import re
from dataclasses import dataclass

from services.text.tokens import fold_letters

_WORD = re.compile(
    r"[a-z]+n't|\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|(?:(?<=\s)-)?\d+(?:\.\d+)?|[^\W\d_]+"
    r"|[<>!]=|[<>=%,+&#≤≥]"
)
_NOT_PLURAL = {"times", "series", "does", "news", "ours", "always", "perhaps", "across", "ones"}
_NOT_PLURAL |= {"mins"}  # Minutes, while "min" is the minimum.


@dataclass(frozen=True)
class Word:
    text: str
    stem: str
    start: int
    end: int


def split(text: str) -> list[Word]:
    words = []
    for match in _WORD.finditer(fold_letters(text)):
        word = "not" if match[0].endswith("n't") else match[0]
        words.append(Word(word, singular(word), *match.span()))
    return words


def stems(text: str) -> tuple[str, ...]:
    return tuple(word.stem for word in split(text))


def singular(word: str) -> str:
    if len(word) <= 3 or word in _NOT_PLURAL or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "shes", "ches", "xes", "tuses")):
        return word[:-2]
    return word.removesuffix("s")


def is_slip_of(typed: str, word: str) -> bool:
    """A missing, doubled or swapped letter. A changed one too often makes another real word."""
    if typed[0] != word[0]:
        return False
    for at in range(1, len(word)):
        swapped = word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
        if typed in (word[:at] + word[at + 1 :], word[:at] + word[at] + word[at:], swapped):
            return True
    return False
