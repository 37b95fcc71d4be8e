"""Priorities and people, as a request names them."""

import re

from services.text.numbers import with_digits
from services.text.record_numbers import RECORD_NUMBER

TICKET = r"(?:ticket|incident|case|record|problem|change|request)"
PERSON = (
    r"[A-ZÀ-Þ][a-zà-ÿ][\w'\u2019-]*(?: (?:(?:van|von|de|der|da|al) )*[A-ZÀ-Þ][\w'\u2019-]+){0,2}"
)

_LEVELS = {
    "critical": "1",
    "high": "2",
    "moderate": "3",
    "medium": "3",
    "low": "4",
    "planning": "5",
}
_LEVEL = rf"(?:[1-5]|{'|'.join(_LEVELS)})"
PRIORITY = re.compile(
    rf"\b(?:p[1-5]s?|(?:priority|prio|severity|sev)(?: of \S+)?(?: from p?{_LEVEL})?"
    rf"(?: to| of| is|:)?[ -]?p?{_LEVEL}(?:(?:,| or| and) p?[1-5])*"
    rf"|{_LEVEL}[ -](?:priority|prio)|critical)\b",
    re.I,
)


def priorities(text: str) -> list[str]:
    """The priorities that the text names, from "1" to "5"."""
    phrases = PRIORITY.findall(with_digits(RECORD_NUMBER.sub("it", text)))
    return list(dict.fromkeys(level for phrase in phrases for level in levels(phrase)))


def levels(text: str) -> list[str]:
    """Reads "P2", "2 - High" and "high" alike."""
    return [_LEVELS.get(word, word) for word in re.findall(_LEVEL, text.lower())]
