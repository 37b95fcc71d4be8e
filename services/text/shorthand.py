"""The usual ways to shorten a word: by dropping letters, or to the initials of its halves."""

import re
from collections.abc import Iterable

from rapidfuzz.distance import LCSseq

MIN_CONSONANTS = 4
"""Three are mostly an acronym of their own: MDM is not "medium"."""
MIN_KEPT = 2 / 3

_VOWEL = re.compile("[aeiou]")
_CONSONANT = "[b-df-hj-np-tv-xz]"
# A first vowel would give words such as "it" and "id".
_FIRST_HALF = rf"(?P<first>{_CONSONANT})[a-z]{{2,4}}(?<!^..[aeiou])"
_SECOND_HALF = rf"(?=[a-z]{{4}})(?P<second>{_CONSONANT})[aeiou]{{1,2}}{_CONSONANT}{{1,3}}e?"
_COMPOUND = re.compile(_FIRST_HALF + _SECOND_HALF)


def is_cut_from(short: str, word: str) -> bool:
    """It has the word's first letter, and some or all of the others in their order."""
    return word.startswith(short[0]) and LCSseq.similarity(short, word) == len(short)


def in_full(word: str, known: Iterable[str]) -> str | None:
    """The known word that has lost its vowels, and perhaps a consonant, as in "prntr"."""
    if len(word) < MIN_CONSONANTS or not word.isascii() or _VOWEL.search(word, 1):
        return None
    kept = {
        each: len(word) / len(each[0] + _VOWEL.sub("", each[1:]))
        for each in known
        if each != word and is_cut_from(word, each)
    }
    best = max(kept, key=kept.__getitem__, default=None)
    return best if best and kept[best] >= MIN_KEPT else None


def compound_initials(word: str) -> str | None:
    """ "fw" for firewall. A compound is known by its shape: a short word, then one syllable."""
    halves = _COMPOUND.fullmatch(word)
    return halves["first"] + halves["second"] if halves else None
