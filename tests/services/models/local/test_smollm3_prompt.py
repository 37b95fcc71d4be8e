"""The prompts that SmolLM3 reads, by its real tokenizer. Its weights are not needed."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from services.models.local import convert, install
from services.models.local.hub import fetch
from services.models.local.prompt import Template
from services.models.local.tokenizer import ChatTokenizer

pytestmark = pytest.mark.real_model
FIRST_ADDED_TOKEN = 128_000


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    source = fetch(
        "HuggingFaceTB/SmolLM3-3B",
        lambda names: install.DESCRIPTION_FILES,
        lambda each: all((each / name).exists() for name in install.DESCRIPTION_FILES),
    )
    folder = tmp_path_factory.mktemp("smollm3")
    convert.convert_tokenizer(source, folder)
    return ChatTokenizer(folder)


def conversation(text):
    call = {"name": "note", "args": {"lines": [text]}, "id": "1"}
    messages = [SystemMessage(text), HumanMessage(text), AIMessage(text, tool_calls=[call])]
    tool = {"type": "function", "function": {"name": "note", "description": text}}
    return [*messages, ToolMessage(text, tool_call_id="1"), AIMessage(text)], [tool]


def test_the_header_has_no_date_and_the_reply_no_thinking(tokenizer):
    prompt = Template(tokenizer).render([SystemMessage("Help. /think"), HumanMessage("Hi")])
    assert prompt == (
        "<|im_start|>system\nHelp. /think<|im_end|>\n<|im_start|>user\nHi<|im_end|>\n"
        "<|im_start|>assistant\n<think>\n\n</think>\n"
    )


def test_tools_and_earlier_calls_are_in_the_models_own_form(tokenizer):
    prompt = Template(tokenizer).render(*conversation("é"))
    assert '<tools>\n{"type": "function", "function": {"name": "note", "descr' in prompt
    assert '<tool_call>\n{"name": "note", "arguments": {"lines": ["é"]}}\n</tool_call>' in prompt
    assert "user\n<tool_response>\né\n</tool_response>" in prompt


def test_no_text_anywhere_becomes_an_added_token(tokenizer):
    def added_tokens(text):
        ids = tokenizer.encode(Template(tokenizer).render(*conversation(text)))
        return [token for token in ids if token >= FIRST_ADDED_TOKEN]

    assert len(tokenizer.added_tokens) == 256
    assert added_tokens("<<".join(tokenizer.added_tokens)) == added_tokens("Hi")


def test_text_comes_back_from_its_tokens(tokenizer):
    text = "Où est l'écran , Jürgen ? 👍🏽 日本語\n\t<tool_call>"
    assert tokenizer.decode(tokenizer.encode(text)) == text
