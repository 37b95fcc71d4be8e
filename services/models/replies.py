"""Put a model's chunks together, keeping all that its service wants to see again.

A message's `content` is always the text that the user may read. The service's own blocks, such as
encrypted reasoning, and the signatures of its calls travel in `additional_kwargs`, from where
each client sends them back.
"""

import json
from collections.abc import Iterable, Sequence
from uuid import uuid4

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, ToolCall
from langchain_core.messages.ai import UsageMetadata, add_ai_message_chunks
from langchain_core.messages.tool import invalid_tool_call, tool_call

from services.models.errors import BadReply, EmptyReply, ModelError
from services.models.streams import REASONING_FIELDS, Stream, is_cut_off
from services.models.written_calls import decoded

OUTPUT_BLOCKS = "output_blocks"
SIGNATURES = "tool_call_extra_content"
"""By the id of the call or, where its chunk had none, by its index."""
# No real reply averages so much, so only a server that ignores the limit gets there.
MAX_CHARACTERS_PER_TOKEN = 16
SPARE_TOKENS = 1024


def read(chunks: Iterable[AIMessage], limit: int, source: str) -> Stream:
    received, characters = [], 0
    for chunk in chunks:
        if isinstance(chunk, AIMessageChunk):
            received.append(chunk)
            characters += _length_of(chunk)
        if characters > (limit + SPARE_TOKENS) * MAX_CHARACTERS_PER_TOKEN:
            raise BadReply(f"{source} kept writing past its limit of {limit:,} tokens.")
        if chunk.text:
            yield str(chunk.text)
    yield _joined(received, source)


def _length_of(chunk: AIMessageChunk) -> int:
    parts = [chunk.additional_kwargs.get(name) for name in REASONING_FIELDS]
    parts += [call["args"] for call in chunk.tool_call_chunks]
    return max(len(chunk.text) + sum(len(part) for part in parts if isinstance(part, str)), 1)


def _joined(chunks: Sequence[AIMessageChunk], source: str) -> AIMessage:
    finish_reason = _finish_reason(chunks, source)
    whole = add_ai_message_chunks(*chunks)
    weights = whole.response_metadata.get("weights")
    reply = AIMessage(
        "",
        additional_kwargs=dict(whole.additional_kwargs),
        usage_metadata=_usage(chunks),
        response_metadata={"finish_reason": finish_reason}
        | ({"weights": weights} if weights else {}),
    )
    if isinstance(whole.content, list):
        blocks = [block for block in whole.content if isinstance(block, dict)]
        if refusals := [block["refusal"] for block in blocks if block["type"] == "refusal"]:
            raise _declined(source, " ".join(refusals))
        reply.additional_kwargs[OUTPUT_BLOCKS] = blocks
    signatures = reply.additional_kwargs.get(SIGNATURES, {})
    # The raw text is read, because LangChain completes JSON that was cut short.
    for call in whole.tool_call_chunks:
        name, call_id, arguments = call["name"] or "", call["id"], decoded(call["args"] or {})
        if signature := signatures.pop(str(call["index"]), None):
            call_id = call_id or _new_id()
            signatures[call_id] = signature
        if isinstance(arguments, dict):
            reply.tool_calls.append(tool_call(name=name, args=arguments, id=call_id))
        else:
            reply.invalid_tool_calls.append(invalid_tool_call(name=name, args=call["args"]))
    return reply


def _finish_reason(chunks: Sequence[AIMessageChunk], source: str) -> str:
    reasons = {
        chunk.response_metadata.get(key)
        for chunk in chunks
        for key in ("finish_reason", "normalized_finish_reason", "status")
    } - {None, ""}
    if not reasons or reasons & {"error", "cancelled", "failed"}:
        raise ModelError(f"{source} broke off its reply.", "Try again.")
    if reasons & {"content_filter", "refusal"}:
        raise _declined(source, "".join(c.additional_kwargs.get("refusal") or "" for c in chunks))
    return "length" if reasons & {"length", "time_limit", "incomplete"} else "stop"


def _declined(source: str, reason: str) -> ModelError:
    cause = f"{source} declined to answer this. {reason[:300]}".strip()
    return ModelError(cause, "Put the request another way.")


def _usage(chunks: Sequence[AIMessageChunk]) -> UsageMetadata:
    """Services report running totals, some of them in every chunk."""
    reported = [chunk.usage_metadata for chunk in chunks if chunk.usage_metadata]
    nothing = UsageMetadata(input_tokens=0, output_tokens=0, total_tokens=0)
    return max(reported, key=lambda usage: usage["total_tokens"], default=nothing)


def empty_reply(reply: AIMessage) -> EmptyReply:
    if is_cut_off(reply):
        return EmptyReply(
            "The model reached its token limit before it began to answer.",
            "Ask for less, or raise DESKHAND_MODEL_REASONING_TOKENS.",
        )
    if any(reply.additional_kwargs.get(name) for name in REASONING_FIELDS):
        return EmptyReply(
            "The model's reply had reasoning, but no answer and no tool call.",
            "Try again. If it recurs, check the server's reasoning and tool call parsers.",
        )
    return EmptyReply("The model's reply was empty.")


def last_chunk(reply: AIMessage, prompt: Sequence[BaseMessage]) -> AIMessageChunk:
    """Identical calls count once. Each keeps its id, unless the server gave none or reused it."""
    taken = {call["id"] for m in prompt if isinstance(m, AIMessage) for call in m.tool_calls}
    signatures = reply.additional_kwargs.get(SIGNATURES, {})
    calls: dict[str, ToolCall] = {}
    for call in reply.tool_calls:
        if (key := json.dumps([call["name"], call["args"]], sort_keys=True)) not in calls:
            call_id = call["id"] if call["id"] and call["id"] not in taken else _new_id()
            if call["id"] in signatures:
                signatures[call_id] = signatures[call["id"]]
            calls[key] = tool_call(name=call["name"], args=call["args"], id=call_id)
            taken.add(call_id)
    return AIMessageChunk(
        content="",
        tool_calls=list(calls.values()),
        additional_kwargs=reply.additional_kwargs,
        usage_metadata=reply.usage_metadata,
        response_metadata=reply.response_metadata
        | ({"finish_reason": "tool_calls"} if calls else {}),
        chunk_position="last",
    )


def _new_id() -> str:
    """Mistral's chat templates accept only this length."""
    return uuid4().hex[:9]
