"""Replies of a fixed shape: a JSON object, or one of several options."""

import json
import re
from collections.abc import Sequence
from typing import Any, TypeAlias

from jsonschema import Draft202012Validator
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, merge_message_runs
from pydantic import BaseModel, ValidationError

from services.models.errors import BadReply
from services.models.streams import is_cut_off
from services.models.written_calls import objects_in

Schema: TypeAlias = dict[str, Any]

JSON_WANTED = "Reply with only a JSON object that fits this schema: {schema}"
OPTION_WANTED = "Reply with only one of these: {options}"
WRONG_SHAPE = "The model's reply was not in the form that was asked for."


def schema_of(shape: dict[str, Any] | type) -> Schema:
    if isinstance(shape, dict):
        return shape
    if issubclass(shape, BaseModel):
        return shape.model_json_schema()
    raise TypeError("Give a pydantic class or a JSON schema.")


def parse_reply(message: AIMessage, shape: dict[str, Any] | type) -> dict[str, Any] | BaseModel:
    if is_cut_off(message):
        raise BadReply("The model's reply was cut off before it was complete.")
    value = next(objects_in(message.text), None)
    if value is None and not re.search(r"\{\s*\}", message.text):
        raise BadReply(WRONG_SHAPE)
    if isinstance(shape, type) and issubclass(shape, BaseModel):
        try:
            return shape.model_validate(value or {})
        except ValidationError as error:
            raise BadReply(WRONG_SHAPE) from error
    if not Draft202012Validator(schema_of(shape)).is_valid(value or {}):
        raise BadReply(WRONG_SHAPE)
    return value or {}


def _choice_schema(options: Sequence[str]) -> Schema:
    return {
        "title": "choice",
        "type": "object",
        "properties": {"choice": {"type": "string", "enum": list(options)}},
        "required": ["choice"],
        "additionalProperties": False,
    }


def parse_choice(text: str, options: Sequence[str]) -> str:
    """The option that a reply gives, as JSON or as its first words."""
    if text in options:
        return text
    said = str(next(objects_in(text), {}).get("choice", text)).strip(" \n\"'`*")
    for option in sorted(options, key=len, reverse=True):
        if re.match(rf"{re.escape(option.strip())}(?!\w)", said, re.IGNORECASE):
            return option
    raise BadReply("The model picked none of the options that it was given.")


def response_format(schema: Schema | None = None, choices: Sequence[str] = ()) -> dict[str, Any]:
    """The keyword that asks a service to enforce the shape, if there is one."""
    if not (schema := _choice_schema(choices) if choices else schema):
        return {}
    name = re.sub(r"[^a-zA-Z0-9_-]", "_", schema.get("title", "reply"))[:64]
    described = {"name": name, "schema": schema, "strict": bool(choices)}
    return {"response_format": {"type": "json_schema", "json_schema": described}}


def shape_in_words(
    messages: list[BaseMessage], schema: Schema | None = None, choices: Sequence[str] = ()
) -> list[BaseMessage]:
    """Ask for the shape in the prompt, for a service that cannot enforce one."""
    if choices:
        wanted = OPTION_WANTED.format(options=", ".join(choices))
    elif schema:
        wanted = JSON_WANTED.format(schema=json.dumps(schema))
    else:
        return messages
    merged: list[BaseMessage] = merge_message_runs([*messages, HumanMessage(wanted)])
    return merged
