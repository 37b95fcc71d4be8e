"""Which language a text is in, and which one it names."""

from functools import cache
from itertools import pairwise
from typing import Any

from services.text.calendar_words import LOCALES
from services.text.tokens import fold_letters, words

ENGLISH = "en"
CODES = tuple(dict.fromkeys(locale.partition("_")[0] for locale in LOCALES))
SHORT_WISH = 5
_IN = ("in", "into", "auf", "ins", "en", "em", "al")
MIN_LEAD = 10
"""In log odds. A line of jargon is a little like many languages, and counts as English."""


def language_of(text: str) -> str:
    ranked = _identifier().rank(text)
    scores = {"nb" if code == "no" else code: score for code, score in ranked}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] - scores[ENGLISH] >= MIN_LEAD else ENGLISH


@cache
def _identifier() -> Any:
    """A new one with only these languages, as one that is told to keep to them holds on to all."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    full = LanguageIdentifier.from_model_file(MODEL_FILE)
    full.set_languages([code for code in full.labels if code in (*CODES, "no")])
    model = (full.nb_ptc, full.nb_pc, full.nb_classes, full.tk_nextmove, full.tk_output)
    return LanguageIdentifier(*model, tk_row=full.tk_row)


def language_asked_for(wish: str) -> str | None:
    """One that ends a short wish, or follows "in". In a longer one it may be a keyboard's."""
    said = words(fold_letters(wish))
    for before, word in reversed(list(pairwise(["", *said]))):
        is_asked = before in _IN or (len(said) <= SHORT_WISH and word == said[-1])
        if is_asked and word in _names():
            return _names()[word]
    return None


def english_name(code: str) -> str:
    from babel import Locale

    return str(Locale(ENGLISH).languages[code])


@cache
def _names() -> dict[str, str]:
    from babel import Locale

    speakers = [Locale(each) for each in ("en", "de", "fr", "es", "it", "pt", "nl")]
    return {fold_letters(it.languages[code]): code for it in speakers for code in CODES}
