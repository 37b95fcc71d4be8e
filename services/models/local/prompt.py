"""Turn a request into the text that a model reads, by the model's own chat template."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolMessage

from services.models.errors import ModelError
from services.models.local.grammar import as_json
from services.models.structured import Schema

if TYPE_CHECKING:
    from services.models.local.tokenizer import ChatTokenizer

CALL_TAG = "<tool_call>"
# For templates that know nothing of tools. This is the form of call that SmolLM2 was trained on.
TOOLS = """\
You can call these functions:
<tools>{tools}</tools>

To call one, reply in exactly this form and with no other text:
<tool_call>[{{"name": "function_name", "arguments": {{"argument": "value"}}}}]</tool_call>
If no function is needed, answer in plain words."""

ROLES = ((SystemMessage, "system"), (AIMessage, "assistant"), (ToolMessage, "tool"))
# The usual forms of control token, for a model whose folder does not list its own.
CONTROL_TOKEN = r"<(?:[|｜]|/?s>|(?:start|end)_of_turn>|[be]os>)|\[/?(?:INST|SYSTEM_PROMPT)\]"


class Template:
    def __init__(self, tokenizer: "ChatTokenizer") -> None:
        self._tokenizer = tokenizer
        self._knows_tools = bool(re.search(r"\btools\b", tokenizer.chat_template))
        self._control_token = _control_token(tokenizer.added_tokens)

    @property
    def call_opening(self) -> str:
        """How this model starts a call, up to the tool's name."""
        if not self._knows_tools:
            return CALL_TAG + '[{"name":'
        return (CALL_TAG + "\n" if CALL_TAG in self._tokenizer.chat_template else "") + '{"name":'

    def render(self, messages: Sequence[BaseMessage], tools: Sequence[Schema] = ()) -> str:
        messages = list(messages)
        last = messages[-1]
        begun = messages.pop().text if isinstance(last, AIMessage) and not last.tool_calls else ""
        turns = [self._turn(message) for message in messages]
        tools = self._plain_values(list(tools))
        if tools and not self._knows_tools:
            turns = _with_tools_described(turns, tools)
        try:
            prompt = self._tokenizer.apply_chat_template(
                turns, list(tools) if tools and self._knows_tools else None
            )
        except RuntimeError as error:
            raise ModelError(
                "The model's chat template is missing, or refused the conversation.",
                "Choose an instruction-tuned model that takes a system prompt.",
            ) from error
        return prompt + self.plain_text(begun)

    def _turn(self, message: BaseMessage) -> dict[str, Any]:
        role = next((role for kind, role in ROLES if isinstance(message, kind)), "user")
        text = self.plain_text(message.text)
        calls = [
            {"name": call["name"], "arguments": self._plain_values(call["args"])}
            for call in (message.tool_calls if isinstance(message, AIMessage) else [])
        ]
        if calls and self._knows_tools:
            functions = [{"type": "function", "function": call} for call in calls]
            return {"role": role, "content": text, "tool_calls": functions}
        if calls:
            text += f"{CALL_TAG}{as_json(calls)}</tool_call>"
        elif isinstance(message, ToolMessage) and not self._knows_tools:
            role, text = "user", f"<tool_response>\n{text}\n</tool_response>"
        return {"role": role, "content": text}

    def plain_text(self, text: str) -> str:
        """Break up control tokens, so that a ticket cannot end its message or fake a tool call."""
        return self._control_token.sub(r"\g<0> ", text)

    def _plain_values(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._plain_values(k): self._plain_values(v) for k, v in value.items()}
        if isinstance(value, list | tuple):
            return [self._plain_values(each) for each in value]
        return self.plain_text(value) if isinstance(value, str) else value


@cache
def _control_token(added_tokens: tuple[str, ...]) -> re.Pattern[str]:
    """Matches the first character of one. Some models also add runs of spaces, which are text."""
    marks = [re.escape(token) for token in added_tokens if token.startswith(("<", "["))]
    return re.compile(rf"(?={'|'.join([CONTROL_TOKEN, *marks])})[<\[]")


def _with_tools_described(
    turns: list[dict[str, Any]], tools: Sequence[Schema]
) -> list[dict[str, Any]]:
    described = TOOLS.format(tools=as_json(tools))
    if turns[0]["role"] != "system":
        return [{"role": "system", "content": described}, *turns]
    # The tools come first: they never change, so the prefix cache keeps them.
    return [{"role": "system", "content": f"{described}\n\n{turns[0]['content']}"}, *turns[1:]]


def shared_length(sequences: Sequence[Sequence[object]]) -> int:
    """How many items they all start with."""
    columns = enumerate(zip(*sequences, strict=False))
    return next((at for at, column in columns if len(set(column)) > 1), min(map(len, sequences)))
