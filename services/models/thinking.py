"""Drop the reasoning that some models write ahead of their reply."""

from services.models.exchange import Ending, Reply

OPENING, CLOSING = "<think>", "</think>"


def without_thinking(reply: Reply) -> Reply:
    """It is no part of the answer, and a tool call that is drafted in it must not be run."""
    held, answering = "", False
    for piece in reply:
        if isinstance(piece, Ending):
            if held and not held.lstrip().startswith(OPENING):
                yield held
            yield piece
        elif answering:
            yield piece
        else:
            held += piece
            start = held.lstrip()
            if start.startswith(OPENING):
                answer = start.partition(CLOSING)[2].lstrip()
            else:
                answer = "" if OPENING.startswith(start) else held
            if answer:
                held, answering = "", True
                yield answer
