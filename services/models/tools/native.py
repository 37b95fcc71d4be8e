"""Offer tools in the model's own way, catch the calls that come back as text, and check them."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall
from langchain_core.messages.tool import tool_call
from langchain_core.runnables import Runnable

from services.models import written_calls as written
from services.models.errors import BadReply
from services.models.streams import Stream, is_cut_off
from services.models.structured import Schema

CUT_OFF_CALL = "The model's reply was cut off in the middle of a tool call, so nothing was run."
CORRECTION = "That tool call cannot be used: {problem} Write it again, corrected."
UNREADABLE = "it is not valid JSON."
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


class UnusableCall(Exception):
    def __init__(self, problem: str, written: str) -> None:
        super().__init__(problem)
        self.written = written


def bound(
    model: BaseChatModel, tools: Sequence[Schema], must_call: bool
) -> Runnable[LanguageModelInput, AIMessage]:
    if not tools:
        return model
    choice = tools[0]["function"]["name"] if len(tools) == 1 else "required"
    return model.bind_tools(tools, tool_choice=choice if must_call else None)


def with_second_chance(
    ask: Callable[[list[BaseMessage]], Stream], messages: list[BaseMessage]
) -> Stream:
    try:
        yield from ask(messages)
    except UnusableCall as first:
        correction = [AIMessage(first.written), HumanMessage(CORRECTION.format(problem=first))]
        try:
            yield from ask([*messages, *correction])
        except UnusableCall as second:
            raise BadReply(
                "The model tried to use a tool, but twice wrote a call that does not fit it."
            ) from second


def reply_with_tools(
    ask: Callable[..., Stream], messages: list[BaseMessage], **options: Any
) -> Stream:
    held = ""
    for piece in ask(messages, **options):
        if isinstance(piece, AIMessage):
            yield from _settle(held, piece, messages, options["tools"])
        else:
            held += piece
            if length := written.safe_length(held):
                yield held[:length]
                held = held[length:]


def _settle(
    held: str, reply: AIMessage, messages: Sequence[BaseMessage], tools: Sequence[Schema]
) -> Stream:
    """Decide whether the text that was held back is a call or part of the answer."""
    held = written.after_reasoning(held, messages)
    found = written.calls_in(held)
    calls = [call for call in found if not written.is_quoted(call, messages)]
    answers = [given for name, given in calls if name.lower() == written.FINAL_ANSWER]
    calls = [(name, given) for name, given in calls if name.lower() != written.FINAL_ANSWER]
    broken = not found and written.is_broken_call(held, messages)
    if is_cut_off(reply) and (reply.tool_calls or reply.invalid_tool_calls or calls or broken):
        raise BadReply(CUT_OFF_CALL)
    for unreadable in reply.invalid_tool_calls:
        raise UnusableCall(UNREADABLE, f"{unreadable['name']} {unreadable['args']}")
    if not reply.tool_calls:
        if broken:
            raise UnusableCall(UNREADABLE, held)
        if calls:
            reply.tool_calls = [checked(name, given, tools, held) for name, given in calls]
        elif text := str(answers[0]) if answers else written.without_end_marks(held):
            yield text
    yield reply


def checked(name: str, arguments: Any, tools: Sequence[Schema], text: str) -> ToolCall:
    """A call that was written as `text`, once it fits its tool."""
    schemas = {tool["function"]["name"]: tool["function"].get("parameters", {}) for tool in tools}
    if name not in schemas:
        raise UnusableCall(f"there is no such tool. The tools are {', '.join(schemas)}.", text)
    arguments, schema = arguments or {}, schemas[name]
    fields = schema.get("required") or list(schema.get("properties", {}))
    if not isinstance(arguments, dict) and len(fields) == 1:
        arguments = {fields[0]: arguments}
    if isinstance(arguments, dict):
        arguments = _tidied(arguments, schema)
    # An argument that the tool does not know would otherwise be dropped without a word.
    schema = {"type": "object", "additionalProperties": False, **schema}
    if error := best_match(Draft202012Validator(schema).iter_errors(arguments)):
        raise UnusableCall(f"at {error.json_path}, {error.message}.", text)
    return tool_call(name=name, args=arguments, id=None)


def _tidied(arguments: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Put right the slips of type whose meaning is plain, such as 1 for "1"."""
    return {
        name: _as_wanted(value, schema.get("properties", {}).get(name, {}))
        for name, value in arguments.items()
        if value is not None or name in schema.get("required", ())
    }


def _as_wanted(value: Any, schema: Schema) -> Any:
    kinds = [choice.get("type") for choice in schema.get("anyOf", [schema])]
    if type(value) in {int, float} and "string" in kinds:
        return value if "integer" in kinds or "number" in kinds else str(value)
    if isinstance(value, str) and "string" not in kinds:
        # In a call written as XML, every value is text.
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value.lower() if value in {"True", "False"} else value)
            kind = _JSON_TYPES.get(type(parsed), "")
            if kind in kinds or (kind == "integer" and "number" in kinds):
                return parsed
        if "array" in kinds:
            return [value]
    return value
