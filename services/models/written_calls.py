"""Recognise tool calls that a model has written as text."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from services.models.streams import END_THINK

MARKERS = ("<tool_call>", "[TOOL_CALLS]", "<|python_tag|>", "<|tool_call|>", "<function=")
END_MARKS = ("</endoftext>", "<|endoftext|>", "<|eom_id|>")
FINAL_ANSWER = "final answer"

_MARKER = "|".join(map(re.escape, MARKERS))
_END_MARK = "|".join(map(re.escape, END_MARKS))
_OPENING = re.compile(
    rf"{_MARKER}|{_END_MARK}"
    r"|(?:^Action:\s*)?```\w*\s*(?:[{\[<]|\Z)|^Action:\s*(?:\{|`*\Z)"
    r'|\{\s*(?:"|\Z)|\[\s*(?:\{|\Z)',
    re.MULTILINE,
)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_OBJECT = re.compile(r'\{\s*"')
_XML_CALL = re.compile(r"<function=([\w.-]+)>((?:(?!<function=).)*?)</function>", re.DOTALL)
_XML_PARAMETER = re.compile(r"<parameter=([\w.-]+)>(.*?)</parameter>", re.DOTALL)
_LOOKS_LIKE_CALL = re.compile(
    rf'{_MARKER}|\{{\s*"(?:type"\s*:\s*"function"|action"\s*:\s*"[^"]*"\s*,\s*"action_input"'
    r'|name"\s*:\s*"[^"]*"\s*,\s*"(?:arguments|parameters)")'
)


def safe_length(text: str) -> int:
    """How much of a reply that is still being written cannot be part of a call."""
    if opening := _OPENING.search(text):
        return opening.start()
    unfinished = (
        length
        for mark in (*MARKERS, *END_MARKS, "```", "Action:")
        for length in range(1, len(mark))
        if text.endswith(mark[:length])
    )
    return len(text) - max(unfinished, default=0)


def without_end_marks(text: str) -> str:
    return re.sub(_END_MARK, "", text)


def after_reasoning(text: str, messages: Sequence[BaseMessage]) -> str:
    """For a model that has not reasoned before, and so was not waited for."""
    quotable = any(END_THINK in message.text for message in messages)
    return text if quotable else text.rpartition(END_THINK)[2]


def calls_in(text: str) -> list[tuple[str, Any]]:
    """The name and the arguments of each call. What stands inside an argument is no call."""
    xml, blob = _XML_CALL.search(text), _OBJECT.search(text)
    calls = [call for each in objects_in(text) if (call := _as_call(each))]
    if xml and not (calls and blob and blob.start() < xml.start()):
        return _xml_calls(text)
    return calls


def _xml_calls(text: str) -> list[tuple[str, Any]]:
    """Qwen's form has a tag for each argument. Llama's has one JSON object."""
    calls: list[tuple[str, Any]] = []
    for name, body in _XML_CALL.findall(text):
        if not _XML_PARAMETER.sub("", body).strip():
            calls.append((name, {key: it.strip() for key, it in _XML_PARAMETER.findall(body)}))
        elif isinstance(arguments := decoded(body), dict):
            calls.append((name, arguments))
    return calls


def objects_in(text: str) -> Iterator[dict[str, Any]]:
    """The outermost JSON objects in a text."""
    decoder = json.JSONDecoder(strict=False)
    position = 0
    while start := _OBJECT.search(text, position):
        try:
            blob, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
        else:
            yield blob


def is_quoted(call: tuple[str, Any], messages: Sequence[BaseMessage]) -> bool:
    """Whether the call stands in something that the model was given to read."""
    return any(
        call in _calls_within(message.text)
        for message in messages
        if not isinstance(message, AIMessage)
    )


def is_broken_call(text: str, messages: Sequence[BaseMessage]) -> bool:
    """Whether text that holds no readable call was meant as one."""
    found = _LOOKS_LIKE_CALL.search(text)
    if not found:
        return False
    letters = _letters(found.group())
    read = (message.text for message in messages if message.type in {"human", "tool"})
    return not any(letters in _letters(source) for source in read if _has_marker(source))


def _has_marker(source: str) -> bool:
    return bool(_LOOKS_LIKE_CALL.search(source.replace('\\"', '"')))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def _calls_within(value: Any) -> Iterator[tuple[str, Any]]:
    """Calls at any depth: a tool result holds a ticket's text as a JSON string."""
    if isinstance(value, str):
        yield from _calls_within(list(objects_in(value)))
        yield from _xml_calls(value)
        if "{\\" in value or "<function=" in value:
            for quoted in _STRING.findall(value):
                with suppress(ValueError):
                    yield from _calls_within(json.loads(quoted))
    elif isinstance(value, list):
        for item in value:
            yield from _calls_within(item)
    elif isinstance(value, dict):
        if call := _as_call(value):
            yield call
        yield from _calls_within(list(value.values()))


def _as_call(blob: dict[str, Any]) -> tuple[str, Any] | None:
    if isinstance(blob.get("function"), dict):
        blob = blob["function"]
    for name, arguments in (
        ("name", "arguments"),
        ("name", "parameters"),
        ("action", "action_input"),
    ):
        if isinstance(blob.get(name), str) and arguments in blob:
            return blob[name], decoded(blob[arguments])
    return None


def decoded(arguments: Any) -> Any:
    """Arguments may come as an object, or as a string that holds one."""
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        return next(objects_in(arguments), {} if "".join(arguments.split()) == "{}" else arguments)
    return arguments
