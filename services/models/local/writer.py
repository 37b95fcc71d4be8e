"""Write one reply with a local model: a choice, an object, a tool call or free text."""

import json
from collections.abc import Callable

from services.models.exchange import Call, Ending, Request
from services.models.local.draft import Draft, OutOfTokens
from services.models.local.fill import fill_object
from services.models.local.grammar import as_json
from services.models.local.prompt import CALL_TAG, Template
from services.models.stops import first_stop

Send = Callable[[str], None]


def write_reply(draft: Draft, request: Request, template: Template, send: Send) -> Ending:
    try:
        if request.options and request.weighed:
            weights = draft.weigh(request.options)
            send(max(weights, key=weights.__getitem__))
            return Ending(weights=weights)
        if request.options:
            send(draft.pick(request.options))
        elif request.schema is not None:
            fill_object(draft, request.schema)
            send(draft.text)
        elif request.must_call:
            return Ending(calls=[_write_call(draft, request, template)])
        elif _write_text(draft, request, send) == CALL_TAG:
            # Sent as text, so that it is checked like any other call that might be a quotation.
            call = _write_call(draft, request, template)
            send(CALL_TAG + as_json({"name": call.name, "arguments": call.arguments}))
    except OutOfTokens:
        if request.must_call:
            send(CALL_TAG)
        return Ending(cut_off=True)
    return Ending()


def _write_call(draft: Draft, request: Request, template: Template) -> Call:
    draft.write(template.call_opening)
    tools = {f' {as_json(tool.name)}, "arguments":': tool for tool in request.tools}
    tool = tools[draft.pick(list(tools))]
    start = len(draft.text)
    fill_object(draft, {"properties": {}} | tool.parameters, lead=" ")
    return Call(tool.name, json.loads(draft.text[start:]))


def _write_text(draft: Draft, request: Request, send: Send) -> str | None:
    """Stream free text, and return the stop string that ended it, if one did."""
    stops = [*request.stop, *([CALL_TAG] if request.tools else [])]
    sent = 0

    def enough(text: str) -> bool:
        nonlocal sent
        end, stop = first_stop(text, stops)
        if end > sent:
            send(text[sent:end])
            sent = end
        return stop is not None

    said = draft.generate(None, enough)
    end, stop = first_stop(said.text, stops)
    if stop is None and said.text[sent:]:
        send(said.text[sent:])
    if said.cut_off:
        raise OutOfTokens
    draft.write(said.text[:end])
    return stop
