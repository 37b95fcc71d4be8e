"""LangChain's OpenAI client, set to each of the two APIs, sending back what a reply came with."""

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from openai import BadRequestError
from pydantic import Field

from services.models.replies import OUTPUT_BLOCKS, SIGNATURES
from services.models.streams import REASONING_FIELDS

MIN_OUTPUT_TOKENS = 16  # The Responses API refuses a lower limit.
_OPENAI_MODEL = re.compile(r"(gpt-|o)\d")

# Arguments that come as an object are put right below. The client's warning would print them.
warnings.filterwarnings("ignore", r"(?s)Pydantic serializer warnings.*field_name='arguments'")


class Responses(ChatOpenAI):
    """Stateless: the service stores nothing, so its reasoning goes back to it, encrypted."""

    use_responses_api: bool | None = True
    store: bool | None = False
    include: list[str] | None = Field(default_factory=lambda: ["reasoning.encrypted_content"])

    def _get_request_payload(
        self, input_: LanguageModelInput, *, stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        messages = [_with_its_blocks(each) for each in self._convert_input(input_).to_messages()]
        payload = super()._get_request_payload(messages, stop=stop, **kwargs)
        payload["max_output_tokens"] = max(payload["max_output_tokens"], MIN_OUTPUT_TOKENS)
        # Left unsaid, the service makes every argument required, and the model must invent them.
        if tools := payload.get("tools"):
            payload["tools"] = [tool | {"strict": False} for tool in tools]
        return payload

    def _stream(self, *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        try:
            yield from super()._stream(*args, **kwargs)
        except BadRequestError as error:
            # A model that does not reason may refuse it, and a deployment's name does not tell.
            if error.param != "include":
                raise
            self.include = None
            yield from super()._stream(*args, **kwargs)


def _with_its_blocks(message: BaseMessage) -> BaseMessage:
    """The reply as the service gave it, but for text and calls that have changed since."""
    if not isinstance(message, AIMessage) or OUTPUT_BLOCKS not in message.additional_kwargs:
        return message
    given = message.additional_kwargs[OUTPUT_BLOCKS]
    calls = {call["id"]: call for call in message.tool_calls}
    same_text = AIMessage(given).text == message.text
    blocks = []
    for block in given:
        if block["type"] == "function_call":
            if call := calls.pop(block["call_id"], None):
                arguments = json.dumps(call["args"], ensure_ascii=False)
                blocks.append(block | {"name": call["name"], "arguments": arguments})
        elif block["type"] != "text" or same_text:
            blocks.append(block)
    if message.text and not same_text:
        blocks.append({"type": "text", "text": str(message.text)})
    return message.model_copy(update={"content": blocks})


class ChatCompletions(ChatOpenAI):
    """LangChain keeps only the fields of OpenAI's own server. Other servers need theirs."""

    use_responses_api: bool | None = False

    def _get_request_payload(
        self, input_: LanguageModelInput, *, stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, stop=stop, **kwargs)
        # OpenAI's models, behind a gateway, refuse both. Ollama reads no other name for the limit.
        if not _OPENAI_MODEL.match(self.model_name.rpartition("/")[2]):
            payload |= {"max_tokens": payload.pop("max_completion_tokens"), "temperature": 0}
        # Given a schema, the client would parse the reply itself, and raise if it is cut off.
        if "response_format" in payload:
            payload["extra_body"] = {"response_format": payload.pop("response_format")}
        messages = self._convert_input(input_).to_messages()
        for message, sent in zip(messages, payload["messages"], strict=True):
            kept = message.additional_kwargs
            for call in sent.get("tool_calls", ()):
                sent.update({name: kept[name] for name in REASONING_FIELDS if name in kept})
                if signature := kept.get(SIGNATURES, {}).get(call["id"]):
                    call["extra_content"] = signature
        return payload

    def _convert_chunk_to_generation_chunk(
        self,
        chunk: dict[str, Any],
        default_chunk_class: type,
        base_generation_info: dict[str, Any] | None,
    ) -> ChatGenerationChunk | None:
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        names = (*REASONING_FIELDS, "refusal")
        kept = {name: delta[name] for name in names if isinstance(delta.get(name), str)}
        extras: dict[str, Any] = {}
        for call in delta.get("tool_calls") or ():
            function = call["function"] = call.get("function") or {}
            if not isinstance(function.get("arguments"), str | None):
                function["arguments"] = json.dumps(function["arguments"])
            if call.get("extra_content"):
                extras[call.get("id") or str(call.get("index"))] = call["extra_content"]
        converted = super()._convert_chunk_to_generation_chunk(
            chunk, default_chunk_class, base_generation_info
        )
        if converted:
            converted.message.additional_kwargs |= kept | ({SIGNATURES: extras} if extras else {})
        return converted
