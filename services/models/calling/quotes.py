"""Quotations of the user's words. The model shows where one starts and ends, and code copies it."""

import re

from rapidfuzz import fuzz

from services.models.calling.syntax import ELLIPSIS

MIN_SIMILARITY = 85
FIRST_PIECES, LAST_PIECES = 300, 100
# A long quotation is written as its head and its tail, if that skips enough to gain by it.
HEAD_PIECES, TAIL_PIECES, MIN_SKIPPED_PIECES = 8, 3, 8

# Punctuation is a piece of its own, so that a quotation can start after it and end before it.
_PIECE = re.compile(r"""\s*(?:[^\s"'(\[,.;:!?)\]]+(?:['.,:]+[^\s"'(\[,.;:!?)\]]+)*|\S)""")
# These would end a string or escape in it. One sign stands for one, so that places are kept.
_HARMLESS = str.maketrans({'"': "'", "\u201c": "'", "\u201d": "'", "\\": "/"})


def as_shown(text: str) -> str:
    """The text as the model sees it: on one line, and safe between quotation marks."""
    return "".join(piece for piece, _, _ in _pieces(text))


def pieces_read(text: str) -> list[str]:
    """The words and signs that the model reads, each with the space before it.

    Of a long text it reads the two ends. A quotation across the gap is still copied whole.
    """
    pieces = [piece for piece, _, _ in _pieces(text)]
    if len(pieces) <= FIRST_PIECES + LAST_PIECES:
        return pieces
    return [*pieces[:FIRST_PIECES], ELLIPSIS, *pieces[-LAST_PIECES:]]


def is_read_whole(text: str) -> bool:
    return len(_pieces(text)) <= FIRST_PIECES + LAST_PIECES


def abridged(quotation: str) -> str:
    """A quotation as the model is to write it."""
    pieces = pieces_read(quotation)
    if len(pieces) < HEAD_PIECES + MIN_SKIPPED_PIECES + TAIL_PIECES:
        return "".join(pieces)
    return f"{''.join(pieces[:HEAD_PIECES])}{ELLIPSIS} {''.join(pieces[-TAIL_PIECES:]).lstrip()}"


def original(quotation: str, text: str) -> str | None:
    """The stretch of `text` that is meant, just as it was typed. None if there is none."""
    found = _pieces(text)
    shown = "".join(piece for piece, _, _ in found)
    span = _span(as_shown(quotation), shown)
    if span is None:
        return None
    covered, at = [], 0
    for piece, start, end in found:
        if at + piece.startswith(" ") < span[1] and at + len(piece) > span[0]:
            covered.append((start, end))
        at += len(piece)
    return text[covered[0][0] : covered[-1][1]] if covered else None


def _span(quotation: str, shown: str) -> tuple[int, int] | None:
    if whole := _exact(quotation, shown):
        return whole
    head, cut, tail = quotation.rpartition(f"{ELLIPSIS} ")
    if not cut:
        return _close(quotation, shown)
    start = _exact(head, shown) or _close(head, shown)
    end = start and (_exact(tail, shown, start[1]) or _close(tail, shown, start[1]))
    return (start[0], end[1]) if start and end else None


def _exact(words: str, shown: str, start: int = 0) -> tuple[int, int] | None:
    found = re.compile(rf"(?<!\w){re.escape(words)}(?!\w)").search(shown, start)
    return found.span() if found and words else None


def _close(words: str, shown: str, start: int = 0) -> tuple[int, int] | None:
    """A model that no grammar holds mends spelling and case as it copies."""
    rest = "".join(sign.lower()[0] for sign in shown[start:])
    if not words or len(words) * MIN_SIMILARITY > len(rest) * 100:
        return None
    match = fuzz.partial_ratio_alignment(words.lower(), rest, score_cutoff=MIN_SIMILARITY)
    return (start + match.dest_start, start + match.dest_end) if match else None


def _pieces(text: str) -> list[tuple[str, int, int]]:
    """Each piece as it is shown, and where it stands in the text."""
    printable = "".join(sign if sign.isprintable() else " " for sign in text.translate(_HARMLESS))
    found = []
    for place, match in enumerate(_PIECE.finditer(printable.rstrip())):
        word = match[0].lstrip()
        spaced = place > 0 and word != match[0]
        found.append((" " * spaced + word, match.end() - len(word), match.end()))
    return found
