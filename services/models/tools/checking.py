"""Check a call against its tool, and give the model one chance to correct it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from langchain_core.messages import AIMessage, HumanMessage

from services.models.errors import BadReply
from services.models.exchange import Ask, Call, Reply, Request, Schema, Tool

CORRECTION = "That tool call cannot be used: {problem} Write it again, corrected."
UNREADABLE = "it is not valid JSON."


class UnusableCall(Exception):
    def __init__(self, problem: str, written: str) -> None:
        super().__init__(problem)
        self.written = written


def checked(call: Call, tools: Sequence[Tool], written: str) -> Call:
    tool = next((tool for tool in tools if tool.name == call.name), None)
    if tool is None:
        names = ", ".join(tool.name for tool in tools)
        raise UnusableCall(f"there is no such tool. The tools are {names}.", written)
    arguments = call.arguments or {}
    fields = tool.parameters.get("required") or list(tool.parameters.get("properties", {}))
    if not isinstance(arguments, dict) and len(fields) == 1:
        arguments = {fields[0]: arguments}
    if isinstance(arguments, dict):
        arguments = _tidied(arguments, tool.parameters)
    # An argument that the tool does not know would otherwise be dropped without a word.
    schema = {"type": "object", "additionalProperties": False, **tool.parameters}
    if error := best_match(Draft202012Validator(schema).iter_errors(arguments)):
        raise UnusableCall(f"at {error.json_path}, {error.message}.", written)
    return replace(call, arguments=arguments)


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
        if "array" in kinds:
            return [value]
        if ("integer" in kinds or "number" in kinds) and re.fullmatch(r"-?[0-9]{1,15}", value):
            return int(value)
    return value


def with_second_chance(
    attempt: Callable[[Ask, Request], Reply], ask: Ask, request: Request
) -> Reply:
    try:
        yield from attempt(ask, request)
    except UnusableCall as first:
        correction = [AIMessage(first.written), HumanMessage(CORRECTION.format(problem=first))]
        try:
            yield from attempt(ask, replace(request, messages=[*request.messages, *correction]))
        except UnusableCall as second:
            raise BadReply(
                "The model tried to use a tool, but twice wrote a call that does not fit it."
            ) from second
