"""Write one reply with a local model: the caller's own, a choice, an object, a call or text."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.messages import AIMessageChunk, ToolCall
from langchain_core.messages.tool import tool_call

from services.models.local.draft import Draft, OutOfTokens
from services.models.local.fill import fill_object
from services.models.local.grammar import as_json
from services.models.local.prompt import CALL_TAG, Template
from services.models.streams import first_stop
from services.models.structured import Schema


def write_reply(
    draft: Draft,
    template: Template,
    send: Callable[[str], None],
    *,
    compose: Callable[[Draft], None] | None = None,
    choices: Sequence[str] = (),
    weighed: bool = False,
    schema: Schema | None = None,
    tools: Sequence[Schema] = (),
    must_call: bool = False,
    stop: Sequence[str] = (),
) -> AIMessageChunk:
    """Send the text as it is written, and return the reply's last chunk."""
    metadata: dict[str, Any] = {"finish_reason": "stop"}
    calls = []
    try:
        if compose:
            compose(draft)
        elif choices and weighed:
            metadata["weights"] = weights = draft.weigh(choices)
            send(max(weights, key=weights.__getitem__))
        elif choices:
            send(draft.pick(choices))
        elif schema is not None:
            fill_object(draft, schema)
            send(draft.text)
        elif must_call:
            calls.append(_write_call(draft, tools, template))
        elif _write_text(draft, [*stop, *([CALL_TAG] if tools else [])], send) == CALL_TAG:
            # Sent as text, so that it is checked like any other call that might be a quotation.
            call = _write_call(draft, tools, template)
            send(CALL_TAG + as_json({"name": call["name"], "arguments": call["args"]}))
    except OutOfTokens:
        metadata["finish_reason"] = "length"
        if must_call and not compose:
            send(CALL_TAG)
    return AIMessageChunk(
        content=draft.text if compose else "",
        tool_calls=calls,
        response_metadata=metadata,
        chunk_position="last",
    )


def _write_call(draft: Draft, tools: Sequence[Schema], template: Template) -> ToolCall:
    draft.write(template.call_opening)
    functions = [tool["function"] for tool in tools]
    openings = {f' {as_json(each["name"])}, "arguments":': each for each in functions}
    function = openings[draft.pick(list(openings))]
    start = len(draft.text)
    fill_object(draft, {"properties": {}} | function.get("parameters", {}), lead=" ")
    return tool_call(name=function["name"], args=json.loads(draft.text[start:]), id=None)


def _write_text(draft: Draft, stops: Sequence[str], send: Callable[[str], None]) -> str | None:
    """Stream free text, and return the stop string that ended it, if one did."""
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
