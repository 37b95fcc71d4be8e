"""The way to the chat model: trims the prompt, picks the tool protocol and reports usage."""

import json
import time
from dataclasses import dataclass, replace

from services.control import emit
from services.events import Notice, Usage
from services.models.errors import PromptTooLong, ShapeRefused
from services.models.exchange import Ending, Provider, Reply, Request
from services.models.settings import ModelSettings
from services.models.structured import shape_in_words
from services.models.thinking import without_thinking
from services.models.tools import native, react
from services.models.tools.checking import with_second_chance
from services.models.window import fit, size_of

REPLY_TOKENS = 1024
HALVINGS = 4


@dataclass(frozen=True, eq=False)
class Line:
    provider: Provider
    settings: ModelSettings

    def reply(self, request: Request) -> Reply:
        if not request.tools:
            return self._ask_for_shape(self._as_sent(request))
        attempt = react.reply_by_react if self._by_react else native.reply_with_tools
        return with_second_chance(attempt, lambda each: self._ask(self._as_sent(each)), request)

    def _as_sent(self, request: Request) -> Request:
        """The request in a form that this model can take."""
        if not self._by_react:
            return request
        if request.tools:
            return react.as_text(request)
        request = replace(request, messages=list(react.transcript(request.messages)))
        return request if self.provider.constrains_replies else shape_in_words(request)

    @property
    def window(self) -> int:
        return self.settings.window or self.provider.window

    @property
    def _by_react(self) -> bool:
        return self.settings.tool_calls == "react"

    def _ask_for_shape(self, request: Request) -> Reply:
        try:
            yield from self._ask(request)
        except ShapeRefused:
            yield from self._ask(shape_in_words(request))

    def _ask(self, request: Request) -> Reply:
        count = self.provider.count_tokens
        budget = self.window - min(request.max_tokens or REPLY_TOKENS, self.window // 4)
        budget -= sum(count(json.dumps(tool.as_function())) for tool in request.tools)
        told: set[str] = set()
        for _ in range(HALVINGS + 1):
            messages, notices = fit(request.messages, budget, count)
            for notice in notices:
                if notice not in told:
                    emit(Notice(text=notice))
            told.update(notices)
            try:
                yield from self._metered(replace(request, messages=messages))
                return
            except PromptTooLong:
                # The window is smaller than it was thought to be.
                budget = sum(size_of(message, count) for message in messages) // 2
        raise PromptTooLong

    def _metered(self, request: Request) -> Reply:
        started = time.monotonic()
        for piece in without_thinking(self.provider.reply(request)):
            if isinstance(piece, Ending):
                emit(
                    Usage(
                        seconds=time.monotonic() - started,
                        input_tokens=piece.input_tokens,
                        output_tokens=piece.output_tokens,
                    )
                )
            yield piece
