"""The days that a text names, in any of several languages, so that a translation can be checked."""

import re
from datetime import datetime
from functools import cache

from services.text.period_reader import find_periods
from services.text.tokens import fold, words

LOCALES = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "sv", "da")
# Babel has no words for these. "Morgen" is also the morning, as in a greeting.
_RELATIVE = {
    "tomorrow": r"tomorrow|(?<!guten )(?<!heute )(?<!goede )morgen|demain|(?<!esta )(?<!la )mañana"
    r"|domani|amanhã",
    "end of": r"end of (?:the |this |next )?(?:business )?(?:day|week|month)"
    r"|ende de[rs] (?:tages|woche|monats)|fin de (?:la )?(?:journée|semaine)"
    r"|fin(?:al|e) (?:de la|della|da) (?:semana|settimana)",
    "next week": r"next week|nächsten? woche|semaine prochaine|próxima semana|prossima settimana",
}


def unsupported_times(sentence: str, known: str) -> list[str]:
    """The days and periods of `sentence` that `known` does not name."""
    missing = sorted(_days(sentence) - _days(known))
    now = datetime.now()
    given = [it.period for it in find_periods(known, now)]
    for found in (it for it in find_periods(sentence, now) if it.period not in given):
        # The start of its last word will do: "by 5 January" may have been "5 Jan".
        written = sentence[found.start : found.end]
        last = words(written)[-1][:3]
        is_named = _days(written) or _months(written) & _months(known)
        if not is_named and not any(word.startswith(last) for word in words(known)):
            missing.append(written)
    return missing


def weekday_pattern() -> str:
    return rf"(?i)\b(?:{'|'.join(sorted(_weekdays(), key=len, reverse=True))})\b"


def _days(text: str) -> set[str]:
    folded = fold(text)
    relative = {name for name, ways in _RELATIVE.items() if re.search(rf"\b(?:{ways})\b", folded)}
    return relative | {
        _weekdays()[it] for it in re.findall(r"\w+(?:-feira)?", folded) if it in _weekdays()
    }


def _months(text: str) -> set[int]:
    return {_month_names()[word] for word in words(fold(text)) if word in _month_names()}


@cache
def _month_names() -> dict[str, int]:
    from babel.dates import get_month_names

    named = (get_month_names(locale=locale).items() for locale in LOCALES)
    return {fold(name): month for names in named for month, name in names}


@cache
def _weekdays() -> dict[str, str]:
    from babel.dates import get_day_names

    english = get_day_names("wide", locale="en")
    found = {
        fold(name): english[day] for day, name in get_day_names("abbreviated", locale="en").items()
    }
    found |= {"tues": english[1], "weds": english[2], "thurs": english[3]}
    for locale in LOCALES:
        found |= {fold(name): english[day] for day, name in get_day_names(locale=locale).items()}
    return found
