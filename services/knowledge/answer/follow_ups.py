"""Requests that lean on the one before: revisions, and questions that cannot stand alone."""

import re
from typing import Literal

from services.knowledge.codes import codes_in, is_about_another
from services.knowledge.events import Form
from services.text.tokens import terms

_SHORTER = frozenset(
    terms("shorter shorten short brief briefer briefly concise condense summarise summarize trim")
)
_TONE = frozenset(
    terms(
        "formal informal friendly friendlier polite casual simple simpler simplify plain clearer "
        "longer warmer professional technical tone rewrite rephrase reword"
    )
)
_EDITING = frozenset(
    terms(
        "make keep put turn give say write draft answer reply email text version bit little much "
        "more less even still again instead now long way cut down customer caller user thanks"
    )
)
_RESTYLE = re.compile(
    r"(?:make (?:it|this|that|the (?:e-?mail|answer)) (?:sound|more|less)"
    r"|(?:rewrite|rephrase|reword) (?:it|this|that))\b",
    re.I,
)
_ELLIPSIS = re.compile(r"(?:(?:and|but|so) )?(?:what|how) about |(?:and|but|same for) ", re.I)
_POINTS_BACK = re.compile(
    r"\b(?:[Ii]ts?|[Tt]hey|them|their|[Tt]his|these|those"
    r"|one(?=\W*$)|(?<!is )(?<!are )there(?=\W*$))\b"
    r"|\b(?:[Ii]f|[Ii]s|[Dd]oes|do|[Ww]ill|for|after|about|of|with) that\b"
    r"|\bthat(?=\W*$)|^That\b|^[Ww]hat if\b"
)
_GENERAL = frozenset(terms("error code long many much often else still not fix"))
_CONTEXT = re.compile(r"(.*) \(about: (.*)\)", re.S)
_LONGEST_CONTEXT = 30


def revision_of(
    subject: str, text: str, form: Form | None
) -> Literal["", "form", "shorter", "wording"]:
    """What the request asks to change in the last answer, if that is all that it asks."""
    if re.match(r"(?:how|what|where|when|why|who|which)\b(?! about)", subject, re.I) and not form:
        return ""
    asked = set(terms(subject))
    if asked - _SHORTER - _TONE - _EDITING and not _RESTYLE.match(subject):
        return ""
    if asked & _SHORTER or re.search(r"too long|cut (?:it|this|that) down", text, re.I):
        return "shorter"
    if asked & _TONE or _RESTYLE.match(subject):
        return "wording"
    return "form" if form else ""


def standing_alone(question: str, earlier: str) -> str:
    """The question, completed from the earlier one if it points back to it."""
    if not earlier:
        return question
    if ellipsis := _ELLIPSIS.match(question):
        question = question[ellipsis.end() :]
        if swapped := _swapped_in(question.rstrip("?. "), earlier):
            return swapped
    if not ellipsis and not _points_back(question):
        return question
    own, context = split_context(earlier)
    words = [word.strip("?.,!") for word in (context or own).split()]
    subject = [word for word in words if terms(word) and not _is_replaced(word, question)]
    return f"{question} (about: {' '.join(subject[:_LONGEST_CONTEXT])})" if subject else question


def _points_back(question: str) -> bool:
    """In "My laptop fan is loud, how do I fix it?" the pronoun has its own noun before it."""
    pointer = _POINTS_BACK.search(question)
    if pointer is None:
        return not terms(question)
    before = set(terms(question[: pointer.start()])) - _GENERAL
    return len(before) < 2 and len(terms(question)) <= 6


def _swapped_in(scrap: str, earlier: str) -> str:
    """The earlier question with another code ("and E22?") or another ending ("on a Mac?")."""
    words = scrap.split()
    if not words or len(words) > 4:
        return ""
    if len(set(terms(" ".join(words[:-1]))) - _GENERAL) == 0:
        for old in re.findall(r"[\w#-]+", earlier):
            if _is_replaced(old, words[-1]):
                return earlier.replace(old, words[-1])
    start, preposition, _ = earlier.rpartition(f" {words[0]} ")
    if preposition and words[0] in ("on", "in", "for", "from", "with", "at"):
        return f"{start} {scrap}?"
    return ""


def _is_replaced(old: str, question: str) -> bool:
    """Whether the question brings a code or number that takes the place of `old`."""
    if old.isdecimal():
        return bool(re.search(rf"\b(?!{old}\b)\d{{{len(old)}}}\b", question))
    return is_about_another(old, codes_in(question))


def split_context(question: str) -> tuple[str, str]:
    """What was asked, and the subject that was added to it."""
    both = _CONTEXT.fullmatch(question)
    return (both[1], both[2]) if both else (question, "")
