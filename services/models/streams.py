"""A reply as it is written, and what is taken out of it: reasoning, and text past a stop string."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from langchain_core.messages import AIMessage, BaseMessage

Stream: TypeAlias = Iterator[str | AIMessage]
"""Pieces of text, then one message with all the rest: the calls, the usage, why it ended."""

THINK, END_THINK = "<think>", "</think>"
REASONING_FIELDS = ("reasoning_content", "reasoning")
"""Where Chat Completions servers put reasoning that they keep apart from the text."""


def is_cut_off(message: AIMessage) -> bool:
    return message.response_metadata.get("finish_reason") == "length"


def first_stop(text: str, stops: Sequence[str]) -> tuple[int, str | None]:
    """Where the first stop string starts, or else where one might be starting."""
    if found := [(text.index(stop), stop) for stop in stops if stop in text]:
        return min(found)
    begun = (n for stop in stops for n in range(1, len(stop)) if text.endswith(stop[:n]))
    return len(text) - max(begun, default=0), None


def until_stop(stream: Stream, stops: Sequence[str]) -> Stream:
    """The text before the first stop string. The rest is read too, for the token counts."""
    held, stop = "", None
    for piece in stream:
        if isinstance(piece, AIMessage):
            if stop is not None:
                piece.response_metadata["finish_reason"] = "stop"
            elif held:
                yield held
            yield piece
        elif stop is None:
            held += piece
            end, stop = first_stop(held, stops)
            if end:
                yield held[:end]
                held = held[end:]


@dataclass
class Reasoning:
    """Takes a model's reasoning out of its replies, and learns from them how it reasons.

    Reasoning is no part of the answer, and a tool call that is drafted in it must not be run.
    """

    expected: bool = False
    """Whether the model reasons, and so needs room for that in its token limit."""
    unopened: bool | None = None
    """Whether its chat template writes the opening tag, so that replies have only the closing
    one. Such reasoning reads like an answer until it ends. None until a reply has shown."""

    def removed(self, stream: Stream, prompt: Sequence[BaseMessage], can_wait: bool) -> Stream:
        """With `can_wait`, text is held back for as long as it might be unopened reasoning."""
        quotable = any(END_THINK in message.text for message in prompt)
        waits = self.unopened or (self.unopened is None and can_wait and not quotable)
        text, answering = "", False
        for piece in stream:
            if isinstance(piece, AIMessage):
                if not answering and text and not self._is_unfinished(text, piece):
                    yield text
                self._learn(text, piece, quotable)
                yield piece
                continue
            text += piece
            if answering:
                yield piece
            elif answer := _answer_in(text, waits):
                answering = True
                yield answer

    def _is_unfinished(self, text: str, reply: AIMessage) -> bool:
        opened = text.lstrip().startswith(THINK)
        return opened or _ends_unopened(text) or bool(self.unopened and is_cut_off(reply))

    def _learn(self, text: str, reply: AIMessage, quotable: bool) -> None:
        if _ends_unopened(text) and not quotable:
            self.unopened = True
        elif self.unopened is None and not is_cut_off(reply) and not quotable:
            self.unopened = False
        apart = any(reply.additional_kwargs.get(name) for name in REASONING_FIELDS)
        self.expected |= apart or bool(self.unopened) or text.lstrip().startswith(THINK)


def _ends_unopened(text: str) -> bool:
    before, tag, _ = text.partition(END_THINK)
    return bool(tag) and THINK not in before


def _answer_in(text: str, waits: bool) -> str:
    start = text.lstrip()
    if start.startswith(THINK) or (waits and _ends_unopened(text)):
        return start.partition(END_THINK)[2].lstrip()
    return "" if waits or THINK.startswith(start) else text
