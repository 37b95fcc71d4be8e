"""Puts a question's dates and numbers into plain English, which is all that their readers know."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from services.text.dates import MONTH, WEEKDAY
from services.text.tokens import closest_spelling, fold_letters

Rewording = str | Callable[[re.Match[str]], str]

LOCALES = ("de", "fr", "es", "it", "pt")
# A ~ marks a word that may stand after its noun, as in "le mois dernier".
ENGLISH = {
    "minutes": "mins minuten minutos minuti",
    "hours": "hr hrs stunde stunden std heure heures hora horas ora ore",
    "day": "tag tage tagen tages jour jours dia dias giorno giorni",
    "week": "wk wks woche wochen semaine semaines semana semanas settimana settimane",
    "month": "mo mos mth mths mnth monat monate monaten monats mois mes meses mese mesi",
    "quarter": "qtr quartal quartale quartalen quartals trimestre trimestres trimestri",
    "year": "yr yrs jahr jahre jahren jahres annee annees ans ano anos anno anni",
    "last": "lst letzte letzten letzter letztes letztem vergangene vergangenen vergangener "
    "vergangenes vorige vorigen voriges ultimo ultima ultimos ultimas ultimi ultime",
    "~last": "dernier derniere derniers dernieres passe passee pasado pasada pasados scorso "
    "scorsa scorsi passado passada",
    "previous": "prev",
    "next": "nxt nachste nachsten nachster nachstes kommende kommenden",
    "~next": "prochain prochaine prochains prochaines proximo proxima proximos proximas prossimo "
    "prossima prossimi prossime",
    "this": "diese diesen dieser dieses diesem laufende laufenden laufender "
    "ce cet cette este esta neste nesta deste "
    "desta questo questa quest",
    "today": "2day tonight eod heute aujourd hoy oggi hoje",
    "yesterday": "yday yest gestern hier ayer ieri ontem",
    "tomorrow": "tmrw tmr tmrrw demain domani amanha",
    "last night": "overnight",
    "last week": "vorwoche",
    "last month": "vormonat",
    "since": "seit depuis desde dal dall",
    "a": "ein eine einer einem einen un une una um uma",
    "2": "zwei deux dos dois duas",
    "3": "drei trois tres tre",
    "4": "vier quatre cuatro quattro quatro",
    "5": "funf cinq cinco cinque",
    "6": "sechs seis sei",
    "7": "sieben siete sette sete",
    "8": "acht huit ocho otto oito",
    "10": "zehn dix diez dieci dez",
    "12": "zwolf douze doce dodici doze",
    "15": "quinze quince quindici",
    "30": "dreißig trente treinta trenta trinta",
    "2 times": "twice zweimal",
    "3 times": "thrice dreimal",
    "1 times": "once einmal",
    "times": "mal fois veces volte vezes",
}
OFTEN_MISTYPED = (
    "last past this next week weeks month months quarter year days hour hours today yesterday "
    "tomorrow previous january february august september october november december"
)
SHORT_UNITS = {"h": "hours", "d": "days", "w": "weeks"}
_UNIT = r"(?:minute|hour|day|week|fortnight|month|quarter|year)s?\b"
_SINCE_THE_START = (
    r"\bsince (?:begin|anfang|debut|principios?|inicio|inizio)"
    r"(?: (?:of(?: the)?|de|des|der|del|dell|di|do|da))?(?: l.|'| la | )"
)
_PHRASES: dict[re.Pattern[str], Rewording] = {
    re.compile(r"today.hui"): "today",
    re.compile(rf"\bthis'?\s?({_UNIT})(?:-ci)?"): r"this \1",
    re.compile(rf"\bthe ({_UNIT}) so far\b"): r"this \1",
    re.compile(rf"\b(?:this|next) (?={MONTH})|\bnext (?={WEEKDAY})"): "",
    re.compile(r"\b(?:this|next) week-?end\b"): "this saturday to this sunday",
    re.compile(r"\b(?:the past|last) week-?end\b"): "last weekend",
    re.compile(r"(?<!guten )(?<!today )\bmorgen\b|(?<!this )(?<!la )\bmanana\b"): "tomorrow",
    re.compile(r"\b(?:this manana|this matin|today morgen)\b"): "this morning",
    re.compile(r"\b(\d+) ?([hdw])\b"): lambda m: f"{m[1]} {SHORT_UNITS[m[2]]}",
    re.compile(rf"\b(\d+)-?({_UNIT})"): r"\1 \2",
    re.compile(rf"\b(\d+) ~(\w+) ({_UNIT})"): r"\2 \1 \3",
    re.compile(rf"\b((?:\d+ )?{_UNIT}) ~(\w+)"): r"\2 \1",
    re.compile(rf"\b({_UNIT}) (?:en cours|en curso|actual|corrente)\b"): r"this \1",
    re.compile(rf"\b({_UNIT}) que (?:viene|vem)\b"): r"next \1",
    re.compile(r"~(\w+)"): r"\1",
    re.compile(
        r"\b(?:(?:a few|some|several) weeks? (?:ago|back)|vor (?:a paar|einigen) week"
        r"|il y a quelques week|hace unas week|recently|lately)\b"
    ): "the last 3 months",
    re.compile(rf"\bvorletzte[nrsm]? ({_UNIT})"): r"2 \1 ago",
    re.compile(rf"\b(?:vor|il y a|hace|ha) (?:etwa |environ |un[ao]s )?(\w+ {_UNIT})"): r"\1 ago",
    re.compile(rf"\b(\w+ {_UNIT}) (?:or so )?(?:fa|back|ago)\b"): r"\1 ago",
    re.compile(rf"\bgoing back (\w+ {_UNIT})"): r"the last \1",
    re.compile(r"\bsince (?:dem|der|le|la|el|il|o) "): "since ",
    re.compile(rf"{_SINCE_THE_START}({_UNIT})"): r"this \1",
    re.compile(rf"{_SINCE_THE_START}(?={MONTH})"): "since ",
    re.compile(r"\bsince jahres(?:beginn|anfang)"): "this year",
    re.compile(r"\b(\d\d?)(?:\.|er| de) (?=[a-z]{3})"): r"\1 ",
    re.compile(rf"\b(last|past|next) couple(?: of)? ({_UNIT})"): r"\1 2 \2",
    re.compile(rf"\b(last|past|next) few ({_UNIT})"): r"\1 3 \2",
    re.compile(rf"\b(?:the )?(?:last|past) (?:full|whole|complete|calendar) ({_UNIT})"): r"last \1",
    re.compile(r"\b(last|past) half[ -](?:a )?year\b"): "last 6 months",
    re.compile(r"\b(?:the )?end of (?:the )?(?:day|play|shift|business)\b"): "today",
    re.compile(r"\b(?:the )?end of (?:the )?(week|month|quarter|year)\b(?! [be])"): r"this \1",
    re.compile(r"\bthe last (?=(?:week|month|quarter) (?:before|\(?calendar)\b)"): "last ",
    re.compile(r"\b(?:upper|top|third) quartile\b"): "75th",
    re.compile(r"\b(?:lower|bottom|first) quartile\b"): "25th",
    re.compile(r"\bhalf an? (hour|day)\b"): r"0.5 \1",
    re.compile(r"\ban? (hour|day) and a half\b"): r"1.5 \1",
}


class PlainText:
    """`text` is the question, folded and reworded. `origin` leads back to what was typed."""

    def __init__(self, question: str) -> None:
        self.text = fold_letters(question)
        self._spans = [(at, at + 1) for at in range(len(question))]
        self._rewrite(re.compile(r"[^\W\d_]+"), lambda m: _in_english(question[slice(*m.span())]))
        for pattern, replacement in _PHRASES.items():
            self._rewrite(pattern, replacement)

    def origin(self, start: int, end: int) -> tuple[int, int]:
        return self._spans[start][0], self._spans[end - 1][1]

    def _rewrite(self, pattern: re.Pattern[str], new: Rewording) -> None:
        for match in reversed(list(pattern.finditer(self.text))):
            written = match.expand(new) if isinstance(new, str) else new(match)
            if written != match[0]:
                start, end = match.span()
                self._spans[start:end] = [self.origin(start, end)] * len(written)
                self.text = self.text[:start] + written + self.text[end:]


@lru_cache(maxsize=20_000)
def _in_english(typed: str) -> str:
    word = fold_letters(typed)
    # With its accents: "março" is a month, and Marco a person.
    known = _calendar().get(typed.lower()) or _words().get(word)
    if not known and (plural := re.fullmatch(r"(\w\w+[^s])s", word)):  # Or a possessive
        unit = _words().get(plural[1])
        known = f"{unit}s" if unit in ("week", "month", "quarter", "year") else None
    return known or closest_spelling(word, OFTEN_MISTYPED.split()) or word


@cache
def _words() -> dict[str, str]:
    return {word: english for english, words in ENGLISH.items() for word in words.split()}


@cache
def _calendar() -> dict[str, str]:
    from babel.dates import get_day_names, get_month_names

    return {
        name.lower().removesuffix("-feira"): names(locale="en")[number].lower()
        for names in (get_day_names, get_month_names)
        for locale in LOCALES
        for number, name in names(locale=locale).items()
    }
