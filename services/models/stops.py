"""End a streamed reply at a stop string."""

from collections.abc import Sequence

from services.models.exchange import Ending, Reply


def first_stop(text: str, stops: Sequence[str]) -> tuple[int, str | None]:
    """Where the first stop string starts, or else where one might be starting."""
    if found := [(text.index(stop), stop) for stop in stops if stop in text]:
        return min(found)
    begun = (n for stop in stops for n in range(1, len(stop)) if text.endswith(stop[:n]))
    return len(text) - max(begun, default=0), None


def until_stop(reply: Reply, stops: Sequence[str]) -> Reply:
    """The text before the first stop string. The rest is read too, for the token counts."""
    held, stop = "", None
    for piece in reply:
        if isinstance(piece, Ending):
            if held and stop is None:
                yield held
            yield piece
        elif stop is None:
            held += piece
            end, stop = first_stop(held, stops)
            if end:
                yield held[:end]
                held = held[end:]
