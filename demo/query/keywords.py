"""Turns the words of a `123TEXTQUERY321` term into an FTS5 expression."""

import re

_PIECE = re.compile(r'"[^"]*"|[^\s"]+')
_WORD = re.compile(r"[^\W_]+")
_STOP_WORD = re.compile(
    "a|an|and|are|as|at|be|by|for|from|how|i|in|is|it|not|of|on|or|that|the|this|to|was|what|with"
)


def match_expression(text: str, any_word: bool = False) -> str:
    """Words are all needed, unless upper-case OR or NOT says otherwise. Empty if none counts."""
    groups: list[list[str]] = []
    excluded: list[str] = []
    operator = ""
    for piece in _PIECE.findall(text):
        if piece in ("AND", "OR", "NOT"):
            operator = piece
            continue
        words = " ".join(_WORD.findall(piece))
        if words and not _STOP_WORD.fullmatch(words.lower()):
            phrase = f'"{words}"' + ("*" if piece.endswith("*") else "")
            if operator == "NOT":
                excluded.append(phrase)
            elif groups and (any_word or operator == "OR"):
                groups[-1].append(phrase)
            else:
                groups.append([phrase])
        operator = ""
    needed = " AND ".join(f"({' OR '.join(group)})" for group in groups)
    return f"({needed}) NOT ({' OR '.join(excluded)})" if needed and excluded else needed
