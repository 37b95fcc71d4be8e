"""The pieces of a question: its words, and the names, periods and amounts that code has found."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from services.text.period_reader import PeriodMatch
from services.text.tokens import fold_letters

Kind = Literal["word", "name", "period", "amount", "quote"]

_WORD = re.compile(r"[a-z]+n't|\d+(?:\.\d+)?|[^\W\d_]+|[<>]=?|[=%,+&?/≤≥-]|[.!;](?= )|\(")
_SAME = {"&": "and", "!": ".", ";": ".", "(": ".", "≤": "<=", "≥": ">="}


@dataclass(frozen=True)
class Amount:
    """`unit` is a unit of time, "%", "times", "th", "clock" or empty. A range also has `high`."""

    number: float
    unit: str = ""
    high: float | None = None


@dataclass(frozen=True)
class Name:
    """What some words could name. It may be an everyday word all the same, like "new"."""

    values: Mapping[str, list[str]] = field(default_factory=dict)
    """By column."""
    exact: frozenset[str] = frozenset()
    """The columns in which the words are a whole value, and not a part or a misspelling of one."""
    columns: tuple[str, ...] = ()
    """Those that the words name themselves."""


@dataclass(frozen=True)
class Mention:
    kind: Kind
    start: int
    end: int
    words: tuple[str, ...]
    """Folded, and in the singular."""
    name: Name = Name()
    period: PeriodMatch | None = None
    ends: tuple[PeriodMatch, ...] = ()
    """Those of "March to May", which may be one stretch or two periods to compare."""
    amount: Amount | None = None
    is_list: bool = False


def split(text: str) -> list[Mention]:
    return [
        Mention("word", *match.span(), (singular(match[0]),))
        for match in _WORD.finditer(fold_letters(text))
    ]


def stems(text: str) -> tuple[str, ...]:
    """Questions, column names and values are all cut into words in the same way."""
    return tuple(
        singular(word) for word in _WORD.findall(fold_letters(text)) if word not in "-.!;("
    )


@lru_cache(maxsize=20_000)
def singular(word: str) -> str:
    if word.endswith("n't"):
        return "not"
    if len(word) <= 3 or word.endswith(("ss", "us", "is")):
        return _SAME.get(word, word)
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "shes", "ches", "xes", "tuses")):
        return word[:-2]
    return word.removesuffix("s")
