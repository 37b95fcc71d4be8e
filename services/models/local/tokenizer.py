"""A chat model's tokenizer and chat template."""

from pathlib import Path
from typing import Any

import tokenizers

from services.models.local.runtime import genai
from services.models.local.weights import read_json

# The published template starts with today's date, which empties the prefix cache, lets the words
# "/think" in a system message switch reasoning on, and leaves out earlier tool calls. This one
# gives what that one does with reasoning off and "/system_override", plus the tools and the calls.
SMOLLM3_TEMPLATE = r"""
{%- set instructions = messages[0].content if messages[0].role == "system" else "" -%}
{%- if tools or instructions -%}
  {{- "<|im_start|>system\n" -}}
  {%- if tools -%}
    {{- "### Tools\n\nYou may call one or more functions to assist with the user query.\n" -}}
    {{- "You are provided with function signatures within <tools></tools> XML tags:\n\n" -}}
    {{- "<tools>\n" -}}
    {%- for tool in tools -%}{{- (tool | tojson) + "\n" -}}{%- endfor -%}
    {{- "</tools>\n\nFor each function call, return a json object with function name and " -}}
    {{- "arguments within <tool_call></tool_call> XML tags:\n<tool_call>\n" -}}
    {{- '{"name": <function-name>, "arguments": <args-json-object>}' + "\n</tool_call>\n\n" -}}
  {%- endif -%}
  {{- instructions + "<|im_end|>\n" -}}
{%- endif -%}
{%- for message in messages -%}
  {%- if message.role == "assistant" -%}
    {{- "<|im_start|>assistant\n<think>\n\n</think>\n" + message.content -}}
    {%- for call in message.tool_calls or [] -%}
      {%- if message.content or not loop.first -%}{{- "\n" -}}{%- endif -%}
      {{- "<tool_call>\n" + (call.function | tojson) + "\n</tool_call>" -}}
    {%- endfor -%}
    {{- "<|im_end|>\n" -}}
  {%- elif message.role == "tool" -%}
    {{- "<|im_start|>user\n<tool_response>\n" + message.content -}}
    {{- "\n</tool_response><|im_end|>\n" -}}
  {%- elif message.role == "user" or not loop.first -%}
    {{- "<|im_start|>" + message.role + "\n" + message.content + "<|im_end|>\n" -}}
  {%- endif -%}
{%- endfor -%}
{%- if add_generation_prompt -%}
  {{- "<|im_start|>assistant\n<think>\n\n</think>\n" -}}
{%- endif -%}
"""


class ChatTokenizer:
    """Several threads may use it at once."""

    def __init__(self, folder: Path) -> None:
        self.runtime = genai.Tokenizer(folder)
        """What the pipeline matches grammars with. A converted model's can only decode."""
        if read_json(folder / "config.json").get("model_type") == "smollm3":
            self.runtime.set_chat_template(SMOLLM3_TEMPLATE.strip())
        elif (template := folder / "chat_template.jinja").exists():
            self.runtime.set_chat_template(template.read_text(encoding="utf-8"))
        self.chat_template: str = self.runtime.chat_template
        added = read_json(folder / "tokenizer_config.json").get("added_tokens_decoder", {})
        self.added_tokens: tuple[str, ...] = tuple(token["content"] for token in added.values())
        self._published = None
        if not (folder / "openvino_tokenizer.xml").exists():
            self._published = tokenizers.Tokenizer.from_file(
                str(folder / "tokenizer.json")
            ).compile()

    def encode(self, text: str) -> list[int]:
        text = text.encode(errors="replace").decode()
        if self._published:
            return list(self._published.encode(text, add_special_tokens=False).ids)
        return list(self.runtime.encode(text, False).input_ids.data[0].tolist())

    def decode(self, ids: list[int]) -> str:
        return str(self.runtime.decode(ids))

    def apply_chat_template(
        self, turns: list[dict[str, Any]], tools: list[dict[str, Any]] | None
    ) -> str:
        prompt: str = self.runtime.apply_chat_template(
            turns, add_generation_prompt=True, tools=tools, extra_context={"enable_thinking": False}
        )
        return prompt
