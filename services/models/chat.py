"""The one wrapper around LangChain's chat models: what every call needs, whoever answers it."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, Field, InstanceOf

from services.control import check_stop, emit
from services.events import Notice, Usage
from services.models import replies, structured
from services.models.background import in_background
from services.models.errors import PromptTooLong, RequestRefused, SchemaRefused
from services.models.local.chat import LocalChat
from services.models.service import Service, explained_by
from services.models.settings import ModelSettings
from services.models.streams import Reasoning, Stream, is_cut_off, until_stop
from services.models.tools import native, react
from services.models.window import estimate_tokens, fit, size_of

DEFAULT_WINDOW = 32_768
DEFAULT_MAX_TOKENS = 4000  # No window has this size, so a refusal that names it means the limit.
RESERVED_TOKENS = 1024
ATTEMPTS = 8
CUT_OFF_NOTICE = "The reply was cut off at the model's length limit. Ask for the rest."


class DeskChat(BaseChatModel):
    """Its keywords, on any call or by `bind`, are described at `Models.chat`."""

    label: str
    connect: Callable[[], BaseChatModel] = Field(exclude=True, repr=False)
    """Gives the real model, the same one each time. The first call may import and sign in."""
    service: InstanceOf[Service] | None = Field(None, exclude=True, repr=False)
    """None for the local model."""
    settings: InstanceOf[ModelSettings] = Field(exclude=True, repr=False)
    reasoning: InstanceOf[Reasoning] = Field(default_factory=Reasoning, exclude=True, repr=False)
    max_tokens: int | None = None

    @property
    def _llm_type(self) -> str:
        return "deskhand"

    @property
    def model(self) -> BaseChatModel:
        with explained_by(self.service):
            return self.connect()

    @property
    def window(self) -> int:
        if isinstance(model := self.model, LocalChat):
            return model.window
        return self.settings.window or (model.profile or {}).get("max_input_tokens", DEFAULT_WINDOW)

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: str | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """`tool_choice` is "auto", "none", "any" (or "required"), or a tool's name."""
        functions = [convert_to_openai_tool(tool) for tool in tools if tool_choice != "none"]
        must_call = tool_choice not in {None, "auto", "none"}
        if must_call and tool_choice not in {"any", "required"}:
            functions = [each for each in functions if each["function"]["name"] == tool_choice]
            if not functions:
                raise ValueError(f"tool_choice names no bound tool: {tool_choice!r}")
        return self.bind(tools=functions, must_call=must_call, **kwargs)

    def with_structured_output(
        self, schema: dict[str, Any] | type, *, include_raw: bool = False, **kwargs: Any
    ) -> Runnable[LanguageModelInput, dict[str, Any] | BaseModel]:
        """Reply with an instance of a pydantic class, or a dict that fits a JSON schema."""
        if include_raw:
            raise NotImplementedError("include_raw is not supported.")
        parse: Runnable[AIMessage, dict[str, Any] | BaseModel]
        parse = RunnableLambda(lambda message: structured.parse_reply(message, schema))
        return self.bind(schema=structured.schema_of(schema), quiet_cut_off=True, **kwargs) | parse

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        return generate_from_stream(self._stream(messages, stop, can_wait=True, **kwargs))

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        *,
        quiet_cut_off: bool = False,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        if self.service and "compose" in kwargs:
            raise ValueError("Only the local model takes `compose`. See `Models.local`.")
        may_be_empty = quiet_cut_off or bool(stop) or "compose" in kwargs
        has_text = False
        for piece in self._reply(messages, stop=stop or [], **kwargs):
            if isinstance(piece, str):
                has_text = has_text or bool(piece.strip())
                yield ChatGenerationChunk(message=AIMessageChunk(content=piece))
                continue
            if not (has_text or piece.tool_calls or may_be_empty):
                raise replies.empty_reply(piece)
            if is_cut_off(piece) and not quiet_cut_off:
                emit(Notice(text=CUT_OFF_NOTICE))
            yield ChatGenerationChunk(message=replies.last_chunk(piece, messages))

    def _reply(self, messages: list[BaseMessage], **options: Any) -> Stream:
        """Ask in a form that this model can take."""
        by_react = self.settings.tool_calls == "react"
        if "compose" in options:
            yield from self._fitted(messages, **options)
        elif options.get("tools"):
            attempt = react.reply_by_react if by_react else native.reply_with_tools
            options["can_wait"] = True
            ask = partial(attempt, self._fitted, **options)
            yield from native.with_second_chance(ask, messages)
        else:
            messages = list(react.transcript(messages)) if by_react else messages
            shape = {name: options.pop(name) for name in ("schema", "choices") if name in options}
            in_words = structured.shape_in_words(messages, **shape)
            if by_react and self.service:
                yield from self._fitted(in_words, **options)
                return
            try:
                yield from self._fitted(messages, **options, **shape)
            except SchemaRefused:
                yield from self._fitted(in_words, **options)

    def _fitted(
        self,
        messages: list[BaseMessage],
        max_tokens: int | None = None,
        shorten: bool = True,
        **options: Any,
    ) -> Stream:
        """Fit the prompt and the token limit to the window, which a refusal may show is less."""
        model, window, wanted = self.model, self.window, max_tokens or self.max_tokens
        count = model.get_num_tokens if isinstance(model, LocalChat) else estimate_tokens
        free = window - sum(count(json.dumps(tool)) for tool in options.get("tools", ()))
        budget = free - min(wanted or RESERVED_TOKENS, window // 4)
        ceiling = (model.profile or {}).get("max_output_tokens", window)
        told: set[str] = set()
        for attempts_left in reversed(range(ATTEMPTS)):
            kept, notices = fit(messages, budget, count)
            for notice in sorted(set(notices) - told):
                emit(Notice(text=notice))
            told.update(notices)
            size, had_room = sum(size_of(each, count) for each in kept), self.reasoning.expected
            limit = min(self._token_limit(wanted), ceiling, free - size)
            try:
                has_text = False
                for piece in self._call(kept, limit, **options):
                    if isinstance(piece, str):
                        has_text = True
                    elif self.service and is_cut_off(piece) and not (has_text or had_room):
                        # Reasoning, shown or hidden, has used up a limit with no room for it.
                        self.reasoning.expected |= not (
                            piece.tool_calls or piece.invalid_tool_calls
                        )
                        if attempts_left and self.reasoning.expected:
                            break
                    yield piece
                else:
                    return
            except RequestRefused as refusal:
                if attempts_left and limit > RESERVED_TOKENS and str(limit) in refusal.cause:
                    ceiling = max(limit // 3, RESERVED_TOKENS)
                elif attempts_left and shorten and isinstance(refusal, PromptTooLong):
                    budget = size // 2
                else:
                    raise

    def _token_limit(self, wanted: int | None) -> int:
        if not self.service:
            return wanted or LocalChat.DEFAULT_MAX_TOKENS
        room = self.settings.reasoning_tokens if self.reasoning.expected else 0
        return (wanted or DEFAULT_MAX_TOKENS) + room

    def _call(
        self,
        messages: list[BaseMessage],
        limit: int,
        *,
        stop: list[str],
        can_wait: bool = False,
        tools: Sequence[structured.Schema] = (),
        must_call: bool = False,
        **options: Any,
    ) -> Stream:
        """One request to the model."""
        sent = messages
        if self.service:
            options = structured.response_format(**options)
            # Services differ on continuing a begun reply, so the model is left to start afresh.
            sent = messages[:-1] if isinstance(messages[-1], AIMessage) else messages
        # A service would also end reasoning at a stop string, and with it the reply.
        if stop and not (self.service and self.reasoning.expected):
            options["stop"] = stop
        model = native.bound(self.model, tools, must_call)

        def produce(send: Callable[[AIMessage], None]) -> None:
            with explained_by(self.service):
                for chunk in model.stream(sent, max_tokens=limit, **options):
                    check_stop()
                    send(chunk)

        started = time.monotonic()
        chunks = in_background(produce, daemon=True, deadline=self.settings.deadline_seconds)
        stream = replies.read(chunks, limit, self.service.name if self.service else "The model")
        if "compose" not in options:
            stream = until_stop(self.reasoning.removed(stream, messages, can_wait), stop)
        for piece in stream:
            if isinstance(piece, AIMessage) and (usage := piece.usage_metadata):
                seconds = time.monotonic() - started
                read, written = usage["input_tokens"], usage["output_tokens"]
                emit(Usage(seconds=seconds, input_tokens=read, output_tokens=written))
            yield piece
