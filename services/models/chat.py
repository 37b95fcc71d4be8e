"""The LangChain chat model that every mode uses, whichever provider is behind it."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any
from uuid import uuid4

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, Field

from services.control import emit
from services.events import Notice
from services.models.exchange import Ending, Request, Schema, Tool
from services.models.line import Line
from services.models.structured import parse_reply, schema_of

CUT_OFF_NOTICE = "The reply was cut off at the model's length limit. Ask for the rest."


class DeskChat(BaseChatModel):
    """Takes `max_tokens` and `stop` on any call, by `bind` or as keywords."""

    line: Line = Field(exclude=True, repr=False)
    max_tokens: int | None = None

    @property
    def _llm_type(self) -> str:
        return "deskhand"

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: str | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """`tool_choice` is "auto", "none", "any" (or "required"), or a tool's name."""
        functions = [convert_to_openai_tool(tool) for tool in tools]
        return self.bind(tools=functions, tool_choice=tool_choice, **kwargs)

    def with_structured_output(
        self, schema: dict[str, Any] | type, *, include_raw: bool = False, **kwargs: Any
    ) -> Runnable[LanguageModelInput, dict[str, Any] | BaseModel]:
        """Reply with an instance of a pydantic class, or a dict that fits a JSON schema."""
        if include_raw:
            raise NotImplementedError("include_raw is not supported.")
        parse: Runnable[AIMessage, dict[str, Any] | BaseModel]
        parse = RunnableLambda(lambda message: parse_reply(message, schema))
        return self.bind(schema=schema_of(schema), **kwargs) | parse

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        return generate_from_stream(self._stream(messages, stop, **kwargs))

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        request = Request(
            messages,
            schema=kwargs.get("schema"),
            max_tokens=kwargs.get("max_tokens", self.max_tokens),
            stop=stop or (),
        )
        request = with_tools(request, kwargs.get("tools") or (), kwargs.get("tool_choice"))
        for piece in self.line.reply(request):
            if isinstance(piece, str):
                yield ChatGenerationChunk(message=AIMessageChunk(content=piece))
                continue
            if piece.cut_off and not request.schema and not kwargs.get("quiet_cut_off"):
                emit(Notice(text=CUT_OFF_NOTICE))
            yield ChatGenerationChunk(message=_last_chunk(piece))


def with_tools(request: Request, functions: Sequence[Schema], choice: str | None) -> Request:
    tools = [
        Tool(spec["name"], spec.get("description", ""), spec.get("parameters", {}))
        for spec in (function["function"] for function in functions)
    ]
    if choice == "none" or not tools:
        return request
    if choice in {None, "auto", "any", "required"}:
        return replace(request, tools=tools, must_call=choice in {"any", "required"})
    if named := [tool for tool in tools if tool.name == choice]:
        return replace(request, tools=named, must_call=True)
    raise ValueError(f"tool_choice names no bound tool: {choice!r}")


def _last_chunk(ending: Ending) -> AIMessageChunk:
    finish = "length" if ending.cut_off else "tool_calls" if ending.calls else "stop"
    return AIMessageChunk(
        content="",
        tool_call_chunks=[
            tool_call_chunk(
                name=call.name,
                args=json.dumps(call.arguments),
                # Some servers repeat their ids, and Mistral's templates accept only this length.
                id=uuid4().hex[:9],
                index=index,
            )
            for index, call in enumerate(ending.calls)
        ],
        usage_metadata={
            "input_tokens": ending.input_tokens,
            "output_tokens": ending.output_tokens,
            "total_tokens": ending.input_tokens + ending.output_tokens,
        },
        response_metadata={"finish_reason": finish},
        chunk_position="last",
    )
