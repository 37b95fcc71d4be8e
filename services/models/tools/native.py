"""Offer tools in the provider's own way, and catch the calls that come back as text."""

from dataclasses import replace

from services.models.errors import BadReply
from services.models.exchange import Ask, Ending, Reply, Request
from services.models.tools import written
from services.models.tools.checking import UNREADABLE, UnusableCall, checked

CUT_OFF_CALL = "The model's reply was cut off in the middle of a tool call, so nothing was run."


def reply_with_tools(ask: Ask, request: Request) -> Reply:
    held = ""
    for piece in ask(request):
        if isinstance(piece, Ending):
            yield from _settle(held, piece, request)
        else:
            held += piece
            if length := written.safe_length(held):
                yield held[:length]
                held = held[length:]


def _settle(held: str, ending: Ending, request: Request) -> Reply:
    """Decide whether the text that was held back is a call or part of the answer."""
    found = written.calls_in(held)
    calls = [call for call in found if not written.is_quoted(call, request.messages)]
    answers = [call for call in calls if call.name.lower() == written.FINAL_ANSWER]
    calls = [call for call in calls if call not in answers]
    broken = not found and written.is_broken_call(held, request.messages)
    if ending.cut_off and (ending.calls or calls or broken):
        raise BadReply(CUT_OFF_CALL)
    if ending.calls:
        if unreadable := [call for call in ending.calls if not isinstance(call.arguments, dict)]:
            raise UnusableCall(UNREADABLE, f"{unreadable[0].name} {unreadable[0].arguments}")
    elif broken:
        raise UnusableCall(UNREADABLE, held)
    elif calls:
        ending = replace(ending, calls=[checked(call, request.tools, held) for call in calls])
    elif text := str(answers[0].arguments) if answers else written.without_end_marks(held):
        yield text
    yield ending
