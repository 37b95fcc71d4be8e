"""Check a call against its tool, and give the model one chance to correct it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from langchain_core.messages import AIMessage, HumanMessage

from services.models.errors import BadReply
from services.models.exchange import Ask, Call, Reply, Request, Tool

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
    # An argument that the tool does not know would otherwise be dropped without a word.
    schema = {"type": "object", "additionalProperties": False, **tool.parameters}
    if error := best_match(Draft202012Validator(schema).iter_errors(arguments)):
        raise UnusableCall(f"{error.message}.", written)
    return replace(call, arguments=arguments)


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
